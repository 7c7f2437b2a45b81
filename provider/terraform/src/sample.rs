//! A small type of resource, and states of it, for tests.

use engine::{Definition, Protection, ResourceType, State, Type};
use schema::{Schema, Value};
use serde_json::{Value as Json, json};

/// A disk. It is precious unless it is `scratch`.
#[derive(Clone, Schema)]
struct Disk {
    #[schema(identity)]
    name: String,
    #[schema(immutable)]
    zone: Option<String>,
    size: Option<u32>,
    scratch: Option<bool>,
}

impl Definition for Disk {
    const TYPE: Type<Self> =
        Type { protection: Protection::Always, is_precious: |disk| disk.scratch != Some(true), ..Type::named("disk") };
    type Outputs = ();
}

/// The state of the disk `a` in the zone `east`, which the create `first` has made, with `changes` merged into it.
pub fn disk(changes: Json) -> State {
    let mut value = json!({ "name": "a", "id": "a", "zone": "east", "ownership": { "attempt": "first", "uid": "1" } });
    engine::values::put(&mut value, "", changes);
    State::new(ResourceType::of::<Disk>(), Value::from(&value))
}

/// `state` with the attribute `name` unknown.
pub fn with_unknown(name: &str, mut state: State) -> State {
    state.value.set(name, Value::Unknown);
    state
}
