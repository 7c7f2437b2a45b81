//! No secret reaches the state, a plan file, the output or a log.

use acceptance_tests::*;
use base64::prelude::{BASE64_STANDARD, Engine};
use sandbox::Webhook;

use crate::hcl::{CLUSTER, cluster, provider};

/// A cluster whose provider takes its kubeconfig, which holds a marked token, from an ephemeral variable.
fn traced_cluster(cli: Cli) -> Test {
    let test = Test::new(cli);
    let variable = "variable \"kubeconfig\" { ephemeral = true }\n";
    test.config(provider("config_raw = var.kubeconfig") + variable + &cluster(""));
    test.env("TF_VAR_kubeconfig", test.sandbox().admin().kubeconfig());
    test.env("TF_LOG", "trace").env("TF_LOG_PATH", test.path("trace.log"));
    test
}

fn the_pull_secret_rotates_in_place_and_shows_nowhere(cli: Cli) {
    let test = traced_cluster(cli);
    let creation = test.plan();
    test.apply_with(&[creation.file()]);
    let uids = || [test.get(HOSTED_CLUSTER, "hc"), test.get(SECRET, "hc-pull-secret")].map(|it| it.uid().to_owned());
    let stored = || test.get(SECRET, "hc-pull-secret").secret_data(".dockerconfigjson");
    let before = uids();
    test.plant_secret(test.get(SECRET, "hc-etcd-encryption-key").text("/data/key"));

    // The same secret, as an editor on Windows saves it.
    let pretty = serde_json::to_string_pretty(&serde_json::from_str::<Value>(&pull_secret("first")).unwrap()).unwrap();
    test.env("TF_VAR_pull_secret", format!("\u{feff}{}\r\n", pretty.replace('\n', "\r\n")));
    test.plan().assert_empty();

    test.env("TF_VAR_pull_secret", pull_secret("second"));
    let rotation = test.plan();
    assert_eq!(rotation.actions(), [format!("update {CLUSTER}")]);
    test.apply_with(&[rotation.file()]);
    assert_eq!((stored(), uids()), (pull_secret("second").into_bytes(), before));

    let tampered = BASE64_STANDARD.encode(pull_secret("tampered"));
    test.patch(SECRET, "hc-pull-secret", json!({"data": {".dockerconfigjson": tampered}}));
    test.apply();
    assert_eq!(stored(), pull_secret("second").into_bytes());

    for plan in [creation, rotation] {
        test.assert_no_secrets("a plan file", &plan.unpacked());
    }
    test.destroy();
    let log = test.read("trace.log");
    assert!(log.contains("provider.terraform-provider-hcp"), "the provider's lines are not in the log");
    test.assert_no_secrets("the trace log", &log);
}

fn a_rejection_that_quotes_the_secret_is_not_passed_on(cli: Cli) {
    let test = traced_cluster(cli);
    let webhook = Webhook::new("policy.sandbox.test", &[SECRET], |_, review| {
        let content = review.object.secret_data(".dockerconfigjson");
        let quoted = format!("{} ({})", review.object["data"], String::from_utf8_lossy(&content));
        if content.is_empty() { Ok(()) } else { Err(format!("this registry is not allowed: {quoted}")) }
    });
    test.sandbox().register(webhook.only_in(&test.namespace)).unwrap();
    test.apply_fails().assert_error(&["hc-pull-secret", "policy.sandbox.test"]);
    test.assert_no_secrets("the trace log", &test.read("trace.log"));
}

on_both_clis!(the_pull_secret_rotates_in_place_and_shows_nowhere, a_rejection_that_quotes_the_secret_is_not_passed_on);
