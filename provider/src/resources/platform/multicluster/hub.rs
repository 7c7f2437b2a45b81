//! `hcp_multicluster_hub`.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value as Json;
use tfplugin::{Diagnostics, Draft, Result, Schema};

use super::super::checks::singleton;
use super::super::kinds::{MULTI_CLUSTER_ENGINE, MULTI_CLUSTER_HUB};
use super::super::operator::acm_engine;
use super::super::operator::packages::ACM;
use super::hosting;
use super::settings::{self, Release, Settings};
use crate::kubernetes::{Kind, Object, Query, Snapshot};
use crate::lifecycle::{Context, Definition, Dependents, KubeResource, Metadata, Readiness};
use crate::values::{DnsLabel, ObjectName};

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
        self.settings.components.get("multicluster-engine") == Some(&false)
    }
}

#[async_trait]
impl Definition for MulticlusterHub {
    const TYPE: &'static str = "hcp_multicluster_hub";
    const CAN_BE_IN_USE: bool = true;
    const TIMEOUT: Duration = Duration::from_mins(40);
    type Outputs = Release;

    async fn preflight(&self, prior: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        match prior {
            None => singleton(&self.key(), &[ACM], cx).await,
            Some(_) => Ok(Diagnostics::default()),
        }
    }

    async fn dependents(&self, _: &Context) -> Result<Option<Dependents<'_>>> {
        Ok(Some(hosting::hosted_clusters()))
    }

    async fn ensure_unused(&self, next: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        match next {
            None => hosting::refuse_uninstall(cx, |_| Vec::new()).await,
            Some(next) if next.turns_off_engine() && !self.turns_off_engine() => {
                hosting::hosted_clusters().refuse(false, cx).await
            }
            Some(_) => Ok(Diagnostics::default()),
        }
    }
}

#[async_trait]
impl KubeResource for MulticlusterHub {
    const KIND: Kind = MULTI_CLUSTER_HUB;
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
        hosting::watched().into_iter().chain(acm_engine::watched()).chain([MULTI_CLUSTER_ENGINE.all()]).collect()
    }

    async fn react(&self, live: &Snapshot, cx: &Context) -> Result<()> {
        acm_engine::approve(live, cx).await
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
}
