use acceptance_tests::*;
use sandbox::stand_ins::{dpf, hypershift};

use super::{SSH_KEY, dpf_key, dpu_cluster, import, provision_by_hand, provisioner, with_dpf};

const ADDRESS: &str = "dpf_provisioner.dpu";

fn stack(settings: &[&str]) -> String {
    dpu_cluster("dpu") + &provisioner("dpu", &[&["depends_on = [dpf_cluster.dpu]"], settings].concat())
}

fn release(version: &str) -> String {
    format!("release_image = \"registry.example.test/release:{version}-multi\"")
}

fn an_upgrade_is_waited_for_and_new_credentials_reach_the_cluster(cli: Cli) {
    let test = with_dpf(cli);
    test.config(stack(&["machine_os_url = \"registry.example.test/os:4.18\""])).apply();
    let uid = test.get(HOSTED_CLUSTER, "dpu")["metadata"]["uid"].clone();

    let refused =
        test.config(stack(&[&release("4.17.1"), "machine_os_url = \"registry.example.test/os:4.18\""])).plan_fails();
    refused.assert_error_at("release_image", &["downgraded"]).assert_error_at("machine_os_url", &["old release"]);

    // The operator does not answer at first, so the old Ready stays. And with no DPUs, the upgrade cannot end.
    let operator = test.script(DPF_PROVISIONER, "dpu");
    operator.hold(dpf::step::ACCEPT);
    let new_key = format!("ssh_public_key = \"{SSH_KEY}2\"");
    test.env("TF_VAR_pull_secret", pull_secret("second"));
    let mut run = test.config(stack(&[&release("4.19.1"), &new_key])).start_apply();
    run.until("the change is written", || test.get(DPF_PROVISIONER, "dpu").generation() == 2);
    operator.release(dpf::step::ACCEPT);
    run.until("the control plane is upgraded", || {
        let latest = &test.get(HOSTED_CLUSTER, "dpu")["status"]["controlPlaneVersion"]["history"][0];
        latest["version"] == "4.19.1" && latest["state"] == "Completed"
    });
    run.assert_runs_for(std::time::Duration::from_millis(300));
    run.interrupt().assert_error(&["HostedClusterUpgrading=True", "need DPUs"]);
    let overtaking = test.config(stack(&[&release("4.19.2"), &new_key])).apply_fails();
    overtaking.assert_error_at("release_image", &["still upgrading", "4.19.1"]);

    test.script(HOSTED_CLUSTER, "dpu").report("ClusterVersionProgressing", "False", "AsExpected", "DPUs have joined");
    test.config(stack(&[&release("4.19.1"), &new_key])).apply();
    assert_eq!(
        (&test.state(ADDRESS)["version"], &test.get(HOSTED_CLUSTER, "dpu")["metadata"]["uid"]),
        (&json!("4.19.1"), &uid)
    );
    assert_eq!(test.get(SECRET, "dpu-pull-secret").secret_data(".dockerconfigjson"), pull_secret("second").as_bytes());
    assert_eq!(test.get(SECRET, "dpu-ssh-key").secret_data("id_rsa.pub"), format!("{SSH_KEY}2\n").as_bytes());
}

fn a_mistyped_release_is_taken_back_or_destroyed_and_a_new_key_reaches_the_ignition(cli: Cli) {
    let test = with_dpf(cli);
    test.script(HOSTED_CLUSTER, "dpu").report("ClusterVersionProgressing", "False", "AsExpected", "DPUs have joined");
    test.config(stack(&[])).apply();
    let mistype = || {
        test.config(stack(&[&release("4.18.999")])).apply_fails().assert_error(&["manifest unknown"]);
    };
    mistype();
    test.config(stack(&[])).apply();

    test.config(stack(&[&format!("ssh_public_key = \"{SSH_KEY}2\"")])).apply();
    let ignition = test.sandbox().get(&dpf_key(&test, CONFIG_MAP, "bfcfg-dpu.cfg")).unwrap().unwrap();
    assert!(ignition["data"].to_string().contains("me@host2"), "{ignition}");

    // The operator calls itself ready as soon as it has passed on another image of the running version.
    test.script(HOSTED_CLUSTER, "dpu").delay(hypershift::step::UPGRADE, std::time::Duration::from_secs(2));
    test.config(stack(&[&release("4.18.28").replace("multi", "x86_64")])).apply();
    assert_eq!(test.get(HOSTED_CLUSTER, "dpu").items("/status/controlPlaneVersion/history").len(), 2);

    mistype();
    test.config(stack(&[&release("4.19.2")])).destroy();
}

fn a_release_on_which_the_operator_would_wait_for_ever_fails(cli: Cli) {
    let test = with_dpf(cli);
    hypershift::Era::Older.apply_to(test.sandbox(), &test.namespace);
    test.config(stack(&[])).apply_fails().assert_error(&["controlPlaneVersion", "release_image"]);
}

fn a_held_deletion_says_why_and_the_dying_object_is_never_taken_as_ready(cli: Cli) {
    let test = with_dpf(cli);
    let timeouts = "timeouts { delete = \"2s\" }";
    test.config(stack(&[timeouts])).apply();
    let cluster = test.script(HOSTED_CLUSTER, "dpu");
    cluster.hold(hypershift::step::TEARDOWN);
    let why = "DPU bf3-0 is still installing its operating system";
    test.script(DPF_PROVISIONER, "dpu").report("HostedClusterCleanup", "False", "InProgress", why);
    test.wait_for(DPF_PROVISIONER, "dpu", |it| it.condition("HostedClusterCleanup").is_some());

    test.destroy_fails().assert_error(&["timed out", dpf::FINALIZER, "Deleting", why]);
    let dying = test.get(DPF_PROVISIONER, "dpu");
    assert!(dying.is_true("Ready") && dying["metadata"]["finalizers"] == json!([dpf::FINALIZER]));
    assert!(test.exists(SECRET, "dpu-pull-secret-source"), "its Secrets outlast it");

    test.apply_fails().assert_error(&["being deleted", dpf::FINALIZER]);
    test.sibling().config(provisioner("dpu", &[])).apply_fails().assert_error(&["being deleted", dpf::FINALIZER]);

    cluster.release(hypershift::step::TEARDOWN);
    test.wait_until_gone(DPF_PROVISIONER, "dpu");
    test.destroy();
    eventually("no Secret is left", || test.names(SECRET).is_empty());
}

fn objects_that_were_made_by_hand_import_unchanged(cli: Cli) {
    let test = with_dpf(cli);
    let (secrets, cluster) = (provision_by_hand(&test, "dpu"), dpf_key(&test, DPU_CLUSTER, "dpu"));
    let specs = || {
        [test.get(DPF_PROVISIONER, "dpu"), test.sandbox().get(&cluster).unwrap().unwrap()].map(|it| it["spec"].clone())
    };
    let before = specs();
    let imports = import(ADDRESS, &format!("{}/dpu", test.namespace))
        + &import("dpf_cluster.dpu", &format!("{}/dpu", cluster.namespace));
    test.config(stack(&secrets) + &imports).apply();
    assert_eq!(specs(), before);

    test.patch(SECRET, "my-pull-secret", json!({"stringData": {".dockerconfigjson": pull_secret("rotated")}}));
    test.apply();
    assert_eq!(test.get(SECRET, "dpu-pull-secret").secret_data(".dockerconfigjson"), pull_secret("rotated").as_bytes());

    // The CRD would store this, and the cluster would not follow.
    let changed = test.config(stack(&[&secrets[..], &["virtual_ip = \"192.0.2.200\""]].concat())).plan_fails();
    changed.assert_error_at("virtual_ip", &["replacement", "allow_replace"]);
    test.config(stack(&secrets)).destroy();
    eventually("only the user's Secrets are left", || test.names(SECRET) == ["my-pull-secret", "my-ssh-key"]);
}

on_both_clis!(
    a_mistyped_release_is_taken_back_or_destroyed_and_a_new_key_reaches_the_ignition,
    a_release_on_which_the_operator_would_wait_for_ever_fails,
    an_upgrade_is_waited_for_and_new_credentials_reach_the_cluster,
    a_held_deletion_says_why_and_the_dying_object_is_never_taken_as_ready,
    objects_that_were_made_by_hand_import_unchanged,
);
