//! What all calls share: the configured session, finding a handler, and reporting whatever goes wrong.

use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::FutureExt;
use schema::{Block, Diagnostic, Result, Value};
use tfplugin_proto as proto;
use tokio_util::sync::CancellationToken;

use crate::{Call, Provider, wire};

pub struct Dispatcher<S> {
    pub provider: Provider<S>,
    /// Cancelled when the process receives SIGINT or SIGTERM.
    signalled: CancellationToken,
    run: Mutex<Run<S>>,
}

/// What belongs to one run of the CLI. A process in debug mode serves many runs, so configuring it again replaces the
/// session and the tokens.
struct Run<S> {
    session: Arc<S>,
    /// Cancelled by a stop request or a signal.
    stop_reads: CancellationToken,
    /// Cancelled by a stop request only.
    stop_applies: CancellationToken,
    open: HashMap<Vec<u8>, Box<dyn Any + Send>>,
    opened: u64,
}

impl<S> Dispatcher<S> {
    pub fn new(provider: Provider<S>, signalled: CancellationToken) -> Self {
        // Until the CLI sends the configuration, it is as good as unknown.
        let session = Arc::new((provider.configure)(Value::Unknown));
        let (stop_reads, stop_applies) = (signalled.child_token(), CancellationToken::new());
        let run = Run { session, stop_reads, stop_applies, open: HashMap::new(), opened: 0 };
        Self { provider, signalled, run: Mutex::new(run) }
    }

    fn run(&self) -> MutexGuard<'_, Run<S>> {
        self.run.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn configure(&self, config: Value) {
        let mut run = self.run();
        run.session = Arc::new((self.provider.configure)(config));
        (run.stop_reads, run.stop_applies) = (self.signalled.child_token(), CancellationToken::new());
    }

    pub fn stop(&self) {
        let run = self.run();
        run.stop_reads.cancel();
        run.stop_applies.cancel();
    }

    /// A call that changes nothing. A signal stops it too, because the CLIs send no stop request while `apply` and
    /// `destroy` refresh and plan.
    pub fn call(&self) -> Call<S> {
        let run = self.run();
        Call::new(run.session.clone(), run.stop_reads.clone())
    }

    /// A call that applies a change. A signal alone does not stop it: if it returned before the CLI knew of the
    /// interruption, the CLI would go on to the resources that depend on an unfinished one.
    pub fn apply_call(&self) -> Call<S> {
        let run = self.run();
        Call::new(run.session.clone(), run.stop_applies.clone())
    }

    /// Runs `work`, and returns its reply together with all that it reported. If it fails or panics, the reply is empty
    /// and the error is reported.
    pub async fn guarded<R: Default>(
        &self,
        call: &Call<S>,
        work: impl Future<Output = Result<R>>,
    ) -> (R, Vec<proto::Diagnostic>) {
        let outcome = AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|panic| Err(describe_panic(&*panic)));
        let reply = outcome.unwrap_or_else(|error| {
            call.report(error);
            R::default()
        });
        (reply, wire::diagnostics(call.reported().into_iter().map(self.provider.word).collect()))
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

fn describe_panic(panic: &(dyn Any + Send)) -> Diagnostic {
    let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
    let detail = format!("This is a bug in the provider. Please report it: {}", text.unwrap_or("no message"));
    Diagnostic::error("The provider panicked", detail)
}

/// Decodes and validates a configuration that is about to be used. The CLI has had it validated before, but values that
/// were unknown then could not be checked.
pub fn checked_config<S>(call: &Call<S>, block: &Block, message: Option<&proto::DynamicValue>) -> Result<Value> {
    let config = wire::decode(block, message)?;
    if config.is_null() {
        return Ok(config);
    }
    let mut errors = block.validate(&config).into_iter().filter(Diagnostic::is_error);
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
    use schema::Schema;

    fn dispatcher(signalled: CancellationToken) -> Dispatcher<()> {
        let provider = Provider {
            config: <()>::block(),
            configure: drop,
            word: |diagnostic| diagnostic,
            logged_crates: &[],
            resources: BTreeMap::new(),
            data_sources: BTreeMap::new(),
            ephemeral_resources: BTreeMap::new(),
        };
        Dispatcher::new(provider, signalled)
    }

    #[test]
    fn a_signal_stops_reads_and_only_the_cli_stops_an_apply() {
        let signalled = CancellationToken::new();
        let dispatcher = dispatcher(signalled.clone());
        let stopped = || [dispatcher.call(), dispatcher.apply_call()].map(|call| call.stop.is_cancelled());
        signalled.cancel();
        dispatcher.configure(Value::Null);
        assert_eq!(stopped(), [true, false]);
        dispatcher.stop();
        assert_eq!(stopped(), [true, true]);
    }

    #[tokio::test]
    async fn a_panic_becomes_a_diagnostic_with_its_text() {
        let dispatcher = dispatcher(CancellationToken::new());
        let ((), diagnostics) =
            dispatcher.guarded(&dispatcher.call(), async { panic!("index {} is out of range", 7) }).await;
        assert_eq!(diagnostics.len(), 1);
        assert!(diagnostics[0].detail.ends_with("index 7 is out of range"));
    }
}
