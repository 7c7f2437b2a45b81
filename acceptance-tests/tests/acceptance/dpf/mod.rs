//! Hosted clusters for DPUs. On the shared sandbox, the operator's Config stays as its chart made it, and MetalLB runs
//! where the operator expects it.

mod lifecycle;
mod recorded;
mod runbook;
mod stalls;

use acceptance_tests::*;
use sandbox::Key;
use sandbox::stand_ins::{dpf, metallb};

const POOL_NAMESPACE: &str = "openshift-operators";
const SSH_KEY: &str = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g me@host";

/// A test whose DPF objects are in the namespace `<namespace>-dpf`, which has a DPUDeployment.
pub fn with_dpf(cli: Cli) -> Test {
    let test = Test::new(cli);
    let (sandbox, deployment) = (test.sandbox(), dpf_key(&test, DPU_DEPLOYMENT, "dpudeployment"));
    [dpf::OPERATOR, dpf::CHART].iter().for_each(|stand_in| sandbox.install(stand_in).unwrap());
    sandbox.create_if_absent(&NAMESPACE.key("", POOL_NAMESPACE).object(json!({}))).unwrap();
    test.patch(NAMESPACE, POOL_NAMESPACE, json!({"metadata": {"labels": {metallb::INSTALLED_LABEL: "true"}}}));
    sandbox.create_if_absent(&METALLB.key(POOL_NAMESPACE, "metallb").object(json!({}))).unwrap();
    test.create(NAMESPACE, &deployment.namespace, json!({}));
    sandbox.create(&deployment.object(dpf::deployment())).unwrap();
    test
}

fn dpf_key(test: &Test, kind: sandbox::Kind, name: &str) -> Key {
    kind.key(&format!("{}-dpf", test.namespace), name)
}

pub fn dpu_cluster(name: &str) -> String {
    format!(
        r#"resource "dpf_cluster" "{name}" {{
             provider  = hcp
             name      = "{name}"
             namespace = "${{local.namespace}}-dpf"
           }}
        "#
    )
}

/// A provisioner of one replica, for the DPUCluster of its own name. `settings` replace the usual ones of their name.
pub fn provisioner(name: &str, settings: &[&str]) -> String {
    let usual = [
        &*format!("name = {name:?}"),
        "namespace = local.namespace",
        "base_domain = \"example.test\"",
        "release_image = local.release_image",
        "control_plane_availability = \"SingleReplica\"",
        "pull_secret_wo = var.pull_secret",
        &format!("ssh_public_key = {SSH_KEY:?}"),
        &format!("dpu_cluster {{\nname = {name:?}\nnamespace = \"${{local.namespace}}-dpf\"\n}}"),
        "dpu_deployment {\nname = \"dpudeployment\"\nnamespace = \"${local.namespace}-dpf\"\n}",
    ];
    let is_kept = |line: &&str| settings.iter().all(|setting| setting.split(' ').next() != line.split(' ').next());
    let lines: Vec<_> = usual.into_iter().filter(is_kept).chain(settings.iter().copied()).collect();
    format!("resource \"dpf_provisioner\" \"{name}\" {{\nprovider = hcp\n{}\n}}\n", lines.join("\n"))
}

fn import(address: &str, id: &str) -> String {
    format!("import {{\nprovider = hcp\nto = {address}\nid = {id:?}\n}}\n")
}

/// Creates a provisioner and its Secrets as a person would, and returns the settings that name those.
fn provision_by_hand(test: &Test, name: &str) -> [&'static str; 4] {
    test.create(SECRET, "my-pull-secret", json!({"stringData": {".dockerconfigjson": pull_secret("by hand")}}));
    test.create(SECRET, "my-ssh-key", json!({"stringData": {"id_rsa.pub": SSH_KEY}}));
    let cluster = dpf_key(test, DPU_CLUSTER, name);
    test.sandbox().create(&cluster.object(json!({"spec": {"type": "static", "maxNodes": 10}}))).unwrap();
    let spec = json!({
        "baseDomain": "example.test", "ocpReleaseImage": RELEASE_IMAGE, "controlPlaneAvailabilityPolicy": "SingleReplica",
        "dpuClusterRef": {"name": name, "namespace": cluster.namespace},
        "dpuDeploymentRef": {"name": "dpudeployment", "namespace": cluster.namespace},
        "pullSecretRef": {"name": "my-pull-secret"}, "sshKeySecretRef": {"name": "my-ssh-key"},
        "etcdStorageClass": "lvms-vg1", "networking": {"clusterNetwork": [{"cidr": "10.200.0.0/14", "hostPrefix": 24}]},
    });
    test.create(DPF_PROVISIONER, name, json!({"spec": spec}));
    test.wait_for(DPF_PROVISIONER, name, |it| it["status"]["phase"] == "Ready");
    [
        "pull_secret_wo = null",
        "ssh_public_key = null",
        "pull_secret_name = \"my-pull-secret\"",
        "ssh_key_secret_name = \"my-ssh-key\"",
    ]
}
