//! One plan, refresh or apply of one resource, as the API clients see it: how long to retry, and what it waits for.

use std::convert::Infallible;
use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use futures::FutureExt;
use futures::future::select_all;
use http::HeaderMap;
use jiff::Timestamp;
use tokio::time::{Instant, sleep};

/// The times, counted from the first request, at which a read that has had no reply is sent again.
const RESEND_AT: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(20)];
/// The least time for which a throttled request is retried. A server that says when to come back is working, so it gets
/// longer than a refresh would otherwise allow.
const THROTTLED_PATIENCE: Duration = Duration::from_secs(120);

/// Whether a failed request is worth another try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    Never,
    /// The failure is most likely final. One more try makes sure.
    Once,
    WithBackoff,
    /// Try again after the delay that the server asked for.
    After(Duration),
    /// The failure usually clears soon. If it lasts this long, report it, since it is then likely a mistake in the
    /// settings.
    For(Duration),
}

/// A failed request.
pub trait Failure: Display {
    fn retry(&self) -> Retry;
}

/// The retry policy and the progress of one call to the engine. Clones share the progress.
#[derive(Clone, Debug)]
pub struct Operation {
    subject: Arc<str>,
    began: Instant,
    patience: Duration,
    /// Whether [`Retry::Once`] gets its second try.
    double_checks: bool,
    progress: Arc<Mutex<WaitReasons>>,
}

#[derive(Debug, Default)]
struct WaitReasons {
    waiting_for: Option<String>,
    /// What keeps the operation from going on, such as a failed request that is being retried.
    blocked_by: Option<String>,
}

impl Operation {
    /// `subject` names the resource in the log. A request is retried for about `patience`, and never if that is zero.
    pub fn new(subject: &str, patience: Duration) -> Self {
        Self { subject: subject.into(), began: Instant::now(), patience, double_checks: true, progress: Arc::default() }
    }

    /// This operation, without the second try of [`Retry::Once`]. Use it for a request whose refusal is an ordinary
    /// answer, such as a list that the user may have no right to.
    #[must_use]
    pub fn without_double_checks(&self) -> Self {
        Self { double_checks: false, ..self.clone() }
    }

    /// Logs what the operation waits for, and keeps it for the error if time runs out.
    pub fn waiting_for(&self, reason: impl Into<String>) {
        self.note(|progress| &mut progress.waiting_for, Some(reason.into()));
    }

    /// Logs what keeps the operation from going on, such as a failed request. `None` says that the way is clear again.
    pub fn blocked_by(&self, failure: Option<String>) {
        self.note(|progress| &mut progress.blocked_by, failure);
    }

    /// Why the operation has not finished, as far as that is known.
    pub fn explain(&self) -> String {
        let progress = self.progress();
        let reasons: Vec<_> = [&progress.waiting_for, &progress.blocked_by].into_iter().flatten().cloned().collect();
        if reasons.is_empty() { "A request was still under way.".to_owned() } else { reasons.join("\n") }
    }

    /// Repeats `request` while it fails in a way that may clear.
    pub async fn retry<T, E, F>(&self, mut request: impl FnMut() -> F) -> Result<T, E>
    where
        E: Failure,
        F: Future<Output = Result<T, E>>,
    {
        let (started, mut delays, mut has_retried) = (Instant::now(), backoff(), false);
        let mut streak = (Retry::Never, started);
        loop {
            let failure = match request().await {
                Ok(reply) => {
                    if has_retried {
                        self.blocked_by(None);
                    }
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            let backoff = delays.next().unwrap_or_default();
            let is_repeated = streak.0 == failure.retry();
            if !is_repeated {
                streak = (failure.retry(), Instant::now());
            }
            let delay = match streak {
                (Retry::Never, _) => return Err(failure),
                (Retry::Once, _) if is_repeated || !self.double_checks => return Err(failure),
                (Retry::For(limit), since) if since.elapsed() >= limit => return Err(failure),
                (Retry::After(delay), _) => delay.max(backoff),
                _ => backoff,
            };
            let patience = match streak.0 {
                _ if self.patience.is_zero() => Duration::ZERO,
                Retry::After(_) => self.patience.max(THROTTLED_PATIENCE),
                // Always allow a second try. The first may have used up all of the patience by timing out.
                Retry::WithBackoff if !has_retried => Duration::MAX,
                _ => self.patience,
            };
            if started.elapsed().saturating_add(delay) > patience {
                return Err(failure);
            }
            has_retried = true;
            self.blocked_by(Some(failure.to_string()));
            sleep(delay).await;
        }
    }

    /// Says in the log what the operation still waits for, once a minute, and never returns.
    pub async fn keep_reporting(&self) -> Infallible {
        loop {
            sleep(Duration::from_mins(1)).await;
            self.log(&self.explain());
        }
    }

    fn log(&self, news: &str) {
        let seconds = self.began.elapsed().as_secs();
        tracing::info!("{} [{}m{:02}s]: {news}", self.subject, seconds / 60, seconds % 60);
    }

    fn note(&self, slot: fn(&mut WaitReasons) -> &mut Option<String>, text: Option<String>) {
        let mut progress = self.progress();
        let slot = slot(&mut progress);
        if let Some(news) = text.as_ref().filter(|_| text != *slot) {
            self.log(news);
        }
        *slot = text;
    }

    fn progress(&self) -> MutexGuard<'_, WaitReasons> {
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

/// Sends a request that changes nothing, and sends further copies at [`RESEND_AT`] while there is no reply. The first
/// copy to finish gives the result. The earlier copies stay open, so a lost reply costs only seconds, and a slow server
/// still gets its time.
pub async fn resend_while_silent<F: Future + Send>(request: impl Fn() -> F + Sync) -> F::Output {
    let send_after = async |delay| {
        sleep(delay).await;
        request().await
    };
    let copies = RESEND_AT.map(|delay| send_after(delay).boxed());
    select_all([request().boxed()].into_iter().chain(copies)).await.0
}

/// The delay that a reply asks for: in milliseconds as Azure may, in seconds, or as a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name| text(name)?.parse::<u32>().ok().map(u64::from);
    let until_date = || {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text("retry-after")?).ok()?;
        Duration::try_from(date.duration_since(Timestamp::now())).ok()
    };
    let milliseconds = number("retry-after-ms").or_else(|| number("x-ms-retry-after-ms")).map(Duration::from_millis);
    milliseconds.or_else(|| number("retry-after").map(Duration::from_secs)).or_else(until_date)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::fmt;

    use super::*;

    struct Failed(Retry);

    impl Display for Failed {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("failed")
        }
    }

    impl Failure for Failed {
        fn retry(&self) -> Retry {
            self.0
        }
    }

    #[tokio::test]
    async fn each_sort_of_failure_gets_its_attempts() {
        let with_patience = |patience| Operation::new("", patience);
        let (patient, used_up) = (with_patience(Duration::MAX), with_patience(Duration::from_nanos(1)));
        let throttled = Retry::After(Duration::from_millis(1));
        // The fourth attempt would succeed.
        for (operation, retry, expected) in [
            (&patient, Retry::Never, 1),
            (&patient, Retry::Once, 2),
            (&patient.without_double_checks(), Retry::Once, 1),
            (&patient, Retry::WithBackoff, 4),
            (&used_up, Retry::WithBackoff, 2),
            (&used_up, throttled, 4),
            (&used_up, Retry::After(THROTTLED_PATIENCE * 2), 1),
            (&with_patience(Duration::ZERO), Retry::WithBackoff, 1),
            (&with_patience(Duration::ZERO), throttled, 1),
        ] {
            let attempts = Cell::new(0);
            let attempt = || async {
                attempts.set(attempts.get() + 1);
                if attempts.get() < 4 { Err(Failed(retry)) } else { Ok(()) }
            };
            let _ = operation.retry(attempt).await;
            assert_eq!(attempts.get(), expected, "{retry:?} in {operation:?}");
        }
    }

    #[test]
    fn retry_after_may_be_a_number_or_a_date() {
        let delay =
            |text: &str| retry_after(&HeaderMap::from_iter([(http::header::RETRY_AFTER, text.parse().unwrap())]));
        assert_eq!(delay("7"), Some(Duration::from_secs(7)));
        assert!(delay("Fri, 01 Jan 2100 00:00:00 GMT") > Some(THROTTLED_PATIENCE));
        assert_eq!(["Sat, 01 Jan 2000 00:00:00 GMT", "-1", "soon"].map(delay), [None; 3]);
    }
}
