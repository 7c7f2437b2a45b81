//! What the calls of one run of the CLI share.

use std::sync::Arc;

use engine::{Context, Lifecycle, Session};
use schema::Value;
use tfplugin::Call;

use crate::succession::Succession;

/// The state of one configured provider process. The CLI starts one process for a plan, and another for its apply.
pub struct Run {
    session: Arc<Session>,
    pub(crate) succession: Succession,
}

impl Run {
    pub fn new(config: Value) -> Self {
        Self { session: Arc::new(Session::new(config)), succession: Succession::new() }
    }
}

/// What a plan or an apply of one resource works with.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub engine: &'a dyn Lifecycle,
    pub succession: &'a Succession,
    pub cx: &'a Context,
}

/// Gives `work` a context for the engine, and passes on to the CLI whatever is reported there.
pub async fn with_context<T>(call: &Call<Run>, work: impl AsyncFnOnce(&Context) -> T) -> T {
    let cx = Context::new(call.session.session.clone(), call.stop.clone());
    let result = work(&cx).await;
    call.report(cx.take_reports());
    result
}
