//! Runs each module's `tests/*.tftest.hcl`, which apply and destroy.

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use acceptance_tests::azure::{make_management_cluster, network_id, seed_network};
use acceptance_tests::*;
use sandbox::stand_ins::multicluster::registration::{self, AGENT_NAMESPACE};
use sandbox::stand_ins::upi::{installation, kubelet, registry};
use sandbox::stand_ins::{OPENSHIFT, dpf, hypershift, metallb};
use sandbox::{Kind, StandIn};

use super::rights::Account;
use super::{copy_folder, in_repository};
use crate::azure::fixtures::NOTHING;

/// A test on the sandbox of the modules that change what is cluster-wide. They take turns on it.
fn take_turn(cli: Cli, stand_ins: &[StandIn]) -> (MutexGuard<'static, Arc<Sandbox>>, Test) {
    static SANDBOX: LazyLock<Mutex<Arc<Sandbox>>> = LazyLock::new(|| Mutex::new(Sandbox::bare().unwrap().into()));
    let sandbox = SANDBOX.lock().unwrap_or_else(PoisonError::into_inner);
    eventually("the last turn's namespaces are gone", || {
        !sandbox.list(NAMESPACE, "").unwrap().iter().any(Object::is_terminating)
    });
    OPENSHIFT.iter().chain(stand_ins).for_each(|stand_in| sandbox.install(stand_in).unwrap());
    let test = Test::on(cli, Arc::clone(&sandbox));
    (sandbox, test)
}

/// Runs the module's tests as a user with the rights of its `rbac.yaml`, or as an administrator if it has none.
#[track_caller]
fn run_module(test: &Test, name: &str) {
    let manifest = format!("modules/{name}/rbac.yaml");
    let account = in_repository(&manifest).exists().then(|| Account::with_rights_of(test, &manifest));
    let kubeconfig = account.map_or_else(|| test.read("kubeconfig"), |account| account.kubeconfig(test));
    copy_folder(test, &in_repository("modules").join(name), ".");
    test.write("tests/sandbox.kubeconfig", kubeconfig);
    test.run(&["get", "-no-color"]).expect_success();
    let outcome = test.run(&["test", "-no-color"]).expect_success();
    assert!(outcome.stdout.contains(", 0 failed") && !outcome.stdout.contains(" 0 passed"), "{outcome}");
    assert!(!(outcome.stdout.clone() + &outcome.stderr).contains("Error"), "{outcome}");
}

#[track_caller]
fn assert_none_left(test: &Test, namespace: &str, kinds: &[Kind]) {
    for &kind in kinds {
        eventually(&format!("no {} is left", kind.name), || test.sandbox().list(kind, namespace).unwrap().is_empty());
    }
}

#[test]
fn kubevirt_hub() {
    let (_turn, test) = take_turn(Cli::Tofu, &[]);
    run_module(&test, "kubevirt-hub");
    let products = [SUBSCRIPTION, LVM_CLUSTER, STORAGE_CLASS, IP_ADDRESS_POOL, HYPER_CONVERGED, MULTI_CLUSTER_HUB];
    assert_none_left(&test, "", &products);
}

#[test]
fn kubevirt_cluster() {
    let test = Test::new(Cli::Terraform);
    run_module(&test, "kubevirt-cluster");
    assert_none_left(&test, "kubevirt-cluster-module", &[HOSTED_CLUSTER, NODE_POOL, SECRET]);
}

/// The hub plays the imported cluster too.
#[test]
fn hub_import() {
    let (_turn, test) = take_turn(Cli::Terraform, &[registration::STAND_IN]);
    test.write("tests/guest.kubeconfig", test.read("kubeconfig"));
    run_module(&test, "hub-import");
    assert!(test.exists(NAMESPACE, AGENT_NAMESPACE) && !test.exists(MANAGED_CLUSTER, "tested"));
}

#[test]
fn dpf() {
    let (_turn, test) = take_turn(Cli::Tofu, &[hypershift::STAND_IN, metallb::STAND_IN, dpf::OPERATOR, dpf::CHART]);
    test.create(NAMESPACE, "dpf-module", json!({"metadata": {"labels": {metallb::INSTALLED_LABEL: "true"}}}));
    let deployment = DPU_DEPLOYMENT.key(dpf::NAMESPACE_OF_OPERATOR, "dpudeployment");
    test.sandbox().create(&deployment.object(dpf::deployment())).unwrap();
    run_module(test.require_provider("helm"), "dpf");
    assert_none_left(&test, "", &[DPF_PROVISIONER, DPU_CLUSTER, HOSTED_CLUSTER, IP_ADDRESS_POOL]);
}

/// The machines have done their part already. The example's test has them arrive during the apply.
#[test]
fn upi() {
    let (_turn, test) = take_turn(Cli::Terraform, &[registry::STAND_IN]);
    let cluster = test.sandbox();
    for milestone in [installation::finish_bootstrap, installation::remove_bootstrap_member, installation::complete] {
        milestone(cluster).unwrap();
    }
    for node in ["cp-1", "cp-2", "cp-3"] {
        kubelet::register(cluster, node).unwrap();
    }
    test.provide_installer();
    run_module(test.require_provider("helm"), "upi");
    assert!(test.exists(NAMESPACE, "nfs-provisioner") && !test.exists(STORAGE_CLASS, "nfs-client"));
    assert_none_left(&test, "nfs-provisioner", &[ROLE_BINDING]);
}

/// Runs an Azure module's tests, which must leave the subscription as they found it.
#[track_caller]
fn run_azure_module(test: &Test, name: &str) {
    let azure = test.azure();
    azure.seed(&network_id(&azure, "dns", "dnszones/example.test"), json!({"location": "global"}));
    seed_network(&azure, "mgmt");
    let before = azure.snapshot();
    test.link("tests/sandbox.azure.json", &azure.credentials_file());
    for name in ["ARM_SUBSCRIPTION_ID", "ARM_TENANT_ID", "ARM_CLIENT_ID", "ARM_CLIENT_SECRET"] {
        test.unset_env(name);
    }
    run_module(test, name);
    assert_eq!(azure.snapshot().changes_since(&before), NOTHING);
}

#[test]
fn azure_hub() {
    let (_turn, test) = take_turn(Cli::Terraform, &[]);
    make_management_cluster(test.sandbox());
    run_azure_module(&test, "azure-hub");
    assert_none_left(&test, "azure-hub-module", &[SECRET]);
}

#[test]
fn azure_cluster() {
    let test = Test::new(Cli::Tofu);
    copy_folder(&test, &in_repository("modules/azure-hub"), "../azure-hub");
    run_azure_module(&test, "azure-cluster");
    assert_none_left(&test, "azure-cluster-module", &[HOSTED_CLUSTER, NODE_POOL, SECRET]);
}
