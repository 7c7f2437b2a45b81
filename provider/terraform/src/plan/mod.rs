//! Planning a create, an update or a destroy.

mod outputs;
mod replacement;
mod rotation;

use engine::{Action, Bookkeeping, Cause, Diff, Forecast, Pending, Refusal, State, Takeover};
use schema::{Diagnostic, Diagnostics, Path, Remedy, Result, Value};
use tfplugin::{Planned, Stored};

use crate::apply::{FORGET_DEPOSED, only_lifts_a_guard};
use crate::private::Private;
use crate::run::Job;
use crate::wording;

/// Why a plan is not empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Origin {
    Configuration,
    /// The configuration is as it was last applied, and the objects have changed.
    Outside,
}

pub async fn create(config: &Value, job: Job<'_>) -> Result<Planned> {
    let Job { engine, succession, cx } = job;
    let diff = engine.diff(None, config, cx).await?;
    let succeeds = succession.earlier_attempt(&diff.next);
    let Forecast { mut findings, takeover, secrets } =
        engine.check(Action::Create { diff: &diff, succeeds: succeeds.as_deref() }, cx).await?;
    let mut planned = outputs::of_create(&diff);
    let may_rotate = succeeds.is_some() && secrets.may_be_any();
    succession.prepare_create(&planned, may_rotate);
    findings.add(rotation::of_resume(&planned.subject(), secrets.names()));
    match &takeover {
        Takeover::OfAbandoned(object) => findings.add(resumes_abandoned(object)),
        // This process has not seen the state, so only a ticket says that the object is ours. An old plan may have left
        // the ticket before the state was rolled back, so warn the user.
        Takeover::OfOwn(object) if !succession.has_seen_state_of(&planned) => findings.add(resumes_own(object)),
        _ => {}
    }
    // The CLI plans again during the apply, and stops if a value that the saved plan knew has become unknown. Making
    // `drift` unknown for a takeover uses that: an apply takes over an abandoned object only if its saved plan allowed
    // for a takeover too.
    if matches!(takeover, Takeover::OfAbandoned(_) | Takeover::Unknown) {
        planned.mark_unknown(Bookkeeping::DRIFT);
    }
    enforce(findings, Origin::Configuration, job)?;
    let successor = Private::successor(&planned, config, may_rotate);
    Ok(Planned { stored: successor.store(planned), requires_replace: Vec::new() })
}

pub async fn update(stored: &State, private: Vec<u8>, config: &Value, job: Job<'_>) -> Result<Planned> {
    let Job { engine, cx, .. } = job;
    let is_missing = stored.pending() == Some(Pending::Cleanup);
    if is_missing && replacement::may_start_afresh(stored, config) {
        return replace(vec![Bookkeeping::ID.into()], config, job).await;
    }
    let diff = engine.diff(Some(stored), config, cx).await?;
    let prior = diff.prior.as_ref().unwrap_or(stored);
    let origin = if private == Private::applied(&diff.next).encode() { Origin::Outside } else { Origin::Configuration };
    match replacement::judge(prior, &diff.next, &diff.immutable_changes, origin) {
        Err(refusals) => enforce(refusals, origin, job)?,
        Ok(causes) if causes.is_empty() => {}
        Ok(causes) => {
            cx.report(engine.check(Action::Replace(&diff), cx).await?.findings);
            return replace(causes, config, job).await;
        }
    }
    // The main object is missing, and no replacement was asked for. Plan an update, which the apply refuses unless the
    // object has been restored by then.
    cx.report(is_missing.then(|| prior.refusal(Refusal::MainMissing).deferred()));

    let secrets = diff.secrets.clone()?;
    if !diff.changes_state && !secrets.may_be_any() {
        return Ok(in_place(diff.next, private));
    }
    let mut findings = engine.check(Action::Update(&diff), cx).await?.findings;
    findings.add(rotation::of_update(&prior.subject(), secrets.names()));
    // `origin` comes from the private data, which does not cover write-only inputs. Count a changed write-only input as
    // an edit to the configuration.
    enforce(findings, if secrets.names().is_empty() { origin } else { Origin::Configuration }, job)?;
    Ok(in_place(planned_update(prior, &diff, secrets.may_be_any()), private))
}

pub async fn destroy(prior: &State, private: &[u8], Job { engine, succession, cx }: Job<'_>) -> Result<Planned> {
    succession.cancel_create(prior);
    let cause = if succession.is_superseded(prior) { Cause::Superseded } else { Cause::Destroy };
    let findings = engine.check(Action::Delete(prior, cause), cx).await?.findings;
    cx.enforce(findings).map_err(|refusal| match prior.ownership().is_creating() {
        // An unfinished create may be a deposed entry: renaming a tainted resource under `create_before_destroy`
        // deposes it, whatever its guards. The usual advice, to lift the guard, cannot work for a deposed entry.
        true => wording::with_paragraph(
            refusal,
            &format!("If it is a deposed object, which no apply changes, {FORGET_DEPOSED}"),
        ),
        false => refusal,
    })?;
    let stored = Private::decode(private).and_then(|private| private.stored());
    let private = Private::Destroy { planned_by: succession.process.clone(), stored }.encode();
    Ok(Planned { stored: Stored { state: Value::Null, private }, requires_replace: Vec::new() })
}

fn in_place(planned: State, private: Vec<u8>) -> Planned {
    Planned { stored: Stored { state: planned.value, private }, requires_replace: Vec::new() }
}

/// Plans a replacement. It makes no checks, because the CLI next asks for the plan of the create, which makes them.
async fn replace(requires_replace: Vec<Path>, config: &Value, Job { engine, cx, .. }: Job<'_>) -> Result<Planned> {
    let planned = outputs::of_create(&engine.diff(None, config, cx).await?);
    Ok(Planned { stored: Stored { state: planned.value, private: Vec::new() }, requires_replace })
}

/// The diff's new state, with every value unknown that the update may change.
fn planned_update(prior: &State, diff: &Diff, may_rotate: bool) -> State {
    let mut planned = outputs::of_update(prior, diff);
    // An unknown ID makes the resources that look this resource up by its ID wait until its create has finished.
    if prior.ownership().is_creating() {
        planned.mark_unknown(Bookkeeping::ID);
    }
    if may_rotate {
        planned.mark_unknown(Bookkeeping::SECRETS_REVISION);
    }
    // An apply that only lifts a guard succeeds even if the resource stays unfinished, so the bookkeeping cannot be
    // promised.
    if only_lifts_a_guard(prior, &planned) {
        planned.mark_unknown(Bookkeeping::OWNERSHIP);
        planned.mark_unknown(Bookkeeping::PROVISIONED);
        planned.mark_unknown(Bookkeeping::DRIFT);
    }
    planned
}

/// Reports a plan's findings, and fails if there is an error.
///
/// The CLIs make an ordinary plan before they plan a destroy, so an error here would block the destroy too. Therefore
/// an error that comes from an outside change is only a warning, and is left to the apply. An error that comes from the
/// configuration says how to destroy regardless.
fn enforce(findings: Diagnostics, origin: Origin, job: Job) -> Result<()> {
    let findings = findings.into_iter().map(|finding| match origin {
        _ if !finding.is_error() => finding,
        Origin::Outside => finding.deferred(),
        Origin::Configuration => wording::with_paragraph(finding, &wording::advice(Remedy::DeleteRegardless)),
    });
    job.cx.enforce(findings.collect())
}

fn resumes_abandoned(object: &str) -> Diagnostic {
    let detail = format!(
        "{object} exists, and a run that was killed may have left it unfinished. Unless that run is still alive, the \
         apply takes the object over, {RESUMING}\n\nIf you are applying a plan that did not say so, the CLI reports an \
         \"inconsistent final plan\" for `drift`, and nothing is written. Plan again."
    );
    Diagnostic::warning(RESUMES, detail)
}

fn resumes_own(object: &str) -> Diagnostic {
    let detail = format!(
        "{object} exists, and this workspace left it unfinished. The apply goes on with the object, {RESUMING}"
    );
    Diagnostic::warning(RESUMES, detail)
}

const RESUMES: &str = "This create resumes an unfinished object";
const RESUMING: &str = "and makes it and its parts match this configuration: it rewrites the Secrets, and deletes the \
                        parts that are not configured here, even node pools or identities.";
