//! What all calls share: the configured session, finding a handler, and reporting whatever goes wrong.

use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::FutureExt;
use tfplugin_proto as proto;
use tokio_util::sync::CancellationToken;

use crate::schema::Block;
use crate::{Call, Diagnostic, Provider, Result, Value, wire};

pub struct Dispatcher<S> {
    pub provider: Provider<S>,
    run: Mutex<Run<S>>,
}

/// A process in debug mode serves many runs, so all of this is replaced when it is configured again.
struct Run<S> {
    session: Arc<S>,
    stop: CancellationToken,
    open: HashMap<Vec<u8>, Box<dyn Any + Send>>,
    opened: u64,
}

impl<S> Dispatcher<S> {
    pub fn new(provider: Provider<S>) -> Self {
        // Until the CLI sends the configuration, it is as good as unknown.
        let session = Arc::new((provider.configure)(Value::Unknown));
        let run = Run { session, stop: CancellationToken::new(), open: HashMap::new(), opened: 0 };
        Self { provider, run: Mutex::new(run) }
    }

    fn run(&self) -> MutexGuard<'_, Run<S>> {
        self.run.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn configure(&self, config: Value) {
        let mut run = self.run();
        run.session = Arc::new((self.provider.configure)(config));
        run.stop = CancellationToken::new();
    }

    pub fn stop(&self) {
        self.run().stop.cancel();
    }

    pub fn call(&self) -> Call<S> {
        let run = self.run();
        Call::new(run.session.clone(), run.stop.clone())
    }

    /// Keeps an ephemeral resource open, and gives the ticket that closes it.
    pub fn hold(&self, guard: Box<dyn Any + Send>) -> Vec<u8> {
        let mut run = self.run();
        run.opened += 1;
        let ticket = run.opened.to_be_bytes().to_vec();
        run.open.insert(ticket.clone(), guard);
        ticket
    }

    pub fn release(&self, ticket: &[u8]) {
        self.run().open.remove(ticket);
    }
}

pub fn find<'a, H: ?Sized>(handlers: &'a BTreeMap<&str, Box<H>>, type_name: &str) -> Result<&'a H> {
    let missing = || Diagnostic::error("Unknown type", format!("This provider has no {type_name}."));
    handlers.get(type_name).map(AsRef::as_ref).ok_or_else(missing)
}

/// Runs `work`, and gives its reply, or an empty one if it fails or panics, with all that it reported.
pub async fn guarded<S, R: Default>(
    call: &Call<S>,
    work: impl Future<Output = Result<R>>,
) -> (R, Vec<proto::Diagnostic>) {
    let outcome = AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|panic| Err(describe_panic(&*panic)));
    let reply = outcome.unwrap_or_else(|error| {
        call.report(error);
        R::default()
    });
    (reply, wire::diagnostics(call.reported()))
}

fn describe_panic(panic: &(dyn Any + Send)) -> Diagnostic {
    let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
    let detail = format!("This is a bug in the provider. Please report it: {}", text.unwrap_or("no message"));
    Diagnostic::error("The provider panicked", detail)
}

/// Decodes a configuration that is about to be used. The CLI has validated it, but perhaps with less of it known.
pub fn checked_config<S>(call: &Call<S>, block: &Block, message: Option<&proto::DynamicValue>) -> Result<Value> {
    let config = wire::decode(block, message)?;
    if config.is_null() {
        return Ok(config);
    }
    let mut errors = block.validate(&config).into_iter().filter(|found| found.severity == crate::Severity::Error);
    match errors.next() {
        Some(first) => {
            errors.for_each(|error| call.report(error));
            Err(first)
        }
        None => Ok(config),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_becomes_a_diagnostic_with_its_text() {
        let call = Call::new(Arc::new(()), CancellationToken::new());
        let ((), diagnostics) = guarded(&call, async { panic!("index {} is out of range", 7) }).await;
        assert_eq!(diagnostics.len(), 1);
        assert!(diagnostics[0].detail.ends_with("index 7 is out of range"));
    }
}
