//! Waits outlast outages, and end early only on a failure that needs a person.

use std::time::Duration;

use acceptance_tests::*;
use sandbox::proxy::{Fault, Request};
use sandbox::stand_ins::hypershift::step;

use crate::hcl::{WORKERS, cluster, named_cluster, pool, provider};

fn is_cluster_watch(request: &Request) -> bool {
    request.is_watch() && request.path.contains("hostedclusters")
}

fn a_wait_outlasts_closed_watches_and_an_outage(cli: Cli) {
    let test = Test::new(cli);
    let proxy = test.proxy();
    let operator = test.script(HOSTED_CLUSTER, "hc");
    operator.hold(step::AVAILABLE);
    let mut apply = test.config(cluster(WORKERS)).start_apply();
    let answered = |status| proxy.requests().iter().any(|it| is_cluster_watch(it) && it.status == Some(status));
    apply.until("the cluster is watched", || answered(200));

    for status in [410, 500, 429] {
        proxy.take_requests();
        proxy.inject(Fault::Status(status), 1, is_cluster_watch);
        proxy.close_watches();
        apply.until("the watch is back", || answered(status) && answered(200));
    }

    // First a load balancer answers for the API server, which lets the retries be counted. Then nothing does.
    proxy.take_requests();
    proxy.inject(Fault::Refuse, usize::MAX, |_| true);
    proxy.close_watches();
    apply.assert_runs_for(Duration::from_secs(5));
    assert!(proxy.requests().len() <= 30, "no backoff: {} requests", proxy.requests().len());
    proxy.go_away().unwrap();
    proxy.clear_faults();
    operator.release(step::AVAILABLE);
    apply.assert_runs_for(Duration::from_secs(5));
    proxy.come_back().unwrap();
    test.finish_apply(apply);
}

fn watches_that_close_at_once_are_not_reopened_in_a_spin(cli: Cli) {
    let test = Test::new(cli);
    let proxy = test.proxy();
    let operator = test.script(HOSTED_CLUSTER, "hc");
    operator.hold(step::AVAILABLE);
    let mut apply = test.config(cluster("")).start_apply();
    apply.until("the cluster is watched", || proxy.take_requests().iter().any(is_cluster_watch));
    for _ in 0..200 {
        proxy.close_watches();
        std::thread::sleep(Duration::from_millis(10));
    }
    assert!(proxy.requests().len() <= 40, "no backoff: {} requests", proxy.requests().len());
    operator.release(step::AVAILABLE);
    test.finish_apply(apply);
}

fn every_request_survives_a_passing_fault(cli: Cli) {
    let test = Test::new(cli);
    let proxy = test.proxy();
    test.config(cluster(WORKERS) + &pool(""));
    for fault in [Fault::DropReply, Fault::Status(500)] {
        let mut seen = std::collections::HashSet::new();
        proxy.inject(fault, usize::MAX, move |request| seen.insert((request.method.clone(), request.path.clone())));
    }
    let outcome = test.apply();
    assert!(outcome.warnings().is_empty(), "the provider took its own write for another run's: {outcome}");
    test.destroy();
    assert_eq!(
        [HOSTED_CLUSTER, NODE_POOL, IP_ADDRESS_POOL, L2_ADVERTISEMENT].map(|kind| test.names(kind)).concat(),
        [""; 0]
    );
    assert!(proxy.requests().iter().any(|it| it.method == "POST" && it.status == Some(409)), "no reply was lost");
}

fn a_lasting_failure_ends_the_wait_in_the_words_of_the_operator(cli: Cli) {
    let test = Test::new(cli);
    let cases = [
        ("config", HOSTED_CLUSTER, step::ACCEPT, "ValidConfiguration", "InvalidConfiguration"),
        ("release", HOSTED_CLUSTER, step::RELEASE, "ValidReleaseImage", "InvalidImage"),
        ("machine", NODE_POOL, step::ACCEPT, "ValidMachineConfig", "ValidationFailed"),
        ("image", NODE_POOL, step::RELEASE, "ValidReleaseImage", "ValidationFailed"),
        ("payload", NODE_POOL, step::PAYLOAD, "ValidGeneratedPayload", "InvalidConfig"),
    ];
    for (name, kind, step, _, reason) in cases {
        let source = if step == step::PAYLOAD { "machine-config-controller process failed: " } else { "" };
        test.script(kind, name).fail(step, reason, &format!("{source}the trouble with {name}"));
    }
    let patient = format!("timeouts {{ create = \"30m\" }}\n{WORKERS}");
    let outcome = test.config(cases.map(|(name, ..)| named_cluster(name, &patient)).concat()).apply_fails();
    for (name, kind, _, condition, reason) in cases {
        let object = format!("{}/{name}", test.namespace);
        outcome.assert_error(&[kind.name, &object, condition, reason, &format!("the trouble with {name}")]);
    }
    test.destroy();
    assert_eq!(test.names(HOSTED_CLUSTER), [""; 0]);
}

fn a_rollout_that_times_out_says_what_it_was_waiting_for(cli: Cli) {
    let test = Test::new(cli);
    let message = "Cluster operator ingress is degraded";
    test.script(HOSTED_CLUSTER, "hc").fail(step::ROLLOUT, "ClusterOperatorDegraded", message);
    // The cluster is brought this far first, so that the short timeout does not race with the stand-in.
    test.config(cluster(&format!("wait_for = \"available\"\n{WORKERS}"))).apply();
    test.config(cluster(&format!("wait_for = \"completed\"\ntimeouts {{ update = \"4s\" }}\n{WORKERS}")));
    test.apply_fails().assert_error(&["ClusterVersionSucceeding", "ClusterOperatorDegraded", message]);
}

fn a_passing_failure_and_a_false_alarm_do_not_fail_the_run(cli: Cli) {
    let test = Test::new(cli);
    let operator = test.script(HOSTED_CLUSTER, "hc");
    operator.fail(step::RELEASE, "InvalidImage", "the registry answered 503");
    test.script(NODE_POOL, "hc").report("ClusterNetworkCIDRConflict", "True", "InvalidConfiguration", "a false alarm");
    let mut apply = test.config(provider("config_path = local.kubeconfig") + &cluster(WORKERS)).start_apply();
    apply.until("the release is refused", || {
        test.find(HOSTED_CLUSTER, "hc").is_some_and(|it| it.condition("ValidReleaseImage").is_some())
    });
    apply.assert_runs_for(Duration::from_secs(2));
    operator.release(step::RELEASE);
    test.finish_apply(apply);
    assert!(test.get(NODE_POOL, "hc").is_true("ClusterNetworkCIDRConflict"));
}

on_both_clis!(
    a_wait_outlasts_closed_watches_and_an_outage,
    watches_that_close_at_once_are_not_reopened_in_a_spin,
    every_request_survives_a_passing_fault,
    a_lasting_failure_ends_the_wait_in_the_words_of_the_operator,
    a_rollout_that_times_out_says_what_it_was_waiting_for,
    a_passing_failure_and_a_false_alarm_do_not_fail_the_run,
);
