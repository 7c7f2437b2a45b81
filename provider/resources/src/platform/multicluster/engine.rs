//! `hcp_multicluster_engine`.

use std::time::Duration;

use async_trait::async_trait;
use engine::kubernetes::{Object, Snapshot};
use engine::values::{DnsLabel, ObjectName};
use engine::{Blocker, Context, Definition, KubeResource, MainObject, Metadata, Readiness, Reading, Related, Type};
use schema::{Diagnostics, Result, Schema};
use serde_json::Value as Json;

use super::super::checks::{engine_is_acms, singleton};
use super::super::kinds::MULTI_CLUSTER_ENGINE;
use super::super::operator::acm_engine::MANAGED_BY_HUB;
use super::hosting;
use super::settings::{self, Release, Settings};

/// The multicluster engine (MCE), which installs HyperShift. It is ready once HostedClusters can be created. Destroy
/// is refused while there is a hosted or a managed cluster. With ACM, use `hcp_multicluster_hub` in its place.
#[derive(Clone, Debug, Schema)]
pub struct MulticlusterEngine {
    /// The name of the MultiClusterEngine. A cluster can have one.
    #[schema(identity, default = "multiclusterengine")]
    name: ObjectName,
    /// Where its components run.
    #[schema(immutable, default = "multicluster-engine", at = "spec.targetNamespace")]
    target_namespace: DnsLabel,
    #[schema(flatten)]
    settings: Settings,
    #[schema(flatten)]
    metadata: Metadata,
}

#[async_trait]
impl Definition for MulticlusterEngine {
    const TYPE: Type<Self> = Type {
        in_use: Some(&hosting::Users),
        timeout: Duration::from_mins(30),
        ..Type::named("hcp_multicluster_engine")
    };
    type Outputs = Release;

    async fn preflight(&self, prior: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        if prior.is_some() {
            return Ok(Diagnostics::default());
        }
        if let Some(refusal) = engine_is_acms(cx).await? {
            return Ok(refusal.into());
        }
        singleton(self, &[], cx).await
    }
}

impl hosting::Host for MulticlusterEngine {
    fn stops_hosting(&self, next: &Self) -> bool {
        hosting::COMPONENTS.iter().any(|name| next.settings.turns_off(name) && !self.settings.turns_off(name))
    }

    fn other_blockers(&self, live: &Snapshot) -> Vec<Blocker> {
        let adopted = live.get(&self.key()).filter(|engine| engine.label(MANAGED_BY_HUB) == Some("true"));
        let description = "ACM's MultiClusterHub, which has adopted the engine".to_owned();
        Vec::from_iter(adopted.map(|_| Blocker { description, terminating: false }))
    }
}

impl KubeResource for MulticlusterEngine {
    const MAIN: MainObject<Self> = MainObject {
        named_list: Some(settings::COMPONENTS),
        operator_keys: &["installer.*", "multiclusterhubs.operator.open-cluster-management.io/*"],
        may_change_crds: |_| true,
        ..MainObject::of(MULTI_CLUSTER_ENGINE)
    };

    fn render(&self) -> Json {
        self.settings.render(self)
    }

    fn related(&self) -> Related {
        Related::for_readiness(hosting::watched())
    }

    fn read(reading: &mut Reading<Self>, prior: Option<&Self>, main: &Object, _: &Snapshot) {
        reading.inputs.set_raw(Self::SETTINGS, Settings::own_components(prior.map(|prior| &prior.settings), main));
    }

    fn readiness(&self, main: &Object, live: &Snapshot) -> Readiness {
        match settings::phase_readiness(main, "Available") {
            Readiness::Ready => hosting::readiness(main, live),
            other => other,
        }
    }
}
