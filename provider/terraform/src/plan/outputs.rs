//! Which outputs a plan knows.
//!
//! The CLI fails an apply that changes a value which the plan gave as known. But an unknown value makes the plans of
//! the resources that refer to it less exact. So an output must be unknown if the apply may change it, and should be
//! known otherwise.
//!
//! An output that the resource predicts has the predicted value. Any other output keeps its value, unless
//! [`may_change`] says otherwise.

use std::collections::BTreeSet;

use engine::{Bookkeeping, Diff, State};
use schema::{Field, Value};

/// The planned state of a resource that does not exist yet.
pub fn of_create(diff: &Diff) -> State {
    let mut planned = with_unknown_outputs(diff, |_| true);
    planned.mark_unknown(Bookkeeping::ID);
    planned.mark_unknown(Bookkeeping::PROVISIONED);
    planned.mark_unknown(Bookkeeping::OWNERSHIP);
    planned
}

pub fn of_update(prior: &State, diff: &Diff) -> State {
    let is_unfinished = prior.pending().is_some();
    with_unknown_outputs(diff, |output| may_change(output, prior.value.get(output.name), &diff.changed, is_unfinished))
}

fn with_unknown_outputs(diff: &Diff, may_change: impl Fn(&Field) -> bool) -> State {
    let mut planned = diff.next.clone();
    for output in planned.resource_type.outputs().fields.iter().filter(|output| may_change(output)) {
        planned.value.set(output.name, Value::Unknown);
    }
    planned.value.extend(diff.predicted_outputs.clone());
    planned
}

/// Whether an update may change an output. It may if the output has no value yet, or if an attribute that the output
/// `follows` changes. After an unfinished operation, any attribute counts as changing.
fn may_change(output: &Field, value: &Value, changed: &BTreeSet<&str>, is_unfinished: bool) -> bool {
    let follows_a_change =
        output.behaviour.follows.iter().any(|attribute| is_unfinished || changed.contains(attribute));
    value.is_null() || output.behaviour.is_volatile() || follows_a_change
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_output_is_unknown_only_if_the_update_may_change_it() {
        let (set, null) = (&Value::from("4.18.28"), &Value::Null);
        let cases: [(&str, &[&str], _, &[&str], _, _); 8] = [
            ("it can change at any time", &["anything"], set, &[], false, true),
            ("it follows nothing", &[], set, &["release"], false, false),
            ("it has no value yet", &[], null, &["labels"], false, true),
            ("what it follows changes", &["release"], set, &["release"], false, true),
            ("something else changes", &["release"], set, &["labels", "drift"], false, false),
            ("it follows a repair", &["release", "drift"], set, &["drift"], false, true),
            ("an unfinished update may have changed what it follows", &["release"], set, &[], true, true),
            ("but not an output that follows nothing", &[], set, &[], true, false),
        ];
        for (reason, follows, value, changed, is_unfinished, expected) in cases {
            let mut output = Field::of::<Option<String>>("version", "");
            output.behaviour.follows = follows;
            let changed = changed.iter().copied().collect();
            assert_eq!(may_change(&output, value, &changed, is_unfinished), expected, "{reason}");
        }
    }
}
