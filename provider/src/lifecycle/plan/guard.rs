//! Changes that cannot be made in place.

use tfplugin::{Diagnostic, Path, Result, Value};

use super::Planner;
use crate::lifecycle::inputs::Change;
use crate::lifecycle::state::{Controls, State};
use crate::lifecycle::{Resource, checks, delete};

impl<R: Resource> Planner<'_, R> {
    /// The attributes that force a replacement, or the refusal of one.
    pub(super) fn guard(&self, prior: &State, planned: &State, before: &Value, after: &Value) -> Result<Vec<Path>> {
        let changes = checks::immutable_changes::<R>(before, after);
        // A value that is merely unknown must not cost a cluster. The plan that apply makes will know it.
        let certain = |change: &Change| change.to.is_known() || !(R::GUARDED || change.is_in_labelled_block());
        let changes: Vec<_> = changes.into_iter().filter(certain).collect();
        let permitted = !R::GUARDED || planned.is(Controls::ALLOW_REPLACE);
        let refused = changes.iter().filter(|change| !permitted || change.is_in_labelled_block());
        self.cx.enforce(refused.map(|change| refusal(change, &prior.subject::<R>())).collect())?;
        if !changes.is_empty() {
            delete::check_protection::<R>(prior)?;
        }
        Ok(changes.into_iter().map(|change| change.path).collect())
    }
}

fn refusal(change: &Change, subject: &str) -> Diagnostic {
    let advice = if change.is_in_labelled_block() {
        "Add a block with a new label and the new value, and then remove this one.".to_owned()
    } else {
        format!(
            "Replacing {subject} destroys it and all that it holds. Undo the change, or set `allow_replace = true`."
        )
    };
    let detail = format!("cannot change in place, from {} to {}. {advice}", change.from.to_json(), change.to.to_json());
    Diagnostic::error("This change needs a replacement", detail).at(change.path.clone())
}
