//! `hcp_multicluster_hub`.

use std::time::Duration;

use async_trait::async_trait;
use engine::kubernetes::{Object, Snapshot};
use engine::values::{DnsLabel, ObjectName};
use engine::{Context, Definition, KubeResource, MainObject, Metadata, Readiness, Reading, Related, Type};
use schema::{Diagnostics, Result, Schema};
use serde_json::Value as Json;

use super::super::checks::singleton;
use super::super::kinds::{MULTI_CLUSTER_ENGINE, MULTI_CLUSTER_HUB};
use super::super::operator::acm_engine;
use super::super::operator::packages::ACM;
use super::hosting;
use super::settings::{self, Release, Settings};

/// The hub of Advanced Cluster Management (ACM). It installs its own multicluster engine, and is ready once
/// HostedClusters can be created. Under a pinned ACM operator, it approves the engine's installation. Destroy is
/// refused while there is a hosted or a managed cluster.
#[derive(Clone, Debug, Schema)]
pub struct MulticlusterHub {
    /// The name of the MultiClusterHub. A cluster can have one.
    #[schema(identity, default = "multiclusterhub")]
    name: ObjectName,
    /// The namespace of the operator.
    #[schema(identity, default = "open-cluster-management")]
    namespace: DnsLabel,
    #[schema(flatten)]
    settings: Settings,
    #[schema(flatten)]
    metadata: Metadata,
}

impl MulticlusterHub {
    fn turns_off_engine(&self) -> bool {
        self.settings.turns_off("multicluster-engine")
    }
}

#[async_trait]
impl Definition for MulticlusterHub {
    const TYPE: Type<Self> =
        Type { in_use: Some(&hosting::Users), timeout: Duration::from_mins(40), ..Type::named("hcp_multicluster_hub") };
    type Outputs = Release;

    async fn preflight(&self, prior: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        match prior {
            None => singleton(self, &[ACM], cx).await,
            Some(_) => Ok(Diagnostics::default()),
        }
    }
}

impl hosting::Host for MulticlusterHub {
    fn stops_hosting(&self, next: &Self) -> bool {
        next.turns_off_engine() && !self.turns_off_engine()
    }
}

#[async_trait]
impl KubeResource for MulticlusterHub {
    const MAIN: MainObject<Self> = MainObject {
        named_list: Some(settings::COMPONENTS),
        may_change_crds: |_| true,
        ..MainObject::of(MULTI_CLUSTER_HUB)
    };

    fn render(&self) -> Json {
        self.settings.render(self)
    }

    fn related(&self) -> Related {
        Related::for_readiness(
            hosting::watched().into_iter().chain(acm_engine::watched()).chain([MULTI_CLUSTER_ENGINE.all()]),
        )
    }

    fn read(reading: &mut Reading<Self>, prior: Option<&Self>, main: &Object, _: &Snapshot) {
        reading.inputs.set_raw(Self::SETTINGS, Settings::own_components(prior.map(|prior| &prior.settings), main));
    }

    fn readiness(&self, main: &Object, live: &Snapshot) -> Readiness {
        match (settings::phase_readiness(main, "Running"), live.all(MULTI_CLUSTER_ENGINE).next()) {
            (Readiness::Ready, Some(engine)) => hosting::readiness(engine, live),
            (Readiness::Ready, None) if !self.turns_off_engine() => {
                Readiness::Pending(format!("{} has no MultiClusterEngine yet.", main.key))
            }
            (other, _) => other,
        }
    }

    async fn on_wait(&self, live: &Snapshot, cx: &Context) -> Result<()> {
        acm_engine::approve(live, cx).await
    }
}
