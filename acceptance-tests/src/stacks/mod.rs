//! A configuration for each runbook, for the fault tests and the benchmark.
//! Between them they have every resource and every write-only input.

use sandbox::kinds::*;
use sandbox::stand_ins::{self, OPENSHIFT, STANDARD};
use sandbox::{Kind, Sandbox, StandIn, paths};
use serde_json::{Value, json};

use crate::azure::*;
use crate::{Cli, SECRET_MARKER, Test, pull_secret, sandbox_without_clusters};

pub struct Stack {
    /// Its configuration is `<name>.tf`, beside this file.
    pub name: &'static str,
    /// The changes that `var.with` switches on.
    pub edits: &'static [&'static str],
    /// Merge patches that somebody else might send to its objects.
    pub outside_changes: &'static [(Kind, &'static str)],
    /// Gives what the stack needs to exist already.
    pub prepare: fn(Cli) -> (Test, Option<Azure>),
}

fn read_configuration(name: &str) -> String {
    let folder = paths::repository().join("acceptance-tests/src/stacks");
    std::fs::read_to_string(folder.join(format!("{name}.tf"))).unwrap()
}

/// The values of the secret variables, each in its canonical spelling.
pub fn secrets(test: &Test) -> Vec<(&'static str, String)> {
    vec![
        ("pull_secret", pull_secret("first")),
        ("other_pull_secret", pull_secret("second")),
        ("azure_credentials", json!({"subscriptionId": SUBSCRIPTION_ID, "tenantId": TENANT_ID, "clientId": TENANT_ID, "clientSecret": format!("{SECRET_MARKER}-client")}).to_string()),
        ("password", format!("{SECRET_MARKER}-password")),
        ("admin_kubeconfig", format!("{}\n", test.sandbox().admin().kubeconfig().trim_end())),
    ]
}

pub fn set_secrets(test: &Test) {
    for (name, value) in secrets(test) {
        test.env(&format!("TF_VAR_{name}"), value);
    }
}

impl Stack {
    pub fn hcl(&self) -> String {
        read_configuration(self.name)
    }

    pub fn configure(&self, test: &Test) {
        set_secrets(test);
        test.config(format!("{}\n{}", read_configuration("variables"), self.hcl()));
        self.edit(test, &[]);
    }

    pub fn edit(&self, test: &Test, edits: &[&str]) {
        let with = Value::from_iter(self.edits.iter().map(|edit| (*edit, edits.contains(edit))));
        test.write("terraform.tfvars.json", json!({"with": with}).to_string());
    }
}

/// For a stack with cluster-wide objects.
fn on_own_cluster(cli: Cli, stand_ins: &[StandIn]) -> Test {
    Test::on(cli, Sandbox::with(stand_ins).unwrap())
}

pub const ALL: [&Stack; 7] = [&KUBEVIRT, &METALLB_STACK, &PLATFORM, &HUB, &DPF, &AZURE, &UPI];

pub const KUBEVIRT: Stack = Stack {
    name: "kubevirt",
    edits: &["upgrade", "rotation", "ssh_key", "other_pool", "autoscaling", "labels"],
    outside_changes: &[
        (NODE_POOL, r#"{"spec": {"replicas": 7, "autoScaling": null}}"#),
        (NODE_POOL, r#"{"spec": {"management": {"autoRepair": true}}}"#),
        (HOSTED_CLUSTER, r#"{"spec": {"infrastructureAvailabilityPolicy": "HighlyAvailable"}}"#),
    ],
    prepare: |cli| (Test::new(cli), None),
};

pub const METALLB_STACK: Stack = Stack {
    name: "metallb",
    edits: &["bgp", "wider", "no_password", "no_bfd", "labels"],
    outside_changes: &[
        (IP_ADDRESS_POOL, r#"{"spec": {"autoAssign": false}}"#),
        (L2_ADVERTISEMENT, r#"{"spec": {"ipAddressPools": ["another"]}}"#),
        (BGP_PEER, r#"{"spec": {"peerASN": 64999}}"#),
        (BFD_PROFILE, r#"{"spec": {"receiveInterval": 999}}"#),
        (SECRET, r#"{"data": {"password": "b3RoZXI="}}"#),
    ],
    prepare: |cli| (Test::on(cli, sandbox_without_clusters()), None),
};

pub const PLATFORM: Stack = Stack {
    name: "platform",
    edits: &["upgrade", "labels"],
    outside_changes: &[(STORAGE_CLASS, r#"{"allowVolumeExpansion": false}"#)],
    prepare: |cli| (on_own_cluster(cli, OPENSHIFT), None),
};

pub const HUB: Stack = Stack {
    name: "hub",
    edits: &["labels"],
    outside_changes: &[],
    prepare: |cli| (on_own_cluster(cli, OPENSHIFT), None),
};

pub const DPF: Stack = Stack {
    name: "dpf",
    edits: &["rotation", "labels"],
    outside_changes: &[(DPU_CLUSTER, r#"{"spec": {"maxNodes": 3}}"#)],
    prepare: |cli| {
        use stand_ins::dpf::{CHART, OPERATOR, deployment};
        let test = on_own_cluster(cli, STANDARD);
        [OPERATOR, CHART].iter().for_each(|stand_in| test.sandbox().install(stand_in).unwrap());
        test.create(DPU_DEPLOYMENT, "dpudeployment", deployment());
        (test, None)
    },
};

/// The machines have booted, and the workers wait for their certificates.
pub const UPI: Stack = Stack {
    name: "upi",
    edits: &["other_pool", "labels"],
    outside_changes: &[(PREPROVISIONED_INVENTORY, r#"{"spec": {"sshConfig": {"user": "another"}}}"#)],
    prepare: |cli| {
        use stand_ins::upi::{installation, kubelet, registry};
        let test = on_own_cluster(cli, &[kubelet::STAND_IN, registry::STAND_IN]);
        let cluster = test.sandbox();
        test.provide_installer();
        cluster.install_crds(&[PREPROVISIONED_INVENTORY]).unwrap();
        for milestone in [installation::finish_bootstrap, installation::remove_bootstrap_member, installation::complete]
        {
            milestone(cluster).unwrap();
        }
        for number in 1..=3 {
            kubelet::register(cluster, &format!("cp-{number}.okd.example.test")).unwrap();
        }
        for number in 1..=2 {
            kubelet::boot(cluster, &format!("worker-{number}"), &format!("127.0.10.2{number}")).unwrap();
        }
        (test, None)
    },
};

pub const AZURE: Stack = Stack {
    name: "azure",
    edits: &["second_issuer", "labels"],
    outside_changes: &[(NODE_POOL, r#"{"spec": {"replicas": 7}}"#)],
    prepare: |cli| {
        let test = Test::on(cli, management_cluster());
        let azure = test.azure();
        seed_base_domain(&azure, "dns");
        seed_network(&azure, "mgmt");
        seed_network(&azure, "jump");
        azure.seed(&network_id(&azure, "dns", "privateDnsZones/demo.hypershift.local"), json!({"location": "global"}));
        test.env("TF_VAR_signing_key", KEYS[0].serialize_pem());
        (test, Some(azure))
    },
};
