//! A KubeVirt hosted cluster, from plan to destroy.

use std::time::Duration;

use acceptance_tests::golden::Golden;
use acceptance_tests::*;
use sandbox::paths;
use sandbox::stand_ins::hypershift::step;

use crate::hcl::{CLUSTER, WORKERS, cluster};

pub const RUNBOOK: &str = r#"
    resource "hcp_hosted_cluster" "hc1" {
      name           = "hc1"
      namespace      = local.namespace
      release_image  = "quay.io/openshift-release-dev/ocp-release:4.18.28-multi"
      pull_secret_wo = var.pull_secret

      etcd { storage_class = "lvm-immediate" }
      kubevirt {}

      node_pool "default" {
        replicas = 2
        kubevirt {
          memory = "8Gi"
          cores  = 2
        }
      }
    }"#;

fn the_runbook_cluster_is_stored_as_the_upstream_cli_stores_it(cli: Cli) {
    let test = Test::new(cli);
    let golden = Golden::load(&test, "kubevirt-runbook");
    golden.assert_reproduced_by(test.config(RUNBOOK));
    let infra_id = test.get(HOSTED_CLUSTER, "hc1").text("/spec/infraID").to_owned();
    assert!(regex::Regex::new("^hc1-[bcdfghjklmnpqrstvwxz2456789]{5}$").unwrap().is_match(&infra_id), "{infra_id}");
    assert_eq!(test.get(SECRET, "hc1-etcd-encryption-key").secret_data("key").len(), 32);
    assert_eq!(test.get(SECRET, "hc1-pull-secret").secret_data(".dockerconfigjson"), pull_secret("first").as_bytes());
}

fn the_plan_is_short_and_needs_no_cluster(cli: Cli) {
    let test = Test::offline(cli);
    let plan = test.config(RUNBOOK).plan();
    assert_eq!(plan.actions(), ["create hcp_hosted_cluster.hc1"]);
    assert!(plan.diagnostics().is_empty(), "{}", *plan);
    let text = plan.text();
    assert!(text.lines().count() <= 100, "the plan has {} lines:\n{text}", text.lines().count());
}

fn the_example_plans_as_it_is(cli: Cli) {
    let test = Test::offline(cli);
    test.copy_configuration(&paths::repository().join("examples/kubevirt-cluster"));
    assert_eq!(test.plan().actions(), ["create hcp_hosted_cluster.hc1", "create metallb_pool.api"]);
}

fn apply_ends_with_the_rollout_and_gives_the_outputs(cli: Cli) {
    let test = Test::new(cli);
    let proxy = test.proxy();
    let operator = test.script(HOSTED_CLUSTER, "hc");
    operator.hold(step::ROLLOUT);
    let mut apply = test.config(cluster(WORKERS)).start_apply();
    apply.until("the pool is ready", || test.find(NODE_POOL, "hc").is_some_and(|pool| pool.is_true("Ready")));

    // A client that polls, at any interval short enough to return promptly, never leaves two quiet seconds.
    apply.until("the wait is quiet", || proxy.requests().last().is_some_and(|it| it.received.elapsed().as_secs() >= 2));
    operator.release(step::ROLLOUT);
    test.finish_apply(apply);

    let (state, live) = (test.state(CLUSTER), test.get(HOSTED_CLUSTER, "hc"));
    let expected = json!({
        "id": format!("{}/hc", test.namespace),
        "provisioned": true,
        "version": "4.18.28",
        "api_url": test.sandbox().admin().url(),
        "console_url": "https://console-openshift-console.apps.hc.apps.sandbox.test",
        "infra_id": live["spec"]["infraID"],
        "cluster_id": live["spec"]["clusterID"],
        "control_plane_namespace": format!("{}-hc", test.namespace),
        "kubeconfig_secret_name": "hc-admin-kubeconfig",
    });
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&state[name], value, "{name}");
    }
}

fn an_update_changes_only_what_was_edited(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster(&format!("labels = {{ team = \"a\", tier = \"gold\" }}\n{WORKERS}"))).apply();
    let theirs = json!({"metadata": {"labels": {"audited": "yes"}}, "spec": {"channel": "stable-4.18"}});
    let before = test.patch(HOSTED_CLUSTER, "hc", theirs);
    let etcd_key = test.get(SECRET, "hc-etcd-encryption-key").secret_data("key");

    let plan = test.config(cluster("labels = { team = \"b\" }\nnode_pool \"default\" { replicas = 3 }")).plan();
    assert_eq!(plan.actions(), [format!("update {CLUSTER}")]);
    assert_eq!(plan.changed(CLUSTER), ["labels.team", "labels.tier", "node_pool.default.replicas"]);
    for output in ["id", "api_url", "infra_id", "cluster_id"] {
        assert!(!plan.unknown(CLUSTER).contains(&output.into()), "{output} is unknown, which would replace its users");
    }
    test.apply_with(&[plan.file()]);

    let after = test.get(HOSTED_CLUSTER, "hc");
    assert_eq!((after.uid(), &after["spec"]), (before.uid(), &before["spec"]));
    assert_eq!(["team", "tier", "audited"].map(|name| after.label(name)), ["b", "", "yes"]);
    assert_eq!(test.get(NODE_POOL, "hc").number("/status/replicas"), 3);
    assert_eq!(test.get(SECRET, "hc-etcd-encryption-key").secret_data("key"), etcd_key);
}

fn destroy_waits_and_removes_only_what_was_made(cli: Cli) {
    let test = Test::new(cli);
    let (api, namespace) = (test.sandbox(), format!("{}-new", test.namespace));
    test.config(cluster(WORKERS).replace("local.namespace", &format!("{namespace:?}"))).apply();
    let bystander = SECRET.key(&namespace, "hc-notes");
    api.create(&bystander.object(json!({}))).unwrap();

    let operator = api.script(HOSTED_CLUSTER.key(&namespace, "hc"));
    operator.hold(step::TEARDOWN);
    let mut destroy = test.start_destroy();
    destroy.until("the operator is tearing down", || operator.has_reached(step::TEARDOWN));
    destroy.assert_runs_for(Duration::from_millis(500));
    assert!(api.get(&SECRET.key(&namespace, "hc-pull-secret")).unwrap().is_some(), "the teardown needs it");
    let terminating = api.get(&HOSTED_CLUSTER.key(&namespace, "hc")).unwrap().unwrap();
    assert_eq!(terminating.annotation("hypershift.openshift.io/cleanup-cloud-resources"), "true");
    operator.release(step::TEARDOWN);
    destroy.finish().expect_success();

    let remaining = |kind| api.list(kind, &namespace).unwrap().iter().map(Object::key).collect::<Vec<_>>();
    assert_eq!([HOSTED_CLUSTER, NODE_POOL, CONFIG_MAP].map(remaining).concat(), []);
    eventually("only the bystander is left", || remaining(SECRET) == [bystander.clone()]);
    assert!(!test.get(NAMESPACE, &namespace).is_terminating());
    assert!(test.addresses().is_empty());
}

fn destroy_removes_the_secrets_of_a_cluster_that_no_operator_took_up(cli: Cli) {
    let test = Test::new(cli);
    test.script(HOSTED_CLUSTER, "hc").hold(step::ACCEPT);
    test.script(NODE_POOL, "hc").hold(step::ACCEPT);
    test.config(cluster(&format!("wait_for = \"none\"\n{WORKERS}"))).apply();
    assert_eq!(test.names(SECRET).len(), 2);
    test.destroy();
    assert_eq!([HOSTED_CLUSTER, NODE_POOL, SECRET].map(|kind| test.names(kind)).concat(), [""; 0]);
}

on_both_clis!(
    #[ignore = "needs upstream/golden"]
    the_runbook_cluster_is_stored_as_the_upstream_cli_stores_it,
    the_plan_is_short_and_needs_no_cluster,
    the_example_plans_as_it_is,
    apply_ends_with_the_rollout_and_gives_the_outputs,
    an_update_changes_only_what_was_edited,
    destroy_waits_and_removes_only_what_was_made,
    destroy_removes_the_secrets_of_a_cluster_that_no_operator_took_up,
);
