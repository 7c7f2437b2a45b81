//! Carries out approved InstallPlans, and starts the operators of the CSVs that they make.

use anyhow::Result;
use serde_json::{Value, json};

use super::catalog::{self, ALL_NAMESPACES, OWN_NAMESPACE, Package};
use super::{Installed, csvs_of, step};
use crate::kinds::{CLUSTER_SERVICE_VERSION, OPERATOR_GROUP};
use crate::{Context, Failure, Kind, Object, Step};

pub fn execute(context: &Context, mut plan: Value) -> Result<()> {
    let phase = if plan["status"]["phase"] == "Complete" {
        return Ok(());
    } else if plan["spec"]["approved"] != true {
        "RequiresApproval"
    } else if context.cached_list(OPERATOR_GROUP, plan.namespace()).len() != 1 {
        "Installing"
    } else {
        for name in plan.items("/spec/clusterServiceVersionNames").iter().filter_map(Value::as_str) {
            let Some((package, version)) = catalog::bundle(name) else { continue };
            let csv =
                CLUSTER_SERVICE_VERSION.key(plan.namespace(), name).object(json!({"spec": spec(package, version)}));
            context.create_if_absent(&csv)?;
        }
        "Complete"
    };
    plan["status"] = json!({"phase": phase, "catalogSources": [catalog::NAME]});
    context.save_status(&mut plan)
}

fn spec(package: &Package, version: &str) -> Value {
    let owned = |kind: &Kind| json!({"name": format!("{}.{}", kind.plural, kind.group()), "kind": kind.name, "version": kind.version()});
    let unserved = |(crd, kind, version): &(&str, &str, &str)| json!({"name": crd, "kind": kind, "version": version});
    let owned = Vec::from_iter(package.owned.iter().map(owned).chain(package.also_owned.iter().map(unserved)));
    json!({
        "displayName": package.name,
        "version": version,
        "install": {"strategy": "deployment"},
        "customresourcedefinitions": {"owned": owned},
    })
}

pub fn run(context: &Context, mut csv: Value) -> Result<()> {
    let Some((package, _)) = catalog::bundle(csv.name()) else { return Ok(()) };
    let step = match targets(context, &csv, package) {
        Ok(targets) => {
            csv["metadata"]["annotations"]["olm.targetNamespaces"] = json!(targets);
            context.save(&mut csv)?;
            context.step(step::INSTALL)
        }
        Err(failure) => Step::Fail(failure),
    };
    let (phase, Failure { reason, message }) = match step {
        Step::Wait => {
            ("Installing", Failure::new("InstallWaiting", "installing: waiting for deployment to become ready"))
        }
        Step::Fail(failure) => ("Failed", failure),
        Step::Go => {
            context.install(package.stand_in)?;
            context.state::<Installed>().0.lock().unwrap().insert(package.name);
            let all = csvs_of(context, package.name, csv.namespace());
            all.iter().filter(|old| old.name() < csv.name()).try_for_each(|old| context.delete(&old.key()))?;
            ("Succeeded", Failure::new("InstallSucceeded", "install strategy completed with no errors"))
        }
    };
    csv["status"].merge(&json!({"phase": phase, "reason": reason, "message": message}));
    context.save_status(&mut csv)
}

/// The namespaces that the operator serves, as OLM lists them: none stands for all.
fn targets(context: &Context, csv: &Value, package: &Package) -> Result<String, Failure> {
    let groups = context.cached_list(OPERATOR_GROUP, csv.namespace());
    let targets: Vec<_> = match &groups[..] {
        [group] => group.items("/spec/targetNamespaces").iter().filter_map(Value::as_str).collect(),
        [] => return Err(Failure::new("NoOperatorGroup", "csv in namespace with no operatorgroups")),
        _ => {
            return Err(Failure::new("TooManyOperatorGroups", "csv created in namespace with multiple operatorgroups"));
        }
    };
    let mode = if targets.is_empty() { ALL_NAMESPACES } else { OWN_NAMESPACE };
    if package.install_modes.contains(&mode) {
        Ok(targets.join(","))
    } else {
        Err(Failure::new("UnsupportedOperatorGroup", format!("{mode} InstallModeType not supported")))
    }
}
