//! The first state of an object that the provider did not create.

use tfplugin::{Diagnostic, Listed, Result, Value};

use super::inputs::{Scope, settle};
use super::ownership::Pending;
use super::state::{Record, State};
use super::{Context, Definition, Imported};

/// The refresh that follows fills in the outputs and the ownership. The first apply then finds out which of the
/// inputs the configuration sets.
pub fn state_of<R: Definition>(Imported { id, inputs }: Imported<R>) -> Result<State> {
    let (inputs, problems) = settle(R::block(), &Value::Null, inputs.value(), Scope::Whole);
    if let Err(problem) = R::decode(&inputs) {
        let detail = format!(
            "{id} is not something that {} can describe. {} {}",
            R::TYPE,
            problem.message(),
            problems.join(" ")
        );
        return Err(Diagnostic::error("Cannot import", detail));
    }
    let mut state = State(inputs);
    state.record(Record::ID, &Some(id));
    state.set_pending(Some(Pending::Import));
    Ok(state)
}

/// One object that cannot be imported does not hide the rest.
pub fn listed<R: Definition>(found: Vec<Imported<R>>, cx: &Context) -> Vec<Listed> {
    let listed = found.into_iter().filter_map(|imported| {
        let display_name = imported.id.clone();
        let state = state_of(imported).map_err(|problem| cx.report(Diagnostic::warning("Not listed", problem.detail)));
        Some(Listed { display_name, state: state.ok()?.0 })
    });
    listed.collect()
}
