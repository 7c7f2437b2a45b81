//! Faults that take two failures, or one particular request, to show. A sample of the sweep would rarely meet them.

use acceptance_tests::*;
use sandbox::Webhook;
use sandbox::proxy::{Fault, Proxy, Request};
use sandbox::stand_ins::ingress;
use sandbox::stand_ins::multicluster::registration;

use crate::hcl::{CLUSTER, POOL, cluster, pool};

#[test]
fn a_resumed_create_that_is_refused_stays_covered_by_destroy() {
    let test = Test::new(Cli::Terraform);
    let proxy = test.proxy();
    proxy.inject(Fault::Status(403), usize::MAX, |request| {
        request.method == "PATCH" && request.path.contains("/secrets")
    });
    test.config(cluster("")).apply_fails();
    test.apply_fails().assert_warning(&["Resuming"]);
    assert_eq!(test.addresses(), [CLUSTER]);
    test.destroy();
    assert!(!test.exists(HOSTED_CLUSTER, "hc"));
}

#[test]
fn a_refused_resume_has_no_claim_on_what_the_first_run_goes_on_to_finish() {
    let (first, denied) = (Test::new(Cli::Tofu), Fault::Status(403));
    let second = first.sibling();
    let proxies = [first.proxy(), second.proxy()];
    proxies
        .iter()
        .for_each(|proxy| proxy.inject(denied, usize::MAX, |request| request.is_write() && request.method == "PATCH"));
    first.config(pool("")).apply_fails();
    second.config(pool("")).apply_fails();
    proxies.iter().for_each(Proxy::clear_faults);
    first.run(&["untaint", POOL]).expect_success();
    first.apply();
    second.destroy();
    assert!(first.exists(IP_ADDRESS_POOL, "api"));
}

#[test]
fn a_create_whose_reply_is_lost_survives_a_webhook_that_refuses_the_repeat() {
    let test = Test::new(Cli::Tofu);
    let only_one = Webhook::new("one.sandbox.test", &[IP_ADDRESS_POOL], |cluster, review| {
        let is_repeat =
            review.object.uid() != cluster.get(&review.object.key()).unwrap().unwrap_or(review.object.clone()).uid();
        if is_repeat { Err("there is one already".into()) } else { Ok(()) }
    });
    test.sandbox().register(only_one.only_in(&test.namespace)).unwrap();
    let proxy = test.proxy();
    proxy.inject(Fault::DropReply, 1, |request| {
        request.is_write() && request.method == "POST" && request.path.contains("ipaddresspools")
    });
    test.config(pool("")).apply();
    let repeat = proxy.requests().into_iter().rfind(|it| it.method == "POST" && it.path.contains("ipaddresspools"));
    assert!(repeat.unwrap().status.is_some_and(|status| status >= 400 && status != 409));
}

#[test]
fn a_user_who_may_not_read_the_clusters_id_shares_a_state_with_one_who_may() {
    let test = Test::new(Cli::Terraform);
    let proxy = test.proxy();
    proxy.inject(Fault::Status(403), 1, |request| request.path.ends_with("/kube-system"));
    test.config(pool("")).apply();
    test.delete(L2_ADVERTISEMENT, "api");
    test.delete(IP_ADDRESS_POOL, "api");
    assert_eq!(test.plan().actions(), [format!("create {POOL}")]);
}

#[test]
fn a_policy_whose_create_failed_still_goes_back_to_what_was_found() {
    let test = Test::on(Cli::Tofu, Sandbox::bare().unwrap());
    test.sandbox().install(&ingress::STAND_IN).unwrap();
    let controller = || test.sandbox().get(&ingress::default_controller()).unwrap().unwrap();
    let (proxy, found) = (test.proxy(), controller());
    test.config("resource \"hcp_ingress_policy\" \"default\" { allow_wildcards = true }");
    for is_resumed in [false, true] {
        // The watch, and the list that takes over from it.
        proxy.inject(Fault::Status(403), 2, |request| request.path.contains("fieldSelector"));
        test.apply_fails();
        assert_ne!(controller()["spec"], found["spec"]);
        if is_resumed {
            test.apply();
        }
        test.destroy();
        for path in ["/spec", "/metadata/annotations"] {
            assert_eq!(controller().pointer(path), found.pointer(path));
        }
    }
}

#[test]
fn a_managed_cluster_that_a_killed_run_lost_is_still_detached_after_its_import() {
    let test = Test::on(Cli::Tofu, Sandbox::with(&[registration::STAND_IN]).unwrap());
    test.write("guest", test.sandbox().admin().kubeconfig());
    test.config("resource \"hcp_managed_cluster\" \"guest\" {\n name = \"guest\"\n kubeconfig_wo = file(\"guest\")\n}")
        .apply();
    test.write("terraform.tfstate", "");
    test.import("hcp_managed_cluster.guest", "guest");
    test.apply();
    test.destroy();
    assert_eq!(test.sandbox().get(&MANAGED_CLUSTER.key("", "guest")).unwrap(), None);
}

#[test]
fn a_create_goes_on_if_the_hub_has_consumed_its_secret_already() {
    let test = Test::on(Cli::Terraform, Sandbox::with(&[registration::STAND_IN]).unwrap());
    let proxy = test.proxy();
    let is_patch = |request: &Request| request.method == "PATCH" && request.path.contains("/auto-import-secret");
    proxy.inject(Fault::Status(404), 1, is_patch);
    test.write("guest", test.sandbox().admin().kubeconfig());
    test.config("resource \"hcp_managed_cluster\" \"guest\" {\n name = \"guest\"\n kubeconfig_wo = file(\"guest\")\n}")
        .apply();
    assert!(proxy.requests().iter().any(|request| is_patch(request) && request.status == Some(404)));
}
