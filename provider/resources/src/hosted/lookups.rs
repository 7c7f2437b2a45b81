//! The data sources `hcp_hosted_cluster` and `hcp_hosted_clusters`.

use async_trait::async_trait;
use engine::kubernetes::Object;
use engine::values::{DnsLabel, ObjectName};
use engine::{Context, DataSource, Selection};
use schema::{Diagnostic, ErrorKind, Result, Schema};

use super::HOSTED_CLUSTER;
use super::cluster::Status;

/// A hosted cluster that exists, whoever made it.
#[derive(Debug, Schema)]
pub struct OneCluster {
    /// The name of the HostedCluster.
    name: ObjectName,
    /// Its namespace.
    #[schema(default = "clusters")]
    namespace: DnsLabel,
}

/// The hosted clusters that exist, in the order of their IDs.
#[derive(Debug, Schema)]
pub struct AllClusters {
    #[schema(flatten)]
    selection: Selection,
}

#[derive(Debug, Schema)]
pub struct Summary {
    /// `namespace/name`, as `hcp_kubeconfig` and imports take it.
    id: String,
    /// What the nodes run on, such as `KubeVirt`.
    platform: Option<String>,
    /// The release that the cluster is meant to run.
    release_image: Option<String>,
    /// The ID that is part of the name of each piece of its infrastructure.
    infra_id: Option<String>,
    /// Whether its API server is up.
    available: bool,
    #[schema(flatten)]
    status: Status,
}

#[derive(Debug, Schema)]
pub struct Entry {
    /// The name of the HostedCluster.
    name: String,
    /// Its namespace.
    namespace: Option<String>,
    #[schema(flatten)]
    summary: Summary,
}

#[derive(Debug, Schema)]
pub struct Listing {
    /// One object for each cluster.
    clusters: Vec<Entry>,
}

impl From<&Object> for Summary {
    fn from(cluster: &Object) -> Self {
        let text = |path| cluster.text(path).map(str::to_owned);
        Self {
            id: cluster.key.id(),
            platform: text("spec.platform.type"),
            release_image: text("spec.release.image"),
            infra_id: text("spec.infraID"),
            available: cluster.is("Available") && !cluster.is_terminating(),
            status: cluster.into(),
        }
    }
}

#[async_trait]
impl DataSource for OneCluster {
    const TYPE: &'static str = "hcp_hosted_cluster";
    type Outputs = Summary;

    async fn read(&self, cx: &Context) -> Result<Summary> {
        let key = HOSTED_CLUSTER.key(&self.namespace, &self.name);
        let missing = || {
            Diagnostic::error("No such cluster", format!("{key} does not exist."))
                .of_kind(ErrorKind::Conflict)
                .at(Self::NAME)
        };
        cx.kubernetes()?.get(&key).await?.as_ref().map(Summary::from).ok_or_else(missing)
    }
}

#[async_trait]
impl DataSource for AllClusters {
    const TYPE: &'static str = "hcp_hosted_clusters";
    type Outputs = Listing;

    async fn read(&self, cx: &Context) -> Result<Listing> {
        let found = cx.kubernetes()?.snapshot(&[self.selection.query(HOSTED_CLUSTER)]).await?;
        let entry = |cluster: &Object| Entry {
            name: cluster.key.name.clone(),
            namespace: cluster.key.namespace.clone(),
            summary: cluster.into(),
        };
        Ok(Listing { clusters: found.all(HOSTED_CLUSTER).map(entry).collect() })
    }
}
