//! The settings of a site beyond a connected lab with DHCP.

use engine::values::FolderUrl;
use schema::{Severity, Text, Typed};
use serde_json::{Value as Json, json};

use super::tests::{config, findings, worker, workers};
use super::*;
use crate::upi::files;
use crate::upi::link::kernel_arguments;
use crate::upi::web_server::WebServer;

fn outputs(changes: Json) -> Outputs {
    assert_eq!(findings(changes.clone(), Severity::Error), "");
    Inventory::decode(&config(changes)).unwrap().derive_outputs().unwrap()
}

/// `settings`, overlaid with `more`. A null is kept, so that it removes a default of [`config`].
fn with(mut settings: Json, more: Json) -> Json {
    for (name, value) in more.as_object().unwrap() {
        let is_nested = value.is_object() && settings[name].is_object();
        settings[name] = if is_nested { with(settings[name].take(), value.clone()) } else { value.clone() };
    }
    settings
}

fn routed(more: Json) -> Json {
    let macs = json!({ "boot": { "mac": "52:54:00:00:00:03" }, "cp": { "mac": "52:54:00:00:00:04" } });
    with(json!({ "gateway": "10.0.0.1", "dns_servers": ["10.0.0.9"], "install_disk": "/dev/sda", "host": macs }), more)
}

fn url(text: &str) -> FolderUrl {
    FolderUrl::parse(text).unwrap()
}

#[test]
fn each_mistake_has_an_error_that_names_its_cause() {
    let host = |settings: Json| json!({ "host": { "cp": settings } });
    let subnet = |cidr: &str, gateway: &str| json!({ "subnet": [{ "cidr": cidr, "gateway": gateway }] });
    let extra = |text: &str| json!({ "extra_install_config": text });
    let proxy = |url: &str| json!({ "proxy": { "http_proxy": url } });
    let key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g";
    for (changes, cause) in [
        (json!({ "proxy": { "no_proxy": ["a.test"] } }), "https_proxy: is required"),
        (proxy("http://me:hunter2@proxy.test"), "http_proxy: must not hold a user name"),
        (proxy("me:hunter2"), "must be http://host:port"),
        (proxy("https://proxy.test"), "must be http://host:port"),
        (proxy("http://proxy.test\nfips: true"), "must be http://host:port"),
        (json!({ "proxy": { "http_proxy": "http://p", "no_proxy": ["a.test, b.test"] } }), "expected one domain"),
        (json!({ "image_mirrors": { "quay.io/okd:4": ["m.test"] } }), "no scheme, tag or digest"),
        (json!({ "image_mirrors": { "quay.io/okd": [] } }), "at least one mirror"),
        (json!({ "fips": true, "ssh_public_key": key }), "no Ed25519 key"),
        (extra("pullSecret: hunter2"), "must not set `pullSecret`"),
        (extra("compute: [{replicas: 3}]"), "extra_install_config: sets `compute.0.replicas`"),
        (json!({ "ntp_servers": ["10.0.0.256"] }), "or a DNS name"),
        (json!({ "addressing": "static" }), "gateway: is required with static"),
        (json!({ "addressing": "static" }), "dns_servers: is required with static"),
        (json!({ "addressing": "static" }), "needs `interface`, `bond_interfaces` or `mac`"),
        (json!({ "pxe": true }), "mac: is required with `pxe`"),
        (json!({ "pxe": true, "architecture": "s390x" }), "pxe: iPXE boots only"),
        (json!({ "pxe": true, "load_balancer": "10.0.0.4" }), "serves TFTP"),
        (host(json!({ "address": "cp.example.test" })), "must be an IP address"),
        (host(json!({ "vlan": 7 })), "vlan: set `interface` or"),
        (host(json!({ "interface": "eno1 rd.break" })), "expected an interface"),
        (host(json!({ "bond_interfaces": ["eno1", "eno1"] })), "listed twice"),
        (host(json!({ "bond_interfaces": ["eno1"], "bond_options": "mode=1;reboot" })), "expected options"),
        (subnet("10.0.0.0/16", "10.0.1.1"), "subnet[0].cidr: 10.0.0.0/16 overlaps 10.0.0.0/24"),
        (subnet("10.128.0.0/24", "10.128.0.1"), "the pod network"),
        (subnet("10.1.0.0/24", "10.0.0.1"), "subnet[0].gateway: no router"),
        (subnet("fd10::/64", "fd10::1"), "has no machine network"),
        (with(subnet("10.1.0.0/24", "10.1.0.1"), worker("w", "10.1.0.1")), "also the gateway"),
        (with(subnet("10.1.0.0/24", "10.1.0.1"), host(json!({ "address": "10.1.0.4" }))), "must be in the machine"),
    ] {
        let errors = findings(changes, Severity::Error);
        assert!(errors.contains(cause) && !errors.contains("hunter2"), "{cause:?} is not in {errors:?}");
    }
    assert!(findings(routed(json!({ "gateway": null })), Severity::Warning).contains("no default route"));
    assert_eq!(findings(routed(json!({})), Severity::Warning), "");
}

#[test]
fn the_install_config_has_every_setting_and_keeps_text_as_text() {
    let ca = rcgen::generate_simple_self_signed(["ca.test".to_owned()]).unwrap().cert.pem();
    let settings = json!({
        "cluster_name": "1e3",
        "architecture": "arm64",
        "fips": true,
        "additional_trust_bundle": format!("{ca}\n\n"),
        "image_mirrors": { "quay.io/okd": ["m.test:5000/okd", "n.test"] },
        "proxy": { "https_proxy": "http://p.test:3128", "no_proxy": ["m.test", "10.9.0.0/16"], "trusted_ca": ca },
        "subnet": [{ "cidr": "10.1.0.0/24", "gateway": "10.1.0.1" }],
    });
    let written = |settings| serde_saphyr::from_str::<Json>(&outputs(settings).files["install-config.yaml"]).unwrap();
    let plain = written(settings.clone());
    assert_eq!(
        plain["proxy"],
        json!({ "httpsProxy": "http://p.test:3128", "noProxy": "m.test,10.9.0.0/16,.1e3.example.test" })
    );
    assert_eq!(
        plain["imageDigestSources"],
        json!([{ "source": "quay.io/okd", "mirrors": ["m.test:5000/okd", "n.test"] }])
    );
    assert_eq!((&plain["additionalTrustBundle"], &plain["fips"]), (&json!(ca.repeat(2)), &json!(true)));
    assert_eq!([&plain["controlPlane"]["architecture"], &plain["compute"][0]["architecture"]], ["arm64"; 2]);
    assert_eq!(plain["networking"]["machineNetwork"], json!([{ "cidr": "10.0.0.0/24" }, { "cidr": "10.1.0.0/24" }]));

    let extra =
        json!({ "compute": [{ "hyperthreading": "Disabled" }], "note": "{{ domain }}\nfips: no", "word": "on" });
    let mut expected = with(plain, json!({ "note": extra["note"], "word": "on" }));
    expected["compute"][0]["hyperthreading"] = json!("Disabled");
    assert_eq!(written(with(settings, json!({ "extra_install_config": extra.to_string() }))), expected);
}

#[test]
fn kernel_arguments_describe_the_hosts_network() {
    let bond = json!({ "bond_interfaces": ["eno1", "eno2"], "bond_options": "mode=802.3ad", "vlan": 100 });
    for (addressing, link, expected) in [
        ("dhcp", json!({}), ""),
        ("dhcp", json!({ "interface": "eno1" }), "ip=eno1:dhcp"),
        ("dhcp", json!({ "interface": "enp129s0f0np0", "vlan": 100 }), "vlan=vlan100:enp129s0f0np0 ip=vlan100:dhcp"),
        ("static", json!({}), "ip=10.1.0.7::10.1.0.1:25:w.okd.example.test:52-54-00-00-00-07:none nameserver=10.0.0.9"),
        (
            "static",
            bond,
            "bond=bond0:eno1,eno2:mode=802.3ad vlan=bond0.100:bond0 \
             ip=10.1.0.7::10.1.0.1:25:w.okd.example.test:bond0.100:none nameserver=10.0.0.9",
        ),
    ] {
        let host = with(json!({ "role": "worker", "address": "10.1.0.7", "mac": "52:54:00:00:00:07" }), link);
        let subnet = json!([{ "cidr": "10.1.0.0/25", "gateway": "10.1.0.1" }]);
        let site = outputs(routed(json!({ "addressing": addressing, "subnet": subnet, "host": { "w": host } })))
            .inventory
            .unwrap();
        assert_eq!(kernel_arguments(&site, "w", site.hosts.values().last().unwrap()).join(" "), expected);
    }
    let dual = json!({
        "addressing": "static", "machine_network_ipv6": "fd10::/64", "load_balancer_ipv6": "fd10::9", "gateway_ipv6": "fe80::1",
        "dns_servers": ["fd10::9"], "host": { "boot": { "address_ipv6": "fd10::3" }, "cp": { "address_ipv6": "fd10::4", "interface": "eno1" } },
    });
    let site = outputs(routed(dual)).inventory.unwrap();
    assert_eq!(
        kernel_arguments(&site, "cp", site.hosts.values().last().unwrap())[1..],
        ["ip=[fd10::4]::[fe80::1]:64:cp.okd.example.test:eno1:none", "nameserver=[fd10::9]"]
    );
}

#[test]
fn a_network_boot_installs_only_a_host_that_awaits_it() {
    let installs = |changes: Json| {
        let site = outputs(routed(with(json!({ "pxe": true }), changes))).inventory.unwrap();
        let files = files::for_serving(&site, &url("http://10.0.0.9:8080/okd")).unwrap();
        assert!(files["boot.ipxe"].contains("52:54:00:00:00:04 && chain http://10.0.0.9:8080/okd/ipxe/cp.ipxe ||\n"));
        assert!(files["boot.ipxe"].ends_with("\nexit 1\n"));
        let (before, _) = files["ipxe/cp.ipxe"].split_once(
            "coreos.inst.install_dev=/dev/sda coreos.inst.ignition_url=http://10.0.0.9:8080/okd/master.ign",
        )?;
        Some(before.contains("sanboot"))
    };
    assert_eq!(installs(json!({})), Some(true));
    assert_eq!(installs(json!({ "host": { "cp": { "installed": true } } })), None);
    assert_eq!(installs(json!({ "phase": "installed" })), None);
    let worker = json!({ "w": { "role": "worker", "address": "10.0.0.20", "mac": "52:54:00:00:00:20" } });
    let running = outputs(routed(json!({ "pxe": true, "phase": "installed", "host": worker }))).inventory.unwrap();
    assert_eq!(Vec::from_iter(running.nodes().map(|(_, host)| running.awaits_installation(host))), [false; 2]);
    assert_eq!(installs(json!({ "phase": "installed", "host": { "cp": { "installed": false } } })), Some(true));
}

#[test]
fn the_firewall_opens_what_the_helper_serves() {
    let open = |changes: Json| {
        let firewall = outputs(routed(changes)).files.remove("firewalld.xml").unwrap();
        Vec::from_iter([69, 123, 8080, 8081].into_iter().filter(|port| firewall.contains(&format!("port=\"{port}\""))))
    };
    assert_eq!(open(json!({ "ntp_servers": ["10.0.0.123", "ntp.example.org"] })), [8080]);
    assert_eq!(open(json!({ "ntp_servers": ["10.0.0.9"], "web_port": 8081 })), [123, 8081]);
    let helper = json!({ "h": { "role": "helper", "address": "10.0.0.8" } });
    assert_eq!(open(json!({ "ntp_servers": ["h.okd.example.test"], "pxe": true, "host": helper })), [69, 123, 8080]);
}

#[test]
fn a_web_server_needs_a_port_that_is_free_and_open() {
    let site = outputs(json!({ "host": { "h": { "role": "helper", "address": "10.0.0.8" } } })).inventory.unwrap();
    for (base_url, expected) in [
        ("http://10.0.0.9:8080", None),
        ("http://10.0.0.8/okd", None),
        ("http://files.example.org:81", None),
        ("http://10.0.0.9/okd", Some(Severity::Error)),
        ("https://api.okd.example.test", Some(Severity::Error)),
        ("http://h.okd.example.test:8081", Some(Severity::Warning)),
    ] {
        let conflict = WebServer::at(&url(base_url)).unwrap().conflict(&site);
        assert_eq!(conflict.map(|it| it.severity), expected, "{base_url}");
    }
}

#[test]
fn a_single_node_that_is_its_own_endpoint_needs_no_haproxy_and_finds_the_bootstrap_host() {
    let files = outputs(json!({ "load_balancer": "10.0.0.4" })).files;
    assert!(!files["haproxy.cfg"].contains("10.0.0.4"));
    let zone = &files["zones/okd.example.test.zone"];
    let addresses = |name: &str| {
        Vec::from_iter(zone.lines().filter_map(|it| it.strip_prefix(&format!("{name}.okd.example.test. IN A "))))
    };
    assert_eq!((addresses("api-int"), addresses("*.apps")), (vec!["10.0.0.4", "10.0.0.3"], vec!["10.0.0.4"]));
}

#[test]
fn konvoy_takes_host_names() {
    let alone = json!({ "base_domain": null, "machine_network": null, "load_balancer": null, "konvoy": {} });
    let files = outputs(with(worker("w", "W.Example.Test"), alone.clone())).files;
    assert!(files["preprovisioned_inventory.yaml"].contains("address: w.example.test"));
    let mut twice = alone;
    twice["host"] = with(worker("v", "w.example.test"), worker("w", "w.example.test"))["host"].take();
    assert!(findings(twice, Severity::Error).contains("also the address of the host v"));
}

#[test]
fn the_largest_inventory_has_a_script_for_every_host() {
    let mut settings = workers(2498);
    for (number, host) in settings["host"].as_object_mut().unwrap().values_mut().enumerate() {
        host["mac"] = json!(format!("5254.0001.{number:04x}"));
    }
    let site = outputs(with(routed(json!({ "pxe": true, "addressing": "static" })), settings)).inventory.unwrap();
    assert_eq!(files::for_serving(&site, &url("http://10.0.0.9:8080")).unwrap().len(), 2502);
}
