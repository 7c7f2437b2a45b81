//! What one call to the engine can reach, and where it reports.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use schema::{Diagnostic, Diagnostics, ErrorKind, Remedy, Result};
use tokio::sync::OwnedMutexGuard;
use tokio_util::sync::CancellationToken;

use crate::azure::Azure;
use crate::kubernetes::Cluster;
use crate::operation::Operation;
use crate::values::GoDuration;
use crate::{Definition, ProviderConfig, Session};

/// How long a refresh or an import retries one request. These calls have no entry in `timeouts`.
const READ_PATIENCE: Duration = Duration::from_secs(15);

/// What the engine passes along during one call about one resource: the clients, the way to cancel, and the warnings so
/// far.
#[derive(Clone)]
pub struct Context {
    session: Arc<Session>,
    stop: CancellationToken,
    reports: Arc<Mutex<Diagnostics>>,
    pub operation: Operation,
    planning: bool,
}

impl Context {
    /// A context with nothing reported yet. Cancelling `stop` interrupts the call.
    pub fn new(session: Arc<Session>, stop: CancellationToken) -> Self {
        Self { session, stop, reports: Arc::default(), operation: Operation::new("", READ_PATIENCE), planning: false }
    }

    /// A context for a plan. Nothing is retried, since a plan can skip its checks. `subject` names the resource in the
    /// log.
    pub(crate) fn for_plan(&self, subject: &str) -> Self {
        Self { operation: Operation::new(subject, Duration::ZERO), planning: true, ..self.clone() }
    }

    pub(crate) fn for_read(&self, subject: &str) -> Self {
        Self { operation: Operation::new(subject, READ_PATIENCE), planning: false, ..self.clone() }
    }

    /// A context for an apply. Requests are retried without limit, until the timeout of [`Self::run`] ends them.
    pub(crate) fn for_apply(&self, subject: &str) -> Self {
        Self { operation: Operation::new(subject, Duration::MAX), planning: false, ..self.clone() }
    }

    /// Whether this is a plan. A plan must not fail for the lack of something that its own apply may create.
    pub fn is_planning(&self) -> bool {
        self.planning
    }

    /// Whether the provider's configuration is known. It may depend on resources that are not applied yet.
    pub fn is_configured(&self) -> bool {
        self.session.config.is_some()
    }

    pub fn kubernetes(&self) -> Result<Cluster> {
        self.config()?;
        let advice = "Add a `kubernetes` block to the provider, or set KUBE_CONFIG_PATH. An empty block finds a \
                      kubeconfig as kubectl does. Without either, no cluster is contacted.";
        let connection = self.session.kubernetes.clone();
        let connection = connection
            .ok_or_else(|| Diagnostic::error("No cluster is configured", advice).of_kind(ErrorKind::Invalid))?;
        Ok(Cluster { connection, operation: self.operation.clone(), best_effort: self.planning })
    }

    /// Runs `check` on the run's cached lists, which saves requests when many resources make the same check. If that
    /// finds an error during an apply, it runs `check` again on fresh lists, since the apply may have removed the cause
    /// meanwhile.
    pub async fn check_cached_first<F>(&self, check: impl Fn(Cluster) -> F) -> Result<Diagnostics>
    where
        F: Future<Output = Result<Diagnostics>>,
    {
        let cluster = self.kubernetes()?;
        match check(Cluster { best_effort: true, ..cluster.clone() }).await {
            Ok(found) if !found.has_errors() => Ok(found),
            outcome if self.planning => outcome,
            _ => check(cluster).await,
        }
    }

    /// The provider's cluster, as the [target](crate::Backend::target) of a resource that lives in it.
    pub async fn cluster_target(&self) -> Result<Option<String>> {
        Ok(Some(format!("cluster {}", self.kubernetes()?.identity().await?)))
    }

    pub fn azure(&self) -> Result<Azure> {
        // Users set a grace period of zero to hear of an operator's failure at once. For Azure, zero would turn its
        // usual lag into errors.
        let grace = self.grace_period()?.max(Duration::from_secs(1));
        let connection = self.session.azure.clone();
        Ok(Azure { connection, operation: self.operation.clone(), planning: self.planning, grace })
    }

    /// Reserves names, such as DNS names, for `owner` for the rest of the run. Two resources that are created
    /// concurrently cannot see each other in the API yet, so this is how they find a collision.
    ///
    /// If another owner has one of the names, nothing is reserved, and that name and its owner are returned.
    pub fn reserve(&self, names: &[String], owner: &str) -> Option<(String, String)> {
        let mut reservations = self.session.reservations.lock().unwrap_or_else(PoisonError::into_inner);
        let taken = names.iter().filter_map(|name| reservations.get_key_value(name)).find(|(_, other)| *other != owner);
        if let Some((name, other)) = taken {
            return Some((name.clone(), other.clone()));
        }
        reservations.extend(names.iter().map(|name| (name.clone(), owner.to_owned())));
        None
    }

    /// Adds to what the user is told when the call returns.
    pub fn report(&self, diagnostics: impl Into<Diagnostics>) {
        self.reports().add(diagnostics);
    }

    /// Takes out all that has been reported.
    pub fn take_reports(&self) -> Diagnostics {
        std::mem::take(&mut self.reports())
    }

    /// An error that a plan only warns of, because an earlier step of the same apply may remove its cause.
    /// Its kind is [`ErrorKind::Conflict`]: something that the change needs is missing, or something is in its way.
    pub fn error_at_apply(&self, summary: &str, detail: String) -> Diagnostic {
        let error = Diagnostic::error(summary, detail).of_kind(ErrorKind::Conflict);
        if self.planning { error.deferred() } else { error }
    }

    /// Fails with the first error among the findings of a check, and reports the rest.
    pub fn enforce(&self, mut findings: Diagnostics) -> Result<()> {
        let error = findings.take_first_error();
        self.report(findings);
        error.map_or(Ok(()), Err)
    }

    /// Waits until no other serial resource is checking or writing, and keeps the others out until the guard is
    /// dropped. Types whose names have the same prefix share one lock, because a `metallb_pool` and a
    /// `metallb_bgp_peer` are checked against each other.
    pub(crate) async fn take_turn<R: Definition>(&self) -> Option<OwnedMutexGuard<()>> {
        if !R::TYPE.is_serial {
            return None;
        }
        self.operation.blocked_by(Some("It waits for its turn to write.".to_owned()));
        let family = R::TYPE.name.split_once('_').map_or(R::TYPE.name, |(prefix, _)| prefix);
        let lock = self.session.turns.lock().await.entry(family).or_default().clone();
        let turn = lock.lock_owned().await;
        self.operation.blocked_by(None);
        Some(turn)
    }

    /// Runs `work` until it ends, `limit` passes, or the call is interrupted. `action` is `create`, `update` or `delete`.
    pub(crate) async fn run<T>(
        &self,
        action: &'static str,
        limit: Duration,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let (summary, kind, remedy) = tokio::select! {
            biased;
            () = self.stop.cancelled() => (format!("The {action} was interrupted"), ErrorKind::Interrupted, Remedy::Resume),
            outcome = work => return outcome,
            () = tokio::time::sleep(limit) => {
                let summary = format!("The {action} timed out after {}", GoDuration(limit));
                (summary, ErrorKind::TimedOut, Remedy::ResumeWithMoreTime(action))
            }
            never = self.operation.keep_reporting() => match never {},
        };
        Err(Diagnostic::error(summary, self.operation.explain()).of_kind(kind).with_remedy(remedy))
    }

    /// Runs `work`, which only reads, until it ends or the call is interrupted.
    pub(crate) async fn interruptible<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let interrupted = Diagnostic::error("Interrupted", "The run was interrupted during a read.");
        self.stop.run_until_cancelled(work).await.unwrap_or(Err(interrupted.of_kind(ErrorKind::Interrupted)))
    }

    pub(crate) fn session(&self) -> &Session {
        &self.session
    }

    pub(crate) fn allows_cluster_change(&self) -> bool {
        self.config().is_ok_and(|config| config.allow_cluster_change)
    }

    pub(crate) fn grace_period(&self) -> Result<Duration> {
        Ok(self.config()?.failure_grace_period.0)
    }

    fn config(&self) -> Result<&ProviderConfig> {
        self.session.config.as_ref().ok_or_else(|| {
            let detail = "The provider's configuration depends on something that is not applied yet.";
            Diagnostic::error("The provider is not configured yet", detail)
                .of_kind(ErrorKind::Invalid)
                .with_remedy(Remedy::AwaitConfiguration)
        })
    }

    fn reports(&self) -> MutexGuard<'_, Diagnostics> {
        self.reports.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
