//! An operator's *operands*: the objects of its CRDs. If an operand has a finalizer, it can be deleted only while the
//! operator runs.

use engine::Blocker;
use engine::kubernetes::{Kind, Object, Query, Snapshot};
use engine::values::find;
use serde_json::Value as Json;

/// Queries for the objects of the CRDs that `csv` owns. The CSV does not say which kinds are namespaced, and a list
/// across all namespaces works for both sorts.
pub fn queries(csv: &Object) -> Vec<Query> {
    csv.items("spec.customresourcedefinitions.owned").iter().filter_map(kind_of).map(Kind::all).collect()
}

/// The operands that have a finalizer, in the namespaces that the operator serves.
pub fn blockers(csv: &Object, queries: &[Query], live: &Snapshot) -> Vec<Blocker> {
    let targets = csv.annotation("olm.targetNamespaces").unwrap_or_default();
    let is_served = |object: &&Object| match object.text("metadata.namespace") {
        Some(namespace) if !targets.is_empty() => targets.split(',').any(|target| target == namespace),
        _ => true,
    };
    let objects = queries.iter().flat_map(|query| live.all(query.kind)).filter(is_served);
    let blockers = objects.filter(|object| !object.items("metadata.finalizers").is_empty()).map(|object| {
        let name = format!("{} {}", object.key.kind.name, object.key.id().trim_start_matches('/'));
        let description = format!("{name}, whose finalizer needs the operator");
        Blocker { description, terminating: object.is_terminating() }
    });
    blockers.collect()
}

/// The kind that an entry of a CSV's `owned` list describes. A `Kind` needs static strings, so these few are leaked,
/// once for each uninstall.
fn kind_of(owned: &Json) -> Option<Kind> {
    let text = |member| find(owned, member).as_str();
    let (plural, group) = text("name")?.split_once('.')?;
    let api_version = format!("{group}/{}", text("version")?);
    Some(Kind::new(api_version.leak(), text("kind")?.to_owned().leak(), plural.to_owned().leak()))
}
