//! Answers the CLI's calls for a data source or an ephemeral resource.

use async_trait::async_trait;
use engine::Lookup;
use schema::{Block, Result, Value};
use tfplugin::{Call, DataHandler, EphemeralHandler, Opened};

use crate::run::{Run, with_context};

pub struct LookupHandler(pub Lookup);

#[async_trait]
impl DataHandler<Run> for LookupHandler {
    fn schema(&self) -> &Block {
        self.0.schema()
    }

    async fn read(&self, call: &Call<Run>, config: Value) -> Result<Value> {
        Ok(self.open(call, config).await?.result)
    }
}

#[async_trait]
impl EphemeralHandler<Run> for LookupHandler {
    fn schema(&self) -> &Block {
        self.0.schema()
    }

    async fn open(&self, call: &Call<Run>, config: Value) -> Result<Opened> {
        let (result, guard) = with_context(call, async |cx| self.0.read(config, cx).await).await?;
        Ok(Opened { result, guard })
    }
}
