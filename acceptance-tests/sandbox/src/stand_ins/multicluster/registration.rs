//! How clusters join a hub: by the automatic import of those that it hosts, or with a kubeconfig in a Secret.

use anyhow::Result;
use http::Method;
use serde_json::{Value, json};

use crate::kinds::{HOSTED_CLUSTER, MANAGED_CLUSTER, NAMESPACE, SECRET};
use crate::{Api, Cluster, Context, Controller, Key, Object, Review, StandIn, Step, Verdict, Webhook};

pub const STAND_IN: StandIn = StandIn { name: "cluster registration", kinds: &[MANAGED_CLUSTER], start };

/// HyperShift's add-on, which makes and removes the entries of hosted clusters.
pub const AUTO_IMPORT: StandIn = StandIn { name: "automatic import", kinds: &[], start: start_auto_import };

/// The step at which a ManagedCluster's agent joins. Failed, the import has failed.
pub const JOIN: &str = "join";

/// The name of the hub's own entry, and the label that marks it.
pub const LOCAL: &str = "local-cluster";
/// The namespace that an import with a kubeconfig makes in the imported cluster.
pub const AGENT_NAMESPACE: &str = "open-cluster-management-agent";

const FINALIZER: &str = "cluster.open-cluster-management.io/api-resource-cleanup";
const DEPLOY_MODE: &str = "import.open-cluster-management.io/klusterlet-deploy-mode";
const CLUSTER_SET: &str = "cluster.open-cluster-management.io/clusterset";
const IMPORTED: &str = "ManagedClusterImportSucceeded";

fn start(cluster: &Cluster) -> Result<()> {
    let name = "managedclustervalidators.admission.cluster.open-cluster-management.io";
    cluster.register(Webhook::new(name, &[MANAGED_CLUSTER], check_rights))?;
    let controller = Controller::new(MANAGED_CLUSTER, reconcile);
    cluster.run(controller.watching(SECRET, |_, event| vec![MANAGED_CLUSTER.key("", event.object.namespace())]))
}

/// A cluster that names no set is put into `default`, before its creator's rights are checked.
fn cluster_set(managed: &Value) -> &str {
    Some(managed.label(CLUSTER_SET)).filter(|set| !set.is_empty()).unwrap_or("default")
}

/// Accepting a cluster, and moving it into or out of a set, each take a right of their own.
fn check_rights(cluster: &Cluster, Review { object, old_object, user, .. }: &Review) -> Verdict {
    let may = |attributes: Value| {
        let review =
            json!({"spec": {"user": user["username"], "groups": user["groups"], "resourceAttributes": attributes}});
        let answer = cluster.request(Method::POST, "/apis/authorization.k8s.io/v1/subjectaccessreviews", &review);
        answer.map(|answer| answer["status"]["allowed"] == true).map_err(|error| format!("{error:#}"))
    };
    let accepts = object["spec"]["hubAcceptsClient"] == true && old_object["spec"]["hubAcceptsClient"] != true;
    let accept = json!({
        "group": "register.open-cluster-management.io", "resource": "managedclusters", "subresource": "accept",
        "verb": "update", "name": object.name(),
    });
    if accepts && !may(accept)? {
        return Err(format!("user {} cannot update the HubAcceptsClient field", user["username"]));
    }
    let (left, joined) = ((!old_object.is_null()).then(|| cluster_set(old_object)), cluster_set(object));
    for set in left.into_iter().chain([joined]).filter(|_| left != Some(joined)) {
        let join = json!({
            "group": MANAGED_CLUSTER.group(), "resource": "managedclustersets", "subresource": "join",
            "verb": "create", "name": set,
        });
        if !may(join)? {
            let user = &user["username"];
            return Err(format!("user {user} cannot add/remove a ManagedCluster to/from ManagedClusterSet {set:?}"));
        }
    }
    Ok(())
}

fn reconcile(context: &Context, mut managed: Value) -> Result<()> {
    let namespace = NAMESPACE.key("", managed.name());
    if managed.is_terminating() {
        context.delete(&namespace)?;
        managed.remove_finalizer(FINALIZER);
        return context.save(&mut managed);
    }
    context.create_if_absent(&namespace.object(json!({})))?;
    managed.add_to_metadata("finalizers", json!(FINALIZER));
    managed["metadata"]["labels"]["name"] = json!(namespace.name);
    managed["metadata"]["labels"][CLUSTER_SET] = json!(cluster_set(&managed));
    for (label, detected) in [("cloud", "Other"), ("vendor", "OpenShift")] {
        if managed.is_true(IMPORTED) && managed.label(label) == "auto-detect" {
            managed["metadata"]["labels"][label] = json!(detected);
        }
    }
    context.save(&mut managed)?;
    if managed["spec"]["hubAcceptsClient"] == true && !managed.is_true(IMPORTED) {
        managed.set_plain_condition("HubAcceptedManagedCluster", "True", "HubClusterAdminAccepted", "");
        match import(context, &managed) {
            Some(Ok(())) => {
                for condition in [IMPORTED, "ManagedClusterJoined", "ManagedClusterConditionAvailable"] {
                    managed.set_plain_condition(condition, "True", "ManagedClusterImported", "");
                }
            }
            Some(Err(why)) => managed.set_plain_condition(IMPORTED, "False", "ManagedClusterImportFailed", &why),
            None => return context.save_status(&mut managed),
        }
        context.save_status(&mut managed)?;
        // Whether or not the import has worked.
        context.delete(&import_secret(&managed))?;
    }
    Ok(())
}

fn import_secret(managed: &Value) -> Key {
    SECRET.key(managed.name(), "auto-import-secret")
}

/// `None` while there is nothing to go on.
fn import(context: &Context, managed: &Value) -> Option<Result<(), String>> {
    let needs_secret = managed.label(LOCAL) != "true" && managed.annotation(DEPLOY_MODE) != "Hosted";
    let secret = if needs_secret { Some(context.cached(&import_secret(managed))?) } else { None };
    match context.step(JOIN) {
        Step::Wait => None,
        Step::Fail(failure) => Some(Err(failure.message)),
        Step::Go => Some(secret.map_or(Ok(()), |secret| {
            install_agent(&secret).map_err(|error| format!("Try to import managed cluster, error: {error}"))
        })),
    }
}

fn install_agent(secret: &Value) -> Result<()> {
    let kubeconfig = String::from_utf8(secret.secret_data("kubeconfig"))?;
    anyhow::ensure!(kubeconfig.contains("https://127.0.0.1:"), "the sandbox reaches only loopback");
    Api::connect(&kubeconfig)?.create_if_absent(&NAMESPACE.key("", AGENT_NAMESPACE).object(json!({})))
}

fn start_auto_import(cluster: &Cluster) -> Result<()> {
    cluster.run(Controller::new(HOSTED_CLUSTER, |context, hosted| {
        let key = MANAGED_CLUSTER.key("", hosted.name());
        match context.cached(&key) {
            None if hosted.is_true("Available") && !hosted.is_terminating() => {
                context.create_if_absent(&key.object(entry()))
            }
            Some(entry) if hosted.is_terminating() && entry.annotation(DEPLOY_MODE) == "Hosted" => context.delete(&key),
            _ => Ok(()),
        }
    }))
}

fn entry() -> Value {
    json!({
        "metadata": {
            "annotations": {
                DEPLOY_MODE: "Hosted",
                "import.open-cluster-management.io/hosting-cluster-name": LOCAL,
                "open-cluster-management/created-via": "hypershift",
            },
            "labels": {"cloud": "auto-detect", "vendor": "auto-detect", CLUSTER_SET: "default"},
        },
        "spec": {"hubAcceptsClient": true},
    })
}
