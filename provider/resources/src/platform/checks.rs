//! Checks that several of these resources share.

use engine::kubernetes::Object;
use engine::{Context, KubeResource};
use schema::{Diagnostic, Diagnostics, ErrorKind, Importable, Remedy, Result};

use super::kinds::{MULTI_CLUSTER_HUB, SUBSCRIPTION};

/// The checks before creating an object of which a cluster can have only one. No other object of the kind may exist,
/// and the object must be in the namespace of the operator that one of `packages` installs.
pub async fn singleton<R: KubeResource>(resource: &R, packages: &[&str], cx: &Context) -> Result<Diagnostics> {
    let key = &resource.key();
    let live = cx.kubernetes()?.snapshot_for_check([key.kind.all(), SUBSCRIPTION.all()]).await?.visible;
    let mut found = Diagnostics::default();
    for other in live.all(key.kind).filter(|other| other.key != *key) {
        let detail = format!("{} exists, and a cluster can have only one.", other.key);
        let import = Remedy::Import(Importable { resource_type: R::TYPE.name, id: other.key.id() });
        found.add(cx.error_at_apply("There is one already", detail).with_remedy(import));
    }
    let operators =
        live.all(SUBSCRIPTION).filter(|it| it.text("spec.name").is_some_and(|name| packages.contains(&name)));
    let operator_namespaces: Vec<_> =
        operators.filter_map(|subscription| subscription.key.namespace.as_ref()).collect();
    if let (Some(operator_namespace), Some(namespace)) = (operator_namespaces.first(), &key.namespace)
        && !operator_namespaces.contains(&namespace)
    {
        let detail =
            format!("The operator runs in {operator_namespace}, and accepts its {} only there.", key.kind.name);
        found.add(cx.error_at_apply("The operator is in another namespace", detail).at("namespace"));
    }
    Ok(found)
}

/// Refuses to create a multicluster engine, or its operator, on a cluster where ACM manages the engine. This fails the
/// plan already, because the apply would find ACM's own object and wrongly advise importing it.
pub async fn engine_is_acms(cx: &Context) -> Result<Option<Diagnostic>> {
    let live = cx.kubernetes()?.snapshot_for_check([MULTI_CLUSTER_HUB.all()]).await?.visible;
    Ok(live.all(MULTI_CLUSTER_HUB).next().map(|hub| {
        let detail = format!("{} installs and upgrades the multicluster engine itself. Remove this resource.", hub.key);
        Diagnostic::error("ACM manages the engine", detail).of_kind(ErrorKind::Conflict)
    }))
}

/// `headline`, and under it each of the object's conditions that has a message.
pub fn with_conditions(headline: String, object: &Object) -> String {
    let news = object.conditions().filter(|condition| !condition.message().is_empty());
    news.fold(headline, |text, condition| format!("{text}\n  {condition}"))
}
