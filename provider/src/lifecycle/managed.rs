//! Answers the CLI's calls for one type of resource.

use std::marker::PhantomData;
use std::sync::OnceLock;

use async_trait::async_trait;
use serde_json::Value as Json;
use tfplugin::schema::Block;
use tfplugin::{Call, ImportKey, Listed, Planned, ResourceHandler, Result, Stored, Value};

use super::private::Private;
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

/// A new entry, whose inputs count as applied.
fn stored<R: Resource>(state: State) -> Stored {
    Private::applied::<R>(&state).store(state)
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

    async fn read(&self, call: &Call<Session>, Stored { state, private }: Stored) -> Result<Stored> {
        let prior = State::open::<R>(state)?;
        let cx = Context::for_read(call, &prior.subject::<R>());
        // Release 0.1.0 stored no private data. The inputs from before this refresh are the nearest thing to it.
        let private = Private::decode(&private).unwrap_or_else(|| Private::applied::<R>(&prior));
        if !cx.is_configured() {
            return Ok(private.store(prior));
        }
        let refreshed = cx.interruptible(refresh::refresh::<R>(prior, &cx)).await?;
        Ok(refreshed.map(|state| private.store(state)).unwrap_or_default())
    }

    async fn plan(&self, call: &Call<Session>, Stored { state, private }: Stored, config: Value) -> Result<Planned> {
        let prior = if state.is_null() { None } else { Some(State::open::<R>(state)?) };
        let cx = Context::for_read(call, &prior.as_ref().map_or(R::TYPE.to_owned(), State::subject::<R>));
        let planner = plan::Planner::<R>::new(self.schema(), &config, call, &cx);
        match prior {
            None if config.is_null() => Ok(Planned::default()),
            None => cx.interruptible(planner.create()).await,
            Some(prior) if config.is_null() => {
                cx.interruptible(delete::plan::<R>(&prior, &private, &Context::for_plan(call, R::TYPE))).await
            }
            Some(prior) => cx.interruptible(planner.update(&prior, private)).await,
        }
    }

    async fn apply(&self, call: &Call<Session>, prior: Value, planned: Stored, config: Value) -> Result<Stored> {
        if prior.is_null() {
            let planned = State(planned.state);
            let cx = Context::for_apply(call, &planned.subject::<R>());
            return create::create::<R>(planned, &config, &cx).await.map(stored::<R>);
        }
        let prior = State::open::<R>(prior)?;
        let cx = Context::for_apply(call, &prior.subject::<R>());
        if planned.state.is_null() {
            Ok(delete::delete::<R>(prior, &planned.private, &cx).await)
        } else {
            Ok(update::update::<R>(self.schema(), prior, planned, &config, &cx).await)
        }
    }

    async fn import(&self, call: &Call<Session>, key: ImportKey) -> Result<Stored> {
        let cx = Context::for_read(call, R::TYPE);
        import::state_of(cx.interruptible(R::import(key, &cx)).await?).map(stored::<R>)
    }

    fn move_from(&self, source_type: &str, source: &Json) -> Result<Stored> {
        import::state_of(R::move_from(source_type, source)?).map(stored::<R>)
    }

    fn list_schema(&self) -> Option<&Block> {
        R::list_schema()
    }

    async fn list(&self, call: &Call<Session>, config: Value) -> Result<Vec<Listed>> {
        let cx = Context::for_read(call, R::TYPE);
        Ok(import::listed(cx.interruptible(R::list(&config, &cx)).await?, &cx))
    }
}
