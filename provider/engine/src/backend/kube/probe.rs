//! Checking a CRD while some inputs are still unknown, so that no whole object can be sent as a dry run. The *probe* is
//! a partial object with only the newer fields that the known inputs need.
//!
//! For example, a cluster's `azure` block is unknown until its infrastructure has been built. Without the probe, an
//! operator that is too old for the cluster would come to light only after that.

use schema::{Block, Diagnostics, Draft, Result, Value};
use serde_json::json;

use super::schema_errors::{SourceInputs, extra_spec_of};
use super::{Desired, KubeResource, Role};
use crate::Context;
use crate::kubernetes::Effect;
use crate::values::put;

/// A field that no schema has. With it, the server always refuses the probe at the first step, where it lists the
/// unknown fields. So no webhook sees the incomplete object.
const STOPPER: &str = "terraformProviderHcpProbe";

pub async fn check<R: KubeResource>(draft: &Draft<R>, cx: &Context) -> Result<Diagnostics> {
    let cluster = cx.kubernetes()?;
    if (R::MAIN.may_change_crds)(draft) {
        cluster.expect_new_crds();
    }
    let mut body = json!({});
    new_paths(R::block(), draft.value()).into_iter().for_each(|path| put(&mut body, path, json!({})));
    extra_spec_of(draft.value()).into_iter().for_each(|extra_spec| put(&mut body, "", extra_spec));
    if body == json!({}) {
        return Ok(Diagnostics::default());
    }
    put(&mut body, STOPPER, true.into());

    let mut key = R::MAIN.key(draft.value());
    for unknown in key.namespace.iter_mut().chain([&mut key.name]).filter(|name| name.is_empty()) {
        "unknown".clone_into(unknown);
    }
    let request = async { cluster.send_create(&key, &body, Effect::DryRun).await.map(drop) };
    let answer = cluster.shared_dry_run(format!("{} {body}", R::MAIN.kind.name), &key, request).await;
    let mut objections = answer.outcome.err().map(|error| error.objections()).unwrap_or_default();
    objections.retain(|objection| objection.is_unknown_field() && objection.field != STOPPER);
    let main = Desired::new(Role::Main, key, body);
    Ok(SourceInputs::of_draft(draft).explain(&main, &objections, &cluster, cx))
}

/// The paths that older releases of the CRD lack, and that the attributes with known values need.
fn new_paths(block: &Block, value: &Value) -> Vec<&'static str> {
    let mut paths = Vec::new();
    for field in block.inputs() {
        let value = value.get(field.name);
        if *value == Value::Unknown || field.same(value, &Value::Null) {
            continue;
        }
        let needed = field.behaviour.since.iter().filter(|since| (since.applies_to)(value));
        paths.extend(needed.filter_map(|since| since.new_path));
        paths.extend(field.single_block().into_iter().flat_map(|body| new_paths(body, value)));
    }
    paths
}
