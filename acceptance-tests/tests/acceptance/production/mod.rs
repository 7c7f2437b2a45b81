//! What makes a hosted cluster safe to leave in a pipeline for years.

pub mod azure_cluster;
mod fleets;
mod golden;
mod guards;
mod operators;
pub mod pools;
mod resume;
pub mod settings;
pub mod upgrades;

use acceptance_tests::*;

/// What shows that a cluster is still the same one: its UID, its infra ID and its etcd key.
pub fn fingerprint(test: &Test) -> (String, String, Vec<u8>) {
    let cluster = test.get(HOSTED_CLUSTER, "hc");
    assert!(!cluster.is_terminating(), "the cluster is being deleted");
    let key = test.get(SECRET, "hc-etcd-encryption-key").secret_data("key");
    (cluster.uid().to_owned(), cluster.text("/spec/infraID").to_owned(), key)
}

pub fn assert_nothing_is_left(test: &Test) {
    for kind in [HOSTED_CLUSTER, NODE_POOL, SECRET] {
        eventually("the garbage collector has run", || test.names(kind).is_empty());
    }
}
