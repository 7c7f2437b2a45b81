//! Applying a delete. The CLI does not say whether the delete is a destroy or half of a replacement, so that is worked
//! out first.
//!
//! A *deposed* entry is the old resource of a `create_before_destroy` replacement, which the CLI keeps in the state
//! until its delete succeeds.

use std::collections::BTreeSet;

use engine::messages::abridged;
use engine::{Cause, Controls, Delete, Deleted, Guards, Immutables, State};
use schema::{Diagnostic, ErrorKind, Remedy};
use tfplugin::Stored;

use crate::private::{Applied, Private};
use crate::run::Job;
use crate::succession::{Succession, name_digest};

/// The advice for keeping a deposed entry's objects. The CLIs can neither update a deposed entry, nor remove it from
/// the state without the resource's current entry.
pub const FORGET_DEPOSED: &str = "use `state rm` on the resource, and import what you want back.";

/// Returns an empty entry once the resource is gone. If the delete fails, it reports the error and returns the prior
/// entry.
pub async fn delete(mut prior: State, private: &[u8], Job { engine, succession, cx }: Job<'_>) -> Stored {
    let private = Private::decode(private);
    let mut stored = private.as_ref().and_then(Private::stored).unwrap_or_else(|| Applied::of(&prior));
    let is_deposed =
        matches!(&private, Some(Private::Destroy { planned_by, .. }) if succession.is_deposed(&prior, planned_by));
    let is_recreated = matches!(&private, Some(Private::Successor { name, .. }) if *name == name_digest(&prior));
    let (cause, guards) = match private {
        Some(Private::Destroy { .. }) if succession.is_superseded(&prior) => (Cause::Superseded, prior.guards()),
        _ if is_deposed => {
            ask_successors(&mut prior, &mut stored.successors, succession).await;
            (Cause::Replacement, prior.guards())
        }
        _ => cause_of_current(&prior, private, succession),
    };
    match engine.delete(Delete { state: &prior, cause, guards, is_recreated }, cx).await {
        Ok(Deleted::Gone) => {}
        Ok(Deleted::HandedOn(predecessor)) => succession.hand_on(predecessor),
        Err(error) => {
            let lacks_consent = is_deposed && error.remedy.as_deref() == Some(&Remedy::AllowReplace);
            cx.report(if lacks_consent { deposed_is_kept(&prior.subject(), &stored.successors) } else { error });
            return Private::Applied(stored).store(prior);
        }
    }
    Stored::default()
}

/// Why an entry that is not deposed is deleted, and which guards apply. In a replacement, `allow_replace` comes from
/// the new configuration, since the state does not have it yet.
fn cause_of_current(prior: &State, private: Option<Private>, succession: &Succession) -> (Cause, Guards) {
    let mut guards = prior.guards();
    let Some(Private::Successor { immutables, allow_replace, force_destroy, may_rotate, is_name_unknown, .. }) =
        private
    else {
        succession.note_consent(prior, true);
        return (Cause::Destroy, guards);
    };
    guards.forbid_replace = prior.needs_permission_to_replace() && !allow_replace;
    guards.force_destroy |= force_destroy;
    if may_rotate {
        succession.permit_rotation(prior);
    }
    let keeps_immutables = Immutables::of(prior.resource_type.inputs(), &prior.effective()).matches(&immutables);
    // Only a retry hands its objects on to the next create. If the new name is unknown, that create may be of another
    // object, and the old objects would then be in no state.
    (if keeps_immutables && !is_name_unknown { Cause::Retry } else { Cause::Replacement }, guards)
}

/// Lets the successor's `allow_replace` count for `deposed`. Under `create_before_destroy`, the successor has been
/// created already.
///
/// If the delete fails, a later run cannot tell what this run's resources allowed. So a permission is recorded in
/// `deposed` itself, and the resources that withheld permission are recorded in `successors`.
async fn ask_successors(deposed: &mut State, successors: &mut BTreeSet<String>, succession: &Succession) {
    if !deposed.guards().forbid_replace {
        return;
    }
    let consents = succession.consents(deposed, successors).await;
    if consents.permit(successors) {
        Controls::ALLOW_REPLACE.encode(&mut deposed.value, &Some(true));
        // This entry may itself be the successor of an older deposed entry, which may then go too.
        succession.note_consent(deposed, true);
    } else if successors.is_empty() {
        *successors = consents.withheld;
    }
}

fn deposed_is_kept(subject: &str, successors: &BTreeSet<String>) -> Diagnostic {
    let permission = match successors.is_empty() {
        true => "apply `allow_replace = true` on that resource, after applying `false` if it is set already".to_owned(),
        false => format!("set `allow_replace = true` on {}, and apply", abridged(successors, " or ")),
    };
    let detail = format!(
        "Another resource has taken the place of {subject}, under `create_before_destroy`. Finishing the replacement \
         would destroy {subject} and all that it holds, so it stays in the state as a deposed object. To let it go, \
         {permission}. To keep it, {FORGET_DEPOSED}"
    );
    Diagnostic::error("Replacement is not allowed", detail).of_kind(ErrorKind::Guarded)
}

#[cfg(test)]
mod tests {
    use engine::Cause::{Destroy, Replacement, Retry};
    use serde_json::json;

    use super::*;
    use crate::sample::{disk, with_unknown};

    #[test]
    fn the_private_data_tells_a_destroy_from_a_retry_and_from_a_replacement() {
        let before = |planned: State| Private::decode(&Private::successor(&planned, &planned.value, false).encode());
        let (plain, allowed) = (|| disk(json!({})), || disk(json!({ "allow_replace": true })));
        let destroy = Private::Destroy { planned_by: "the plan".into(), stored: None };
        let (forbidden, permitted, forced, unforced) = (true, false, true, false);
        #[rustfmt::skip]
        let cases = [
            ("a planned destroy", plain(), Some(destroy), (Destroy, forbidden, unforced)),
            ("a CLI that sends no private data", plain(), None, (Destroy, forbidden, unforced)),
            ("the same immutable inputs make a retry", plain(), before(disk(json!({ "size": 2 }))), (Retry, forbidden, unforced)),
            ("another immutable input makes a replacement", plain(), before(disk(json!({ "zone": "west" }))), (Replacement, forbidden, unforced)),
            ("an unknown input may turn out the same", plain(), before(with_unknown("zone", plain())), (Retry, forbidden, unforced)),
            ("an unknown name could orphan the objects", plain(), before(with_unknown("name", plain())), (Replacement, forbidden, unforced)),
            ("the new configuration may permit it", plain(), before(allowed()), (Retry, permitted, unforced)),
            ("the old state cannot", allowed(), before(plain()), (Retry, forbidden, unforced)),
            ("force counts from the new configuration", plain(), before(disk(json!({ "force_destroy": true }))), (Retry, forbidden, forced)),
            ("and from the old state", disk(json!({ "force_destroy": true })), before(plain()), (Retry, forbidden, forced)),
        ];
        for (reason, prior, private, expected) in cases {
            let (cause, guards) = cause_of_current(&prior, private, &Succession::new());
            assert_eq!((cause, guards.forbid_replace, guards.force_destroy), expected, "{reason}");
        }
    }

    #[test]
    fn a_delete_passes_on_whether_the_plan_warned_of_a_rewritten_secret() {
        for was_warned in [false, true] {
            let (state, succession) = (disk(json!({})), Succession::new());
            cause_of_current(&state, Some(Private::successor(&state, &state.value, was_warned)), &succession);
            assert_eq!(succession.permits_rotation(&state), was_warned);
            assert!(!succession.permits_rotation(&disk(json!({ "name": "b" }))));
        }
    }
}
