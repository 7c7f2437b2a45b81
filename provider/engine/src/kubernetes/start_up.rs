//! Telling a true 403 from the 403 of an API server that is starting. Until the server has loaded its roles, it refuses
//! everyone but `system:masters`, in the same words as for a missing right.

use std::time::Duration;

use http::{Method, StatusCode};
use tokio::time::timeout;

use super::error::ErrorReply;
use super::list_cache::BRIEF;
use super::{ApiError, Cluster, Result};
use crate::operation::Retry;

/// How long a server may take to load its roles.
const START_UP: Duration = Duration::from_secs(60);
/// How `/readyz` lists the checks that fail until the server has started. Other checks have no bearing on rights.
const UNFINISHED: [&str; 2] = ["[-]informer-sync", "[-]poststarthook/"];

impl Cluster {
    /// Turns `refusal` into an error. If the server refused only because it is starting, the error is an outage, which
    /// is retried. A best-effort request does not spend time on finding out.
    pub(super) async fn unless_premature(&self, refusal: ErrorReply) -> ApiError {
        let is_in_doubt = refusal.may_be_premature() && !self.best_effort;
        let refused = ApiError::Refused(Box::new(refusal));
        if is_in_doubt && matches!(timeout(BRIEF, self.is_starting()).await, Ok(Ok(true))) {
            let message = format!("{refused} The API server seems to be still starting.");
            return ApiError::Unreachable { message, retry: Retry::For(START_UP) };
        }
        refused
    }

    async fn is_starting(&self) -> Result<bool> {
        let get = |path| self.transmit(&Method::GET, path, None);
        let readiness = get("/readyz").await?;
        if readiness.status() != StatusCode::FORBIDDEN {
            let report = String::from_utf8_lossy(readiness.body());
            return Ok(UNFINISHED.iter().any(|check| report.contains(check)));
        }
        // `/readyz` is forbidden, although Kubernetes' default roles open it to every user. Either the roles are not
        // loaded, or a gateway blocks the path. A gateway would not block `/api`, which kubectl needs.
        if get("/api").await?.status() == StatusCode::FORBIDDEN {
            return Ok(true);
        }
        // If `/readyz` is open now, no gateway blocked it: the server has loaded its roles in the last moment.
        Ok(get("/readyz").await?.status() != StatusCode::FORBIDDEN)
    }
}
