//! The first state of an object that the provider did not create.

use schema::{Diagnostic, ErrorKind, Result, Type, Value};

use super::inputs::{Scope, refresh_inputs};
use super::{Bookkeeping, Pending, State};
use crate::{Context, Definition, Imported, ResourceType};

/// Makes a state from the inputs that an import has read. The next observation fills in the outputs and the ownership,
/// and the first diff finds out which of the inputs the configuration sets.
pub fn first_state<R: Definition>(Imported { id, inputs: found }: Imported<R>) -> Result<State> {
    let (mut inputs, problems) = refresh_inputs(R::block(), &Value::Null, found.value(), Scope::Whole);
    // Generated configuration needs the labels and annotations that people have set. The first diff drops those that the
    // configuration does not set.
    for map in R::block().inputs().filter(|field| field.behaviour.by_key && matches!(field.ty, Type::Map(..))) {
        inputs.set(map.name, found.value().get(map.name).clone());
    }
    if let Err(problem) = R::decode(&inputs) {
        let (name, problem, others) = (R::TYPE.name, problem.message(), problems.join(" "));
        let detail = format!("{id} is not something that {name} can describe. {problem} {others}");
        return Err(Diagnostic::error("Cannot import", detail).of_kind(ErrorKind::Conflict));
    }
    let mut state = State::new(ResourceType::of::<R>(), inputs);
    state.record(Bookkeeping::ID, &Some(id));
    state.set_pending(Some(Pending::Import));
    Ok(state)
}

/// [`first_state`] for each listed object. An object that cannot be imported is left out with a warning, so that it
/// does not hide the others.
pub fn first_states<R: Definition>(found: Vec<Imported<R>>, cx: &Context) -> Vec<State> {
    let warn = |problem: Diagnostic| cx.report(Diagnostic::warning("Not listed", problem.detail));
    found.into_iter().filter_map(|imported| first_state(imported).map_err(warn).ok()).collect()
}
