//! `upi_ignition`, with a stand-in for the installer.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use acceptance_tests::*;

use super::{installer_runs, numbered};

const ADDRESS: &str = "upi_ignition.okd";
const HOSTS: [(&str, &str, u8); 4] =
    [("boot", "bootstrap", 3), ("cp-1", "control-plane", 4), ("w1", "worker", 7), ("w2", "worker", 8)];

fn config(hosts: usize, settings: &str) -> String {
    let inventory = numbered("127.0.10", "install_disk = \"/dev/xvda\"", &HOSTS[..hosts]);
    format!(
        r#"{inventory}
        resource "upi_ignition" "okd" {{
          provider       = hcp
          inventory      = upi_inventory.okd.inventory
          base_url       = "http://127.0.10.9:8080/okd/"
          pull_secret_wo = var.pull_secret
          {settings}
        }}"#
    )
}

fn bootstrap_file(test: &Test, directory: &str) -> Value {
    serde_json::from_str(&test.read(&format!("{directory}/bootstrap.ign"))).unwrap()
}

fn the_installer_runs_once_whatever_changes_or_goes_missing(cli: Cli) {
    let test = Test::offline(cli);
    test.provide_installer();
    let settings = "directory = \"~/my install\"";
    test.config(config(3, settings)).apply();
    let (made, file) = (test.state(ADDRESS), bootstrap_file(&test, "my install"));
    assert_eq!(file["scheduler"]["spec"], json!({"mastersSchedulable": true, "policy": {"name": ""}}));
    assert_eq!(file["installConfig"]["pullSecret"], pull_secret("first"));
    assert_eq!(made["kubeconfig_path"], json!(test.path("my install/auth/kubeconfig")));
    assert_eq!(made["iso_url"], "https://images.example.test/scos-live.x86_64.iso");
    for private in ["my install", "my install/bootstrap.ign", "my install/auth"] {
        assert_eq!(fs::metadata(test.path(private)).unwrap().permissions().mode() & 0o077, 0, "{private}");
    }
    let sum = Command::new("sha512sum").arg(made.text("/ignition_paths/worker")).output().unwrap().stdout;
    let command = format!(
        "sudo coreos-installer install /dev/xvda --ignition-url=http://127.0.10.9:8080/okd/worker.ign \
         --ignition-hash=sha512-{} --copy-network",
        String::from_utf8_lossy(&sum[..128])
    );
    assert_eq!(made["install_commands"]["w1"], command);

    fs::rename(test.path("my install"), test.path("elsewhere")).unwrap();
    test.env("TF_VAR_pull_secret", pull_secret("second"));
    let plan = test.config(config(4, settings)).plan();
    plan.assert_warning(&["files are missing", "restore it"]);
    assert_eq!(plan.change(ADDRESS)["after"]["install_commands"]["w2"], command);
    test.apply_with(&[plan.file()]);
    for output in ["ignition_hashes", "expires_at", "iso_url", "kubeconfig_path"] {
        assert_eq!(test.state(ADDRESS)[output], made[output]);
    }
    assert!(!test.path("my install").exists());

    fs::rename(test.path("elsewhere"), test.path("my install")).unwrap();
    test.config(config(4, &format!("{settings}\ncopy_network = false"))).apply();
    assert_eq!(test.state(ADDRESS)["install_commands"]["w2"], command.replace(" --copy-network", ""));
    let renamed = test.config(config(4, settings).replace("example.test", "example.org")).plan_fails();
    renamed.assert_error_at("inventory", &["name or domain", "never made again"]);
    test.config(config(4, "directory = \"other\"")).plan_fails().assert_error_at("directory", &["allow_replace"]);
    assert_eq!(installer_runs(&test), 1);
}

fn a_directory_that_exists_keeps_the_credentials_out_of_git_and_nothing_else(cli: Cli) {
    let test = Test::offline(cli);
    test.provide_installer();
    test.write("install/notes.md", "");
    test.write("install/.gitignore", "*.bak");
    test.config(config(3, "directory = \"install\"")).apply();
    let rules = test.read("install/.gitignore");
    assert!(rules.starts_with("*.bak\n") && rules.lines().all(|rule| rule != "*"), "{rules}");
    let names = fs::read_dir(test.path("install")).unwrap().map(|entry| entry.unwrap().file_name());
    let mut visible: Vec<_> = names.filter(|name| !rules.contains(&format!("\n/{}\n", name.display()))).collect();
    visible.sort();
    assert_eq!(visible, [".gitignore", "notes.md"]);
    assert!(test.path("install/auth/kubeconfig").exists());
}

fn no_destroy_or_replacement_touches_the_credentials(cli: Cli) {
    let test = Test::offline(cli);
    test.provide_installer();
    test.config(config(2, "directory = \"first\"\nallow_replace = true")).apply();
    assert_eq!(bootstrap_file(&test, "first")["scheduler"]["spec"]["mastersSchedulable"], true);
    let password = test.read("first/auth/kubeadmin-password");
    test.apply_with(&["-replace", ADDRESS]).assert_warning(&["files of an earlier run"]);
    assert_eq!(installer_runs(&test), 1);

    let receipt = test.read("first/upi_ignition.json");
    test.write(
        "first/upi_ignition.json",
        receipt.replace(test.state(ADDRESS).text("/expires_at"), "2020-01-02T00:00:00Z"),
    );
    let expired = test.plan_fails_with(&["-replace", ADDRESS]);
    expired.assert_warning(&["have expired"]).assert_error_at("directory", &["expired at 2020-01-02"]);

    test.config(config(2, "directory = \"second\"\nallow_replace = true")).apply().assert_warning(&["files are kept"]);
    test.destroy();
    assert_eq!(test.read("first/auth/kubeadmin-password"), password);
    assert_ne!(test.read("second/auth/kubeadmin-password"), password);

    test.write("theirs/auth/kubeconfig", "somebody's");
    test.config(config(2, "directory = \"theirs\""))
        .plan_fails()
        .assert_error_at("directory", &["another installation"]);
    let renamed = config(2, "directory = \"second\"").replace("example.test", "example.org");
    test.config(renamed).plan_fails().assert_error_at("directory", &["other settings"]);
}

fn a_failed_or_interrupted_installer_leaves_nothing_in_the_way(cli: Cli) {
    let test = Test::offline(cli);
    test.provide_installer();
    let missing = test.config(config(3, "directory = \"install\"\ninstaller = \"./absent\"")).apply_fails();
    missing.assert_error_at("installer", &["cannot run `./absent"]);

    test.env("STAND_IN_FAULT", "refuse");
    test.config(config(3, "directory = \"install\""))
        .apply_fails()
        .assert_error(&["pullSecret: Invalid value", "(secret)"]);
    assert_eq!(test.addresses(), ["upi_inventory.okd"]);

    test.env("STAND_IN_FAULT", "hang").env("TF_LOG", "trace");
    let mut run = test.start_apply();
    run.until("the installer is at work", || installer_runs(&test) == 1);
    let outcome = run.interrupt();
    test.assert_no_secrets("the log", &outcome.stderr);
    assert_eq!(fs::read_dir(test.path("install")).unwrap().count(), 1, "only .gitignore is left");

    test.unset_env("STAND_IN_FAULT").unset_env("TF_LOG");
    test.apply();
    assert!(test.state(ADDRESS).text("/install_commands/boot").contains("bootstrap.ign --ignition-hash=sha512-"));
}

/// Version 0.1.0 chose `false` for any cluster with a worker, and had no `copy_network`.
#[test]
fn a_small_cluster_that_was_installed_with_other_defaults_keeps_its_files_and_commands() {
    let test = Test::offline(Cli::Tofu);
    test.provide_installer();
    let settings = "directory = \"install\"";
    let with = |hcl: String, more: &str| hcl.replace("install_disk =", &format!("{more}\ninstall_disk ="));
    let as_released = config(3, &format!("{settings}\ncopy_network = false"));
    test.config(with(as_released, "phase = \"installed\"\ncontrol_plane_schedulable = false")).apply();
    assert_eq!(bootstrap_file(&test, "install")["scheduler"]["spec"]["mastersSchedulable"], false);
    let mut state: Value = serde_json::from_str(&test.read("terraform.tfstate")).unwrap();
    for resource in state["resources"].as_array_mut().unwrap() {
        resource["instances"][0]["attributes"].as_object_mut().unwrap().remove("copy_network");
    }
    test.write("terraform.tfstate", state.to_string());
    let made = test.state(ADDRESS);

    test.config(with(config(3, settings), "phase = \"installed\"")).plan().assert_empty();
    test.config(with(config(4, settings), "phase = \"installed\"")).apply();
    let grown = test.state(ADDRESS);
    assert_eq!(grown["inventory"]["control_plane_schedulable"], false);
    assert_eq!(grown["install_commands"]["w2"], made["install_commands"]["w1"]);
    assert_eq!((&grown["ignition_hashes"], installer_runs(&test)), (&made["ignition_hashes"], 1));
}

on_both_clis!(
    a_directory_that_exists_keeps_the_credentials_out_of_git_and_nothing_else,
    the_installer_runs_once_whatever_changes_or_goes_missing,
    no_destroy_or_replacement_touches_the_credentials,
    a_failed_or_interrupted_installer_leaves_nothing_in_the_way,
);
