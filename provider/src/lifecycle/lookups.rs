//! Data sources and ephemeral resources, which only read.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::OnceLock;

use async_trait::async_trait;
use tfplugin::schema::Block;
use tfplugin::{Call, DataHandler, EphemeralHandler, Opened, Result, Schema, Typed, Value};

use super::{Context, Session};

/// A data source. The struct's fields are its arguments.
#[async_trait]
pub trait DataSource: Schema + Send + Sync + 'static {
    const TYPE: &'static str;
    type Outputs: Schema;

    async fn read(&self, cx: &Context) -> Result<Self::Outputs>;
}

/// An ephemeral resource, whose outputs reach neither a plan nor a state. The struct's fields are its arguments.
#[async_trait]
pub trait Ephemeral: Schema + Send + Sync + 'static {
    const TYPE: &'static str;
    type Outputs: Schema;
    /// Kept for as long as the CLI uses the outputs.
    type Guard: Any + Send;

    async fn open(&self, cx: &Context) -> Result<(Self::Outputs, Self::Guard)>;
}

/// Answers the CLI's calls for one of them.
pub struct Lookup<T>(OnceLock<Block>, PhantomData<fn() -> T>);

impl<T: Schema> Lookup<T> {
    pub fn data_source() -> (&'static str, Box<dyn DataHandler<Session>>)
    where
        T: DataSource,
    {
        (T::TYPE, Box::new(Self(OnceLock::new(), PhantomData)))
    }

    pub fn ephemeral() -> (&'static str, Box<dyn EphemeralHandler<Session>>)
    where
        T: Ephemeral,
    {
        (T::TYPE, Box::new(Self(OnceLock::new(), PhantomData)))
    }

    fn schema_with(&self, outputs: &Block) -> &Block {
        self.0.get_or_init(|| {
            let mut block = T::block().clone();
            block.include_outputs(outputs);
            block
        })
    }
}

#[async_trait]
impl<T: DataSource> DataHandler<Session> for Lookup<T> {
    fn schema(&self) -> &Block {
        self.schema_with(T::Outputs::block())
    }

    async fn read(&self, call: &Call<Session>, mut config: Value) -> Result<Value> {
        let cx = Context::for_read(call, T::TYPE);
        config.extend(cx.interruptible(T::decode(&config)?.read(&cx)).await?.encode());
        Ok(config)
    }
}

#[async_trait]
impl<T: Ephemeral> EphemeralHandler<Session> for Lookup<T> {
    fn schema(&self) -> &Block {
        self.schema_with(T::Outputs::block())
    }

    async fn open(&self, call: &Call<Session>, mut config: Value) -> Result<Opened> {
        let cx = Context::for_read(call, T::TYPE);
        let (outputs, guard) = cx.interruptible(T::decode(&config)?.open(&cx)).await?;
        config.extend(outputs.encode());
        Ok(Opened { result: config, guard: Box::new(guard) })
    }
}
