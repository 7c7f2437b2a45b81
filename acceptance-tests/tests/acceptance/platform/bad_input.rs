//! Mistakes that need no cluster to be found.

use acceptance_tests::*;

fn mistakes_in_the_platform_are_named_offline(cli: Cli) {
    let test = Test::offline(cli);
    let hcl = r#"
        resource "hcp_operator" "minor" {
          package = "lvms-operator"
          version = "4.18"
        }
        resource "hcp_lvm_cluster" "greedy" {
          device_class "vg1" {}
        }
        resource "hcp_lvm_cluster" "relative" {
          device_class "vg1" { paths = ["sdb"] }
        }
        resource "hcp_lvm_cluster" "twice" {
          device_class "a" { paths = ["/dev/sdb"] }
          device_class "b" { paths = ["/dev/sdb"] }
          device_class "c" { use_all_disks = true }
        }
        resource "hcp_storage_class" "misspelt" {
          name                = "a"
          storage_provisioner = "topolvm.io"
          volume_binding_mode = "WaitForFistConsumer"
          annotations         = { "storageclass.kubernetes.io/is-default-class" = "true" }
        }
        resource "hcp_multicluster_engine" "both" {
          components = { cluster-api = true }
        }"#;
    test.config(hcl)
        .validate_fails()
        .assert_error_at("version", &["whole version"])
        .assert_error(&["use_all_disks", "every unused disk"])
        .assert_error(&["\"sdb\"", "such as /dev/sda"])
        .assert_error(&["/dev/sdb belongs to the device class a"])
        .assert_error(&["each must list its `paths`"])
        .assert_error_at("volume_binding_mode", &["WaitForFirstConsumer"])
        .assert_error(&["default", "in place of the annotation"])
        .assert_error_at("components", &["cluster-api", "hypershift"]);
}

on_both_clis!(mistakes_in_the_platform_are_named_offline);
