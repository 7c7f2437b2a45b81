//! `hcp_lvm_cluster` and `hcp_storage_class`.

use std::time::Duration;

use acceptance_tests::*;
use sandbox::stand_ins::lvm_storage::{self, DEFAULT_MARK, VOLUME_GROUPS};

use super::{import_again, sandbox_with};

const CLASSES: &str = "/spec/storage/deviceClasses";
const VG2: &str = r#"device_class "vg2" { paths = ["/dev/sdd"] }"#;

fn storage(vg1: &str, more: &str) -> String {
    format!(
        r#"
        resource "hcp_lvm_cluster" "this" {{
          namespace = local.namespace
          device_class "vg1" {{
            default       = true
            node_selector = {{ disks = "yes" }}
            {vg1}
          }}
          {more}
        }}
        resource "hcp_storage_class" "immediate" {{
          name                = "lvm-immediate"
          storage_provisioner = "topolvm.io"
          parameters          = {{ "topolvm.io/device-class" = "vg2" }}
          default             = true
          depends_on          = [hcp_lvm_cluster.this]
        }}"#
    )
}

fn defaults(test: &Test) -> Vec<String> {
    let is_default = |name: &String| test.get(STORAGE_CLASS, name).annotation(DEFAULT_MARK) == "true";
    test.names(STORAGE_CLASS).into_iter().filter(is_default).collect()
}

fn storage_is_changed_in_place_and_never_removed_under_a_volume(cli: Cli) {
    let test = Test::on(cli, sandbox_with(&[lvm_storage::STAND_IN]));
    let script = test.script(LVM_CLUSTER, "lvmcluster");
    script.fail(VOLUME_GROUPS, "Failed", "/dev/sdb has an invalid filesystem signature");
    let one_disk = r#"paths = ["/dev/sdb"]"#;
    test.config(storage(one_disk, VG2)).apply_fails().assert_error(&["worker-0", "signature", "unused disk"]);
    script.release(VOLUME_GROUPS);
    test.apply();
    assert_eq!(defaults(&test), ["lvm-immediate"]);

    // Others add a device class, a field in ours, and a second default.
    let mut classes = test.get(LVM_CLUSTER, "lvmcluster").items(CLASSES).to_vec();
    classes[0]["thinPoolConfig"]["metadataSize"] = json!("1Gi");
    classes.insert(0, json!({"name": "theirs", "deviceSelector": {"paths": ["/dev/sdz"]}}));
    let theirs = test.patch(LVM_CLUSTER, "lvmcluster", json!({"spec": {"storage": {"deviceClasses": classes}}}));
    test.create(
        STORAGE_CLASS,
        "nfs",
        json!({"provisioner": "nfs", "metadata": {"annotations": {DEFAULT_MARK: "true"}}}),
    );
    assert_eq!(test.plan().actions(), ["update hcp_storage_class.immediate"]);

    // The old `Ready` does not answer for a new disk.
    let two_disks = r#"paths = ["/dev/sdb", "/dev/sdc"]"#;
    script.hold(VOLUME_GROUPS);
    let mut apply = test.config(storage(two_disks, VG2)).start_apply();
    apply.until("the disk is added", || test.get(LVM_CLUSTER, "lvmcluster").generation() > theirs.generation());
    apply.assert_runs_for(Duration::from_secs(1));
    script.release(VOLUME_GROUPS);
    apply.finish().expect_success();
    import_again(&test, &storage(two_disks, VG2), &["hcp_lvm_cluster.this", "hcp_storage_class.immediate"]);
    let mut expected = theirs["spec"].clone();
    expected["storage"]["deviceClasses"][1]["deviceSelector"]["paths"] = json!(["/dev/sdb", "/dev/sdc"]);
    assert_eq!(test.get(LVM_CLUSTER, "lvmcluster")["spec"], expected);
    assert_eq!(defaults(&test), ["lvm-immediate"]);

    let rival = r#"
        resource "hcp_storage_class" "rival" {
          name                = "rival"
          storage_provisioner = "nfs"
          default             = true
        }"#;
    test.sibling().config(rival).apply_fails().assert_error(&["lvm-immediate", "one class only"]);
    test.delete(STORAGE_CLASS, "rival");

    let volume = json!({"spec": {
        "capacity": {"storage": "8Gi"}, "accessModes": ["ReadWriteOnce"], "persistentVolumeReclaimPolicy": "Delete",
        "storageClassName": "lvm-immediate", "csi": {"driver": "topolvm.io", "volumeHandle": "1"},
        "claimRef": {"namespace": "clusters-hc1", "name": "data-etcd-0"},
    }});
    test.create(PERSISTENT_VOLUME, "etcd", volume);
    let removal = test.config(storage(two_disks, "")).plan_fails();
    removal.assert_error(&["in use", "clusters-hc1/data-etcd-0"]).assert_warning(&["deletes", "volume group vg2"]);
    test.config(storage(&format!("{two_disks}\nfstype = \"ext4\""), VG2))
        .plan_fails()
        .assert_error(&["fstype", "cannot change"]);
    test.config(storage(two_disks, VG2)).destroy_fails().assert_error(&["in use", "PersistentVolume etcd"]);
    assert!(!test.get(LVM_CLUSTER, "lvmcluster").is_terminating());

    // A volume that is on its way out is waited for.
    test.patch_status(PERSISTENT_VOLUME, "etcd", json!({"phase": "Released"}));
    let proxy = test.proxy();
    let mut destroy = test.start_destroy();
    destroy.until("it watches the volumes", || {
        proxy.requests().iter().any(|it| it.path.contains("persistentvolumes?watch"))
    });
    assert!(!test.get(LVM_CLUSTER, "lvmcluster").is_terminating());
    test.patch(PERSISTENT_VOLUME, "etcd", json!({"metadata": {"finalizers": null}}));
    test.delete(PERSISTENT_VOLUME, "etcd");
    destroy.finish().expect_success();
    assert_eq!(test.names(STORAGE_CLASS), ["nfs"]);
}

on_both_clis!(storage_is_changed_in_place_and_never_removed_under_a_volume);
