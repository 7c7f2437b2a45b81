//! One plan, refresh or apply of one resource, as the API clients see it: how long to retry, and what it waits for.

use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tokio::time::{Instant, sleep};

/// Whether a failed request is worth another try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    Never,
    WithBackoff,
    /// The server named the delay.
    After(Duration),
    /// It usually clears soon. If it lasts this long, it is a mistake that a person must hear of.
    For(Duration),
}

/// A failed request.
pub trait Failure: Display {
    fn retry(&self) -> Retry;
}

/// Clones share the progress.
#[derive(Clone, Debug)]
pub struct Operation {
    subject: Arc<str>,
    patience: Duration,
    progress: Arc<Mutex<Progress>>,
}

#[derive(Debug, Default)]
struct Progress {
    waiting_for: Option<String>,
    /// The failure that is being retried.
    obstacle: Option<String>,
}

impl Operation {
    /// `subject` names the resource in the log. A request is retried for at most `patience`.
    pub fn new(subject: &str, patience: Duration) -> Self {
        Self { subject: subject.into(), patience, progress: Arc::default() }
    }

    /// Logs what the operation waits for, and keeps it for the error if time runs out.
    pub fn waiting_for(&self, reason: impl Into<String>) {
        self.note(|progress| &mut progress.waiting_for, Some(reason.into()));
    }

    /// Logs the failure that stands in the way, or, with `None`, that it has cleared.
    pub fn obstacle(&self, failure: Option<String>) {
        self.note(|progress| &mut progress.obstacle, failure);
    }

    /// Why the operation has not finished, as far as that is known.
    pub fn explain(&self) -> String {
        let progress = self.progress();
        let reasons: Vec<_> = [&progress.waiting_for, &progress.obstacle].into_iter().flatten().cloned().collect();
        if reasons.is_empty() { "A request was still under way.".to_owned() } else { reasons.join("\n") }
    }

    /// Repeats `request` while it fails in a way that may clear.
    pub async fn retry<T, E, F>(&self, mut request: impl FnMut() -> F) -> Result<T, E>
    where
        E: Failure,
        F: Future<Output = Result<T, E>>,
    {
        let (started, mut delays, mut obstructed) = (Instant::now(), backoff(), false);
        let mut streak = (Retry::Never, started);
        loop {
            let failure = match request().await {
                Ok(reply) => {
                    if obstructed {
                        self.obstacle(None);
                    }
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            let backoff = delays.next().unwrap_or_default();
            if streak.0 != failure.retry() {
                streak = (failure.retry(), Instant::now());
            }
            let delay = match streak {
                (Retry::Never, _) => return Err(failure),
                (Retry::For(limit), since) if since.elapsed() >= limit => return Err(failure),
                (Retry::After(delay), _) => delay.max(backoff),
                _ => backoff,
            };
            if started.elapsed().saturating_add(delay) > self.patience {
                return Err(failure);
            }
            obstructed = true;
            self.obstacle(Some(failure.to_string()));
            sleep(delay).await;
        }
    }

    fn note(&self, slot: fn(&mut Progress) -> &mut Option<String>, text: Option<String>) {
        let mut progress = self.progress();
        let slot = slot(&mut progress);
        if let Some(news) = text.as_ref().filter(|_| text != *slot) {
            tracing::info!("{}: {news}", self.subject);
        }
        *slot = text;
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Delays that start short, so that a hiccup costs little, and level off, so that an outage draws few requests.
pub fn backoff() -> impl Iterator<Item = Duration> + Send {
    ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(50))
        .with_max_delay(Duration::from_secs(2))
        .with_jitter()
        .without_max_times()
        .build()
}
