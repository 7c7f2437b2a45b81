//! Data sources and ephemeral resources, which only read.

use std::any::Any;
use std::sync::OnceLock;

use async_trait::async_trait;
use futures::FutureExt;
use futures::future::BoxFuture;
use schema::{Block, Result, Schema, Typed, Value};

use crate::Context;

/// A data source. The struct's fields are its arguments.
#[async_trait]
pub trait DataSource: Schema + Send + Sync + 'static {
    const TYPE: &'static str;
    type Outputs: Schema;

    async fn read(&self, cx: &Context) -> Result<Self::Outputs>;
}

/// An ephemeral resource, whose outputs are never stored. The struct's fields are its arguments.
#[async_trait]
pub trait Ephemeral: Schema + Send + Sync + 'static {
    const TYPE: &'static str;
    type Outputs: Schema;
    /// Something that must stay alive for as long as the outputs are used, such as a tunnel.
    type Guard: Any + Send;

    async fn open(&self, cx: &Context) -> Result<(Self::Outputs, Self::Guard)>;
}

/// The outputs of a lookup, and what must stay alive while they are used.
type Answer = (Value, Box<dyn Any + Send>);

/// A data source or an ephemeral resource, as a front end calls it.
pub struct Lookup {
    pub name: &'static str,
    arguments: fn() -> &'static Block,
    outputs: fn() -> &'static Block,
    schema: OnceLock<Block>,
    answer: for<'a> fn(&'a Value, &'a Context) -> BoxFuture<'a, Result<Answer>>,
}

pub fn data_source<T: DataSource>() -> Lookup {
    async fn read<T: DataSource>(config: &Value, cx: &Context) -> Result<Answer> {
        Ok((T::decode(config)?.read(cx).await?.encode(), Box::new(())))
    }
    Lookup {
        name: T::TYPE,
        arguments: T::block,
        outputs: T::Outputs::block,
        schema: OnceLock::new(),
        answer: |config, cx| read::<T>(config, cx).boxed(),
    }
}

pub fn ephemeral<T: Ephemeral>() -> Lookup {
    async fn open<T: Ephemeral>(config: &Value, cx: &Context) -> Result<Answer> {
        let (outputs, guard) = T::decode(config)?.open(cx).await?;
        Ok((outputs.encode(), Box::new(guard)))
    }
    Lookup {
        name: T::TYPE,
        arguments: T::block,
        outputs: T::Outputs::block,
        schema: OnceLock::new(),
        answer: |config, cx| open::<T>(config, cx).boxed(),
    }
}

impl Lookup {
    /// Its arguments and its outputs.
    pub fn schema(&self) -> &Block {
        self.schema.get_or_init(|| {
            let mut block = (self.arguments)().clone();
            block.include_outputs((self.outputs)());
            block
        })
    }

    /// Gives `config` with the outputs filled in, and what must stay alive while they are used.
    pub async fn read(&self, mut config: Value, cx: &Context) -> Result<Answer> {
        let cx = cx.for_read(self.name);
        let (outputs, guard) = cx.interruptible((self.answer)(&config, &cx)).await?;
        config.extend(outputs);
        Ok((config, guard))
    }
}
