//! Every supported release's CRDs, one after another on one API server.

mod flows;
mod sweep;

use std::sync::Arc;

use acceptance_tests::*;
use sandbox::status_code;

/// A release of the multicluster engine, and the folder that has the CRDs of its HyperShift.
#[derive(Clone, Copy)]
struct Release {
    mce: &'static str,
    crds: &'static str,
}

const DEVELOPMENT: &str = "development";

/// Oldest first.
const RELEASES: [Release; 8] = [
    Release { mce: "2.6", crds: "crds/releases/4.16" },
    Release { mce: "2.7", crds: "crds/releases/4.17" },
    Release { mce: "2.8", crds: "crds/releases/4.18" },
    Release { mce: "2.9", crds: "crds/releases/4.19" },
    Release { mce: "2.10", crds: "crds/releases/4.20" },
    Release { mce: "2.11", crds: "crds/releases/4.21" },
    Release { mce: "2.17", crds: "crds/releases/4.22" },
    Release { mce: DEVELOPMENT, crds: "crds" },
];

impl Release {
    /// Replaces HyperShift's CRDs. Each gets one more field, by which to see that the API server has switched to it.
    fn install(self, sandbox: &Sandbox) {
        let marker = format!("release{}", self.mce.replace('.', "x"));
        for kind in [HOSTED_CLUSTER, NODE_POOL] {
            let mut crd = upstream_objects(&format!("{}/{}.yaml", self.crds, kind.plural)).remove(0);
            let versions = crd["spec"]["versions"].as_array_mut().unwrap();
            versions.retain(|version| version["name"] == kind.version());
            versions[0]["schema"]["openAPIV3Schema"]["properties"][&marker] = json!({"type": "boolean"});
            sandbox.patch(&CRD.key("", crd.name()), &json!({"spec": {"versions": crd["spec"]["versions"]}})).unwrap();
            let probe = kind.key("default", "probe").object(json!({&marker: true, "spec": {}}));
            eventually("the CRD is in effect", || {
                sandbox.dry_run(&probe).is_err_and(|it| status_code(&it) == Some(422))
            });
        }
    }
}

#[test]
#[ignore = "needs upstream/crds/releases"]
fn every_release_accepts_each_setting_or_the_plan_says_which_release_does() {
    let sandbox = Arc::new(azure::management_cluster());
    let mut faults = Vec::new();
    for (position, release) in RELEASES.into_iter().enumerate() {
        release.install(&sandbox);
        faults.extend(sweep::faults(&sandbox, position).into_iter().map(|it| format!("MCE {}: {it}", release.mce)));
        flows::the_settings_that_the_sweep_leaves_out_are_accepted(&sandbox);
        match release.mce {
            "2.6" => flows::a_kubevirt_cluster_lives(&sandbox),
            "2.10" => flows::the_azure_example_is_refused_before_anything_is_built(&sandbox),
            "2.11" => flows::the_public_azure_example_lives_and_private_link_is_refused(&sandbox),
            _ => {}
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
