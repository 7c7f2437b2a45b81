//! Asking the API server, by strict dry run, whether it would accept a resource's new and changed objects.
//!
//! | The server says | In a plan | At apply, before the first write |
//! |---|---|---|
//! | An object does not fit its schema | An error; see [`super::schema_errors`] for the exceptions | An error |
//! | A webhook or a policy denies it | A warning, since it may look at objects that the apply changes first | Left to the write |
//! | Nothing, or that a CRD or a webhook is not there yet | Skipped | Waited for |
//! | Anything else, such as a missing right | Skipped | Left to the write |

use futures::future::join_all;
use schema::{Diagnostics, ErrorKind, Result};
use serde_json::{Value as Json, json};

use super::schema_errors::SourceInputs;
use super::{Desired, KubeResource, Objects, Role};
use crate::Context;
use crate::kubernetes::{ApiError, Cluster, Effect, Key, NAMESPACE, SECRET, Snapshot, patch};
use crate::values::put;

/// A namespace that every cluster has.
const DEFAULT_NAMESPACE: &str = "default";

/// Dry-runs the change from `current` to `next`, and returns what the API server would refuse.
pub async fn check<R: KubeResource>(
    current: Option<&R>,
    next: &R,
    has_open_inputs: bool,
    cx: &Context,
) -> Result<Diagnostics> {
    cx.note_planned(next);
    let objects = |resource| Objects::of::<R>(resource, &Snapshot::default());
    let dry_run = DryRun {
        wanted: objects(next),
        current: current.map(objects),
        inputs: SourceInputs::of(next, has_open_inputs),
        is_only_patched: (R::MAIN.is_only_patched)(next),
        exact_paths: (R::MAIN.exact_paths)(next),
    };
    let findings = dry_run.run(cx).await;
    if (R::MAIN.may_change_crds)(&next.into()) {
        cx.kubernetes()?.expect_new_crds();
    }
    findings
}

/// One change to a resource's objects.
pub struct DryRun {
    pub wanted: Objects,
    pub current: Option<Objects>,
    pub inputs: SourceInputs,
    /// See [`super::MainObject::is_only_patched`].
    pub is_only_patched: bool,
    /// See [`super::MainObject::exact_paths`].
    pub exact_paths: &'static [&'static str],
}

impl DryRun {
    pub async fn run(&self, cx: &Context) -> Result<Diagnostics> {
        let cluster = cx.kubernetes()?;
        let mut items = Vec::from_iter(self.changed());
        items.sort_by_key(|item| item.role != Role::Main);
        let mut findings = Diagnostics::default();
        if cx.is_planning() {
            let answers = join_all(items.into_iter().map(|item| self.judge(item, &cluster, cx))).await;
            answers.into_iter().flatten().for_each(|found| findings.add(found));
        } else {
            // At apply, send them one at a time, with the main object first. If CRDs are missing, the wait then names
            // the main object's CRD.
            for item in items {
                findings.add(self.judge(item, &cluster, cx).await?);
            }
        }
        Ok(findings)
    }

    /// The objects that are new or changed. Secrets are left out: their schema is the same on every cluster, and a plan
    /// should not hand credentials to the cluster's webhooks and audit log.
    fn changed(&self) -> impl Iterator<Item = &Desired> {
        self.wanted.items.iter().filter(|item| {
            let is_named = !item.key.name.is_empty() && item.key.namespace.as_deref() != Some("");
            item.is_written() && item.key.kind != SECRET && is_named && self.current_body(item) != Some(&item.body)
        })
    }

    fn current_body(&self, item: &Desired) -> Option<&Json> {
        let mut items = self.current.iter().flat_map(|current| &current.items);
        items.find(|current| current.key == item.key && current.is_written()).map(|current| &current.body)
    }

    async fn judge(&self, item: &Desired, cluster: &Cluster, cx: &Context) -> Result<Diagnostics> {
        let shared = cluster.shared_dry_run(self.shape(item), &item.key, self.send(item, cluster)).await;
        let Err(mut error) = shared.outcome else { return Ok(Diagnostics::default()) };
        // The shared answer may not hold for this object. It may be about another object, which was refused for its
        // name. Or it may date from the plan, and the apply has removed the cause since. In both cases, send this
        // object itself.
        let may_differ = shared.key != item.key && !error.names_unknown_fields();
        let would_be_reported = || error.is_denial() || !self.schema_errors(item, &error, cluster, cx).is_empty();
        if !cx.is_planning() || (may_differ && would_be_reported()) {
            match cluster.own_dry_run(self.send(item, cluster)).await {
                Ok(()) => return Ok(Diagnostics::default()),
                Err(own) => error = own,
            }
        }
        if error.code().is_none() {
            return Err(error.into());
        }
        if error.is_denial() && cx.is_planning() && self.denial_would_last(item, cluster).await {
            return Ok(cx
                .error_at_apply("The cluster would refuse this change", error.to_string())
                .of_kind(ErrorKind::Denied)
                .into());
        }
        Ok(self.schema_errors(item, &error, cluster, cx))
    }

    fn schema_errors(&self, item: &Desired, error: &ApiError, cluster: &Cluster, cx: &Context) -> Diagnostics {
        self.inputs.explain(item, &error.objections(), cluster, cx)
    }

    /// Whether a webhook's denial in the plan would also stop the apply. It may not if the resource first writes other
    /// objects that the webhook looks for. Nor may it in a replacement, where the old object is still in the way during
    /// the plan.
    async fn denial_would_last(&self, item: &Desired, cluster: &Cluster) -> bool {
        let stage = |item: &Desired| [Role::Main, Role::Follower].iter().position(|role| *role == item.role);
        let awaits_sibling = self.changed().any(|other| stage(other) < stage(item));
        !awaits_sibling && (self.is_patch(item) || matches!(cluster.get(&item.key).await, Ok(None)))
    }

    fn is_patch(&self, item: &Desired) -> bool {
        self.current_body(item).is_some() || self.is_never_created(item)
    }

    fn is_never_created(&self, item: &Desired) -> bool {
        self.is_only_patched && item.role == Role::Main
    }

    /// Sends, as a dry run, the request that the write would send.
    async fn send(&self, item: &Desired, cluster: &Cluster) -> Result<(), ApiError> {
        let live = if self.is_patch(item) { cluster.get(&item.key).await? } else { None };
        let Some(live) = live else {
            return if self.is_never_created(item) { Ok(()) } else { self.send_create(item, cluster).await };
        };
        let mut before = self.current_body(item).cloned().unwrap_or_default();
        if item.role == Role::Main {
            self.exact_paths.iter().for_each(|path| put(&mut before, path, live.at(path).clone()));
        }
        let mut after = item.body.clone();
        (item.match_live)(&mut after, &live);
        let patch = match item.named_list {
            Some(list) => patch::difference_by_name(&before, &after, live.json(), list),
            None => patch::difference(&before, &after, live.json()),
        };
        match patch {
            Some(patch) => cluster.send_patch(&live, patch, Effect::DryRun).await.map(drop),
            None => Ok(()),
        }
    }

    async fn send_create(&self, item: &Desired, cluster: &Cluster) -> Result<(), ApiError> {
        let mut reply = cluster.send_create(&item.key, &item.body, Effect::DryRun).await;
        if reply.as_ref().is_err_and(|error| error.is_missing(NAMESPACE)) {
            // The namespace does not exist yet, so try one that does. The schema is the same in every namespace, but
            // rights and policies are not, so only a schema error counts.
            let elsewhere = item.key.kind.key(DEFAULT_NAMESPACE, &item.key.name);
            reply = cluster.send_create(&elsewhere, &item.body, Effect::DryRun).await;
            if reply.as_ref().is_err_and(|error| error.objections().is_empty()) {
                return Ok(());
            }
        }
        match reply {
            // "Already exists" means that the object is valid: the server checks the name only after it has validated
            // the object.
            Err(error) if error.code() != Some(409) => Err(error),
            _ => Ok(()),
        }
    }

    /// A text that is equal for objects that differ only in their names. Such objects share one dry run, so that a plan
    /// of 200 similar clusters sends one request.
    fn shape(&self, item: &Desired) -> String {
        let main = self.wanted.items.iter().find(|other| other.role == Role::Main).unwrap_or(item);
        let mut bodies = json!([self.current_body(item), item.body]);
        mask_names(&mut bodies, &main.key);
        format!("{} {} {bodies}", item.key.kind.api_version, item.key.kind.name)
    }
}

/// Masks the namespace of `main`, and every word that is made from its name, such as `hc1-pull-secret`.
fn mask_names(json: &mut Json, main: &Key) {
    match json {
        Json::String(text) if Some(&*text) == main.namespace.as_ref() => *text = "*".to_owned(),
        Json::String(text) => {
            let name = format!("-{}-", main.name);
            let words = text.split('.').map(|word| if format!("-{word}-").contains(&name) { "*" } else { word });
            *text = Vec::from_iter(words).join(".");
        }
        Json::Array(items) => items.iter_mut().for_each(|item| mask_names(item, main)),
        Json::Object(members) => members.values_mut().for_each(|member| mask_names(member, main)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_words_that_hold_the_whole_name_are_masked() {
        let mut json = json!({ "hc1": ["hc1", "hc1-x7k2q", "api-hc1.example.com", "clusters", "hc10", "8Gi", 2] });
        mask_names(&mut json, &SECRET.key("clusters", "hc1"));
        assert_eq!(json, json!({ "hc1": ["*", "*", "*.example.com", "*", "hc10", "8Gi", 2] }));
    }
}
