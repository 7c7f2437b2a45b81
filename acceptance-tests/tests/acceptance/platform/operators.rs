//! `hcp_operator`, with packages that do nothing.

use std::time::Duration;

use acceptance_tests::*;
use sandbox::stand_ins::olm;

const SAMPLE_OPERATOR: &str = "hcp_operator.sample";
/// The tests' `failure_grace_period` is one second.
const LONGER_THAN_GRACE: Duration = Duration::from_secs(2);

fn with_olm(cli: Cli) -> Test {
    let test = Test::new(cli);
    test.sandbox().install(&olm::STAND_IN).unwrap();
    test
}

/// `<label>-operator`, in the test's namespace.
fn operator(label: &str, settings: &str) -> String {
    format!(
        r#"
        resource "hcp_operator" "{label}" {{
          package      = "{label}-operator"
          namespace    = local.namespace
          install_mode = "OwnNamespace"
          {settings}
        }}"#
    )
}

fn pinned(label: &str, version: &str) -> String {
    operator(label, &format!("version = {version:?}"))
}

/// Subscribes as a person would, and approves the first plan.
fn subscribe_by_hand(test: &Test, name: &str, package: &str) {
    test.create(OPERATOR_GROUP, "theirs", json!({"spec": {"targetNamespaces": [test.namespace]}}));
    let spec = json!({
        "name": package, "source": "redhat-operators", "sourceNamespace": "openshift-marketplace", "channel": "stable",
        "installPlanApproval": "Manual", "startingCSV": format!("{package}.v1.0.0"),
    });
    test.create(SUBSCRIPTION, name, json!({"spec": spec}));
    let subscription = test.wait_for(SUBSCRIPTION, name, |it| !it["status"]["installPlanRef"].is_null());
    test.patch(INSTALL_PLAN, subscription.text("/status/installPlanRef/name"), json!({"spec": {"approved": true}}));
    test.wait_for(SUBSCRIPTION, name, |it| it.text("/status/currentCSV").ends_with("1.1.0"));
}

fn a_pinned_operator_moves_only_to_the_version_that_is_asked_for(cli: Cli) {
    let test = with_olm(cli);
    test.config(pinned("sample", "1.0.0")).apply();
    test.wait_for(SUBSCRIPTION, "sample-operator", |it| it["status"]["currentCSV"] == "sample-operator.v1.1.0");

    test.config(pinned("sample", "1.2.0")).apply_fails().assert_error(&["offered sample-operator.v1.1.0"]);
    assert_eq!(test.names(CLUSTER_SERVICE_VERSION), ["sample-operator.v1.0.0"]);

    test.config(pinned("sample", "v1.1.0")).apply();
    assert_eq!(test.names(CLUSTER_SERVICE_VERSION), ["sample-operator.v1.1.0"]);
    assert_eq!(test.state(SAMPLE_OPERATOR)["installed_version"], "1.1.0");
    test.config(pinned("sample", "1.0.0")).plan_fails().assert_error_at("version", &["cannot go back"]);

    test.config(operator("sample", r#"channel = "fast""#)).apply();
    test.wait_for(CLUSTER_SERVICE_VERSION, "sample-operator.v2.0.0", |csv| csv["status"]["phase"] == "Succeeded");

    test.create(SAMPLE, "operand", json!({"metadata": {"finalizers": ["sandbox.test/operator"]}}));
    test.destroy_fails().assert_error(&["Sample", "operand", "finalizer"]);
    test.patch(SAMPLE, "operand", json!({"metadata": {"finalizers": null}}));
    test.destroy();
    for kind in [SUBSCRIPTION, CLUSTER_SERVICE_VERSION, OPERATOR_GROUP] {
        assert_eq!(test.names(kind), [""; 0], "{} is left", kind.name);
    }
    assert!(test.exists(SAMPLE, "operand"));
}

#[test]
fn a_pinned_operator_changes_channel_past_a_waiting_plan_and_a_slow_bundle() {
    let test = with_olm(Cli::Tofu);
    test.config(pinned("sample", "1.0.0")).apply();
    let offers = |it: &Value, version| it.text("/status/currentCSV").ends_with(version);
    test.wait_for(SUBSCRIPTION, "sample-operator", |it| {
        offers(it, "1.1.0") && it["status"]["installPlanRef"].is_object()
    });
    let on_fast = |version: &str| operator("sample", &format!("channel = \"fast\"\nversion = {version:?}"));
    test.config(on_fast("1.2.0")).apply();
    assert_eq!(test.names(CLUSTER_SERVICE_VERSION), ["sample-operator.v1.2.0"]);
    test.destroy();

    // At the head of its channel no plan waits, and the status names the old version while the bundle unpacks.
    test.config(pinned("sample", "1.2.0")).apply();
    let script = test.script(SUBSCRIPTION, "sample-operator");
    script.hold(olm::step::UNPACK);
    let mut upgrade = test.config(on_fast("2.0.0")).start_apply();
    upgrade.until("the bundle unpacks", || test.get(SUBSCRIPTION, "sample-operator").is_true("BundleUnpacking"));
    upgrade.assert_runs_for(LONGER_THAN_GRACE);
    script.release(olm::step::UNPACK);
    test.finish_apply(upgrade);
    assert_eq!(test.state(SAMPLE_OPERATOR)["installed_version"], "2.0.0");
}

fn a_plan_that_would_upgrade_a_neighbour_is_not_approved(cli: Cli) {
    let test = with_olm(cli);
    subscribe_by_hand(&test, "by-hand", "other-operator");
    test.config(pinned("sample", "1.0.0") + &operator("other", ""))
        .apply_fails()
        .assert_error(&["would also install other-operator.v1.1.0"])
        .assert_error(&["installs this package", &format!("{}/by-hand", test.namespace)]);
    assert_eq!(test.names(CLUSTER_SERVICE_VERSION), ["other-operator.v1.0.0"]);
    assert_eq!(test.names(OPERATOR_GROUP), ["theirs"]);

    let spec = test.get(SUBSCRIPTION, "by-hand")["spec"].clone();
    let import = r#"
        import {
          to = hcp_operator.other
          id = "${local.namespace}/by-hand"
        }"#;
    test.config(operator("other", "") + import).apply();
    assert_eq!(test.get(SUBSCRIPTION, "by-hand")["spec"], spec);
    test.destroy();
    assert_eq!(test.names(CLUSTER_SERVICE_VERSION), [""; 0]);
    assert_eq!(test.names(OPERATOR_GROUP), ["theirs"]);
}

fn an_install_that_stalls_says_what_to_change(cli: Cli) {
    let test = with_olm(cli);
    let unsupported = operator("other", "").replace("OwnNamespace", "AllNamespaces");
    let misspelt = operator("sample", r#"channel = "stabel""#).replace("local.namespace", r#""${local.namespace}-b""#);
    test.config(unsupported + &misspelt)
        .apply_fails()
        .assert_error(&["UnsupportedOperatorGroup", "`install_mode`"])
        .assert_error(&["ResolutionFailed", "stabel", "`channel`"]);

    test.config(misspelt.replace("stabel", "stable")).apply();
    assert_eq!(test.state(SAMPLE_OPERATOR)["installed_version"], "1.2.0");
    assert_eq!(test.names(OPERATOR_GROUP), [""; 0]);
}

fn operators_in_one_namespace_share_its_group(cli: Cli) {
    let test = with_olm(cli);
    test.config(pinned("sample", "1.2.0") + &operator("other", "")).apply();
    assert_eq!(test.names(OPERATOR_GROUP), [&*test.namespace]);
    test.destroy();
    assert_eq!(test.names(OPERATOR_GROUP), [""; 0]);
}

on_both_clis!(
    a_pinned_operator_moves_only_to_the_version_that_is_asked_for,
    a_plan_that_would_upgrade_a_neighbour_is_not_approved,
    an_install_that_stalls_says_what_to_change,
    operators_in_one_namespace_share_its_group,
);
