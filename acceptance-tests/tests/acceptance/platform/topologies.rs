//! The three KubeVirt examples, each from clusters that have none of the products' CRDs.

use acceptance_tests::*;
use sandbox::stand_ins::multicluster::registration::AGENT_NAMESPACE;
use sandbox::stand_ins::{OPENSHIFT, garbage_collector, ingress, lvm_storage, namespaces, olm};
use sandbox::{Kind, paths};

use super::sandbox_with;

const PRODUCTS: [Kind; 9] = [
    LVM_CLUSTER,
    METALLB,
    IP_ADDRESS_POOL,
    HYPER_CONVERGED,
    MULTI_CLUSTER_HUB,
    MULTI_CLUSTER_ENGINE,
    MANAGED_CLUSTER,
    HOSTED_CLUSTER,
    NODE_POOL,
];

fn openshift() -> Sandbox {
    let sandbox = sandbox_with(OPENSHIFT);
    for kind in PRODUCTS {
        assert!(sandbox.list(kind, "").is_err(), "{} is served already", kind.name);
    }
    sandbox
}

fn example(cli: Cli, name: &str) -> Test {
    let test = Test::on(cli, openshift());
    test.copy_configuration(&paths::repository().join("examples").join(name));
    test.env("TF_VAR_kubeconfig", test.path("kubeconfig"))
        .env("TF_VAR_disks", r#"["/dev/sdb"]"#)
        .env("TF_VAR_api_addresses", r#"["192.0.2.205-192.0.2.215"]"#);
    test
}

fn names(sandbox: &Sandbox, kind: Kind) -> Vec<String> {
    sandbox.list(kind, "").unwrap_or_default().iter().map(|object| object.name().into()).collect()
}

fn route_admission(sandbox: &Sandbox) -> Value {
    sandbox.get(&ingress::default_controller()).unwrap().unwrap()["spec"]["routeAdmission"].clone()
}

fn with_hub(test: &Test) -> Sandbox {
    let hub = sandbox_with(&[garbage_collector::STAND_IN, namespaces::STAND_IN, olm::STAND_IN]);
    test.env("TF_VAR_hub_kubeconfig", hub.kubeconfig_path());
    hub
}

/// The hosted cluster's kubeconfig leads back to the sandbox that hosts it, which so plays the `guest`.
#[track_caller]
fn assert_imported(hub: &Sandbox, guest: &Sandbox) {
    assert!(hub.get(&MANAGED_CLUSTER.key("", "hc1")).unwrap().unwrap().is_true("ManagedClusterConditionAvailable"));
    assert_eq!(names(hub, KLUSTERLET_ADDON_CONFIG), ["hc1"]);
    assert_eq!(names(hub, HOSTED_CLUSTER), [""; 0]);
    assert!(names(guest, NAMESPACE).contains(&AGENT_NAMESPACE.into()));
    assert!(!names(hub, SECRET).contains(&"auto-import-secret".into()));
}

#[track_caller]
fn assert_bare_again(sandbox: &Sandbox) {
    for kind in PRODUCTS.into_iter().chain([SUBSCRIPTION, CLUSTER_SERVICE_VERSION, OPERATOR_GROUP, STORAGE_CLASS]) {
        eventually(&format!("no {} is left", kind.name), || names(sandbox, kind).is_empty());
    }
}

fn one_cluster_becomes_hub_host_and_hypervisor(cli: Cli) {
    let test = example(cli, "kubevirt-all-in-one");
    let cluster = test.sandbox();
    let applied = test.apply();
    assert!(applied.warnings().is_empty(), "{applied}");

    let mut defaults = cluster.list(STORAGE_CLASS, "").unwrap();
    defaults.retain(|class| class.annotation(lvm_storage::DEFAULT_MARK) == "true");
    assert_eq!(defaults.iter().map(Object::name).collect::<Vec<_>>(), ["lvm-immediate"]);
    assert_eq!(names(cluster, MANAGED_CLUSTER), ["hc1", "local-cluster"]);
    assert_eq!(route_admission(cluster), json!({"wildcardPolicy": "WildcardsAllowed"}));
    assert!(test.output("api_url").as_str().unwrap().starts_with("https://"));

    let duplicates = r#"
        resource "hcp_operator" "engine" { package = "multicluster-engine" }
        resource "hcp_lvm_cluster" "elsewhere" {
          namespace = "openshift-storage"
          device_class "vg1" { use_all_disks = true }
        }"#;
    (test.sibling().config(duplicates).plan_fails())
        .assert_error(&["MultiClusterHub", "engine itself"])
        .assert_warning(&["only one", "openshift-lvm-storage/lvmcluster"])
        .assert_warning(&["namespace", "runs in openshift-lvm-storage"]);

    test.destroy();
    assert_bare_again(cluster);
    assert_eq!(route_admission(cluster), Value::Null);
    assert!(cluster.list(LVM_CLUSTER, "").is_ok(), "a CRD was deleted");
}

fn a_separate_hub_imports_the_hosted_cluster(cli: Cli) {
    let test = example(cli, "kubevirt-separate-hub");
    let hub = with_hub(&test);
    test.apply();
    assert_imported(&hub, test.sandbox());
    assert_eq!(names(test.sandbox(), MULTI_CLUSTER_HUB), [""; 0]);

    test.destroy();
    [&hub, test.sandbox()].into_iter().for_each(assert_bare_again);
}

fn a_third_cluster_runs_the_machines(cli: Cli) {
    let test = example(cli, "kubevirt-external-vms");
    let (hub, vms) = (with_hub(&test), openshift());
    vms.create(&NAMESPACE.key("", "hc1-vms").object(json!({}))).unwrap();
    test.plant_secret(vms.admin_token())
        .env("TF_VAR_vm_kubeconfig", vms.kubeconfig_path())
        .env("TF_VAR_vm_credentials", vms.admin().kubeconfig())
        .env("TF_VAR_vm_namespace", "hc1-vms")
        .env("TF_VAR_vm_disks", r#"["/dev/sdc"]"#);
    test.apply();
    assert_imported(&hub, test.sandbox());
    let hosted = test.sandbox().get(&HOSTED_CLUSTER.key("clusters", "hc1")).unwrap().unwrap();
    assert_eq!(hosted.text("/spec/platform/kubevirt/credentials/infraNamespace"), "hc1-vms");
    assert_eq!([&vms, test.sandbox()].map(|cluster| names(cluster, HYPER_CONVERGED).len()), [1, 0]);
    assert_eq!([&vms, test.sandbox()].map(|cluster| route_admission(cluster).is_null()), [false, true]);

    test.destroy();
    [&hub, &vms, test.sandbox()].into_iter().for_each(assert_bare_again);
}

on_both_clis!(
    one_cluster_becomes_hub_host_and_hypervisor,
    a_separate_hub_imports_the_hosted_cluster,
    a_third_cluster_runs_the_machines,
);
