//! What turns a bare OpenShift cluster into one that hosts others: operators, storage, virtualization and the hub.

mod kinds;
mod operator;

pub use operator::Operator;

use tfplugin::Result;

use crate::kubernetes::{Query, Snapshot};
use crate::lifecycle::Context;

/// What a preflight may see of `queries`.
async fn survey(queries: impl IntoIterator<Item = Query>, cx: &Context<'_>) -> Result<Snapshot> {
    let cluster = &cx.kubernetes()?;
    let answers = queries.into_iter().map(|query| async move { cluster.survey(&query).await });
    Ok(futures::future::try_join_all(answers).await?.into_iter().flatten().flatten().collect())
}
