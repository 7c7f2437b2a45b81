//! The milestones of an installation, which a test reaches one by one.

use anyhow::Result;
use serde_json::{Value, json};

use crate::kinds::*;
use crate::{Cluster, Key, Object};

pub const VERSION: &str = "5.0.0-okd-scos.2";

const IMAGE: &str = "registry.example.test/okd/release:5.0.0";
/// When every condition last changed, so that no test has to wait for operators to settle.
const LONG_AGO: &str = "2020-01-01T00:00:00Z";

/// The bootstrap host has done its work. It is still a member of etcd.
pub fn finish_bootstrap(cluster: &Cluster) -> Result<()> {
    report_etcd(cluster, false)?;
    cluster
        .create_if_absent(&CONFIG_MAP.key("kube-system", "bootstrap").object(json!({"data": {"status": "complete"}})))
}

pub fn remove_bootstrap_member(cluster: &Cluster) -> Result<()> {
    report_etcd(cluster, true)
}

/// The installation is held up by the ingress operator, as it is until workers have joined.
pub fn begin(cluster: &Cluster) -> Result<()> {
    report(cluster, false)
}

pub fn complete(cluster: &Cluster) -> Result<()> {
    report(cluster, true)
}

/// etcd's operator writes `EtcdBootstrapMemberRemoved` only once it is true.
fn report_etcd(cluster: &Cluster, removed: bool) -> Result<()> {
    let mut running = condition("EtcdRunningInCluster", true, "enough members found");
    running["reason"] = json!("EnoughEtcdMembers");
    let removal = removed.then(|| condition("EtcdBootstrapMemberRemoved", true, "etcd bootstrap member is removed"));
    let conditions = Vec::from_iter([running].into_iter().chain(removal));
    publish(cluster, ETCD.key("", "cluster"), json!({}), json!({"conditions": conditions}))
}

fn report(cluster: &Cluster, done: bool) -> Result<()> {
    let health = |done: bool, trouble: &str, why: &str| {
        let why = if done { "" } else { why };
        [condition("Available", done, ""), condition(trouble, !done, why), condition("Progressing", !done, "")]
    };
    for (name, done) in [("dns", true), ("ingress", done)] {
        let conditions = health(done, "Degraded", "0/2 of replicas are available");
        publish(cluster, CLUSTER_OPERATOR.key("", name), json!({}), json!({"conditions": conditions}))?;
    }
    let release = json!({"version": VERSION, "image": IMAGE});
    let mut attempt = json!({"state": "Partial", "startedTime": LONG_AGO, "verified": false});
    attempt.merge(&release);
    attempt["completionTime"] = json!(LONG_AGO);
    if done {
        attempt["state"] = json!("Completed");
    }
    let status = json!({
        "availableUpdates": [],
        "conditions": health(done, "Failing", "Cluster operator ingress is not available"),
        "desired": release,
        "history": [attempt],
        "observedGeneration": 1,
        "versionHash": "sandbox",
    });
    let spec = json!({"clusterID": "00000000-0000-4000-8000-000000000001"});
    publish(cluster, CLUSTER_VERSION.key("", "version"), spec, status)
}

fn condition(name: &str, holds: bool, message: &str) -> Value {
    json!({"type": name, "status": if holds { "True" } else { "False" }, "message": message, "lastTransitionTime": LONG_AGO})
}

fn publish(cluster: &Cluster, key: Key, spec: Value, status: Value) -> Result<()> {
    cluster.install_crds(&[key.kind])?;
    cluster.create_if_absent(&key.object(json!({"spec": spec})))?;
    cluster.patch_status(&key, &status).map(drop)
}
