//! The checks that turn a provisioner's phase to `Failed`.

use serde_json::{Value, json};

use super::{referenced, step};
use crate::kinds::{DPF_PROVISIONER, DPU_CLUSTER, SECRET};
use crate::stand_ins::hypershift::release::Version;
use crate::{Context, Failure, Object, Step};

/// Each condition, with the status that is bad.
const CHECKS: [(&str, &str); 5] = [
    ("DPUClusterMissing", "True"),
    ("ClusterTypeValid", "False"),
    ("DPUClusterInUse", "True"),
    ("SecretsValid", "False"),
    ("BlueFieldOCPLayerImageFound", "False"),
];

pub fn has_failed(provisioner: &Value) -> bool {
    CHECKS.iter().any(|(name, bad)| provisioner.condition(name).is_some_and(|it| it["status"] == *bad))
}

pub fn validate(context: &Context, provisioner: &mut Value, config: &Value) {
    let key = referenced(provisioner, "dpuClusterRef", DPU_CLUSTER);
    let cluster = context.cached(&key);
    let all = context.cached_list(DPF_PROVISIONER, "");
    let rival =
        all.iter().find(|it| it.uid() != provisioner.uid() && referenced(it, "dpuClusterRef", DPU_CLUSTER) == key);
    let failures = [
        cluster.is_none().then(|| Failure::new("DPUClusterNotFound", format!("{key} not found"))),
        cluster
            .filter(|it| it.text("/spec/type") == "kamaji")
            .map(|_| Failure::new("ClusterTypeUnsupported", "DPUCluster type kamaji is not supported")),
        rival.map(|rival| Failure::new("DPUClusterInUse", format!("{key} is already in use by {}", rival.key()))),
        secret(context, provisioner, "SSHKeySecret", "sshKeySecretRef", "id_rsa.pub")
            .or_else(|| secret(context, provisioner, "PullSecret", "pullSecretRef", ".dockerconfigjson")),
        look_up_image(context, provisioner, config),
    ];
    for ((name, bad), failure) in CHECKS.into_iter().zip(failures) {
        match failure {
            Some(Failure { reason, message }) => provisioner.set_condition(name, bad, &reason, &message),
            None => provisioner.set_condition(name, if bad == "True" { "False" } else { "True" }, "AsExpected", ""),
        };
    }
}

/// Only the presence of the key is checked.
fn secret(context: &Context, provisioner: &Value, what: &str, field: &str, entry: &str) -> Option<Failure> {
    let key = SECRET.key(provisioner.namespace(), provisioner["spec"][field].text("/name"));
    match context.cached(&key) {
        None => Some(Failure::new(&format!("{what}Missing"), format!("{key} not found"))),
        Some(secret) if secret["data"][entry].is_null() => {
            Some(Failure::new(&format!("{what}Invalid"), format!("{key} is missing the key {entry}")))
        }
        Some(_) => None,
    }
}

fn look_up_image(context: &Context, provisioner: &mut Value, config: &Value) -> Option<Failure> {
    if !provisioner.text("/spec/machineOSURL").is_empty() {
        return None;
    }
    let release = provisioner.text("/spec/ocpReleaseImage");
    // A tag is taken at its word, whether or not the release exists.
    let version = Version::of_image(release).or_else(|| Version::parse(release.rsplit_once(':')?.1));
    match (context.step(step::IMAGE), version) {
        (Step::Fail(failure), _) => Some(failure),
        (_, None) => Some(Failure::new("InvalidImageFormat", format!("cannot extract a version from {release}"))),
        (_, Some(version)) => {
            let image = format!("{}:{version}", config.text("/spec/blueFieldOCPLayerRepo"));
            provisioner["status"]["blueFieldOCPLayerImage"] = json!(image);
            None
        }
    }
}
