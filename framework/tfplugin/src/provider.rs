//! What a provider gives the framework: its handlers, which work on plain [`Value`]s.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use schema::{Block, Diagnostic, Diagnostics, Path, Result, Value};
use serde_json::Value as Json;
use tokio_util::sync::CancellationToken;

/// A provider's configuration and everything that it serves. `S` is what configuring it yields.
pub struct Provider<S> {
    /// The schema of the `provider` block.
    pub config: &'static Block,
    /// Takes the `provider` block, any part of which may be unknown. It must not block or do I/O.
    pub configure: fn(Value) -> S,
    /// Puts a diagnostic's remedy into its text. Every diagnostic passes through this on its way to the CLI.
    pub word: fn(Diagnostic) -> Diagnostic,
    /// The crates whose log lines `TF_LOG` shows. Libraries are left out, since they log requests that hold secrets.
    pub logged_crates: &'static [&'static str],
    /// Managed resources, by type name.
    pub resources: BTreeMap<&'static str, Box<dyn ResourceHandler<S>>>,
    /// Data sources, by type name.
    pub data_sources: BTreeMap<&'static str, Box<dyn DataHandler<S>>>,
    /// Ephemeral resources, by type name.
    pub ephemeral_resources: BTreeMap<&'static str, Box<dyn EphemeralHandler<S>>>,
}

/// One request from the CLI.
pub struct Call<S> {
    /// The configured provider.
    pub session: Arc<S>,
    /// Cancelled when the user interrupts the run. The CLI then waits for the reply, and saves it.
    pub stop: CancellationToken,
    reported: Mutex<Diagnostics>,
}

impl<S> Call<S> {
    /// A call with nothing reported yet.
    pub fn new(session: Arc<S>, stop: CancellationToken) -> Self {
        Self { session, stop, reported: Mutex::default() }
    }

    /// Adds a warning or an error to the reply. Unlike returning `Err`, this lets the handler return a result as well.
    pub fn report(&self, diagnostics: impl Into<Diagnostics>) {
        self.reported.lock().unwrap_or_else(PoisonError::into_inner).add(diagnostics);
    }

    /// Everything reported so far.
    pub fn reported(&self) -> Diagnostics {
        self.reported.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

/// A resource as the CLI stores it. A null state means that there is none.
#[derive(Clone, Debug, Default)]
pub struct Stored {
    /// The attributes.
    pub state: Value,
    /// Bytes that the CLI keeps for the provider, and shows to no one.
    pub private: Vec<u8>,
}

/// A planned change.
#[derive(Debug, Default)]
pub struct Planned {
    /// The state that apply will give, as far as it is known; null for a destroy.
    pub stored: Stored,
    /// The attributes whose change forces a replacement.
    pub requires_replace: Vec<Path>,
}

/// How the user names what to import.
#[derive(Debug)]
pub enum ImportKey {
    /// The `id` of an `import` block or command.
    Id(String),
    /// The `identity` of an `import` block.
    Identity(Value),
}

/// One result of `terraform query`.
#[derive(Debug)]
pub struct Listed {
    /// What the CLI prints.
    pub display_name: String,
    /// The state that an import would give.
    pub state: Value,
}

/// A type of managed resource. The framework has validated every configuration that it passes on.
#[async_trait]
pub trait ResourceHandler<S>: Send + Sync {
    /// The resource's attributes. Those marked `identity` make up its identity.
    fn schema(&self) -> &Block;

    /// The version of the state's format.
    fn version(&self) -> i64;

    /// Rewrites a state of format `from` to the format that [`Self::version`] names.
    fn upgrade(&self, from: i64, state: &mut Json) -> Result<()>;

    /// Refreshes the state.
    async fn read(&self, call: &Call<S>, prior: Stored) -> Result<Stored>;

    /// Plans a create (no prior state), an update or a destroy (no configuration).
    async fn plan(&self, call: &Call<S>, prior: Stored, config: Value) -> Result<Planned>;

    /// Makes the planned change. `Err` keeps the prior state. To fail and store a new state, return that state and pass
    /// the error to [`Call::report`].
    async fn apply(&self, call: &Call<S>, prior: Value, planned: Stored, config: Value) -> Result<Stored>;

    /// Finds an existing object. A refresh follows.
    async fn import(&self, call: &Call<S>, key: ImportKey) -> Result<Stored>;

    /// Translates the state of another type of resource, offline. A refresh follows.
    async fn move_from(&self, call: &Call<S>, source_type: &str, source: &Json) -> Result<Stored>;

    /// The schema of its `list` block, if it has one.
    fn list_schema(&self) -> Option<&Block>;

    /// Finds the objects that a `list` block asks for.
    async fn list(&self, call: &Call<S>, config: Value) -> Result<Vec<Listed>>;
}

/// A type of data source.
#[async_trait]
pub trait DataHandler<S>: Send + Sync {
    /// Its arguments and results.
    fn schema(&self) -> &Block;

    /// The configuration, with the results filled in.
    async fn read(&self, call: &Call<S>, config: Value) -> Result<Value>;
}

/// An open ephemeral resource.
pub struct Opened {
    /// The configuration, with the results filled in.
    pub result: Value,
    /// Kept until the CLI closes the resource, and then dropped.
    pub guard: Box<dyn Any + Send>,
}

/// A type of ephemeral resource.
#[async_trait]
pub trait EphemeralHandler<S>: Send + Sync {
    /// Its arguments and results.
    fn schema(&self) -> &Block;

    /// Opens it for the rest of the run.
    async fn open(&self, call: &Call<S>, config: Value) -> Result<Opened>;
}
