//! Which certificate requests `upi_cluster` approves. The steps share a sandbox, whose requests and Nodes are global.

use std::time::Duration;

use acceptance_tests::*;
use sandbox::stand_ins::upi::installation;
use sandbox::stand_ins::upi::kubelet::{self, Request};

use super::{approved, numbered};

const ADDRESS: &str = "upi_cluster.okd";
const W1: &str = "127.0.10.21";

fn config(settings: &str) -> String {
    let hosts = [("helper", "helper", 9), ("cp-1", "control-plane", 11), ("w1", "worker", 21)];
    let inventory = numbered("127.0.10", "phase = \"installed\"", &hosts);
    format!(
        "{inventory}resource \"upi_cluster\" \"okd\" {{\nprovider = hcp\ninventory = upi_inventory.okd.inventory\n{settings}\n}}"
    )
}

fn changed(mut request: Request, change: impl FnOnce(&mut Request)) -> Request {
    change(&mut request);
    request
}

/// Each fails one check: its name, the request, and words of the reason.
fn forged_client_requests() -> Vec<(&'static str, Request, &'static str)> {
    let forge = |change: fn(&mut Request)| changed(Request::client("w1"), change);
    vec![
        ("nameless", Request::client("localhost.localdomain"), "PTR record and its DHCP"),
        ("prefix", Request::client("w10"), "\"w10\" is no control-plane host or worker"),
        ("other-domain", Request::client("w1.okd.example.test.example.org"), "is no control-plane host or worker"),
        ("helper", Request::client("helper"), "is no control-plane host or worker"),
        ("running-node", Request::client("cp-1"), "Node cp-1 exists"),
        ("running-node-in-full", Request::client("cp-1.okd.example.test"), "Node cp-1 exists"),
        ("empty-name", Request::client(""), "common name"),
        ("signer", forge(|it| it.signer = "kubernetes.io/kube-apiserver-client"), "signer"),
        ("ordinary-user", forge(|it| it.requester = Some(("alice".into(), "staff"))), "sent by \"alice\""),
        ("groups", forge(|it| it.requester = Some((kubelet::BOOTSTRAPPER.into(), "staff"))), "wrong groups"),
        ("common-name", forge(|it| it.common_name = "w1".into()), "common name"),
        ("organization", forge(|it| it.organizations.push("system:masters")), "organizations"),
        ("usages", forge(|it| it.usages.push("server auth")), "usages"),
        ("dns-name", forge(|it| it.alternative_names.push("w1".into())), "alternative names"),
        ("address", forge(|it| it.alternative_names.push(W1.into())), "alternative names"),
        ("email", forge(|it| it.alternative_names.push("w1@example.test".into())), "neither a DNS name"),
        ("uri", forge(|it| it.alternative_names.push("spiffe://example.test/w1".into())), "neither a DNS name"),
    ]
}

fn forged_serving_requests() -> Vec<(&'static str, Request, &'static str)> {
    let forge = |change: fn(&mut Request)| changed(Request::serving("w1", W1), change);
    vec![
        ("s-outside", Request::serving("w1", "127.0.99.1"), "address 127.0.99.1"),
        ("s-neighbour", Request::serving("w1", "127.0.10.11"), "address 127.0.10.11"),
        ("s-stranger", Request::serving("w10", W1), "is no control-plane host or worker"),
        ("s-no-node", Request::serving("w1.okd.example.test", W1), "there is no Node"),
        ("s-bootstrapper", forge(|it| it.requester = None), "sent by"),
        ("s-other-node", forge(|it| it.requester = Some(("system:node:cp-1".into(), "system:nodes"))), "sent by"),
        ("s-groups", forge(|it| it.requester = Some(("system:node:w1".into(), "staff"))), "wrong groups"),
        ("s-organization", forge(|it| it.organizations.push("staff")), "organizations"),
        ("s-usages", forge(|it| it.usages.push("client auth")), "usages"),
        ("s-few-usages", forge(|it| it.usages = vec!["server auth"]), "usages"),
        ("s-dns-name", forge(|it| it.alternative_names.push("api.okd.example.test".into())), "name \"api.okd"),
        ("s-email", forge(|it| it.alternative_names.push("w1@example.test".into())), "neither a DNS name"),
        ("s-uri", forge(|it| it.alternative_names.push("spiffe://example.test/w1".into())), "neither a DNS name"),
        ("s-no-names", forge(|it| it.alternative_names.clear()), "no DNS name and no address"),
    ]
}

fn only_the_inventorys_own_requests_are_approved(cli: Cli) {
    let test = Test::on(cli, Sandbox::bare().unwrap());
    test.sandbox().install(&kubelet::STAND_IN).unwrap();
    kubelet::register(test.sandbox(), "cp-1").unwrap();
    a_timeout_names_what_is_missing(&test);
    forged_requests_stay_pending_in_both_rounds(&test);
    a_later_apply_renews_and_readmits(&test);
}

fn clear_requests(test: &Test) {
    test.names(CERTIFICATE_SIGNING_REQUEST).iter().for_each(|name| test.delete(CERTIFICATE_SIGNING_REQUEST, name));
}

fn a_timeout_names_what_is_missing(test: &Test) {
    let sandbox = test.sandbox();
    installation::begin(sandbox).unwrap();
    Request::client("w1").submit(sandbox, "a-stale").unwrap();
    Request::serving("cp-1", "127.0.10.11").submit(sandbox, "a-drowned").unwrap();
    let noise = test.get(CERTIFICATE_SIGNING_REQUEST, "a-drowned")["spec"].take();
    (0..101).for_each(|number| {
        drop(test.create(CERTIFICATE_SIGNING_REQUEST, &format!("noise-{number}"), json!({"spec": noise})))
    });
    test.config(config("max_request_age = \"1ms\"\ntimeouts { create = \"3s\" }")).apply_fails().assert_error(&[
        "timed out",
        "Check that they have booted:\n  w1",
        "Failing=True: Cluster operator ingress is not available",
        "operators are not ready:\n  ingress: Available=False; Degraded=True: 0/2 of replicas",
        "a-stale: it is older than `max_request_age`",
        "a-drowned: 103 requests of the last hour are pending",
    ]);
    assert_eq!(approved(test), [""; 0]);
    clear_requests(test);
    installation::complete(sandbox).unwrap();
}

fn forged_requests_stay_pending_in_both_rounds(test: &Test) {
    let sandbox = test.sandbox();
    let submit =
        |forged: &[(&str, Request, &str)]| forged.iter().for_each(|(name, it, _)| it.submit(sandbox, name).unwrap());
    let (clients, servers) = (forged_client_requests(), forged_serving_requests());
    let kubelet = test.script(CERTIFICATE_SIGNING_REQUEST, "w1-client");
    kubelet.hold(kubelet::ASK_TO_SERVE);
    Request::client("w1").submit(sandbox, "earlier-try").unwrap();
    kubelet::boot(sandbox, "w1", W1).unwrap();
    // These are newer than the true request, so any that passed would be approved in its place.
    submit(&clients);
    Request::client("w1").submit(sandbox, "denied").unwrap();
    kubelet::deny(sandbox, "denied").unwrap();

    let mut run = test.config(config("")).start_apply();
    run.until("w1 has registered", || kubelet.has_reached(kubelet::ASK_TO_SERVE));
    submit(&servers);
    run.assert_runs_for(Duration::from_secs(5));
    kubelet.release(kubelet::ASK_TO_SERVE);
    test.finish_apply(run).assert_warning(&["were not approved", "nameless: ", "PTR record"]);

    assert_eq!(approved(test), ["w1-client", "w1-serving"]);
    let pending = test.state(ADDRESS)["pending_requests"].take();
    assert_eq!(pending.as_object().unwrap().len(), clients.len() + servers.len() + 1);
    for (name, _, reason) in clients.iter().chain(&servers) {
        assert!(pending[name].as_str().unwrap().contains(reason), "{name}: {}", pending[name]);
    }
    clear_requests(test);
    test.plan().assert_empty();
}

fn a_later_apply_renews_and_readmits(test: &Test) {
    let sandbox = test.sandbox();
    let renewal = changed(Request::serving("cp-1", "127.0.10.11"), |it| {
        it.usages.push("key encipherment");
        it.alternative_names.push("CP-1.okd.example.test".into());
    });
    renewal.submit(sandbox, "renewal").unwrap();
    kubelet::boot(sandbox, "w1", W1).unwrap();
    test.apply().assert_warning(&["w1-client: Node w1 exists", "delete that Node yourself"]);
    assert_eq!(approved(test), ["renewal"]);

    test.delete(NODE, "w1");
    test.apply();
    assert_eq!(approved(test), ["renewal", "w1-client", "w1-serving"]);
}

on_both_clis!(only_the_inventorys_own_requests_are_approved);
