//! `hcp_managed_cluster`.

use std::time::Duration;

use async_trait::async_trait;
use engine::kubernetes::{KubeconfigText, Object, SECRET, Snapshot, mapping};
use engine::values::{DnsLabel, put};
use engine::{
    Context, Definition, Desired, KubeResource, MainObject, Metadata, Readiness, Reading, Related, Role, Type, marks,
};
use schema::{Diagnostic, Diagnostics, Result, Schema, Secret};
use serde_json::{Value as Json, json};

use super::super::checks::with_conditions;
use super::super::kinds::{KLUSTERLET_ADDON_CONFIG, MANAGED_CLUSTER, MULTI_CLUSTER_HUB};

const JOINED: &str = "ManagedClusterJoined";
const READY: [&str; 3] = ["HubAcceptedManagedCluster", JOINED, "ManagedClusterConditionAvailable"];
const ADD_ONS: [&str; 4] = ["applicationManager", "certPolicyController", "policyController", "searchCollector"];

/// A cluster's ManagedCluster on a hub. It is ready once the cluster has joined and is available.
///
/// With `kubeconfig_wo`, this resource imports the cluster into the hub, with ACM's add-ons if the hub runs ACM.
/// Without `kubeconfig_wo`, it waits for the ManagedCluster that a hub makes for each cluster that it hosts, and sets
/// that object's labels.
#[derive(Clone, Debug, Schema)]
pub struct ManagedCluster {
    /// The cluster's name on the hub.
    #[schema(identity)]
    name: DnsLabel,
    /// An administrator's kubeconfig of the cluster. The hub uses it once, to install its agent, and then deletes
    /// it, so a later change has no effect.
    kubeconfig_wo: Option<Secret<KubeconfigText>>,
    /// Whether a destroy detaches the cluster from the hub, or only removes this resource from the state. By default it
    /// detaches a cluster that was imported into the hub with `kubeconfig_wo`. The cluster itself keeps running either
    /// way.
    #[schema(local, computed, requires(kubeconfig_wo))]
    detach_on_destroy: Option<bool>,
    #[schema(flatten)]
    metadata: Metadata,
}

/// Whether this is the hub's entry for itself, which may have any name.
pub fn is_local(managed: &Object) -> bool {
    managed.label("local-cluster") == Some("true")
}

#[async_trait]
impl Definition for ManagedCluster {
    const TYPE: Type<Self> = Type { timeout: Duration::from_mins(20), ..Type::named("hcp_managed_cluster") };
    type Outputs = ();

    async fn fill_defaults(&mut self, _: &Context) -> Result<()> {
        self.detach_on_destroy.get_or_insert(self.kubeconfig_wo.is_some());
        Ok(())
    }

    async fn preflight(&self, _: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        let key = self.key();
        if self.is_only_patched()
            || !cx.kubernetes()?.snapshot_for_check([key.clone().into()]).await?.visible.get(&key).is_some_and(is_local)
        {
            return Ok(Diagnostics::default());
        }
        let detail = format!("{key} is the hub itself, which the engine imports. Leave this out to label it.");
        Ok(Diagnostic::invalid(detail).at(Self::KUBECONFIG_WO).into())
    }
}

impl KubeResource for ManagedCluster {
    const MAIN: MainObject<Self> = MainObject {
        creates_namespace: true,
        is_listed: true,
        operator_keys: &[
            "name",
            "cloud",
            "vendor",
            "clusterID",
            "local-cluster",
            "openshiftVersion*",
            "feature.open-cluster-management.io/*",
            "open-cluster-management/created-via",
            "installer.multicluster.openshift.io/*",
        ],
        is_only_patched: Self::is_only_patched,
        ..MainObject::of(MANAGED_CLUSTER)
    };

    /// The fixed labels are the same in every rendering, so only a create sends them. The hub then replaces
    /// `auto-detect` with real values, which later writes leave alone.
    fn render(&self) -> Json {
        let labels = json!({ "cloud": "auto-detect", "vendor": "auto-detect" });
        let mut cluster = json!({ "metadata": { "labels": labels }, "spec": { "hubAcceptsClient": true } });
        put(&mut cluster, "", mapping::render(self));
        cluster
    }

    /// The hub deletes the import Secret once it has used it, so the Secret is wanted only until the cluster has
    /// joined.
    fn parts(&self, live: &Snapshot) -> Vec<Desired> {
        let (key, name) = (self.key(), &*self.name);
        if self.is_only_patched() || !live.was_looked_up(&key) {
            return Vec::new();
        }
        let secret = SECRET.key(name, "auto-import-secret");
        let has_joined = live.get(&key).is_some_and(|main| main.is(JOINED));
        let Some(kubeconfig) = self.kubeconfig_wo.as_ref().filter(|_| !has_joined) else {
            return vec![Desired::unwanted(secret)];
        };
        let mut spec = json!({ "clusterName": name, "clusterNamespace": name });
        ADD_ONS.iter().for_each(|add_on| put(&mut spec, add_on, json!({ "enabled": true })));
        // The hub removes this with the cluster's namespace.
        let add_ons = Desired::new(Role::Shared, KLUSTERLET_ADDON_CONFIG.key(name, name), json!({ "spec": spec }));
        let add_ons = live.all(MULTI_CLUSTER_HUB).next().map(|_| add_ons);
        add_ons
            .into_iter()
            .chain([Desired::write_only_secret(secret, "kubeconfig", Some(kubeconfig.expose()))])
            .collect()
    }

    fn related(&self) -> Related {
        Related::always(self.kubeconfig_wo.iter().map(|_| MULTI_CLUSTER_HUB.all()))
    }

    /// An import sets `detach_on_destroy` if the object bears the ID of a create. The provider then made the object
    /// with `kubeconfig_wo`, in a run whose state was lost.
    fn read(reading: &mut Reading<Self>, prior: Option<&Self>, main: &Object, _: &Snapshot) {
        if prior.is_none() && main.annotation(marks::ATTEMPT).is_some() {
            reading.inputs.set(Self::DETACH_ON_DESTROY, Some(true));
        }
    }

    fn readiness(&self, main: &Object, _: &Snapshot) -> Readiness {
        let holds = |name| main.condition(name).is_some_and(|condition| condition.is_true());
        let news = with_conditions(format!("{} is not available.", main.key), main);
        if main.at("spec.hubAcceptsClient") != true {
            Readiness::Failed(format!("{news}\nThe hub denies it. Set its spec.hubAcceptsClient to true."))
        } else if READY.into_iter().all(holds) {
            Readiness::Ready
        } else if main.conditions().any(|condition| condition.reason() == "ManagedClusterImportFailed") {
            Readiness::Failed(format!("{news}\nThe hub must reach the cluster's API, as an administrator."))
        } else {
            Readiness::Pending(news)
        }
    }
}

impl ManagedCluster {
    fn is_only_patched(&self) -> bool {
        self.kubeconfig_wo.is_none() && self.detach_on_destroy != Some(true)
    }
}
