//! Saying in advance what would stop an action, and what the action would lose. Nothing is changed. A check that cannot
//! be made at once is skipped, since the action itself makes every check again.

use schema::{Diagnostic, Diagnostics, Draft, Result};

use super::decision::{Situation, decide};
use super::{Cause, Decision, Diff, Found, Guards, Intent, Ownership, Refusal, SecretChanges, State, checks};
use crate::messages::listing;
use crate::{Backend, Context, Definition, Namesake, Successor};

/// An action that a front end is planning.
pub enum Action<'a> {
    /// `succeeds` is as in [`super::Create::succeeds`].
    Create {
        diff: &'a Diff,
        succeeds: Option<&'a str>,
    },
    Update(&'a Diff),
    /// Deleting the resource that the diff starts from, in order to create it anew.
    Replace(&'a Diff),
    Delete(&'a State, Cause),
}

/// What would stop an action, and what the action would do that its diff does not show.
pub struct Forecast {
    /// The errors that would stop the action, and warnings of what it would lose.
    pub findings: Diagnostics,
    /// Whether a create would go on with objects that exist.
    pub takeover: Takeover,
    /// The Secrets that a create would overwrite by going on with objects that exist.
    pub secrets: SecretChanges,
}

/// Whether a create goes on with the objects of an unfinished create.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Takeover {
    No,
    /// It is too early to tell, because some inputs are not known yet.
    Unknown,
    /// The create resumes an earlier create that the caller's own state holds. The text names the object.
    OfOwn(String),
    /// The create resumes an earlier create that no state holds, unless the earlier create turns out to be still
    /// running. The text names the object.
    OfAbandoned(String),
}

impl From<Diagnostics> for Forecast {
    fn from(findings: Diagnostics) -> Self {
        Self { findings, takeover: Takeover::No, secrets: SecretChanges::NONE }
    }
}

pub async fn forecast<R: Definition, B: Backend<R>>(action: Action<'_>, cx: &Context) -> Result<Forecast> {
    match action {
        Action::Create { diff, succeeds } => of_create::<R, B>(diff, succeeds, cx).await,
        Action::Update(diff) => of_update::<R, B>(diff, cx).await.map(Forecast::from),
        Action::Replace(diff) => of_replacement::<R>(diff, cx).await.map(Forecast::from),
        Action::Delete(state, cause) => Ok(of_delete::<R>(state, cause, cx).await.into()),
    }
}

async fn of_create<R: Definition, B: Backend<R>>(
    diff: &Diff,
    succeeds: Option<&str>,
    cx: &Context,
) -> Result<Forecast> {
    let resource = known_inputs::<R>(diff, cx);
    let (findings, (takeover, refusal)) =
        futures::join!(ask_the_api::<R, B>(None, diff, cx), look_for_namesake::<R, B>(diff, succeeds, cx));
    let mut findings = findings?;
    findings.add(refusal);

    let resumes = matches!(takeover, Takeover::OfOwn(_) | Takeover::OfAbandoned(_));
    if let Some(resource) = resource.as_ref().filter(|_| resumes) {
        let losses = resource.losses(Successor::Update(&Draft::from(resource)), cx).await.unwrap_or_default();
        findings.add(checks::guard_losses(&diff.next, losses).map(Diagnostic::deferred));
    }
    let secrets = match resource {
        _ if !resumes && succeeds.is_none() => SecretChanges::NONE,
        Some(resource) => SecretChanges::Known(B::changed_secrets(&resource, cx).await.unwrap_or_default()),
        None => SecretChanges::Unknown,
    };
    Ok(Forecast { findings, takeover, secrets })
}

/// Looks for an object that has the planned name already. Returns whether the create would resume that object, and an
/// error if another state holds it.
async fn look_for_namesake<R: Definition, B: Backend<R>>(
    diff: &Diff,
    succeeds: Option<&str>,
    cx: &Context,
) -> (Takeover, Option<Diagnostic>) {
    if !cx.is_configured() || !diff.next.resource_type.is_named_by(&diff.config) {
        return (Takeover::Unknown, None);
    }
    let Namesake { id, label, marks } = match B::namesake(&Draft::new(diff.after.clone()), cx).await {
        Ok(Some(namesake)) => namesake,
        Ok(None) if !diff.config.is_known() => return (Takeover::Unknown, None),
        Ok(None) | Err(_) => return (Takeover::No, None),
    };
    let found = Found::Object(marks);
    let situation = Situation { entry: &Ownership::default(), found: &found, moved: false, guards: Guards::default() };
    match decide(situation, Intent::Create { succeeds }) {
        Decision::Resume => (Takeover::OfOwn(label), None),
        Decision::ResumeIfAbandoned => (Takeover::OfAbandoned(label), None),
        Decision::Refuse(refusal @ Refusal::Held) => {
            (Takeover::No, Some(refusal.explain(R::TYPE.name, &id, &found).deferred()))
        }
        // A finished object is not reported, because the same run may be about to delete it.
        _ => (Takeover::No, None),
    }
}

async fn of_update<R: Definition, B: Backend<R>>(diff: &Diff, cx: &Context) -> Result<Diagnostics> {
    let Some(prior) = &diff.prior else { return Ok(Diagnostics::default()) };
    let (resource, next) = (R::decode(&diff.before)?, Draft::<R>::new(diff.after.clone()));
    let mut findings = resource.validate_update(&Draft::new(prior.value.clone()), &next);
    let losses = resource.losses(Successor::Update(&next), cx).await.unwrap_or_default();
    findings.add(checks::guard_losses(prior, losses));
    if !findings.has_errors() {
        findings.add(ask_the_api::<R, B>(Some(&resource), diff, cx).await?);
    }
    Ok(findings)
}

/// Warns of what a replacement loses beyond the attributes in its plan. The new objects are made from the configuration
/// alone, so the inherited settings are lost too.
async fn of_replacement<R: Definition>(diff: &Diff, cx: &Context) -> Result<Diagnostics> {
    let Some(prior) = &diff.prior else { return Ok(Diagnostics::default()) };
    let unseen = R::decode(&diff.before)?.losses(Successor::Replacement, cx).await.unwrap_or_default();
    let inherited = diff.next.inherited().into_keys().map(|path| format!("the inherited value of `{path}`"));
    let list = listing(&format!("Replacing {} loses:", prior.subject()), unseen.into_iter().chain(inherited));
    Ok(list.map(|list| Diagnostic::warning("This replacement loses more than the plan shows", list)).into())
}

async fn of_delete<R: Definition>(state: &State, cause: Cause, cx: &Context) -> Diagnostics {
    match state.decide(state.guards(), Intent::Delete(cause)) {
        Decision::Refuse(refusal) => state.refusal(refusal).into(),
        Decision::Delete | Decision::DeleteIfUnused => {
            cx.session().planned_deletes.add(state.ownership().uid);
            warn_of_dependents::<R>(state, cx).await.unwrap_or_default().into()
        }
        _ => Diagnostics::default(),
    }
}

async fn warn_of_dependents<R: Definition>(state: &State, cx: &Context) -> Result<Option<Diagnostic>> {
    let Some(in_use) = R::TYPE.in_use else { return Ok(None) };
    let resource = state.inputs::<R>()?;
    let Some(dependents) = in_use.dependents(&resource, cx).await? else { return Ok(None) };
    dependents.warning(&state.subject(), state.guards().force_destroy, cx).await
}

async fn ask_the_api<R: Definition, B: Backend<R>>(
    prior: Option<&R>,
    diff: &Diff,
    cx: &Context,
) -> Result<Diagnostics> {
    match known_inputs::<R>(diff, cx) {
        Some(next) => checks::online::<R, B>(prior, &next, &diff.next, cx).await,
        None => Ok(B::probe(&Draft::new(diff.after.clone()), cx).await.unwrap_or_default()),
    }
}

/// The new inputs, if everything that the user has set is known. The `computed` inputs that the apply has yet to choose
/// are `None`.
fn known_inputs<R: Definition>(diff: &Diff, cx: &Context) -> Option<R> {
    let is_known = diff.config.is_known() && cx.is_configured();
    is_known.then(|| diff.next.with_choices_open(&diff.config).ok()).flatten()
}
