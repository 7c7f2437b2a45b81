//! Whether a plan may replace a resource.

use engine::{Cause, Change, Controls, Decision, Guards, Intent, Refusal, State};
use schema::{Diagnostic, Diagnostics, Path, Remedy, Value};

use super::Origin;

/// Returns the attributes that force a replacement, which are none for a change in place. Fails with the reasons if the
/// replacement is not allowed.
pub(super) fn judge(prior: &State, next: &State, changes: &[Change], origin: Origin) -> Result<Vec<Path>, Diagnostics> {
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    let is_precious = prior.needs_permission_to_replace();
    // An unknown value may turn out unchanged, so it must not replace a cluster or refuse a plan. The CLI plans again
    // during the apply, once it knows the value.
    let counts = |change: &&Change| change.to.is_known() || !(is_precious || change.is_in_labelled_block());
    let (of_blocks, of_resource): (Vec<_>, Vec<_>) =
        changes.iter().filter(counts).partition(|change| change.is_in_labelled_block());
    let explain = |change: &&Change| refusal(change, &prior.subject(), origin);
    let mut refusals: Diagnostics = of_blocks.iter().map(explain).collect();
    if !of_resource.is_empty() {
        // A change from outside never replaces a precious resource, even under `allow_replace`: the user has not asked
        // for anything.
        let forbid_replace = is_precious && (!next.is(Controls::ALLOW_REPLACE) || origin == Origin::Outside);
        match decide(prior, forbid_replace) {
            Decision::Refuse(Refusal::Protected) if !forbid_replace => refusals.add(prior.refusal(Refusal::Protected)),
            Decision::Refuse(_) => refusals.add(of_resource.iter().map(explain).collect::<Diagnostics>()),
            _ => {}
        }
    }
    if refusals.is_empty() { Ok(of_resource.iter().map(|change| change.path.clone()).collect()) } else { Err(refusals) }
}

/// Whether to replace a resource whose main object is missing, which deletes the parts that are left. For a precious
/// resource, only turning `allow_replace` on asks for that. If `allow_replace` was on all along, the user has said
/// nothing new, and a restore of the object may be under way.
pub fn may_start_afresh(prior: &State, config: &Value) -> bool {
    let is_asked = Controls::ALLOW_REPLACE.decode(config) == Ok(Some(true)) && !prior.is(Controls::ALLOW_REPLACE);
    !matches!(decide(prior, prior.needs_permission_to_replace() && !is_asked), Decision::Refuse(_))
}

fn decide(prior: &State, forbid_replace: bool) -> Decision {
    prior.decide(Guards { forbid_replace, ..prior.guards() }, Intent::Delete(Cause::Replacement))
}

fn refusal(change: &Change, subject: &str, origin: Origin) -> Diagnostic {
    let fact = format!("cannot change in place, from {} to {}.", change.from.to_json(), change.to.to_json());
    if change.is_in_labelled_block() {
        change.refusal(format!("{fact} Add a block with a new label and the new value, and then remove this one."))
    } else if origin == Origin::Outside {
        change.refusal(format!("{fact} {subject} was changed from outside.")).with_remedy(Remedy::MatchOrReplace)
    } else {
        change.refusal(format!(
            "{fact} Replacing {subject} destroys it and all that it holds. Undo the change, or set `allow_replace = true`."
        ))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Origin::{Configuration, Outside};
    use super::*;
    use crate::sample::disk;

    #[derive(Debug, PartialEq)]
    enum Verdict {
        InPlace,
        Replace,
        /// With this remedy, or with advice in the error's own text.
        Refuse(Option<Remedy>),
    }
    use Verdict::{InPlace, Refuse, Replace};

    #[test]
    fn a_precious_resource_is_replaced_only_when_the_user_asks_and_allows_it() {
        let change = |path, to| vec![Change { path, from: "east".into(), to }];
        let (known, unknown) = (|| change("zone".into(), "west".into()), || change("zone".into(), Value::Unknown));
        let in_block = |to| change(Path::from("pool").key("a").join("zone"), to);
        let (plain, scratch) = (&disk(json!({})), &disk(json!({ "scratch": true })));
        let (allowed, protected) =
            (&disk(json!({ "allow_replace": true })), &disk(json!({ "deletion_protection": true })));
        #[rustfmt::skip]
        let cases = [
            ("no immutable input changes", plain, plain, vec![], Configuration, InPlace),
            ("a precious resource needs permission", plain, plain, known(), Configuration, Refuse(None)),
            ("the permission may come with the change", plain, allowed, known(), Configuration, Replace),
            ("a permission that is being removed does not count", allowed, plain, known(), Configuration, Refuse(None)),
            ("any other resource needs none", scratch, scratch, known(), Configuration, Replace),
            ("protection must be lifted in an earlier apply", protected, allowed, known(), Configuration, Refuse(Some(Remedy::LiftProtection))),
            ("an outside change destroys nothing precious", allowed, allowed, known(), Outside, Refuse(Some(Remedy::MatchOrReplace))),
            ("but it may replace anything else", scratch, scratch, known(), Outside, Replace),
            ("an unknown value may turn out unchanged", allowed, allowed, unknown(), Configuration, InPlace),
            ("which is not worth waiting for if nothing is lost", scratch, scratch, unknown(), Configuration, Replace),
            ("a labelled block never replaces the whole resource", allowed, allowed, in_block("west".into()), Configuration, Refuse(None)),
            ("nor does an unknown value in it", scratch, scratch, in_block(Value::Unknown), Configuration, InPlace),
        ];
        for (reason, prior, next, changes, origin, expected) in cases {
            let verdict = match judge(prior, next, &changes, origin) {
                Ok(paths) if paths.is_empty() => InPlace,
                Ok(_) => Replace,
                Err(mut refusals) => Refuse(refusals.take_first_error().unwrap().remedy.map(|remedy| *remedy)),
            };
            assert_eq!(verdict, expected, "{reason}");
        }
    }

    #[test]
    fn the_parts_of_a_missing_object_are_deleted_only_on_a_new_request() {
        let (nothing, allow) = (|| json!({}), || json!({ "allow_replace": true }));
        for (reason, prior, config, expected) in [
            ("a restore may be under way", nothing(), nothing(), false),
            ("turning the permission on asks for a new object", nothing(), allow(), true),
            ("a permission that was on all along asks for nothing", allow(), allow(), false),
            ("protection outranks the request", json!({ "deletion_protection": true }), allow(), false),
            ("nothing precious is lost", json!({ "scratch": true }), nothing(), true),
            (
                "parts that never had a main object were never used",
                json!({ "ownership": { "uid": null } }),
                nothing(),
                true,
            ),
        ] {
            let mut prior = disk(prior);
            prior.value.entry("ownership").set("pending", "cleanup");
            assert_eq!(may_start_afresh(&prior, &Value::from(&config)), expected, "{reason}");
        }
    }
}
