//! Resolves a Subscription, one version at a time, and plans for its whole namespace at once.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;
use serde_json::{Value, json};

use super::{catalog, csvs_of, step};
use crate::kinds::{INSTALL_PLAN, SUBSCRIPTION};
use crate::{Context, Failure, Object, Step, now};

const CURRENT: &str = "/status/currentCSV";
const INSTALLED: &str = "/status/installedCSV";

pub fn reconcile(context: &Context, mut subscription: Value) -> Result<()> {
    let before = subscription["status"].clone();
    let installed = csvs_of(context, subscription.text("/spec/name"), subscription.namespace()).pop();
    let resolution = match context.step(step::RESOLVE) {
        Step::Wait => return Ok(()),
        Step::Fail(failure) => Err(failure),
        Step::Go => {
            resolve(&subscription, installed.as_deref()).map_err(|why| Failure::new("ConstraintsNotSatisfiable", why))
        }
    };
    match resolution {
        Err(Failure { reason, message }) => {
            subscription.set_plain_condition("ResolutionFailed", "True", &reason, &message);
        }
        Ok(next) => {
            let installed = installed.as_ref().map(|csv| csv.name());
            let state = if installed == Some(&next) { "AtLatestKnown" } else { "UpgradePending" };
            subscription.remove_condition("ResolutionFailed");
            subscription["status"].merge(&json!({"currentCSV": next, "installedCSV": installed, "state": state}));
            // Plans are made from stored statuses, so that all Subscriptions of a namespace come to the same one.
            if subscription["status"] == before && is_pending(&subscription) {
                subscription["status"]["installPlanRef"] = plan(context, &subscription)?;
            }
        }
    }
    if subscription["status"] != before {
        subscription["status"]["lastUpdated"] = json!(now());
    }
    context.save_status(&mut subscription)
}

/// The CSV to aim at.
fn resolve(subscription: &Value, installed: Option<&Value>) -> Result<String, String> {
    let [name, channel, source, source_namespace, starting] =
        ["name", "channel", "source", "sourceNamespace", "startingCSV"]
            .map(|field| subscription.text(&format!("/spec/{field}")));
    let none = |what: String| {
        format!(
            "constraints not satisfiable: no operators found {what} referenced by subscription {}",
            subscription.name()
        )
    };
    if (source, source_namespace) != (catalog::NAME, catalog::NAMESPACE) {
        return Err(none(format!("from catalog {source} in namespace {source_namespace}")));
    }
    let package = catalog::package(name).ok_or_else(|| none(format!("in package {name} in the catalog")))?;
    let csvs = package
        .channel(channel)
        .ok_or_else(|| none(format!("in channel {channel} of package {name} in the catalog")))?;
    match installed {
        Some(csv) if subscription.text(CURRENT).is_empty() => Err(format!(
            "constraints not satisfiable: clusterserviceversion {} exists and is not referenced by a subscription",
            csv.name()
        )),
        Some(csv) => {
            let is_running = csv["status"]["phase"] == "Succeeded";
            let next = csvs.into_iter().find(|next| is_running && next.as_str() > csv.name());
            Ok(next.unwrap_or_else(|| csv.name().into()))
        }
        None => {
            let first = csvs.into_iter().rfind(|csv| starting.is_empty() || csv == starting);
            first.ok_or_else(|| none(format!("with name {starting} in package {name} in the catalog")))
        }
    }
}

fn is_pending(subscription: &Value) -> bool {
    subscription.text(CURRENT) != subscription.text(INSTALLED)
}

/// A reference to the plan for all that is pending in the namespace. One manual Subscription makes it manual.
fn plan(context: &Context, subscription: &Value) -> Result<Value> {
    let all = context.cached_list(SUBSCRIPTION, subscription.namespace());
    let pending: Vec<_> = all.iter().filter(|it| is_pending(it)).map(|it| (it.uid(), it.text(CURRENT))).collect();
    let mut hasher = DefaultHasher::new();
    pending.hash(&mut hasher);
    let key = INSTALL_PLAN.key(subscription.namespace(), &format!("install-{:05x}", hasher.finish() >> 44));
    if context.cached(&key).is_none() {
        let is_manual = all.iter().any(|it| it["spec"]["installPlanApproval"] == "Manual");
        context.create_if_absent(&key.object(json!({
            "metadata": {"ownerReferences": all.iter().map(|it| it.owner_reference()).collect::<Vec<_>>()},
            "spec": {
                "approval": if is_manual { "Manual" } else { "Automatic" },
                "approved": !is_manual,
                "clusterServiceVersionNames": pending.iter().map(|(_, csv)| csv).collect::<Vec<_>>(),
            },
        })))?;
    }
    Ok(json!({"apiVersion": key.kind.api_version, "kind": key.kind.name, "namespace": key.namespace, "name": key.name}))
}
