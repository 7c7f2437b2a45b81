//! Faults that a test injects: which requests, what happens to them, and how often.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use regex::{Regex, RegexBuilder};
use serde_json::Value;
use tokio::sync::watch;

use super::Exchange;
use crate::message::{Doom, Refusal, Reply, Service};

/// Selects requests. A path is a regular expression, searched for in the URL's path without regard to case.
#[derive(Clone, Debug, Default)]
pub struct Match {
    service: Option<Service>,
    methods: &'static [&'static str],
    path: Option<Regex>,
    condition: Option<Condition>,
}

#[derive(Clone)]
struct Condition(Arc<dyn Fn(&Exchange) -> bool + Send + Sync>);

impl std::fmt::Debug for Condition {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("a condition")
    }
}

impl Match {
    pub fn any() -> Self {
        Self::default()
    }

    /// The requests that `holds` picks. An injection asks it once for each.
    pub fn when(holds: impl Fn(&Exchange) -> bool + Send + Sync + 'static) -> Self {
        Self { condition: Some(Condition(Arc::new(holds))), ..Self::any() }
    }

    pub fn service(service: Service) -> Self {
        Self::any().on(service)
    }

    pub fn path(path: &str) -> Self {
        let path = RegexBuilder::new(path).case_insensitive(true).build().expect("a path is a regular expression");
        Self { path: Some(path), ..Self::any() }
    }

    pub fn get(path: &str) -> Self {
        Self { methods: &["GET"], ..Self::path(path) }
    }

    pub fn put(path: &str) -> Self {
        Self { methods: &["PUT"], ..Self::path(path) }
    }

    pub fn patch(path: &str) -> Self {
        Self { methods: &["PATCH"], ..Self::path(path) }
    }

    pub fn post(path: &str) -> Self {
        Self { methods: &["POST"], ..Self::path(path) }
    }

    pub fn delete(path: &str) -> Self {
        Self { methods: &["DELETE"], ..Self::path(path) }
    }

    /// PUT, PATCH or DELETE.
    pub fn write(path: &str) -> Self {
        Self { methods: &["PUT", "PATCH", "DELETE"], ..Self::path(path) }
    }

    /// Narrows the match to one service.
    pub fn on(self, service: Service) -> Self {
        Self { service: Some(service), ..self }
    }

    pub fn matches(&self, exchange: &Exchange) -> bool {
        self.service.is_none_or(|service| service == exchange.service)
            && (self.methods.is_empty() || self.methods.contains(&exchange.method.as_str()))
            && self.path.as_ref().is_none_or(|path| path.is_match(exchange.url.path()))
            && self.condition.as_ref().is_none_or(|condition| condition.0(exchange))
    }
}

/// What happens to a matching request. Unless told otherwise, it happens once, to the next one, which has no effect.
#[derive(Clone, Debug)]
pub struct Fault {
    pub(super) effect: Effect,
    pub(super) after_effect: bool,
    skip: usize,
    times: usize,
}

#[derive(Clone, Debug)]
pub(super) enum Effect {
    Disconnect,
    Refuse(Refusal),
    Answer(Reply),
    Hold,
    Doom(Doom),
}

impl Fault {
    fn new(effect: Effect) -> Self {
        Self { effect, after_effect: false, skip: 0, times: 1 }
    }

    /// Answers with an error in the service's format.
    pub fn status(status: u16, code: &str) -> Self {
        Self::new(Effect::Refuse(Refusal::new(status, code, format!("Injected {code}."))))
    }

    /// Answers with exactly this, such as a recorded reply. A `body` that is a string is sent as it is, and null as none.
    pub fn reply(status: u16, headers: BTreeMap<String, String>, body: &Value) -> Self {
        let body = match body {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            json => json.to_string(),
        };
        Self::new(Effect::Answer(Reply { status, headers: headers.into_iter().collect(), body: body.into() }))
    }

    /// Closes the connection instead of serving the request.
    pub fn refused() -> Self {
        Self::new(Effect::Disconnect)
    }

    /// Serves the request, then closes the connection without a reply.
    pub fn lost_reply() -> Self {
        Self::refused().after_effect()
    }

    /// Keeps the request waiting until [`Injection::lift`], then serves it, even if its client has gone.
    pub fn hold() -> Self {
        Self::new(Effect::Hold)
    }

    /// Accepts a long-running request, and ends its operation and its resource as `Failed`.
    pub fn failed_operation(code: &str) -> Self {
        Self::new(Effect::Doom(Doom::Failed(Refusal::new(409, code, format!("Injected {code}.")))))
    }

    /// Accepts a long-running request, and ends its operation as `Canceled` by another writer, with no effect.
    pub fn canceled_operation() -> Self {
        Self::new(Effect::Doom(Doom::Canceled))
    }

    /// Lets the request take effect first, so that only its reply is replaced or held.
    pub fn after_effect(self) -> Self {
        Self { after_effect: true, ..self }
    }

    /// Lets this many matching requests through first.
    pub fn after(self, skip: usize) -> Self {
        Self { skip, ..self }
    }

    pub fn times(self, times: usize) -> Self {
        Self { times, ..self }
    }

    pub fn always(self) -> Self {
        self.times(usize::MAX)
    }

    pub fn message(self, message: &str) -> Self {
        self.with_error(|refusal| refusal.message = message.into())
    }

    /// Adds a code under the error's `details`.
    pub fn detail(self, code: &str) -> Self {
        self.with_error(|refusal| refusal.detail = Some(code.into()))
    }

    pub fn retry_after(self, seconds: u64) -> Self {
        self.with_error(|refusal| refusal.retry_after = Some(seconds))
    }

    fn with_error(mut self, change: impl FnOnce(&mut Refusal)) -> Self {
        match &mut self.effect {
            Effect::Refuse(refusal) | Effect::Doom(Doom::Failed(refusal)) => change(refusal),
            other => panic!("{other:?} sends no error"),
        }
        self
    }
}

/// A fault in force. Dropping this leaves it in force.
#[derive(Clone)]
pub struct Injection(Arc<Rule>);

struct Rule {
    requests: Match,
    fault: Fault,
    seen: AtomicUsize,
    hits: AtomicUsize,
    lifted: watch::Sender<bool>,
}

impl Injection {
    pub(crate) fn new(requests: Match, fault: Fault) -> Self {
        Self(Arc::new(Rule { requests, fault, seen: 0.into(), hits: 0.into(), lifted: watch::Sender::new(false) }))
    }

    /// How many requests it has applied to.
    pub fn hits(&self) -> usize {
        self.0.hits.load(SeqCst)
    }

    /// Blocks until it has applied to `count` requests, and panics if that takes two minutes.
    pub fn wait_for_hits(&self, count: usize) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while self.hits() < count {
            assert!(Instant::now() < deadline, "{} of {count} requests matched {:?}", self.hits(), self.0.requests);
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    /// Ends the fault, and releases the requests that it holds.
    pub fn lift(&self) {
        self.0.lifted.send_replace(true);
    }

    /// Counts a request if it matches, and says whether the fault is due.
    pub(super) fn count(&self, exchange: &Exchange) -> bool {
        let Rule { requests, fault, seen, lifted, .. } = &*self.0;
        !*lifted.borrow()
            && requests.matches(exchange)
            && seen.fetch_add(1, SeqCst).checked_sub(fault.skip).is_some_and(|turn| turn < fault.times)
    }

    pub(super) fn fault(&self) -> &Fault {
        &self.0.fault
    }

    pub(super) fn record_hit(&self) {
        self.0.hits.fetch_add(1, SeqCst);
    }

    pub(super) async fn lifted(&self) {
        // The wait fails only if the sender is dropped, and `self` owns it.
        let _ = self.0.lifted.subscribe().wait_for(|lifted| *lifted).await;
    }
}
