//! `upi_image_registry`.

use async_trait::async_trait;
use engine::kubernetes::{Kind, Object, Snapshot, mapping};
use engine::values::{ObjectName, put};
use engine::{Context, Definition, KubeResource, MainObject, Readiness, Reading, Related, Type};
use schema::{Choice, Diagnostic, Diagnostics, Draft, ErrorKind, Result, Schema, Text};
use serde_json::{Value as Json, json};

const CONFIG: Kind = Kind::new("imageregistry.operator.openshift.io/v1", "Config", "configs")
    .cluster_wide()
    .supplied_by("OpenShift's ImageRegistry capability");
const CLAIM: Kind = Kind::new("v1", "PersistentVolumeClaim", "persistentvolumeclaims");
const CLAIM_NAME: &str = "spec.storage.pvc.claim";
const NAMESPACE: &str = "openshift-image-registry";

/// Turns on the internal image registry, and waits until it serves. OpenShift installs no registry on a platform
/// without object storage. A destroy leaves the registry running, because removing it would delete every image.
#[derive(Clone, Debug, Schema)]
pub struct ImageRegistry {
    /// Where images are kept. With `emptyDir` they are lost whenever the registry's pod is replaced. If left out, the
    /// registry keeps the storage that it has, of any kind, and gets `emptyDir` if it has no storage.
    #[schema(computed)]
    storage: Option<Storage>,
    /// For `pvc`, an existing claim in `openshift-image-registry`. If left out, the claim in use is kept, or else the
    /// operator asks the default StorageClass for 100Gi, ReadWriteMany.
    #[schema(computed, check = needs_a_volume(storage))]
    claim: Option<ObjectName>,
    /// The number of registry pods. Several pods need a ReadWriteMany claim. If left out, the registry keeps its
    /// number, which starts at 1.
    #[schema(computed, min = 1, at = "spec.replicas", check = can_share(storage))]
    replicas: Option<u16>,
    /// How pods are replaced. A ReadWriteOnce claim needs `Recreate`. If left out, the registry keeps its strategy,
    /// which starts as `RollingUpdate`.
    #[schema(computed, at = "spec.rolloutStrategy")]
    rollout_strategy: Option<Rollout>,
    /// Publish the registry outside the cluster, by a route.
    #[schema(at = "spec.defaultRoute")]
    default_route: Option<bool>,
    /// Always `Managed`. If somebody sets the registry to `Removed` or `Unmanaged`, the plan shows it as a change of
    /// this attribute.
    #[schema(default = "Managed", at = "spec.managementState", check = is_managed)]
    management_state: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
enum Storage {
    #[schema(rename = "pvc")]
    Pvc,
    #[schema(rename = "emptyDir")]
    EmptyDir,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
enum Rollout {
    RollingUpdate,
    Recreate,
}

fn needs_a_volume(claim: &Option<ObjectName>, storage: &Option<Storage>) -> Result<(), String> {
    let idle = claim.is_some() && *storage != Some(Storage::Pvc);
    if idle { Err("has no effect unless `storage` is \"pvc\".".to_owned()) } else { Ok(()) }
}

fn can_share(replicas: &Option<u16>, storage: &Option<Storage>) -> Result<(), String> {
    let split = *replicas > Some(1) && *storage == Some(Storage::EmptyDir);
    if split { Err("must be 1 with \"emptyDir\", or each pod would have other images.".to_owned()) } else { Ok(()) }
}

fn is_managed(state: &str) -> Result<(), String> {
    if state == "Managed" { Ok(()) } else { Err("must be \"Managed\": \"Removed\" deletes every image.".to_owned()) }
}

/// The kinds of storage that the spec names. The operator stops if there are two.
fn backends(config: &Object) -> impl Iterator<Item = &str> {
    let members = config.at("spec.storage").as_object().into_iter().flatten();
    members.filter(|(_, settings)| settings.is_object()).map(|(name, _)| name.as_str())
}

#[async_trait]
impl Definition for ImageRegistry {
    const TYPE: Type<Self> = Type { timeout: std::time::Duration::from_mins(15), ..Type::named("upi_image_registry") };
    type Outputs = ();

    fn predict(inputs: &mut Draft<Self>, _: Option<&Draft<()>>) -> Draft<()> {
        if inputs.get(Self::STORAGE) == Some(Some(Storage::EmptyDir)) {
            inputs.set(Self::REPLICAS, Some(1));
        }
        Draft::default()
    }

    async fn fill_defaults(&mut self, cx: &Context) -> Result<()> {
        let config = cx.kubernetes()?.get(&self.key()).await?;
        if self.claim.is_none() {
            self.claim = config.as_ref().and_then(|config| ObjectName::parse(config.text(CLAIM_NAME)?).ok());
        }
        // These defaults apply only where the registry has no value of its own.
        if config.is_none_or(|config| backends(&config).next().is_none()) {
            self.storage.get_or_insert(Storage::EmptyDir);
        }
        self.replicas.get_or_insert(1);
        self.rollout_strategy.get_or_insert(Rollout::RollingUpdate);
        Ok(())
    }

    fn validate_update(&self, _: &Draft<()>, next: &Draft<Self>) -> Diagnostics {
        // Validation sees only the configuration, and not a number of replicas that is kept from the state, so check
        // again here.
        let (replicas, storage) = (next.get(Self::REPLICAS).flatten(), next.get(Self::STORAGE).flatten());
        let is_new = (replicas, storage) != (self.replicas, self.storage);
        Diagnostics::from(if is_new { can_share(&replicas, &storage) } else { Ok(()) }).at(Self::REPLICAS)
    }

    async fn preflight(&self, _: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        let found = cx.kubernetes()?.list_for_check(&self.key().into()).await?.unwrap_or_default();
        let Some(config) = found.first() else { return Ok(Diagnostics::default()) };
        if self.storage.is_none() {
            let kinds = Vec::from_iter(backends(config));
            let detail = format!("{} names {}. Take out all but one.", config.key, kinds.join(" and "));
            return Ok((kinds.len() > 1)
                .then(|| {
                    cx.error_at_apply("The registry has several kinds of storage", detail).of_kind(ErrorKind::Conflict)
                })
                .into());
        }
        if let Some(other) = backends(config).find(|name| Storage::parse(name).is_err()) {
            let detail = format!("The registry keeps its images in {other}. Take that out of {} first.", config.key);
            return Ok(Diagnostic::error("The registry has other storage", detail)
                .of_kind(ErrorKind::Conflict)
                .at(Self::STORAGE)
                .into());
        }
        let moves =
            |claim: &&str| self.storage != Some(Storage::Pvc) || self.claim.as_deref().is_some_and(|it| it != *claim);
        let left = config.text(CLAIM_NAME).filter(moves).map(|claim| {
            let detail = format!("The claim {claim} is kept, and the registry will no longer serve the images on it.");
            Diagnostic::warning("Images are not moved", detail).at(Self::STORAGE)
        });
        Ok(left.into())
    }
}

impl KubeResource for ImageRegistry {
    const MAIN: MainObject<Self> = MainObject {
        name: "cluster",
        is_only_patched: |_| true,
        exact_paths: |_| &["spec.storage.pvc", "spec.storage.emptyDir"],
        ..MainObject::of(CONFIG)
    };

    fn render(&self) -> Json {
        let mut config = mapping::render(self);
        let storage = match self.storage {
            Some(Storage::Pvc) => json!({ "pvc": { "claim": self.claim.as_deref().unwrap_or_default() } }),
            Some(Storage::EmptyDir) => json!({ "emptyDir": {} }),
            None => json!({}),
        };
        put(&mut config, "spec.storage", storage);
        config
    }

    fn related(&self) -> Related {
        Related::for_readiness(vec![CLAIM.all().within(NAMESPACE)])
    }

    fn read(reading: &mut Reading<Self>, _: Option<&Self>, main: &Object, _: &Snapshot) {
        let storage = match Vec::from_iter(backends(main)).as_slice() {
            [only] => Storage::parse(only).ok(),
            _ => None,
        };
        reading.inputs.set(Self::STORAGE, storage);
        if let Some(claim) = main.text(CLAIM_NAME) {
            reading.inputs.set_raw(Self::CLAIM, claim);
        }
    }

    fn readiness(&self, config: &Object, live: &Snapshot) -> Readiness {
        let key = &config.key;
        if !config.is_observed() {
            return Readiness::Pending(format!("The operator has not seen the change to {key} yet."));
        }
        let condition = |name| config.condition(name);
        // Degraded with the reason Unavailable is no failure: the operator reports it for any rollout that takes over a
        // minute.
        let degraded = condition("Degraded").filter(|it| it.is_true() && it.reason() != "Unavailable");
        // The operator retries for ever if the claim is missing or has the wrong access mode, and says so only in
        // Progressing.
        let refused = condition("Progressing").filter(|it| it.reason() == "Error");
        if let Some(fault) = degraded.or(refused) {
            return Readiness::Failed(format!(
                "{key} has {fault}\nCheck `claim`, `replicas` and `rollout_strategy`. The claim must exist in \
                 {NAMESPACE}. A ReadWriteOnce claim needs one replica and `rollout_strategy = \"Recreate\"`."
            ));
        }
        // The operator reports Available even while the registry is removed, so the ready pods are counted too.
        let ready = config.number("status.readyReplicas").unwrap_or_default();
        let wanted = self.replicas.unwrap_or(1);
        let has_rolled_out = condition("Progressing").is_some_and(|it| it.is_false());
        if ready >= wanted.into() && config.is("Available") && has_rolled_out {
            return Readiness::Ready;
        }
        let mut reason = format!("{key} has {ready} of {wanted} pods ready.");
        reason.extend(["Available", "Progressing"].into_iter().filter_map(condition).map(|it| format!("\n  {it}")));
        let claim = config.text(CLAIM_NAME).and_then(|name| live.get(&CLAIM.key(NAMESPACE, name)));
        reason.extend(claim.filter(|claim| claim.text("status.phase") != Some("Bound")).map(|claim| {
            format!("\n{} is not bound. It needs a volume, or a default StorageClass that can provide one.", claim.key)
        }));
        Readiness::Pending(reason)
    }
}
