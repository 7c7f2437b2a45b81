//! The inventory by itself, with no cluster.

use std::collections::BTreeSet;

use acceptance_tests::*;

use super::{inventory, members, numbered};

const ADDRESS: &str = "upi_inventory.okd";
const CONTROL_PLANE: [(&str, &str, u8); 4] = [
    ("bootstrap", "bootstrap", 3),
    ("cp-1", "control-plane", 4),
    ("cp-2", "control-plane", 5),
    ("cp-3", "control-plane", 6),
];

fn runbook_inventory(phase: &str) -> String {
    let hosts = [
        ("helper", "helper", 9),
        ("bootstrap", "bootstrap", 3),
        ("fedora-cp-1", "control-plane", 4),
        ("fedora-cp-2", "control-plane", 5),
        ("fedora-cp-3", "control-plane", 6),
        ("fedora-cmp-1", "worker", 7),
        ("fedora-cmp-2", "worker", 8),
    ];
    let hcl = numbered("10.100.3", &format!("phase = {phase:?}"), &hosts);
    hcl.replace("10.100.3.0/24", "10.100.0.0/16").replace("example.test", "domain.int")
}

fn records(outputs: &Value) -> BTreeSet<String> {
    let line = |record: &Value| ["/name", "/type", "/value"].map(|part| record.text(part)).join(" ");
    outputs.items("/dns_records").iter().map(line).collect()
}

#[test]
#[ignore = "needs upstream/runbooks"]
fn seven_hosts_give_every_record_and_member_of_the_runbook() {
    let runbook = upstream_files::text("runbooks/okd-upi.txt");
    let test = Test::offline(Cli::Tofu);
    let plan = test.config(runbook_inventory("bootstrap")).plan();
    let outputs = &plan.change(ADDRESS)["after"];
    let mut expected =
        BTreeSet::from(["api", "api-int"].map(|it| format!("9.3.100.10.in-addr.arpa. PTR {it}.okd.domain.int.")));
    let mut servers = BTreeSet::new();
    for line in runbook.lines() {
        match Vec::from_iter(line.split_whitespace())[..] {
            [_, "A", _] => expected.insert(line.to_owned()),
            [number, "IN", "PTR", name] => expected.insert(format!("{number}.3.100.10.in-addr.arpa. PTR {name}")),
            ["server", name, endpoint, "check"] => servers.insert(format!("{name} {endpoint}")),
            _ => false,
        };
    }
    assert_eq!(records(outputs), expected);
    let of_port = |port| members(&outputs["files"], port).into_iter().map(move |member| format!("{member}:{port}"));
    assert_eq!(BTreeSet::from_iter([6443, 22623, 80, 443].into_iter().flat_map(of_port)), servers);
}

fn the_plan_knows_every_file_and_the_handoff_drops_the_bootstrap_host(cli: Cli) {
    let test = Test::offline(cli);
    let plan = test.config(runbook_inventory("bootstrap")).plan();
    assert_eq!(plan.unknown(ADDRESS), ["id", "ownership", "provisioned"]);
    assert!(test.apply().warnings().is_empty());
    let files = test.state(ADDRESS)["files"].take();
    assert_eq!(
        Vec::from_iter(files.as_object().unwrap().keys()).iter().map(|it| it.as_str()).collect::<Vec<_>>().join(" "),
        "dnsmasq.conf firewalld.xml haproxy.cfg install-config.yaml kea-dhcp4.conf named.conf \
         preprovisioned_inventory.yaml zones/3.100.10.in-addr.arpa.zone zones/okd.domain.int.zone"
    );
    let config: Value = serde_saphyr::from_str(files["install-config.yaml"].as_str().unwrap()).unwrap();
    assert_eq!(config["networking"]["machineNetwork"], json!([{"cidr": "10.100.0.0/16"}]));
    assert_eq!((&config["controlPlane"]["replicas"], config.get("pullSecret")), (&json!(3), None));
    let haproxy = files.text("/haproxy.cfg");
    assert!(haproxy.contains("httpchk GET /readyz") && haproxy.contains("reject unless { src 10.100.0.0/16 }"));

    test.config(runbook_inventory("installed")).apply().assert_warning(&["Delete bootstrap.ign"]);
    let state = test.state(ADDRESS);
    for output in ["files", "dns_records", "inventory"].map(|name| state[name].to_string()) {
        assert!(!output.contains("bootstrap") && !output.contains("10.100.3.3"), "{output}");
    }
    test.destroy();
}

fn a_compact_cluster_keeps_its_routers_when_workers_are_added(cli: Cli) {
    let test = Test::offline(cli);
    let routers = || members(&test.state(ADDRESS)["files"], 443).len();
    test.config(numbered("10.0.0", "", &CONTROL_PLANE)).apply();
    assert_eq!(routers(), 3);
    let grown = [&CONTROL_PLANE[..], &[("w1", "worker", 7), ("w2", "worker", 8)]].concat();
    test.config(numbered("10.0.0", "", &grown)).apply();
    assert_eq!(routers(), 5);

    // A choice that is not known until apply is not taken for one that was left out.
    let late = "resource \"terraform_data\" \"choice\" { input = false }\n";
    test.config(numbered("10.0.0", "control_plane_schedulable = terraform_data.choice.output", &grown) + late).apply();
    assert_eq!(routers(), 2);
    let one_worker = test.config(numbered("10.0.0", "", &grown[..5])).plan_fails();
    one_worker.assert_error(&["control_plane_schedulable", "the two routers need a node each"]);
    let stranded = test.config(numbered("10.0.0", "", &CONTROL_PLANE)).plan_fails();
    stranded.assert_error(&["control_plane_schedulable", "the routers cannot run"]);
}

#[test]
fn spelling_changes_no_output() {
    let clean = |name| {
        let host = |number| format!("address = \"fd10::{number}\"\nmac = \"52:54:00:0a:bc:0{number}\"");
        let hosts = [("cp-1", "control-plane", host(1)), ("w1", "worker", host(2)), ("boot", "bootstrap", host(3))];
        inventory(name, "machine_network = \"fd10::/64\"\nload_balancer = \"fd10::9\"", &hosts)
    };
    let respellings = [
        ("\"okd\"", "\"OKD\""),
        ("\"example.test\"", "\"Example.Test.\""),
        ("\"cp-1\"", "\"CP-1.okd.example.test.\""),
        ("\"w1\"", "\"W1\""),
        ("\"worker\"", "\"Worker\""),
        ("fd10::", "FD10:0::"),
        ("52:54:00:0a:bc:01", "52-54-00-0A-BC-01"),
        ("52:54:00:0a:bc:02", "5254.000a.bc02"),
        ("52:54:00:0a:bc:03", "5254000ABC03"),
    ];
    let typed = respellings.iter().fold(clean("typed"), |hcl, (from, to)| hcl.replace(from, to));
    let test = Test::offline(Cli::Terraform);
    test.config(clean("clean") + &typed).apply();
    for output in ["files", "dns_records", "inventory"] {
        assert_eq!(test.state("upi_inventory.typed")[output], test.state("upi_inventory.clean")[output]);
    }
}

fn every_mistake_is_reported_at_its_attribute(cli: Cli) {
    let host = |address: &str, rest: &str| format!("address = {address:?}\n{rest}");
    let hosts = [
        ("a", "control-plane", host("10.130.0.4", "mac = \"52:54:00:00:00:01\"\nmemory = \"8Gi\"")),
        ("b", "control-plane", host("10.130.0.4", "")),
        ("c", "worker", host("10.131.0.5", "mac = \"5254.0000.0001\"")),
    ];
    let hcl = inventory("okd", "machine_network = \"10.130.0.0/24\"\nload_balancer = \"172.30.0.9\"", &hosts);
    let test = Test::offline(cli);
    test.config(hcl)
        .validate_fails()
        .assert_error_at("machine_network", &["overlaps 10.128.0.0/14", "pod network"])
        .assert_error_at("load_balancer", &["Service network"])
        .assert_error_at("address", &["host[\"b\"]", "also the address of the host a"])
        .assert_error_at("address", &["host[\"c\"]", "outside the machine network"])
        .assert_error_at("mac", &["also the MAC address of the host a"])
        .assert_error(&["1, 3, 4 or 5 hosts, not 2"])
        .assert_warning(&["a has 8Gi of memory, not 16 GB"]);
}

on_both_clis!(
    the_plan_knows_every_file_and_the_handoff_drops_the_bootstrap_host,
    a_compact_cluster_keeps_its_routers_when_workers_are_added,
    every_mistake_is_reported_at_its_attribute,
);
