//! `hcp_multicluster_engine`.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value as Json;
use tfplugin::{Diagnostics, Draft, Result, Schema};

use super::super::checks::{engine_is_acms, singleton};
use super::super::kinds::MULTI_CLUSTER_ENGINE;
use super::super::operator::acm_engine::MANAGED_BY_HUB;
use super::hosting;
use super::settings::{self, Release, Settings};
use crate::kubernetes::{Kind, Object, Query, Snapshot};
use crate::lifecycle::{Context, Definition, Dependents, Holder, KubeResource, Metadata, Readiness};
use crate::values::{DnsLabel, ObjectName};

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

impl MulticlusterEngine {
    fn turns_off(&self, component: &str) -> bool {
        self.settings.components.get(component) == Some(&false)
    }
}

#[async_trait]
impl Definition for MulticlusterEngine {
    const TYPE: &'static str = "hcp_multicluster_engine";
    const CAN_BE_IN_USE: bool = true;
    const TIMEOUT: Duration = Duration::from_mins(30);
    type Outputs = Release;

    async fn preflight(&self, prior: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        if prior.is_some() {
            return Ok(Diagnostics::default());
        }
        if let Some(refusal) = engine_is_acms(cx).await? {
            return Ok(refusal.into());
        }
        singleton(&self.key(), &[], cx).await
    }

    async fn dependents(&self, _: &Context) -> Result<Option<Dependents<'_>>> {
        Ok(Some(hosting::hosted_clusters()))
    }

    async fn ensure_unused(&self, next: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        let hub = |live: &Snapshot| {
            let engine = live.get(&self.key()).filter(|engine| engine.label(MANAGED_BY_HUB) == Some("true"));
            let description = "ACM's MultiClusterHub, which has adopted the engine".to_owned();
            Vec::from_iter(engine.map(|_| Holder { description, terminating: false }))
        };
        match next {
            None => hosting::refuse_uninstall(cx, hub).await,
            Some(next) if hosting::COMPONENTS.iter().any(|name| next.turns_off(name) && !self.turns_off(name)) => {
                hosting::hosted_clusters().refuse(false, cx).await
            }
            Some(_) => Ok(Diagnostics::default()),
        }
    }
}

impl KubeResource for MulticlusterEngine {
    const KIND: Kind = MULTI_CLUSTER_ENGINE;
    const NAMED_LIST: Option<&'static str> = Some(settings::COMPONENTS);
    const WAITS: bool = true;

    fn may_change_crds(_: &Draft<Self>) -> bool {
        true
    }

    fn render(&self) -> Json {
        self.settings.render(self)
    }

    fn read_rest(seen: &mut Draft<Self>, prior: Option<&Self>, main: &Object, _: &Snapshot) {
        seen.set_raw(Self::SETTINGS, Settings::own_components(prior.map(|prior| &prior.settings), main));
    }

    fn watched(&self) -> Vec<Query> {
        hosting::watched()
    }

    fn readiness(&self, main: &Object, live: &Snapshot) -> Readiness {
        match settings::phase_readiness(main, "Available") {
            Readiness::Ready => hosting::readiness(main, live),
            other => other,
        }
    }
}
