//! The cluster, its CRDs and its webhooks may all come into being during the run.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use acceptance_tests::*;
use sandbox::Webhook;
use sandbox::proxy::Proxy;
use sandbox::stand_ins::{hypershift, metallb};

use crate::hcl::{POOL, cluster, named_pool, pool, provider};

/// Whether the API server has answered a write, or its dry run, to `plural` with `status`.
fn has_refused(proxy: &Proxy, plural: &str, status: u16) -> bool {
    proxy.requests().iter().any(|it| it.method != "GET" && it.path.contains(plural) && it.status == Some(status))
}

fn a_connection_that_is_unknown_at_plan_sends_nothing_and_works_at_apply(cli: Cli) {
    let test = Test::new(cli);
    let proxy = test.proxy();
    // Were an unknown setting taken for an absent one, the provider would use this.
    test.env("KUBE_CONFIG_PATH", test.path("kubeconfig")).env("KUBECONFIG", test.path("kubeconfig"));
    let hub = |generation: u8| {
        format!(
            "resource \"terraform_data\" \"hub\" {{\ninput = local.kubeconfig\ntriggers_replace = {generation}\n}}\n"
        )
    };
    let by_path = provider("config_path = terraform_data.hub.output");

    for settings in [
        by_path.clone(),
        provider("config_raw = file(terraform_data.hub.output)"),
        provider("config_paths = [terraform_data.hub.output]"),
        provider(&format!("host = {:?}\ntoken = terraform_data.hub.id", proxy.access().url())),
    ] {
        assert_eq!(test.config(hub(1) + &settings + &pool("") + &cluster("")).plan().actions().len(), 3);
    }
    test.config(hub(1) + &by_path + &named_pool("api", r#"["192.0.2.300"]"#, ""));
    test.plan_fails().assert_error_at("addresses", &[]);
    assert_eq!(proxy.requests().len(), 0);

    test.config(hub(1) + &by_path + &pool("")).apply();
    assert!(test.exists(IP_ADDRESS_POOL, "api"));

    // A refresh with the connection unknown keeps what the state has.
    proxy.take_requests();
    assert_eq!(test.config(hub(2) + &by_path + &pool("")).plan().actions(), ["replace terraform_data.hub"]);
    assert_eq!(proxy.requests().len(), 0);
}

fn a_missing_crd_is_awaited_and_named_if_it_never_comes(cli: Cli) {
    let test = Test::on(cli, Sandbox::bare().unwrap());
    let proxy = test.proxy();
    let impatient = "timeouts { create = \"3s\" }";
    assert_eq!(test.config(pool(impatient) + &cluster(impatient)).plan().actions().len(), 2);
    let outcome = test.apply_fails();
    outcome.assert_error(&["ipaddresspools", "MetalLB"]).assert_error(&["hostedclusters", "HyperShift"]);

    proxy.take_requests();
    let mut apply = test.config(pool("") + &cluster("")).start_apply();
    let has_missed = |plural| proxy.requests().iter().any(|it| it.path.contains(plural) && it.status == Some(404));
    apply.until("both kinds were found missing", || has_missed("ipaddresspools") && has_missed("hostedclusters"));
    apply.assert_runs_for(Duration::from_secs(2));
    test.sandbox().install_crds(metallb::KINDS).unwrap();
    test.sandbox().install(&hypershift::STAND_IN).unwrap();
    test.finish_apply(apply);
    assert!(test.exists(L2_ADVERTISEMENT, "api") && test.get(HOSTED_CLUSTER, "hc").is_true("Available"));
}

fn a_webhook_that_is_not_up_yet_is_retried(cli: Cli) {
    let test = Test::new(cli);
    let proxy = test.proxy();
    let webhook = Webhook::new("late.sandbox.test", &[IP_ADDRESS_POOL, HOSTED_CLUSTER], |_, _| Ok(()));
    let server = test.sandbox().register(webhook.only_in(&test.namespace)).unwrap();
    server.go_away().unwrap();

    let mut apply = test.config(pool("") + &cluster("")).start_apply();
    apply.until("both creates failed", || {
        ["ipaddresspools", "hostedclusters"].iter().all(|it| has_refused(&proxy, it, 500))
    });
    apply.assert_runs_for(Duration::from_secs(5));
    server.come_back().unwrap();
    test.finish_apply(apply);

    server.go_away().unwrap();
    proxy.take_requests();
    let mut apply = test.config(pool("auto_assign = false") + &cluster("")).start_apply();
    apply.until("the update failed", || has_refused(&proxy, "ipaddresspools", 500));
    server.come_back().unwrap();
    test.finish_apply(apply);
    assert_eq!(test.get(IP_ADDRESS_POOL, "api")["spec"]["autoAssign"], false);
}

fn a_denial_fails_at_once_in_the_words_of_the_webhook(cli: Cli) {
    let test = Test::new(cli);
    let denials = Arc::new(AtomicUsize::new(0));
    let count = Arc::clone(&denials);
    let webhook = Webhook::new("freeze.sandbox.test", &[IP_ADDRESS_POOL], move |_, review| {
        count.fetch_add(usize::from(!review.dry_run), Ordering::Relaxed);
        Err("changes are frozen until Monday".into())
    });
    test.sandbox().register(webhook.only_in(&test.namespace)).unwrap();
    test.config(pool("")).apply_fails().assert_error(&["freeze.sandbox.test", "changes are frozen until Monday"]);
    assert!(denials.load(Ordering::Relaxed) <= 1, "the denial was retried");
    assert!(!test.addresses().contains(&POOL.into()) && !test.exists(L2_ADVERTISEMENT, "api"));
}

on_both_clis!(
    a_connection_that_is_unknown_at_plan_sends_nothing_and_works_at_apply,
    a_missing_crd_is_awaited_and_named_if_it_never_comes,
    a_webhook_that_is_not_up_yet_is_retried,
    a_denial_fails_at_once_in_the_words_of_the_webhook,
);
