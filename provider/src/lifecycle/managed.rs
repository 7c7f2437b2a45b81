//! Answers the CLI's calls for one type of resource.

use std::marker::PhantomData;
use std::sync::OnceLock;

use async_trait::async_trait;
use serde_json::Value as Json;
use tfplugin::schema::Block;
use tfplugin::{Call, ImportKey, Listed, Planned, ResourceHandler, Result, Stored, Value};

use super::state::{self, State};
use super::{Context, Resource, Session, create, delete, import, plan, refresh, update};

pub struct Managed<R> {
    /// Built on first use: a run starts the provider several times, and each process uses few types.
    schema: OnceLock<Block>,
    resource: PhantomData<fn() -> R>,
}

impl<R: Resource> Managed<R> {
    /// The resource's entry in the provider's registry.
    pub fn entry() -> (&'static str, Box<dyn ResourceHandler<Session>>) {
        (R::TYPE, Box::new(Self { schema: OnceLock::new(), resource: PhantomData }))
    }
}

fn stored(state: Option<State>) -> Stored {
    Stored { state: state.map_or(Value::Null, |state| state.0), private: Vec::new() }
}

#[async_trait]
impl<R: Resource> ResourceHandler<Session> for Managed<R> {
    fn schema(&self) -> &Block {
        self.schema.get_or_init(state::schema::<R>)
    }

    fn object_type(&self) -> Option<(&'static str, &'static str)> {
        R::OBJECT_TYPE
    }

    fn version(&self) -> i64 {
        R::STATE_VERSION
    }

    fn upgrade(&self, from: i64, state: &mut Json) -> Result<()> {
        R::upgrade(from, state)
    }

    async fn read(&self, call: &Call<Session>, prior: Stored) -> Result<Stored> {
        let prior = State(prior.state);
        let cx = Context::for_read(call, &prior.subject::<R>());
        if !cx.is_configured() {
            return Ok(stored(Some(prior)));
        }
        cx.interruptible(refresh::refresh::<R>(prior, &cx)).await.map(stored)
    }

    async fn plan(&self, call: &Call<Session>, prior: Stored, config: Value) -> Result<Planned> {
        let prior = State(prior.state);
        let cx = Context::for_read(call, &prior.subject::<R>());
        let planner = plan::Planner::<R>::new(self.schema(), &config, call, &cx);
        match (prior.0.is_null(), config.is_null()) {
            (_, true) => delete::check_protection::<R>(&prior).map(|()| Planned::default()),
            (true, _) => cx.interruptible(planner.create()).await,
            (false, false) => cx.interruptible(planner.update(&prior)).await,
        }
    }

    async fn apply(&self, call: &Call<Session>, prior: Value, planned: Stored, config: Value) -> Result<Stored> {
        let (prior, private, planned) = (State(prior), planned.private, State(planned.state));
        let cx = Context::for_apply(call, &if prior.0.is_null() { &planned } else { &prior }.subject::<R>());
        let state = match (prior.0.is_null(), planned.0.is_null()) {
            (_, true) => delete::delete::<R>(prior, &private, &cx).await,
            (true, _) => create::create::<R>(planned, &config, &cx).await,
            (false, false) => update::update::<R>(self.schema(), prior, planned, &config, &cx).await,
        };
        state.map(stored)
    }

    async fn import(&self, call: &Call<Session>, key: ImportKey) -> Result<Stored> {
        let cx = Context::for_read(call, R::TYPE);
        import::state_of(cx.interruptible(R::import(key, &cx)).await?).map(Some).map(stored)
    }

    fn move_from(&self, source_type: &str, source: &Json) -> Result<Stored> {
        import::state_of(R::move_from(source_type, source)?).map(Some).map(stored)
    }

    fn list_schema(&self) -> Option<&Block> {
        R::list_schema()
    }

    async fn list(&self, call: &Call<Session>, config: Value) -> Result<Vec<Listed>> {
        let cx = Context::for_read(call, R::TYPE);
        Ok(import::listed(cx.interruptible(R::list(&config, &cx)).await?, &cx))
    }
}
