//! Asking the API server which kinds it serves. It takes several requests, so it is done only to explain a 404.

use http::Method;
use schema::{Diagnostic, ErrorKind};
use serde_json::Value as Json;

use super::transport::Call;
use super::{ApiError, Cluster, Kind, Result};
use crate::operation::Retry;
use crate::values::find;

impl Cluster {
    /// Whether the kind's CRD is installed and serves its version.
    pub async fn serves(&self, kind: Kind) -> Result<bool> {
        self.operation.retry(|| self.discover(kind)).await
    }

    /// Asks once whether the kind is served. It is an error if the kind is served only in versions that the provider
    /// does not know: its objects may well exist, and must not be taken for deleted.
    pub(super) async fn discover(&self, kind: Kind) -> Result<bool> {
        let read = async |path: String, member: &str| {
            let action = "discover the cluster's APIs".into();
            let call = Call { method: Method::GET, path, kind, action, body: None };
            let list = self.exchange(&call).await?.get_mut(member).and_then(Json::as_array_mut).map(std::mem::take);
            list.ok_or_else(|| self.unreachable("The server does not answer as a Kubernetes API server does."))
        };
        let Some(group) = kind.group() else { return Ok(true) };
        let groups = read("/apis".to_owned(), "groups").await?;
        let listed = groups.iter().find(|it| find(it, "name") == group).and_then(|it| find(it, "versions").as_array());
        let versions: Vec<_> =
            listed.into_iter().flatten().filter_map(|it| find(it, "groupVersion").as_str()).collect();
        let mut serving = Vec::new();
        for version in versions {
            let resources = match read(format!("/apis/{version}"), "resources").await {
                // A group is listed from the moment that its first CRD is created, and answers once that is established.
                Err(error) if error.code() == Some(404) => {
                    let message = format!("The cluster lists {version}, and does not serve it yet.");
                    return Err(ApiError::Unreachable { message, retry: Retry::WithBackoff });
                }
                resources => resources?,
            };
            serving.extend(resources.iter().any(|served| find(served, "name") == kind.plural).then_some(version));
        }
        if serving.is_empty() || serving.iter().any(|it| *it == kind.api_version || Some(*it) == kind.older_version) {
            return Ok(serving.contains(&kind.api_version));
        }
        let (name, wanted, serving) = (kind.name, kind.api_version, serving.join(", "));
        let detail =
            format!("The cluster serves {name} as {serving}, and this release of the provider needs {wanted}.");
        Err(ApiError::Settings(Diagnostic::error("Unsupported API version", detail).of_kind(ErrorKind::NeedsAttention)))
    }
}
