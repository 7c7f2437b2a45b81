//! Resolves a Subscription, one version at a time, and plans for its whole namespace at once.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;
use serde_json::{Value, json};

use super::{catalog, csvs_of, step};
use crate::kinds::{CLUSTER_SERVICE_VERSION, INSTALL_PLAN, SUBSCRIPTION};
use crate::{Context, Failure, Object, Step, now};

const CURRENT: &str = "/status/currentCSV";
const INSTALLED: &str = "/status/installedCSV";
const PLAN_NAME: &str = "/status/installPlanRef/name";
const PLAN_GENERATION: &str = "/status/installPlanGeneration";

pub fn reconcile(context: &Context, mut subscription: Value) -> Result<()> {
    let before = subscription["status"].clone();
    let installed = csvs_of(context, subscription.text("/spec/name"), subscription.namespace()).pop();
    if has_lost_its_plan(context, &subscription)? {
        let generation = subscription.number(PLAN_GENERATION) + 1;
        subscription["status"].merge(
            &json!({"currentCSV": null, "installPlanRef": null, "state": null, "installPlanGeneration": generation}),
        );
        return context.save_status(&mut subscription);
    }
    let resolution = match context.step(step::RESOLVE) {
        Step::Wait => return Ok(()),
        Step::Go if all_wait_for_plans(context, subscription.namespace()) => Ok(subscription.text(CURRENT).to_owned()),
        Step::Fail(failure) => Err(failure),
        Step::Go => {
            resolve(&subscription, installed.as_deref()).map_err(|why| Failure::new("ConstraintsNotSatisfiable", why))
        }
    };
    match resolution {
        Err(Failure { reason, message }) => {
            subscription.set_plain_condition("ResolutionFailed", "True", &reason, &message);
        }
        Ok(next) if next != subscription.text(CURRENT) && context.step(step::UNPACK) == Step::Wait => {
            subscription.set_plain_condition("BundleUnpacking", "True", "UnpackingInProgress", "");
        }
        Ok(next) => {
            subscription.remove_condition("BundleUnpacking");
            if next != subscription.text(CURRENT) {
                subscription["status"].merge(&json!({"installPlanRef": null}));
            }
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

fn waits_for_plan(subscription: &Value) -> bool {
    subscription["status"]["state"] == "UpgradePending" && !subscription.text(PLAN_NAME).is_empty()
}

/// OLM then resolves nothing in the namespace, whatever changes in a Subscription's spec or in a catalog.
fn all_wait_for_plans(context: &Context, namespace: &str) -> bool {
    context.cached_list(SUBSCRIPTION, namespace).iter().all(|subscription| {
        let awaited = CLUSTER_SERVICE_VERSION.key(namespace, subscription.text(CURRENT));
        waits_for_plan(subscription) && context.cached(&awaited).is_none()
    })
}

/// Deleting the plan that a Subscription waits for makes OLM resolve again.
fn has_lost_its_plan(context: &Context, subscription: &Value) -> Result<bool> {
    let plan = INSTALL_PLAN.key(subscription.namespace(), subscription.text(PLAN_NAME));
    Ok(waits_for_plan(subscription) && context.cached(&plan).is_none() && context.get(&plan)?.is_none())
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
        Some(csv) if subscription.text(CURRENT).is_empty() && subscription.text(INSTALLED).is_empty() => Err(format!(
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
    !["", subscription.text(INSTALLED)].contains(&subscription.text(CURRENT))
}

/// A reference to the plan for all that is pending in the namespace. One manual Subscription makes it manual.
fn plan(context: &Context, subscription: &Value) -> Result<Value> {
    let all = context.cached_list(SUBSCRIPTION, subscription.namespace());
    let pending: Vec<_> = all.iter().filter(|it| is_pending(it)).map(|it| (it.uid(), it.text(CURRENT))).collect();
    let mut hasher = DefaultHasher::new();
    (&pending, Vec::from_iter(all.iter().map(|it| it.number(PLAN_GENERATION)))).hash(&mut hasher);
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
