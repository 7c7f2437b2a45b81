//! The configured provider, and what one operation can do with it.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use tfplugin::{Call, Diagnostic, Diagnostics, Draft, Result, Schema, Value};
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::Definition;
use super::succession::Succession;
use crate::azure::{self, Azure};
use crate::kubernetes::{self, Cluster, Connection};
use crate::operation::Operation;
use crate::values::GoDuration;

/// How long a refresh or a lookup retries one request. They have no timeout of their own.
const READ_PATIENCE: Duration = Duration::from_secs(15);

/// Builds OpenShift hosted clusters and what they run on, through the Kubernetes and Azure APIs.
#[derive(Clone, Debug, Schema)]
pub struct ProviderConfig {
    /// The cluster to manage. Without this block, only `KUBE_CONFIG_PATH` and `KUBE_CTX` are read.
    #[schema(block)]
    kubernetes: Option<kubernetes::Settings>,
    /// The subscription to manage. Without this block, the `ARM_*` variables are read.
    #[schema(block)]
    azure: azure::Settings,
    /// Accept that the state was written against another cluster or subscription, as after a migration or a restore.
    #[schema(default = false)]
    allow_cluster_change: bool,
    /// How long an operator must report the same sort of failure before a wait ends. Some, such as an unreachable
    /// registry, clear by themselves. Azure gets four times as long to learn of a new object, and ten times as long to
    /// let go of a deleted one.
    #[schema(default = "30s")]
    failure_grace_period: GoDuration,
}

/// One configuration of the provider. Its clients are built on first use.
pub struct Session {
    /// `None` while any part of it is unknown.
    config: Option<ProviderConfig>,
    kubernetes: Option<Arc<Connection>>,
    azure: Arc<azure::Connection>,
    /// For each prefix of serial types, the lock of the resource whose turn it is.
    turns: Mutex<BTreeMap<&'static str, Arc<Mutex<()>>>>,
    succession: Succession,
    /// The holder of each name that this run is about to use.
    reservations: std::sync::Mutex<BTreeMap<String, String>>,
}

impl Session {
    pub fn new(config: Value) -> Self {
        let config = Draft::<ProviderConfig>::new(config).complete().ok();
        let settings =
            config.as_ref().and_then(|c| c.kubernetes.clone().or_else(kubernetes::Settings::from_environment));
        let azure = azure::Connection::new(config.as_ref().map(|c| c.azure.clone()).unwrap_or_default());
        Self {
            kubernetes: settings.map(Connection::new),
            azure,
            config,
            turns: Mutex::default(),
            succession: Succession::new(),
            reservations: Default::default(),
        }
    }
}

/// One plan, refresh or apply of one resource.
pub struct Context<'a> {
    call: &'a Call<Session>,
    pub operation: Operation,
    planning: bool,
}

/// Why an operation ended early.
pub(super) enum Halt {
    Failed(Diagnostic),
    TimedOut,
    Interrupted,
}

impl<'a> Context<'a> {
    /// For checks that a plan can do without: nothing is retried.
    pub(super) fn for_plan(call: &'a Call<Session>, subject: &str) -> Self {
        Self { call, operation: Operation::new(subject, Duration::ZERO), planning: true }
    }

    pub(super) fn for_read(call: &'a Call<Session>, subject: &str) -> Self {
        Self { call, operation: Operation::new(subject, READ_PATIENCE), planning: false }
    }

    /// Requests are retried until [`Self::run`] ends them.
    pub(super) fn for_apply(call: &'a Call<Session>, subject: &str) -> Self {
        Self { call, operation: Operation::new(subject, Duration::MAX), planning: false }
    }

    /// Whether this is a plan, which must pass if the same apply may yet supply what is missing.
    pub fn is_planning(&self) -> bool {
        self.planning
    }

    /// Whether the provider's configuration is known. It may depend on resources that are not applied yet.
    pub fn is_configured(&self) -> bool {
        self.call.session.config.is_some()
    }

    pub fn kubernetes(&self) -> Result<Cluster> {
        self.config()?;
        let advice = "Add a `kubernetes` block to the provider, or set KUBE_CONFIG_PATH. An empty block finds a \
                      kubeconfig as kubectl does. Without either, no cluster is contacted.";
        let connection = self.call.session.kubernetes.clone();
        let connection = connection.ok_or_else(|| Diagnostic::error("No cluster is configured", advice))?;
        Ok(Cluster { connection, operation: self.operation.clone(), cursory: self.planning })
    }

    /// Runs a check on what this run has surveyed already, which is enough if that shows no obstacle. An apply may have
    /// mended one since, so it then looks again.
    pub async fn check_surveyed<F>(&self, check: impl Fn(Cluster) -> F) -> Result<Diagnostics>
    where
        F: Future<Output = Result<Diagnostics>>,
    {
        let cluster = self.kubernetes()?;
        match check(Cluster { cursory: true, ..cluster.clone() }).await {
            Ok(found) if !found.has_errors() => Ok(found),
            outcome if self.planning => outcome,
            _ => check(cluster).await,
        }
    }

    /// The provider's cluster, as the home of a resource that lives in it.
    pub async fn cluster_home(&self) -> Result<Option<String>> {
        Ok(Some(format!("cluster {}", self.kubernetes()?.identity().await?)))
    }

    pub fn azure(&self) -> Result<Azure> {
        // A grace period of zero is meant for operators' failures, and would turn Azure's usual lag into errors.
        let grace = self.grace_period()?.max(Duration::from_secs(1));
        let connection = self.call.session.azure.clone();
        Ok(Azure { connection, operation: self.operation.clone(), planning: self.planning, grace })
    }

    /// Reserves names, such as DNS names, that no read can show as taken while their holders are created side by side.
    /// If another holder has one of them, nothing is reserved, and that name and its holder are given.
    pub fn reserve(&self, names: &[String], holder: &str) -> Option<(String, String)> {
        let mut reservations = self.call.session.reservations.lock().unwrap_or_else(PoisonError::into_inner);
        let taken =
            names.iter().filter_map(|name| reservations.get_key_value(name)).find(|(_, other)| *other != holder);
        if let Some((name, other)) = taken {
            return Some((name.clone(), other.clone()));
        }
        reservations.extend(names.iter().map(|name| (name.clone(), holder.to_owned())));
        None
    }

    /// Tells the user something when the call returns.
    pub fn report(&self, diagnostics: impl Into<Diagnostics>) {
        self.call.report(diagnostics);
    }

    /// An error at apply, and a warning in a plan, whose apply may put it right before it gets here.
    pub fn obstacle(&self, summary: &str, detail: String) -> Diagnostic {
        let error = Diagnostic::error(summary, detail);
        if self.planning { put_off_until_apply(error) } else { error }
    }

    /// Reports the findings of a check, and fails if any is an error.
    pub(super) fn enforce(&self, findings: Diagnostics) -> Result<()> {
        let (errors, warnings): (Vec<_>, Vec<_>) =
            findings.into_iter().partition(|f| f.severity == tfplugin::Severity::Error);
        let mut errors = errors.into_iter();
        let first = errors.next();
        self.report(errors.chain(warnings).collect::<Diagnostics>());
        first.map_or(Ok(()), Err)
    }

    /// Keeps other serial resources from checking or writing, until the guard is dropped. Types with one prefix share
    /// their turns, because a `metallb_pool` and a `metallb_bgp_peer` are checked against each other.
    pub(super) async fn take_turn<R: Definition>(&self) -> Option<OwnedMutexGuard<()>> {
        if !R::SERIAL {
            return None;
        }
        self.operation.obstacle(Some("It waits for its turn to write.".to_owned()));
        let family = R::TYPE.split_once('_').map_or(R::TYPE, |(prefix, _)| prefix);
        let lock = self.call.session.turns.lock().await.entry(family).or_default().clone();
        let turn = lock.lock_owned().await;
        self.operation.obstacle(None);
        Some(turn)
    }

    /// Runs `work` until it ends, `limit` passes, or the user interrupts the run.
    pub(super) async fn run<T>(&self, limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T, Halt> {
        tokio::select! {
            biased;
            () = self.call.stop.cancelled() => Err(Halt::Interrupted),
            outcome = work => outcome.map_err(Halt::Failed),
            () = tokio::time::sleep(limit) => Err(Halt::TimedOut),
            never = self.operation.keep_reporting() => match never {},
        }
    }

    /// Runs `work`, which only reads, until it ends or the user interrupts the run.
    pub(super) async fn interruptible<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let interrupted = || Err(Diagnostic::error("Interrupted", "The run was interrupted during a read."));
        self.call.stop.run_until_cancelled(work).await.unwrap_or_else(interrupted)
    }

    pub(super) fn succession(&self) -> &Succession {
        &self.call.session.succession
    }

    pub(super) fn allows_cluster_change(&self) -> bool {
        self.config().is_ok_and(|config| config.allow_cluster_change)
    }

    pub(super) fn grace_period(&self) -> Result<Duration> {
        Ok(self.config()?.failure_grace_period.0)
    }

    fn config(&self) -> Result<&ProviderConfig> {
        let advice = "The provider's configuration depends on something that is not applied yet. Put that in \
                      `depends_on` here, so that this is read during the apply.";
        self.call.session.config.as_ref().ok_or_else(|| Diagnostic::error("The provider is not configured yet", advice))
    }
}

/// The warning that a plan gives for an error that its apply will raise.
pub(super) fn put_off_until_apply(error: Diagnostic) -> Diagnostic {
    let detail = format!("{} The apply will fail here, unless it mends this first.", error.detail);
    Diagnostic { severity: tfplugin::Severity::Warning, detail, ..error }
}

impl Halt {
    /// The error for an `action` (`create`, `update` or `delete`) that was allowed `limit`. `lifts_guard` says that the
    /// limit was cut short, because the apply was meant to lift a guard.
    pub(super) fn explain(self, cx: &Context, action: &str, limit: Duration, lifts_guard: bool) -> Diagnostic {
        let (summary, advice) = match self {
            Self::Failed(error) => return error,
            Self::Interrupted => (format!("The {action} was interrupted"), String::new()),
            Self::TimedOut if lifts_guard => (
                format!("The {action} is still unfinished"),
                " This apply lifted a guard, and did not wait, so that you can destroy the resource now.".to_owned(),
            ),
            Self::TimedOut => (
                format!("The {action} timed out after {}", GoDuration(limit)),
                format!(" `timeouts.{action}` allows more time."),
            ),
        };
        Diagnostic::error(
            summary,
            format!("{}\n\nRun the same command again to go on.{advice}", cx.operation.explain()),
        )
    }
}
