//! The sequences that matter most, stated here so that they are checked without the recordings.

use acceptance_tests::{Object as _, Value, json};
use engine::kubernetes::Snapshot;
use engine::{KubeResource, Readiness};
use resources::hosted::{HostedCluster, control_plane_first};

use self::Change::*;
use self::Verdict::*;
use super::configuration::Configuration;
use super::waits::{typed, with_note};

/// Something that the operators write. A condition is given as `Type=Status/Reason: message`.
enum Change {
    Cluster(&'static str),
    Pool(&'static str),
    ClusterStatus(Value),
    Nodes(u32),
    PoolVersion(&'static str),
    /// A new top entry of the history: its version, its digest and its state.
    History(&'static str, &'static str, &'static str),
    /// The operator's checks pass for the current spec, and its copy of `Available` takes that generation.
    Checked,
}

/// What the wait makes of it, with words that its message must have.
#[derive(Debug)]
enum Verdict {
    Ready,
    Pending(&'static str),
    Failed(&'static str),
}

const RECONCILED: Change = Cluster("ReconciliationSucceeded=True");

/// A cluster with one pool, and a wait for it.
struct Scene {
    wanted: HostedCluster,
    cluster: Value,
    pool: Value,
    note: String,
}

fn configuration(tag: &str, replicas: u32) -> HostedCluster {
    let hcl = format!(
        "resource \"hcp_hosted_cluster\" \"hc\" {{\nname = \"hc\"\nrelease_image = \"r.test/ocp:{tag}\"\nkubevirt {{}}\n\
         node_pool \"default\" {{ replicas = {replicas} }}\n}}"
    );
    Configuration::parse(&hcl).resource().unwrap()
}

fn credentials() -> Change {
    ClusterStatus(json!({"kubeconfig": {"name": "kubeconfig"}, "kubeadminPassword": {"name": "password"}}))
}

fn set_condition(object: &mut Value, condition: &str) {
    let (state, message) = condition.split_once(": ").unwrap_or((condition, ""));
    let (state, reason) = state.split_once('/').unwrap_or((state, "AsExpected"));
    let (name, status) = state.split_once('=').unwrap();
    object.set_condition(name, status, reason, message);
}

impl Scene {
    fn created(replicas: u32) -> Self {
        let object = |kind, spec| json!({"kind": kind, "metadata": {"name": "hc", "namespace": "clusters", "generation": 1}, "spec": spec});
        let release = json!({"image": "r.test/ocp:4.18.1"});
        Self {
            wanted: configuration("4.18.1", replicas),
            cluster: object("HostedCluster", json!({"release": release, "sshKey": {"name": "key"}})),
            pool: object("NodePool", json!({"release": release, "replicas": replicas})),
            note: String::new(),
        }
    }

    fn running() -> Self {
        let mut scene = Self::created(2);
        let changes = [Checked, Cluster("Available=True"), credentials(), History("4.18.1", "aa", "Completed")];
        changes.into_iter().chain([Nodes(2), Pool("Ready=True")]).for_each(|change| scene.apply(change));
        scene.expect([(RECONCILED, Ready)]);
        scene
    }

    /// An update of the cluster. Its pool keeps its release.
    fn updated(mut self, tag: &str, replicas: u32) -> Self {
        let wanted = configuration(tag, replicas);
        self.note = wanted.update_note(&self.wanted, &typed(&self.cluster), &Snapshot::default()).unwrap_or_default();
        self.wanted = wanted;
        let (generation, image) = (self.cluster.generation() + 1, format!("r.test/ocp:{tag}"));
        self.cluster.merge(&json!({"metadata": {"generation": generation}, "spec": {"release": {"image": image}}}));
        self.pool["spec"]["replicas"] = json!(replicas);
        self
    }

    fn apply(&mut self, change: Change) {
        match change {
            Cluster(condition) => set_condition(&mut self.cluster, condition),
            Pool(condition) => set_condition(&mut self.pool, condition),
            ClusterStatus(status) => self.cluster.merge(&json!({"status": status})),
            Nodes(count) => self.pool["status"]["replicas"] = json!(count),
            PoolVersion(version) => self.pool["status"]["version"] = json!(version),
            History(version, digest, state) => {
                let entry = json!({"version": version, "image": format!("r.test/ocp@sha256:{digest}"), "state": state});
                let mut history = self.cluster.items("/status/version/history").to_vec();
                history.retain(|earlier| earlier["image"] != entry["image"]);
                history.insert(0, entry);
                self.cluster["status"]["version"]["history"] = history.into();
            }
            Checked => {
                let available =
                    format!("Available={}", if self.cluster.is_true("Available") { "True" } else { "False" });
                for condition in ["ValidConfiguration=True", "ValidReleaseImage=True", &available] {
                    set_condition(&mut self.cluster, condition);
                }
            }
        }
    }

    #[track_caller]
    fn expect(&mut self, rows: impl IntoIterator<Item = (Change, Verdict)>) {
        for (row, (change, expected)) in rows.into_iter().enumerate() {
            self.apply(change);
            let main = with_note(&typed(&self.cluster), &self.note);
            let found = self.wanted.readiness(&main, &Snapshot::from_iter([main.clone(), typed(&self.pool)]));
            let agrees = match (&expected, &found) {
                (Ready, Readiness::Ready) => true,
                (Pending(words), Readiness::Pending(why)) | (Failed(words), Readiness::Failed(why)) => {
                    why.contains(words)
                }
                _ => false,
            };
            assert!(agrees, "row {row}: expected {expected:?}, found {found:?}");
        }
    }
}

#[test]
fn nothing_that_an_older_installation_passes_through_is_a_failure() {
    Scene::created(2).expect([
        (
            Cluster("ReconciliationSucceeded=False: routes \"kubevirt-infra-temp-route\" not found"),
            Pending("temp-route"),
        ),
        (Pool("ValidArchPlatform=False: amd64 is not supported by the payload type, ; either"), Pending("payload")),
        (Checked, Pending("not available")),
        (Cluster("ReconciliationSucceeded=False: the ignition server has no address"), Pending("no address")),
        (RECONCILED, Pending("not available")),
        (Pool("ValidArchPlatform=True"), Pending("0 available node")),
        (Pool("ValidMachineConfig=False: Core ignition config has not been created yet"), Pending("Core ignition")),
        (Pool("ValidMachineConfig=False: expected 2 core ignition configs, found 0"), Pending("found 0")),
        (Cluster("Available=True"), Pending("kubeconfig")),
        (credentials(), Pending("version")),
        (History("4.18.1", "aa", "Partial"), Pending("rolling out")),
        (Pool("ValidMachineConfig=True"), Pending("0 available node")),
        (Pool("ValidGeneratedPayload=/InvalidConfig: configmap is out of date, waiting"), Pending("out of date")),
        (Pool("SupportedVersionSkew=False: cannot be higher"), Pending("cannot be higher")),
        (Nodes(2), Pending("not ready")),
        (Pool("Ready=True"), Pending("rolling out")),
        (History("4.18.1", "aa", "Completed"), Ready),
    ]);
}

#[test]
fn an_outage_of_the_registry_is_waited_out() {
    Scene::created(2).expect([
        (Cluster("ReconciliationSucceeded=False: received unexpected HTTP status: 502 Bad Gateway"), Pending("502")),
        (Cluster("ValidReleaseImage=False: received unexpected HTTP status: 503 Unavailable"), Pending("503")),
        (Cluster("Progressing=False/Blocked: received unexpected HTTP status: 504 Timeout"), Pending("503")),
        (Pool("ValidReleaseImage=False: toomanyrequests: too many requests"), Pending("too many")),
        (Cluster("ValidReleaseImage=False: unauthorized: access denied"), Failed("unauthorized")),
    ]);
    Scene::running().updated("4.18.1", 2).expect([
        (Checked, Pending("not finished applying")),
        (Cluster("ReconciliationSucceeded=False: error parsing HTTP 429 response body"), Pending("429")),
        (RECONCILED, Ready),
    ]);
}

/// Before 4.22, a pass that ends for want of an ignition endpoint may not clear a lookup that has succeeded since.
#[test]
fn a_failed_lookup_of_a_pool_counts_only_once_the_ignition_endpoint_exists() {
    for lookup in [
        "ValidReleaseImage=False: Failed to get release image: cannot get pull secret clusters/pull: not found",
        "ValidReleaseImage=False: Failed to get release image: failed to look up release image metadata: EOF",
    ] {
        Scene::created(2).expect([
            (Pool(lookup), Failed("Failed to get release image")),
            (Pool("IgnitionEndpointAvailable=False: waiting"), Pending("Failed to get release image")),
            (Pool("IgnitionEndpointAvailable=True"), Failed("Failed to get release image")),
        ]);
    }
    Scene::created(2).expect([
        (Pool("IgnitionEndpointAvailable=False: waiting"), Pending("waiting")),
        (Pool("ValidReleaseImage=False: the latest version supported is 4.17"), Failed("4.17")),
    ]);
}

#[test]
fn a_wait_names_what_holds_up_the_control_plane_or_a_pool() {
    for (change, words) in [
        (Cluster("ValidHostedControlPlaneConfiguration=False: the locations differ"), "the locations differ"),
        (Cluster("ValidReleaseInfo=False: etcd is missing"), "etcd is missing"),
        (Cluster("ValidAzureKMSConfig=False: cannot encrypt"), "cannot encrypt"),
        (Pool("ReconciliationActive=False: paused until Friday"), "paused until Friday"),
    ] {
        Scene::created(2).expect([(Checked, Pending("not available")), (change, Pending(words))]);
    }
}

#[test]
fn a_cluster_without_nodes_is_ready_once_its_outputs_exist() {
    Scene::created(0).expect([
        (Checked, Pending("not available")),
        (RECONCILED, Pending("not available")),
        (Cluster("Available=True"), Pending("kubeconfig")),
        (ClusterStatus(json!({"kubeconfig": {"name": "kubeconfig"}})), Pending("password")),
        (credentials(), Pending("version")),
        (History("4.18.1", "aa", "Partial"), Ready),
    ]);
}

#[test]
fn what_a_person_must_mend_fails_in_the_words_of_the_operator() {
    for (change, words) in [
        (Cluster("ValidConfiguration=False: the networks overlap"), "the networks overlap\nCorrect the setting"),
        (Cluster("ReconciliationSucceeded=False: failed to get SSHKey: Secret \"key\" not found"), "SSHKey"),
        (Cluster("ReconciliationSucceeded=False: SSHKey secret \"key\" must have a id_rsa.pub key"), "id_rsa.pub"),
        (Cluster("ReconciliationSucceeded=False: critical error: no Managed HSM in 4.20"), "Managed HSM"),
        (Pool("ValidArchPlatform=False: arm64 is not supported by the payload type, AMD64; either"), "AMD64"),
        (Pool("ValidMachineConfig=False: configmap \"mc\" failed validation"), "failed validation"),
        (Pool("ValidGeneratedPayload=/InvalidConfig: machine-config-controller process failed: parsing"), "parsing"),
    ] {
        Scene::created(2).expect([(Checked, Pending("not available")), (change, Failed(words))]);
    }
}

#[test]
fn an_error_before_the_checks_is_a_failure() {
    let error = || Cluster("ReconciliationSucceeded=False: manifest unknown");
    Scene::created(0).expect([(error(), Failed("manifest unknown"))]);
    Scene::running().updated("4.18.999", 2).expect([(error(), Failed("manifest unknown"))]);
}

#[test]
fn an_update_ends_only_with_a_pass_that_succeeds() {
    Scene::running().updated("4.18.1", 2).expect([
        (Checked, Pending("not finished applying")),
        (Cluster("ReconciliationSucceeded=False: the object has been modified"), Pending("modified")),
        (Cluster("ReconciliationSucceeded=False: Timeout: request did not complete within 34s"), Pending("Timeout")),
        (Cluster("ReconciliationSucceeded=False: failed to reconcile the dashboard"), Failed("dashboard")),
        (RECONCILED, Ready),
    ]);
}

#[test]
fn a_held_upgrade_gives_the_reason_of_the_cluster() {
    let blocked = "Progressing=False/Blocked: ClusterVersionUpgradeable condition is false: not upgradeable";
    Scene::running().updated("4.19.1", 2).expect([
        (Cluster("ClusterVersionUpgradeable=False/AdminAckRequired: acknowledge the removals"), Pending("checked")),
        (Cluster(blocked), Failed("acknowledge the removals")),
    ]);
}

#[test]
fn another_image_of_the_running_version_is_waited_for() {
    Scene::running().updated("4.18.1-multi", 2).expect([
        (Cluster("Progressing=True/Progressing"), Pending("checked")),
        (Checked, Pending("rolling out")),
        (RECONCILED, Pending("rolling out")),
        (History("4.18.1", "bb", "Partial"), Pending("rolling out")),
        (Cluster("Progressing=False"), Pending("rolling out")),
        (History("4.18.1", "bb", "Completed"), Ready),
    ]);
}

#[test]
fn another_tag_of_the_running_image_needs_no_rollout() {
    let control_plane = |generation| {
        let entry = json!({"version": "4.18.1", "image": "r.test/ocp@sha256:aa", "state": "Completed"});
        ClusterStatus(json!({"controlPlaneVersion": {"observedGeneration": generation, "history": [entry]}}))
    };
    for answer in [Cluster("Progressing=False"), control_plane(2)] {
        let mut scene = Scene::running();
        scene.apply(control_plane(1));
        let rows = [(Checked, Pending("rolling out")), (RECONCILED, Pending("rolling out")), (answer, Ready)];
        scene.updated("approved", 2).expect(rows);
    }
}

#[test]
fn a_tag_may_have_more_words_than_the_version_that_the_operator_reports() {
    for (tag, version) in [
        ("4.18.2-approved", "4.18.2"),
        ("4.18.2-multi-x86_64", "4.18.2"),
        ("4.19.0-rc.1-approved", "4.19.0-rc.1"),
        ("4.18.2-custom-multi", "4.18.2-custom"),
    ] {
        let mut scene = Scene::running().updated(tag, 2);
        scene.pool.merge(&json!({"spec": {"release": {"image": format!("r.test/ocp:{tag}")}}}));
        scene.expect([
            (Checked, Pending("rolling out")),
            (RECONCILED, Pending("rolling out")),
            (PoolVersion("4.18.1"), Pending("runs 4.18.1")),
            (History(version, "bb", "Completed"), Pending("runs 4.18.1")),
            (PoolVersion(version), Ready),
        ]);
    }
}

#[test]
fn a_release_that_never_began_is_taken_back_at_once() {
    // An operator that compares tags with digests says Progressing for ever.
    Scene::running().updated("4.18.999", 2).updated("4.18.1", 2).expect([
        (Cluster("Progressing=True/Progressing"), Pending("checked")),
        (Checked, Pending("not finished applying")),
        (RECONCILED, Ready),
    ]);
}

#[test]
fn pools_wait_for_the_control_plane_unless_its_version_stays() {
    let mut scene = Scene::running();
    scene.apply(Cluster("Progressing=False"));
    let live = Snapshot::from_iter([typed(&scene.cluster), typed(&scene.pool)]);
    for (tag, waits) in
        [("4.19.1", true), ("4.18.2", true), ("stable", true), ("4.18.1-multi", false), ("4.18.0", false)]
    {
        assert_eq!(control_plane_first(&configuration(tag, 2), &scene.wanted, &live).is_some(), waits, "{tag}");
    }
}

#[test]
fn scaling_to_zero_waits_for_the_last_node_to_go() {
    Scene::running().updated("4.18.1", 0).expect([
        (Checked, Pending("should have 0")),
        (RECONCILED, Pending("should have 0")),
        (Nodes(0), Ready),
    ]);
}
