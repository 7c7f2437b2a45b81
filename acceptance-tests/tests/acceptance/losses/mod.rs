//! Nothing is lost, in any state: tainted, deposed, half restored, changed from outside, or contested.

mod azure;
mod getting_out;
mod hubs;
mod imports;
mod inventories;
mod names;
mod ownership;
mod pools;
mod releases;
mod replacements;
mod restores;
mod rotation;
mod sharing;

use acceptance_tests::*;
use sandbox::Kind;
use sandbox::stand_ins::hypershift::step;

use crate::hcl::cluster;
use crate::production::{assert_nothing_is_left, fingerprint};

const ETCD_KEY: &str = "hc-etcd-encryption-key";
const PULL_SECRET: &str = "hc-pull-secret";

/// Leaves the cluster `hc` tainted, by a create that times out. The cluster then comes up.
fn leave_tainted(test: &Test, more: &str) {
    let operator = test.script(HOSTED_CLUSTER, "hc");
    operator.hold(step::AVAILABLE);
    test.config(cluster(&format!("timeouts {{ create = \"3s\" }}\n{more}"))).apply_fails().assert_error(&["timed out"]);
    operator.release(step::AVAILABLE);
}

/// Gives a workspace another pull secret than it starts with.
fn change_pull_secret(test: &Test) {
    test.env("TF_VAR_pull_secret", pull_secret("second"));
}

fn stored_pull_secret(test: &Test) -> Vec<u8> {
    test.get(SECRET, PULL_SECRET).secret_data(".dockerconfigjson")
}

/// Deletes the HostedCluster from outside and keeps its Secrets, as a restore that is half done leaves them. Returns
/// what a backup holds of the HostedCluster.
fn lose_main_object(test: &Test) -> Value {
    let backup = test.get(HOSTED_CLUSTER, "hc");
    let keeper = test.create(CONFIG_MAP, "keeper", json!({}));
    for name in [ETCD_KEY, PULL_SECRET] {
        test.patch(SECRET, name, json!({"metadata": {"ownerReferences": [keeper.owner_reference()]}}));
    }
    test.delete(HOSTED_CLUSTER, "hc");
    test.wait_until_gone(HOSTED_CLUSTER, "hc");
    backup
}

/// Creates an object again from a backup, which gives it a new UID.
fn restore(test: &Test, kind: Kind, backup: &Value) {
    let metadata = json!({"labels": backup["metadata"]["labels"], "annotations": backup["metadata"]["annotations"]});
    test.create(kind, backup.name(), json!({"metadata": metadata, "spec": backup["spec"]}));
}
