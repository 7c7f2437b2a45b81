//! Finding hosted clusters, and reaching them with `hcp_kubeconfig`.

use std::sync::{Arc, LazyLock};

use acceptance_tests::*;
use sandbox::kubelet::Kubelet;
use sandbox::proxy::Proxy;
use sandbox::stand_ins::hypershift;
use sandbox::{Access, Api, Credential};

use crate::hcl::{CLUSTER, cluster, named_cluster};

const NODE_NAME: &str = "infra";

/// The management cluster is a server of its own, so that what reaches the shared one has reached the guest.
static MANAGEMENT: LazyLock<(Arc<Sandbox>, Kubelet)> = LazyLock::new(|| {
    let sandbox = Sandbox::bare().unwrap();
    sandbox.install(&hypershift::STAND_IN).unwrap();
    let kubelet = Kubelet::start(&sandbox, NODE_NAME).unwrap();
    (Arc::new(sandbox), kubelet)
});

/// A test whose cluster `hc` will have a kubeconfig for the shared sandbox, but at `port`.
fn with_guest(cli: Cli, port: u16) -> (Test, Access) {
    let test = Test::on(cli, Arc::clone(&MANAGEMENT.0));
    let guest = Access { port, ..shared_sandbox().user("system:admin", "system:masters").unwrap() };
    hypershift::set_guest(test.sandbox(), test.key(HOSTED_CLUSTER, "hc"), guest.clone());
    test.require_provider("kubernetes").require_provider("helm");
    test.write("chart/Chart.yaml", "apiVersion: v2\nname: greeting\nversion: 1.0.0\n");
    test.write("chart/templates/map.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: from-helm\n");
    (test, guest)
}

fn kubeconfig(port_forward: bool) -> String {
    let settings = format!("hosted_cluster_id = {CLUSTER}.id\nport_forward = {port_forward}");
    cluster("") + &format!("ephemeral \"hcp_kubeconfig\" \"hc\" {{\n{settings}\n}}\n")
}

const GUEST_PROVIDER: &str = r#"
    provider "kubernetes" {
      host                   = ephemeral.hcp_kubeconfig.hc.host
      cluster_ca_certificate = ephemeral.hcp_kubeconfig.hc.cluster_ca_certificate
      client_certificate     = ephemeral.hcp_kubeconfig.hc.client_certificate
      client_key             = ephemeral.hcp_kubeconfig.hc.client_key
    }

    resource "kubernetes_config_map_v1" "greeting" {
      metadata { name = local.namespace }
    }
"#;

const RELEASE: &str = r#"
    provider "helm" {
      kubernetes = {
        host                   = ephemeral.hcp_kubeconfig.hc.host
        cluster_ca_certificate = ephemeral.hcp_kubeconfig.hc.cluster_ca_certificate
        client_certificate     = ephemeral.hcp_kubeconfig.hc.client_certificate
        client_key             = ephemeral.hcp_kubeconfig.hc.client_key
      }
    }

    resource "helm_release" "greeting" {
      name             = "greeting"
      chart            = "./chart"
      namespace        = local.namespace
      create_namespace = true
    }
"#;

/// Ephemeral values can be seen only where a write-only attribute puts them.
const COPY_OF_OUTPUTS: &str = r#"
    resource "kubernetes_secret_v1" "outputs" {
      metadata { name = local.namespace }
      data_wo          = { json = jsonencode(ephemeral.hcp_kubeconfig.hc) }
      data_wo_revision = 1
    }
"#;

fn in_guest(kind: Kind, namespace: &str, name: &str) -> Option<Value> {
    shared_sandbox().get(&kind.key(namespace, name)).unwrap()
}

fn copied_outputs(test: &Test) -> Value {
    serde_json::from_slice(&in_guest(SECRET, "default", &test.namespace).unwrap().secret_data("json")).unwrap()
}

fn what_was_installed(test: &Test) -> [bool; 2] {
    [("default", &*test.namespace), (&test.namespace, "from-helm")]
        .map(|(namespace, name)| in_guest(CONFIG_MAP, namespace, name).is_some())
}

#[test]
fn the_second_name_of_the_api_server_has_a_kubeconfig_of_its_own() {
    let (test, guest) = with_guest(Cli::Tofu, shared_sandbox().admin().port);
    let config =
        kubeconfig(false).replace("port_forward = false", "use_api_dns_name = true") + GUEST_PROVIDER + COPY_OF_OUTPUTS;
    test.config(&config).apply_fails().assert_error(&["use_api_dns_name", "has no `api_dns_name`"]);
    test.patch(HOSTED_CLUSTER, "hc", json!({"spec": {"kubeAPIServerDNSName": "api.sandbox.test"}}));
    // That name resolves nowhere, so the copy is written by way of the address.
    let by_address = format!("= \"https://127.0.0.1:{}\"", guest.port);
    test.config(config.replace("= ephemeral.hcp_kubeconfig.hc.host", &by_address)).apply();
    assert_eq!(copied_outputs(&test)["host"], format!("https://api.sandbox.test:{}", guest.port));
}

fn other_providers_configure_a_cluster_in_the_apply_that_creates_it(cli: Cli) {
    let (test, guest) = with_guest(cli, shared_sandbox().admin().port);
    let Credential::Certificate(identity) = &guest.credential else { panic!("the guest's user has a certificate") };
    // Every P-256 key starts alike, so take its second line. The password and the kubeconfig bear the marker.
    test.plant_secret(identity.key.lines().nth(2).unwrap());
    test.env("TF_LOG", "trace").env("TF_LOG_PATH", test.path("trace.log"));
    test.config(kubeconfig(false) + GUEST_PROVIDER + RELEASE).apply();
    assert_eq!(what_was_installed(&test), [true; 2]);

    // Now that the cluster exists, the plan opens the kubeconfig too.
    test.config(kubeconfig(false) + GUEST_PROVIDER + RELEASE + COPY_OF_OUTPUTS);
    let plan = test.plan();
    test.assert_no_secrets("a plan file", &plan.unpacked());
    let log = test.read("trace.log");
    assert!(log.contains("OpenEphemeralResource"), "the log does not cover the kubeconfig");
    test.assert_no_secrets("the trace log", &log);

    test.unset_env("TF_LOG").unset_env("TF_LOG_PATH");
    test.apply_with(&[plan.file()]);
    let published = |name, entry| String::from_utf8(test.get(SECRET, name).secret_data(entry)).unwrap();
    let expected = json!({
        "hosted_cluster_id": format!("{}/hc", test.namespace),
        "port_forward": false,
        "use_api_dns_name": null,
        "raw": published("hc-admin-kubeconfig", "kubeconfig"),
        "host": guest.url(),
        "cluster_ca_certificate": guest.ca_certificate,
        "client_certificate": identity.certificate,
        "client_key": identity.key,
        "kubeadmin_password": published("hc-kubeadmin-password", "password"),
    });
    assert_eq!(copied_outputs(&test), expected);

    test.destroy();
    assert_eq!(what_was_installed(&test), [false; 2]);
}

/// The Service of the cluster's API server, in its control plane's namespace, which is returned.
fn publish_api_server(test: &Test) -> String {
    let namespace = format!("{}-hc", test.namespace);
    let spec = json!({"selector": {"app": "kube-apiserver"}, "ports": [{"port": 6443, "targetPort": "client"}]});
    test.sandbox().create_if_absent(&NAMESPACE.key("", &namespace).object(json!({}))).unwrap();
    test.sandbox().create(&SERVICE.key(&namespace, "kube-apiserver").object(json!({"spec": spec}))).unwrap();
    namespace
}

fn run_pod(management: &Api, namespace: &str, name: &str, app: &str, port: u16, ready: &str) {
    let key = POD.key(namespace, name);
    let container = json!({"name": app, "image": app, "ports": [{"name": "client", "containerPort": port}]});
    let spec = json!({"nodeName": NODE_NAME, "containers": [container]});
    management.create(&key.object(json!({"metadata": {"labels": {"app": app}}, "spec": spec}))).unwrap();
    let status = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": ready}]});
    management.patch_status(&key, &status).unwrap();
}

fn a_private_cluster_is_configured_through_the_tunnel(cli: Cli) {
    // The address in the cluster's own kubeconfig refuses connections.
    let unreachable = Proxy::start(&shared_sandbox()).unwrap();
    unreachable.go_away().unwrap();
    let (open, closed) = (shared_sandbox().admin().port, unreachable.access().port);
    let (test, _) = with_guest(cli, closed);
    let namespace = publish_api_server(&test);
    run_pod(test.sandbox(), &namespace, "etcd", "etcd", closed, "True");
    run_pod(test.sandbox(), &namespace, "kube-apiserver-a", "kube-apiserver", closed, "False");
    run_pod(test.sandbox(), &namespace, "kube-apiserver-b", "kube-apiserver", open, "True");

    test.config(kubeconfig(true) + GUEST_PROVIDER + RELEASE + COPY_OF_OUTPUTS).apply();
    assert_eq!(what_was_installed(&test), [true; 2]);
    let outputs = copied_outputs(&test);
    let raw: Value = serde_saphyr::from_str(outputs.text("/raw")).unwrap();
    assert!(outputs.text("/host").starts_with("https://localhost:"), "{}", outputs["host"]);
    assert_eq!(raw["clusters"][0]["cluster"]["server"], outputs["host"]);
    let mut pods = MANAGEMENT.1.forwarded();
    pods.retain(|pod| pod.starts_with(&format!("{namespace}/")));
    pods.dedup();
    assert_eq!(pods, [format!("{namespace}/kube-apiserver-b")]);

    let unready = json!({"conditions": [{"type": "Ready", "status": "False"}]});
    test.sandbox().patch_status(&POD.key(&namespace, "kube-apiserver-b"), &unready).unwrap();
    test.plan_fails().assert_error(&["Cannot forward", &format!("{namespace}/kube-apiserver has no ready pod")]);

    run_pod(test.sandbox(), &namespace, "kube-apiserver-c", "kube-apiserver", open, "True");
    test.connect(&test.sandbox().user("reader", &may_only_read(&test)).unwrap());
    test.plan_fails().assert_error(&["Cannot forward", "pods/portforward", &namespace]);
}

/// A group that may read all that the configuration needs, but no subresource.
fn may_only_read(test: &Test) -> String {
    let (group, rbac) = (format!("{}-readers", test.namespace), "rbac.authorization.k8s.io");
    let resources = ["namespaces", "secrets", "configmaps", "services", "pods", "hostedclusters", "nodepools"];
    let rule = json!({"apiGroups": ["*"], "resources": resources, "verbs": ["get", "list", "watch"]});
    test.create(CLUSTER_ROLE, &group, json!({"rules": [rule]}));
    let reference = |kind| json!({"apiGroup": rbac, "kind": kind, "name": group});
    let binding = json!({"roleRef": reference("ClusterRole"), "subjects": [reference("Group")]});
    test.create(CLUSTER_ROLE_BINDING, &group, binding);
    group
}

fn data_sources_describe_the_clusters_that_exist(cli: Cli) {
    let owner = Test::new(cli);
    let label = "labels = { owner = local.namespace }";
    owner.script(HOSTED_CLUSTER, "starting").hold(hypershift::step::AVAILABLE);
    owner.config(cluster(label) + &named_cluster("starting", "wait_for = \"none\"")).apply();

    let test = owner.sibling();
    test.config(
        r#"
        data "hcp_hosted_cluster" "hc" {
          name      = "hc"
          namespace = local.namespace
        }
        data "hcp_hosted_clusters" "here" { namespace = local.namespace }
        data "hcp_hosted_clusters" "labelled" { labels = { owner = local.namespace } }
        data "hcp_hosted_clusters" "none" { namespace = "${local.namespace}-absent" }
        "#,
    );
    test.apply();
    let (live, namespace) = (test.get(HOSTED_CLUSTER, "hc"), &test.namespace);
    let expected = json!({
        "name": "hc",
        "namespace": namespace,
        "id": format!("{namespace}/hc"),
        "platform": "KubeVirt",
        "release_image": RELEASE_IMAGE,
        "infra_id": live["spec"]["infraID"],
        "available": true,
        "available_updates": [],
        "oauth_callback_url": live["status"]["oauthCallbackURLTemplate"].as_str().unwrap(),
        "api_url": test.sandbox().admin().url(),
        "console_url": "https://console-openshift-console.apps.hc.apps.sandbox.test",
        "version": "4.18.28",
        "cluster_id": live["spec"]["clusterID"],
        "control_plane_namespace": format!("{namespace}-hc"),
        "kubeconfig_secret_name": "hc-admin-kubeconfig",
    });
    let listed = |name| test.state(&format!("data.hcp_hosted_clusters.{name}"))["clusters"].take();
    assert_eq!(test.state("data.hcp_hosted_cluster.hc"), expected);
    assert_eq!((listed("labelled"), listed("none")), (json!([expected]), json!([])));
    let here = listed("here");
    let availability: Vec<_> = here.items("").iter().map(|it| (it.text("/name"), it["available"] == true)).collect();
    assert_eq!(availability, [("hc", true), ("starting", false)]);

    test.config(
        r#"
        data "hcp_hosted_cluster" "absent" {
          name      = "absent"
          namespace = local.namespace
        }
        ephemeral "hcp_kubeconfig" "absent" { hosted_cluster_id = "${local.namespace}/absent" }
        "#,
    );
    let missing = [&*format!("{namespace}/absent does not exist")];
    test.plan_fails().assert_error_at("name", &missing).assert_error(&["hosted_cluster_id", missing[0]]);
}

on_both_clis!(
    other_providers_configure_a_cluster_in_the_apply_that_creates_it,
    a_private_cluster_is_configured_through_the_tunnel,
    data_sources_describe_the_clusters_that_exist,
);
