//! Answers the CLI's calls for one type of managed resource.

use async_trait::async_trait;
use engine::values::find;
use engine::{Context, ImportSource, Lifecycle, Observation, Readiness, State};
use schema::{Block, Diagnostic, ErrorKind, Result, Value};
use serde_json::Value as Json;
use tfplugin::{Call, ImportKey, Listed, Planned, ResourceHandler, Stored};

use crate::private::Private;
use crate::run::{Job, Run, with_context};
use crate::{apply, plan};

pub struct Handler(pub Box<dyn Lifecycle>);

impl Handler {
    fn open(&self, stored: Value) -> Result<State> {
        State::open(self.0.resource_type(), stored)
    }

    fn job<'a>(&'a self, call: &'a Call<Run>, cx: &'a Context) -> Job<'a> {
        Job { engine: &*self.0, succession: &call.session.succession, cx }
    }

    async fn import_from(&self, call: &Call<Run>, source: ImportSource) -> Result<Stored> {
        with_context(call, async |cx| self.0.import(source, cx).await).await.map(Private::store_as_applied)
    }
}

#[async_trait]
impl ResourceHandler<Run> for Handler {
    fn schema(&self) -> &Block {
        self.0.schema()
    }

    fn version(&self) -> i64 {
        self.0.resource_type().state_format()
    }

    fn upgrade(&self, from: i64, state: &mut Json) -> Result<()> {
        self.0.resource_type().upgrade(from, state)
    }

    async fn read(&self, call: &Call<Run>, Stored { state, private }: Stored) -> Result<Stored> {
        let prior = self.open(state)?;
        // Release 0.1.0 stored no private data. The best guess at the last applied inputs is the state before this
        // refresh.
        let private = Private::decode(&private).unwrap_or_else(|| Private::applied(&prior));
        let refreshed = with_context(call, async |cx| refresh(prior, self.job(call, cx)).await).await?;
        Ok(refreshed.map(|state| private.store(state)).unwrap_or_default())
    }

    async fn plan(&self, call: &Call<Run>, Stored { state, private }: Stored, config: Value) -> Result<Planned> {
        let prior = if state.is_null() { None } else { Some(self.open(state)?) };
        with_context(call, async |cx| match prior {
            None if config.is_null() => Ok(Planned::default()),
            None => plan::create(&config, self.job(call, cx)).await,
            Some(prior) if config.is_null() => plan::destroy(&prior, &private, self.job(call, cx)).await,
            Some(prior) => plan::update(&prior, private, &config, self.job(call, cx)).await,
        })
        .await
    }

    async fn apply(&self, call: &Call<Run>, prior: Value, planned: Stored, config: Value) -> Result<Stored> {
        let prior = if prior.is_null() { None } else { Some(self.open(prior)?) };
        let (private, planned) = (planned.private, State::new(self.0.resource_type(), planned.state));
        with_context(call, async |cx| match prior {
            None => apply::create(planned, &config, self.job(call, cx)).await,
            Some(prior) if planned.value.is_null() => Ok(apply::delete(prior, &private, self.job(call, cx)).await),
            Some(prior) => Ok(apply::update(&prior, planned, private, &config, self.job(call, cx)).await),
        })
        .await
    }

    async fn import(&self, call: &Call<Run>, key: ImportKey) -> Result<Stored> {
        let source = match key {
            ImportKey::Id(id) => ImportSource::Id(id),
            ImportKey::Identity(identity) => ImportSource::Identity(identity),
        };
        self.import_from(call, source).await
    }

    /// Serves a `moved` block from a `kubernetes_manifest`. The CLI asks for this before it configures the provider, so
    /// it works from the old state alone.
    async fn move_from(&self, call: &Call<Run>, source_type: &str, source: &Json) -> Result<Stored> {
        let name = self.0.resource_type().name;
        let Some(kind) = self.0.kind() else {
            return Err(Diagnostic::error("Cannot move", format!("The state of {source_type} cannot become {name}."))
                .of_kind(ErrorKind::Invalid));
        };
        // The CLI stores a dynamic attribute as its type and its `value`. A `kubernetes_manifest` that was imported has
        // `object`, but no `manifest`.
        let documents = ["object.value", "manifest.value"].map(|path| find(source, path));
        let manifest = documents.into_iter().find(|document| find(document, "kind") == kind.name);
        let Some(manifest) = manifest.filter(|_| source_type == "kubernetes_manifest") else {
            let detail = format!("{name} can take over only a kubernetes_manifest of kind {}.", kind.name);
            return Err(Diagnostic::error("Cannot move", detail).of_kind(ErrorKind::Invalid));
        };
        self.import_from(call, ImportSource::Manifest(manifest.clone())).await
    }

    fn list_schema(&self) -> Option<&Block> {
        self.0.list_schema()
    }

    async fn list(&self, call: &Call<Run>, config: Value) -> Result<Vec<Listed>> {
        let states = with_context(call, async |cx| self.0.list(&config, cx).await).await?;
        let listed =
            |state: State| Listed { display_name: state.name().unwrap_or_default().into(), state: state.value };
        Ok(states.into_iter().map(listed).collect())
    }
}

/// The refreshed state, or `None` if the resource is gone.
async fn refresh(prior: State, Job { engine, succession, cx }: Job<'_>) -> Result<Option<State>> {
    // The provider's configuration depends on something that is not applied yet, so there is no API to ask. Keep the
    // state.
    if !cx.is_configured() {
        return Ok(Some(prior));
    }
    succession.note_refresh();
    let Some(Observation { state, readiness, resumable_attempt }) = engine.observe(prior, cx).await? else {
        return Ok(None);
    };
    if let Readiness::Pending(reason) | Readiness::Failed(reason) = readiness {
        tracing::info!("{} is not ready: {reason}", state.subject());
    }
    if let Some(attempt) = resumable_attempt {
        succession.note_resumable(&state, attempt);
    }
    if state.ownership().is_creating() {
        let detail = format!(
            "The next apply resumes the create of {} with the same objects. If the plan calls this a replacement, nothing \
             is deleted, as long as the immutable settings are unchanged. To start afresh, use `destroy -target`.",
            state.subject()
        );
        cx.report(Diagnostic::warning("An earlier create did not finish", detail));
    }
    Ok(Some(state))
}
