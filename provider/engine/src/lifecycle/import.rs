//! The first state of an object that the provider did not create.

use schema::{Diagnostic, Result, Value};

use super::inputs::{Scope, refresh_inputs};
use super::{Bookkeeping, Pending, State};
use crate::{Context, Definition, Imported, ResourceType};

/// The observation that follows fills in the outputs and the ownership. The first diff then finds out which of the
/// inputs the configuration sets.
pub fn first_state<R: Definition>(Imported { id, inputs }: Imported<R>) -> Result<State> {
    let (inputs, problems) = refresh_inputs(R::block(), &Value::Null, inputs.value(), Scope::Whole);
    if let Err(problem) = R::decode(&inputs) {
        let (name, problem, others) = (R::TYPE.name, problem.message(), problems.join(" "));
        let detail = format!("{id} is not something that {name} can describe. {problem} {others}");
        return Err(Diagnostic::error("Cannot import", detail));
    }
    let mut state = State::new(ResourceType::of::<R>(), inputs);
    state.record(Bookkeeping::ID, &Some(id));
    state.set_pending(Some(Pending::Import));
    Ok(state)
}

/// An object that cannot be imported draws a warning, and does not hide the rest.
pub fn first_states<R: Definition>(found: Vec<Imported<R>>, cx: &Context) -> Vec<State> {
    let warn = |problem: Diagnostic| cx.report(Diagnostic::warning("Not listed", problem.detail));
    found.into_iter().filter_map(|imported| first_state(imported).map_err(warn).ok()).collect()
}
