//! The plan asks the API server whether it would accept the objects.

use acceptance_tests::*;
use sandbox::Webhook;
use sandbox::proxy::{Fault, Proxy};

use crate::hcl::{CLUSTER, WORKERS, cluster, pool};

const MISSPELT_FIELD: &str = "spec.configuration.oauth.identityProviders[0].openId";

/// An `extra_spec` in which `openID` is misspelt.
const MISSPELT: &str = r#"jsonencode({ configuration = { oauth = { identityProviders = [
    { name = "sso", type = "OpenID", openId = { clientID = "hc", issuer = "https://sso.example.test" } }
] } } })"#;

fn misspelt() -> String {
    format!("extra_spec = {MISSPELT}\n")
}

/// The kind of each dry run since the last call, sorted.
fn dry_runs(proxy: &Proxy) -> Vec<String> {
    let requests = proxy.take_requests().into_iter().filter(|request| request.path.contains("dryRun=All"));
    let mut kinds: Vec<_> = requests.map(|request| request.path.split(['/', '?']).nth(6).unwrap().to_owned()).collect();
    kinds.sort();
    kinds
}

#[track_caller]
fn assert_one_short_error(outcome: &Outcome, words: &[&str]) {
    let errors = outcome.assert_error(words).errors();
    assert!(errors.len() == 1 && errors[0].detail.len() < 400, "{outcome}");
}

fn a_misspelt_field_is_a_short_error_in_the_plan(cli: Cli) {
    let test = Test::new(cli);
    let refusal = test.config(cluster(&misspelt())).plan_fails();
    assert_one_short_error(refusal.assert_error_at("extra_spec", &[]), &[MISSPELT_FIELD]);

    test.config(cluster("")).apply();
    let refusal = test.config(cluster(&misspelt())).plan_fails();
    assert_one_short_error(&refusal, &["extra_spec", MISSPELT_FIELD, "-refresh=false"]);
    assert_eq!(refusal.errors()[0].detail.matches("-refresh=false").count(), 1, "{refusal}");
    test.run(&["destroy", "-json", "-auto-approve", "-refresh=false"]).expect_success();
    assert!(!test.exists(HOSTED_CLUSTER, "hc"));
}

on_both_clis!(
    #[ignore = "needs upstream/crds"]
    a_misspelt_field_is_a_short_error_in_the_plan
);

#[test]
#[ignore = "needs upstream/crds"]
fn a_bad_value_is_found_at_its_pool_although_the_namespace_does_not_exist() {
    let test = Test::new(Cli::Tofu);
    let pool = "node_pool \"gpu\" {\n extra_spec = \"management: { replace: { strategy: Rolling } }\"\n}";
    test.config(cluster(pool).replace("local.namespace", "\"${local.namespace}-absent\""));
    assert_one_short_error(&test.plan_fails(), &["node_pool[\"gpu\"].extra_spec", "strategy", "RollingUpdate"]);
}

#[test]
#[ignore = "needs upstream/crds"]
fn what_the_plan_could_not_ask_is_asked_before_the_first_write() {
    let test = Test::new(Cli::Terraform);
    let proxy = test.proxy();
    let later = format!("resource \"terraform_data\" \"later\" {{ input = {MISSPELT} }}\n");
    test.config(later + &cluster("extra_spec = terraform_data.later.output"));
    assert_eq!(test.plan().actions().len(), 2);
    assert_one_short_error(&test.apply_fails(), &[MISSPELT_FIELD]);

    // The CLI plans twice in an apply, and neither plan gets an answer.
    proxy.inject(Fault::Status(503), 2, |request| request.path.contains("dryRun"));
    assert_one_short_error(&test.config(cluster(&misspelt())).apply_fails(), &[MISSPELT_FIELD]);
    assert!(!proxy.requests().iter().any(|request| request.is_write()));
}

#[test]
#[ignore = "needs upstream/crds"]
fn a_misspelt_field_is_found_although_another_input_is_unknown() {
    let test = Test::new(Cli::Tofu);
    let with = |extra_spec: &str| {
        let settings = format!("labels = {{ run = terraform_data.later.id }}\n{extra_spec}");
        test.config(cluster(&settings) + "resource \"terraform_data\" \"later\" {}")
    };
    assert_one_short_error(&with(&misspelt()).plan_fails(), &["extra_spec", MISSPELT_FIELD]);
    with(&misspelt().replace("openId", "openID")).plan();
}

#[test]
#[ignore = "needs upstream/crds"]
fn the_refusal_of_a_real_write_is_short_too() {
    let test = Test::new(Cli::Tofu);
    let proxy = test.proxy();
    test.config(cluster("")).apply();
    proxy.inject(Fault::Status(403), usize::MAX, |request| request.path.contains("dryRun"));
    assert_one_short_error(&test.config(cluster(&misspelt())).apply_fails(), &["Cannot update", MISSPELT_FIELD]);
}

#[test]
#[ignore = "needs upstream/crds"]
fn a_plan_that_also_changes_the_operator_only_warns() {
    let test = Test::new(Cli::Tofu);
    let operator = r#"
        resource "hcp_hypershift_config" "this" {
          namespace   = local.namespace
          extra_flags = ["--tech-preview-no-upgrade"]
        }"#;
    test.config(cluster(&(misspelt() + "depends_on = [hcp_hypershift_config.this]")) + operator);
    let outcome = test.apply_fails();
    outcome.assert_warning(&[MISSPELT_FIELD, "unless"]).assert_error(&[MISSPELT_FIELD]);
    assert_eq!(test.addresses(), ["hcp_hypershift_config.this"]);
}

#[test]
fn a_fleet_needs_one_dry_run_for_each_kind_and_a_plan_without_changes_needs_none() {
    let test = Test::new(Cli::Terraform);
    let proxy = test.proxy();
    let fleet = |count: usize, workers: &str| {
        let body = cluster(&format!("count = {count}\n{workers}"));
        test.config(body.replace("= \"hc\"", "= \"hc${count.index}\""))
    };
    fleet(50, WORKERS).plan();
    // Three lists for names that are taken, three reads of prerequisites, and the two dry runs.
    assert!(proxy.requests().len() <= 8, "{:?}", Vec::from_iter(proxy.requests().iter().map(|it| &it.path)));
    assert_eq!(dry_runs(&proxy), ["hostedclusters", "nodepools"]);

    fleet(3, WORKERS).apply();
    proxy.take_requests();
    test.plan().assert_empty();
    assert_eq!(dry_runs(&proxy), [""; 0]);
    fleet(3, &WORKERS.replace('2', "3")).plan();
    assert_eq!(dry_runs(&proxy), ["nodepools"]);
}

#[test]
fn a_server_that_cannot_judge_is_asked_once_and_draws_no_warning() {
    let test = Test::new(Cli::Tofu);
    let proxy = test.proxy();
    test.config(cluster(""));
    let plans_quietly = || {
        let outcome = test.run(&["plan", "-json"]).expect_success();
        assert!(outcome.diagnostics().is_empty(), "{outcome}");
    };
    for fault in [Fault::Status(403), Fault::Status(404), Fault::Status(500), Fault::Refuse] {
        proxy.inject(fault, usize::MAX, |request| request.method != "GET");
        plans_quietly();
        assert_eq!(dry_runs(&proxy), ["hostedclusters"], "{fault:?}");
        proxy.clear_faults();
    }
    proxy.inject(Fault::HoldReply, usize::MAX, |request| request.method != "GET");
    test.config(cluster("") + &pool(&format!("depends_on = [{CLUSTER}]")));
    plans_quietly();
    assert_eq!(dry_runs(&proxy), ["hostedclusters"], "a silent server was waited for twice");
}

#[test]
fn a_denial_is_a_short_warning_and_does_not_block_a_destroy() {
    let test = Test::new(Cli::Terraform);
    test.config(cluster("")).apply();
    let webhook = Webhook::new("frozen.sandbox.test", &[HOSTED_CLUSTER], |_, review| {
        let is_frozen = review.object.label("team") == "a";
        if is_frozen { Err(format!("{}: team a is frozen", review.object.to_string().repeat(4))) } else { Ok(()) }
    });
    test.sandbox().register(webhook.only_in(&test.namespace)).unwrap();
    let outcome = test.config(cluster("labels = { team = \"a\" }")).apply_fails();
    let words = ["frozen.sandbox.test", "team a is frozen"];
    outcome.assert_warning(&words).assert_error(&words);
    assert!(outcome.diagnostics().iter().all(|it| it.detail.len() < 1200), "{outcome}");
    test.destroy();
}

#[test]
fn a_refusal_that_quotes_a_secrets_old_content_is_not_passed_on() {
    let test = Test::new(Cli::Tofu);
    test.config(cluster("")).apply();
    let webhook = Webhook::new("sealed.sandbox.test", &[SECRET], |_, review| {
        Err(format!("it must stay {}", review.old_object["data"]))
    });
    test.sandbox().register(webhook.operations(&["UPDATE"]).only_in(&test.namespace)).unwrap();
    test.plant_secret(test.get(SECRET, "hc-pull-secret").text("/data/.dockerconfigjson"));
    test.env("TF_VAR_pull_secret", pull_secret("second"));
    test.apply_fails().assert_error(&["hc-pull-secret", "it must stay"]);
}
