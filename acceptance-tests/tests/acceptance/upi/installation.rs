//! `examples/upi`, from nothing to a cluster with one more worker.

use std::time::Duration;

use acceptance_tests::*;
use sandbox::stand_ins::upi::{installation, kubelet, registry};

use super::{approved, installer_runs, members, use_example};

fn two_applies_install_a_cluster_and_a_third_adds_a_worker(cli: Cli) {
    let test = Test::on(cli, Sandbox::bare().unwrap());
    let sandbox = test.sandbox();
    let proxy = test.proxy();
    use_example(test.require_provider("helm"), "upi");
    test.provide_installer();
    test.env("STAND_IN_KUBECONFIG", test.path("kubeconfig"));

    proxy.go_away().unwrap();
    let mut first = test.start_apply();
    first.until("the Ignition files are made", || test.path("install/upi_helper/www/worker.ign").exists());
    assert!(test.read("install/upi_helper/install/cp-1.sh").contains("master.ign"));
    first.assert_runs_for(Duration::from_secs(1));
    proxy.come_back().unwrap();
    installation::finish_bootstrap(sandbox).unwrap();
    first.until("it watches etcd", || proxy.requests().iter().any(|it| it.path.contains("etcds?") && it.is_watch()));
    first.assert_runs_for(Duration::from_millis(300));
    installation::remove_bootstrap_member(sandbox).unwrap();
    test.finish_apply(first);
    assert_eq!(members(&test.output("files"), 6443).len(), 4);

    for stand_in in [kubelet::STAND_IN, registry::STAND_IN] {
        sandbox.install(&stand_in).unwrap();
    }
    installation::begin(sandbox).unwrap();
    for node in ["cp-1", "cp-2", "cp-3"] {
        kubelet::register(sandbox, &format!("{node}.okd.example.test")).unwrap();
    }
    test.env("TF_VAR_phase", "installed");
    let mut second = test.start_apply();
    for (node, number) in [("worker-1.okd.example.test", 21), ("worker-2.okd.example.test", 22), ("worker-3", 23)] {
        kubelet::boot(sandbox, node, &format!("127.0.10.{number}")).unwrap();
    }
    second.until("both rounds are approved", || approved(&test).len() == 6);
    second.assert_runs_for(Duration::from_millis(300));
    installation::complete(sandbox).unwrap();
    test.finish_apply(second);
    assert_eq!(members(&test.output("files"), 6443).len(), 3);
    assert_eq!(test.output("console_url"), "https://console-openshift-console.apps.okd.example.test");
    assert_eq!(test.state("module.okd.upi_cluster.this[0]")["version"], installation::VERSION);
    assert_eq!(test.get(IMAGE_REGISTRY_CONFIG, "cluster")["status"]["readyReplicas"], 1);

    // One worker comes and another goes, while the cluster is busy with something else.
    installation::begin(sandbox).unwrap();
    kubelet::boot(sandbox, "worker-4", "127.0.10.24").unwrap();
    test.env("TF_VAR_workers", "{ worker-1 = 21, worker-2 = 22, worker-4 = 24 }");
    let plan = test.plan();
    assert_eq!(
        plan.actions(),
        [
            "update module.okd.upi_cluster.this[0]",
            "update module.okd.upi_ignition.this",
            "update module.okd.upi_inventory.this"
        ]
    );
    assert_eq!(approved(&test).len(), 6, "a plan approves nothing");
    test.apply_with(&[plan.file()]);
    assert_eq!(approved(&test)[6..], ["worker-4-client", "worker-4-serving"]);
    assert!(test.output("install_commands").text("/worker-4").contains("worker.ign"));

    test.destroy();
    assert_eq!((test.names(NODE).len(), installer_runs(&test)), (7, 1));
    assert!(test.path("install/auth/kubeconfig").exists());
}

on_both_clis!(two_applies_install_a_cluster_and_a_third_adds_a_worker);
