use schema::{Severity, Typed, Value};
use serde_json::{Value as Json, json};

use super::*;

pub fn config(changes: Json) -> Value {
    let mut config = json!({
        "cluster_name": "okd",
        "base_domain": "example.test",
        "machine_network": "10.0.0.0/24",
        "load_balancer": "10.0.0.9",
        "host": {
            "boot": { "role": "bootstrap", "address": "10.0.0.3" },
            "cp": { "role": "control-plane", "address": "10.0.0.4" },
        },
    });
    json_patch::merge(&mut config, &changes);
    Value::from(&config)
}

pub fn findings(changes: Json, severity: Severity) -> String {
    let found = Inventory::block().validate(&config(changes)).into_iter().filter(|found| found.severity == severity);
    found.map(|found| format!("{found}\n")).collect()
}

pub fn worker(label: &str, address: &str) -> Json {
    json!({ "host": { label: { "role": "worker", "address": address } } })
}

pub fn workers(count: u32) -> Json {
    let host = |number: u32| json!({ "role": "worker", "address": IpAddr::from((0x0a00_0100 + number).to_be_bytes()) });
    json!({ "machine_network": "10.0.0.0/16", "host": Json::from_iter((0..count).map(|it| (format!("w{it}"), host(it)))) })
}

#[test]
fn each_mistake_has_an_error_that_names_its_cause() {
    let dual = json!({ "machine_network_ipv6": "fd10::/64", "load_balancer_ipv6": "fd10::9" });
    let networking = |settings: Json| json!({ "networking": settings });
    assert_eq!(findings(json!({}), Severity::Error), "");
    for (changes, cause) in [
        (json!({ "cluster_name": "c".repeat(55) }), "cluster_name: may have at most 54"),
        (json!({ "base_domain": null }), "base_domain: is required"),
        (json!({ "base_domain": vec!["d".repeat(60); 3].join(".") }), "no room for hosts"),
        (json!({ "load_balancer": null }), "set `load_balancer` too"),
        (json!({ "load_balancer": "fd10::9" }), "not in the address family"),
        (json!({ "gateway": "10.0.1.1" }), "gateway: 10.0.1.1 is outside"),
        (json!({ "gateway": "10.0.0.4" }), "also the address of the gateway"),
        (json!({ "machine_network": "100.64.0.0/24" }), "join subnet"),
        (json!({ "machine_network": "100.88.0.0/24" }), "transit subnet"),
        (json!({ "machine_network": "169.254.0.0/24" }), "masquerade subnet"),
        (json!({ "machine_network": "0.0.0.0/8" }), "all-zero"),
        (json!({ "control_plane_schedulable": false }), "routers cannot run"),
        (json!({ "konvoy": {}, "host": { "cp": null } }), "Konvoy needs at least"),
        (json!({ "host": { "cp": { "pool": "gpu" } } }), "only a worker"),
        (json!({ "host": { "cp": { "role": "bootstrap" } } }), "one bootstrap host, not 2"),
        (json!({ "hosts": worker("w", "10.0.0.7")["host"] }), "cannot both be set"),
        (
            json!({ "host": null, "hosts": worker("w", "10.9.0.7")["host"] }),
            "hosts[\"w\"].address: 10.9.0.7 is outside",
        ),
        (dual, "address_ipv6: is required"),
        (worker("w", "10.0.0.9"), "also the address of the load balancer"),
        (worker("w", "10.0.0.255"), "broadcast"),
        (worker("api-int", "10.0.0.7"), "the load balancer's name"),
        (worker("w.example.test", "10.0.0.7"), "directly under okd.example.test"),
        (worker("CP.okd.example.test", "10.0.0.7"), "the same host as \"cp\""),
        (networking(json!({ "service_cidrs": ["10.129.0.0/16"] })), "overlaps 10.129.0.0/16"),
        (networking(json!({ "service_cidrs": ["172.0.0.0/11"] })), "no wider than a /12"),
        (networking(json!({ "service_cidrs": ["fd02::/112"] })), "has no machine network"),
        (networking(json!({ "cluster_cidrs": ["10.128.0.0/24"] })), "smaller than the /23"),
        (workers(2499), "at most 2500"),
    ] {
        let errors = findings(changes, Severity::Error);
        assert!(errors.contains(cause), "{cause:?} is not in {errors:?}");
    }
    assert!(findings(workers(512), Severity::Warning).contains("room for 512 of the 513 nodes"));
}

/// A bootstrap host, and so many control-plane hosts and workers.
fn topology(control_plane: u8, workers: u8, mut settings: Json) -> Json {
    settings["host"]["cp"] = Json::Null;
    for (role, count, first) in [("control-plane", control_plane, 10), ("worker", workers, 20)] {
        for number in first..first + count {
            settings["host"][format!("h{number}")] = json!({ "role": role, "address": format!("10.0.0.{number}") });
        }
    }
    settings
}

#[test]
fn the_control_plane_is_schedulable_wherever_the_routers_need_it() {
    for (control_plane, workers, is_needed) in
        [(1, 0, true), (1, 1, true), (1, 3, true), (3, 0, true), (3, 1, true), (5, 1, true), (3, 2, false)]
    {
        let case = format!("{control_plane} + {workers}");
        let inventory = Inventory::decode(&config(topology(control_plane, workers, json!({})))).unwrap();
        let outputs = inventory.derive_outputs().unwrap();
        assert_eq!(outputs.inventory.unwrap().control_plane_schedulable, is_needed, "{case}");
        assert_eq!(outputs.files["haproxy.cfg"].contains("10.0.0.10:443"), is_needed, "{case}");

        let is_refused = |phase| {
            let settings = json!({ "control_plane_schedulable": false, "phase": phase });
            findings(topology(control_plane, workers, settings), Severity::Error).contains("the routers cannot run")
        };
        assert_eq!((is_refused("bootstrap"), is_refused("installed")), (is_needed, workers == 0), "{case}");
    }
}

#[test]
fn what_the_real_systems_accept_draws_no_error_and_no_warning() {
    for (case, changes) in [
        ("Konvoy on a single node", json!({ "konvoy": {} })),
        ("two workers", topology(3, 2, json!({}))),
        ("a control-plane host that was taken out", topology(2, 2, json!({ "phase": "installed" }))),
        ("a replacement beside five control-plane hosts", topology(6, 2, json!({ "phase": "installed" }))),
    ] {
        assert_eq!(findings(changes.clone(), Severity::Error) + &findings(changes, Severity::Warning), "", "{case}");
    }
}

#[test]
fn no_input_adds_a_line_to_a_file() {
    let evil = "x\n    server evil 203.0.113.1:6443";
    let attributes =
        ["cluster_name", "base_domain", "machine_network", "load_balancer", "gateway", "install_disk", "phase"];
    let of_host =
        ["role", "address", "mac", "install_disk", "pool"].map(|name| json!({ "host": { "cp": { name: evil } } }));
    let of_konvoy =
        ["namespace", "ssh_user", "ssh_private_key_secret_name"].map(|name| json!({ "konvoy": { name: evil } }));
    let others = [worker(evil, "10.0.0.7"), json!({ "dns_servers": [evil] }), json!({ "ntp_servers": [evil] })];
    for changes in
        attributes.map(|name| json!({ name: evil })).into_iter().chain(of_host).chain(of_konvoy).chain(others)
    {
        assert!(Inventory::decode(&config(changes.clone())).is_err(), "{changes}");
    }

    // A key's comment is free text, and there may be several keys.
    let key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g";
    assert!(Inventory::decode(&config(json!({ "ssh_public_key": format!("{key} me\rfips: true") }))).is_err());
    let keys = format!("{key} it's \"me\" \\ {{{{ domain }}}}\u{2028}fips: true\n{key} é");
    let files = Inventory::decode(&config(json!({ "ssh_public_key": keys }))).unwrap().derive_outputs().unwrap().files;
    let written: Json = serde_saphyr::from_str(&files["install-config.yaml"]).unwrap();
    assert_eq!((&written["sshKey"], written.get("fips")), (&json!(keys), None));
}

#[test]
fn a_single_node_that_is_its_own_endpoint_has_one_reverse_record() {
    let inventory = Inventory::decode(&config(json!({ "load_balancer": "10.0.0.4", "phase": "installed" }))).unwrap();
    let records = inventory.derive_outputs().unwrap().dns_records;
    let reverse = records.iter().filter(|record| record.kind == records::RecordKind::Ptr);
    assert_eq!(Vec::from_iter(reverse.map(|record| &record.value)), ["cp.okd.example.test."]);
}

#[test]
fn dual_stack_lists_both_families_with_ipv4_first() {
    let inventory = Inventory::decode(&config(json!({
        "machine_network_ipv6": "fd10::/64",
        "load_balancer_ipv6": "fd10::9",
        "networking": { "cluster_cidrs": ["fd20::/48"], "join_subnet": "100.65.0.0/16" },
        "host": { "boot": null, "cp": { "address_ipv6": "fd10::4" } },
    })));
    let files = inventory.unwrap().derive_outputs().unwrap().files;
    let written: Json = serde_saphyr::from_str(&files["install-config.yaml"]).unwrap();
    let expected = json!({
        "networkType": "OVNKubernetes",
        "machineNetwork": [{ "cidr": "10.0.0.0/24" }, { "cidr": "fd10::/64" }],
        "clusterNetwork": [{ "cidr": "10.128.0.0/14", "hostPrefix": 23 }, { "cidr": "fd20::/48", "hostPrefix": 64 }],
        "serviceNetwork": ["172.30.0.0/16", "fd02::/112"],
        "ovnKubernetesConfig": { "ipv4": { "internalJoinSubnet": "100.65.0.0/16" } },
    });
    assert_eq!(written["networking"], expected);
    assert!(files["zones/okd.example.test.zone"].contains("cp.okd.example.test. IN AAAA fd10::4\n"));
    assert!(files["zones/0.0.0.0.0.0.0.0.0.0.0.0.0.1.d.f.ip6.arpa.zone"].contains("IN PTR cp.okd.example.test.\n"));
}
