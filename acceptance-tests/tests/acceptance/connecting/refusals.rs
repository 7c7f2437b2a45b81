//! Refusals that pass, and those that do not.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use acceptance_tests::*;
use sandbox::Credential;
use sandbox::proxy::{Fault, Proxy, Request};
use sandbox::stand_ins::hypershift::step;

use crate::hcl::{CLUSTER, POOL, cluster, pool};

/// Refuses everything, as a starting API server does, until `/readyz` has been refused a few times.
fn restart(proxy: &Proxy) -> impl Fn() -> bool + use<> {
    const PROBES: usize = 4;
    let probes = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&probes);
    proxy.inject(Fault::RolesNotLoaded, usize::MAX, move |request| {
        counted.fetch_add((request.path == "/readyz").into(), Ordering::Relaxed) < PROBES
    });
    proxy.close_watches();
    move || probes.load(Ordering::Relaxed) >= PROBES
}

fn is_cluster_watch(request: &Request) -> bool {
    request.is_watch() && request.path.contains("hostedclusters") && request.status == Some(200)
}

fn the_403s_of_a_restart_fail_no_wait_and_no_plan(cli: Cli) {
    let test = Test::new(cli);
    let proxy = test.proxy();
    let operator = test.script(HOSTED_CLUSTER, "hc");
    operator.hold(step::AVAILABLE);
    // A read that the create can do without is refused, and the roles are loaded while the provider asks why.
    for path in ["/kube-system", "/readyz"] {
        proxy.inject(Fault::RolesNotLoaded, 1, move |request| request.path.ends_with(path));
    }
    let mut apply = test.config(cluster("")).start_apply();
    apply.until("the cluster is watched", || proxy.requests().iter().any(is_cluster_watch));
    apply.until("the server has started", restart(&proxy));

    // Behind a load balancer, another server may answer `/readyz`.
    let is_listed = |it: &Request| !it.is_watch() && it.path.contains("hostedclusters");
    proxy.take_requests();
    proxy.inject(Fault::RolesNotLoaded, 3, is_listed);
    apply.until("the list has been refused", || {
        proxy.close_watches();
        proxy.requests().iter().filter(|it| is_listed(it) && it.status == Some(403)).count() >= 3
    });
    operator.release(step::AVAILABLE);
    test.finish_apply(apply);

    let has_started = restart(&proxy);
    test.plan().assert_empty();
    assert!(has_started());
    let uid = test.get(NAMESPACE, "kube-system").uid().to_owned();
    let ownership = test.state(CLUSTER)["ownership"].to_string();
    assert!(ownership.contains(&uid), "kube-system was taken to be hidden: {ownership}");
}

fn a_true_403_is_not_waited_out(cli: Cli) {
    let test = Test::new(cli);
    let proxy = test.proxy();
    test.config(pool("")).apply();
    test.create(SERVICE_ACCOUNT, "reader", json!({}));
    let path = format!("{}/token", test.key(SERVICE_ACCOUNT, "reader").path());
    let token = test.sandbox().request(http::Method::POST, &path, &json!({"spec": {}})).unwrap();
    test.connect(&proxy.access().with(Credential::Token(token.text("/status/token").into())));
    let count = |path: &str| proxy.requests().iter().filter(|it| it.path.ends_with(path)).count();

    // The second time, a gateway keeps `/readyz` from its users.
    for hidden_probes in [0, usize::MAX] {
        proxy.inject(Fault::RolesNotLoaded, hidden_probes, |request| request.path == "/readyz");
        proxy.take_requests();
        let outcome = test.plan_fails();
        outcome.assert_error(&["refused a request", "forbidden", "reader"]);
        assert!(count("/ipaddresspools/api") <= 2, "{outcome}");
    }

    let rule = json!({"apiGroups": ["metallb.io"], "resources": ["*"], "verbs": ["get", "list"]});
    let subject = json!({"kind": "ServiceAccount", "name": "reader", "namespace": test.namespace});
    let role = json!({"kind": "ClusterRole", "name": test.namespace});
    test.create(CLUSTER_ROLE, &test.namespace, json!({"rules": [rule]}));
    test.create(CLUSTER_ROLE_BINDING, &test.namespace, json!({"roleRef": role, "subjects": [subject]}));
    // A refresh asks which cluster it is in when the object is missing.
    test.delete(L2_ADVERTISEMENT, "api");
    test.delete(IP_ADDRESS_POOL, "api");
    proxy.take_requests();
    assert_eq!(test.plan().actions(), [format!("create {POOL}")]);
    assert_eq!(count("/kube-system"), 1, "a read that can be done without is not repeated");
}

fn retry_after_is_obeyed(cli: Cli) {
    const DELAY: Duration = Duration::from_secs(1);
    let test = Test::new(cli);
    let proxy = test.proxy();
    let operator = test.script(HOSTED_CLUSTER, "hc");
    operator.hold(step::AVAILABLE);
    let is_about_it = |request: &Request| request.path.contains("hostedclusters");
    proxy.inject(Fault::Throttle(1), 1, move |request| is_about_it(request) && request.is_write());
    proxy.inject(Fault::Throttle(1), 1, move |request| is_about_it(request) && request.is_watch());
    let mut apply = test.config(cluster("")).start_apply();
    apply.until("the cluster is watched", || proxy.requests().iter().any(is_cluster_watch));
    operator.release(step::AVAILABLE);
    test.finish_apply(apply);

    let requests: Vec<_> = proxy.requests().into_iter().filter(is_about_it).collect();
    let throttled = requests.windows(2).filter(|pair| pair[0].status == Some(429));
    let pauses: Vec<_> = throttled.map(|pair| pair[1].received - pair[0].received).collect();
    assert!(pauses.len() == 2 && pauses.iter().all(|pause| *pause >= DELAY), "{pauses:?}");
}

on_both_clis!(the_403s_of_a_restart_fail_no_wait_and_no_plan, a_true_403_is_not_waited_out, retry_after_is_obeyed);
