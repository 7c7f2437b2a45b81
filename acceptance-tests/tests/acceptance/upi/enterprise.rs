//! A site behind a proxy, with static addresses and a network boot.

use std::fs;

use acceptance_tests::*;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::{installer_runs, inventory};

const ADDRESS: &str = "upi_ignition.okd";
const SITE: &str = r#"
    machine_network = "127.0.10.0/24"
    load_balancer   = "127.0.10.9"
    gateway         = "127.0.10.1"
    dns_servers     = ["127.0.10.9"]
    ntp_servers     = ["ntp.example.test", "127.0.10.9"]
    install_disk    = "/dev/sda"
    addressing      = "static"
    pxe             = true
    architecture    = "arm64"
    image_mirrors   = { "quay.io/okd/scos-content" = ["mirror.example.test/okd"] }
    extra_install_config = "capabilities: {baselineCapabilitySet: vCurrent}"
    proxy { https_proxy = "http://proxy.example.test:3128" }
    subnet {
      cidr    = "127.0.11.0/24"
      gateway = "127.0.11.1"
    }"#;
const MANIFESTS: &str = r#"manifests = { "ours.yaml" = "apiVersion: v1\nkind: Namespace\nmetadata: {name: ours}" }"#;

fn config(site: &str, ignition: &str) -> String {
    let host = |address: &str, number: u8| format!("address = \"127.0.{address}\"\nmac = \"52:54:00:00:00:0{number}\"");
    let hosts = [
        ("boot", "bootstrap", host("10.3", 3)),
        ("cp-1", "control-plane", host("10.4", 4)),
        ("w1", "worker", host("11.5", 5) + "\nbond_interfaces = [\"eno1\", \"eno2\"]\nvlan = 11"),
    ];
    format!(
        r#"{}
        resource "upi_ignition" "okd" {{
          provider             = hcp
          inventory            = upi_inventory.okd.inventory
          directory            = "install"
          base_url             = "http://127.0.10.9:8080/okd"
          write_helper_files   = true
          pull_secret_wo       = var.pull_secret
          proxy_credentials_wo = file("proxy.txt")
          {ignition}
        }}"#,
        inventory("okd", &format!("{SITE}\n{site}"), &hosts)
    )
}

fn every_setting_reaches_the_installer_and_no_password_the_state(cli: Cli) {
    let test = Test::offline(cli);
    test.provide_installer();
    test.plant_secret("open/sesame@7").plant_secret("open%2Fsesame%407").write("proxy.txt", "robot:open/sesame@7\n");
    test.config(config("", "").replace(":8080", ""))
        .plan_fails()
        .assert_error_at("base_url", &["HAProxy holds port 80"]);
    let secret = MANIFESTS.replace("Namespace", "Secret");
    test.config(config("", &secret)).validate_fails().assert_error(&["ours.yaml", "stored in the state"]);
    test.env("STAND_IN_FAULT", "refuse-proxy");
    test.config(config("", MANIFESTS)).apply_fails().assert_error(&["http://(secret)@proxy."]);
    test.unset_env("STAND_IN_FAULT");
    assert!(test.apply().warnings().is_empty());

    let file: Value = serde_json::from_str(&test.read("install/bootstrap.ign")).unwrap();
    let proxy =
        json!({"httpsProxy": "http://robot:open%2Fsesame%407@proxy.example.test:3128", "noProxy": ".okd.example.test"});
    assert_eq!(file["installConfig"]["proxy"], proxy);
    assert_eq!(file.text("/installConfig/capabilities/baselineCapabilitySet"), "vCurrent");
    assert_eq!(file.text("/manifests/ours.yaml/metadata/name"), "ours");
    for role in ["master", "worker"] {
        let source =
            file.text(&format!("/manifests/99-{role}-chrony.yaml/spec/config/storage/files/0/contents/source"));
        let settings = BASE64_STANDARD.decode(source.split_once(',').unwrap().1).unwrap();
        assert!(settings.starts_with(b"server ntp.example.test iburst\nserver 127.0.10.9 iburst\n"));
    }

    let made = test.state(ADDRESS);
    assert_eq!(made["kernel_url"], "https://images.example.test/scos-live-kernel.aarch64");
    assert_eq!(made["iso_url"], "https://images.example.test/scos-live.aarch64.iso");
    let address = "ip=127.0.11.5::127.0.11.1:24:w1.okd.example.test:bond0.11:none";
    let command = made.text("/install_commands/w1");
    assert!(
        command.contains(&format!(" --append-karg {address} ")) && !command.contains("--copy-network"),
        "{command}"
    );
    let helper = |path: &str| test.read(&format!("install/upi_helper/{path}"));
    assert!(helper("install/w1.sh").contains(command) && helper("www/ipxe/w1.ipxe").contains(address));
    assert_eq!(helper("www/bootstrap.ign"), test.read("install/bootstrap.ign"));
    assert_eq!(helper("tftp/boot.ipxe"), made["files"]["boot.ipxe"]);

    let other_proxy = config("", MANIFESTS).replace(":3128", ":3129");
    test.config(other_proxy).plan_fails().assert_error_at("inventory", &["`proxy`", "never made again"]);
    test.config(config("", "")).plan_fails().assert_error(&["`manifests`", "never made again"]);

    test.write("install/upi_helper/www/kernel", "the user's own");
    test.config(config("phase = \"installed\"", MANIFESTS)).apply();
    assert_eq!(helper("www/kernel"), "the user's own");
    assert!(
        !test.path("install/upi_helper/www/bootstrap.ign").exists() && !helper("www/ipxe/cp-1.ipxe").contains("kernel")
    );
    fs::remove_dir_all(test.path("install/upi_helper")).unwrap();
    test.apply();
    assert!(helper("etc/httpd.conf").contains("Require all denied"));
    assert_eq!((&test.state(ADDRESS)["kernel_url"], installer_runs(&test)), (&made["kernel_url"], 1));
}

on_both_clis!(every_setting_reaches_the_installer_and_no_password_the_state);
