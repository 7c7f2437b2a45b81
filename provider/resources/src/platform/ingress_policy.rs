//! `hcp_ingress_policy`.

use async_trait::async_trait;
use engine::kubernetes::{INGRESS_CONTROLLER, Object, Snapshot, patch};
use engine::values::{ObjectName, find, put};
use engine::{Blocker, Context, Definition, Dependents, InUse, KubeResource, MainObject, Readiness, Reading, Type};
use schema::{Diagnostics, Result, Schema};
use serde_json::{Value as Json, json};

use super::kinds::ROUTE;
use crate::hosted::needs;

const ALLOWED: &str = "WildcardsAllowed";
/// An annotation on the controller that records the setting to restore on destroy, while the controller has the other
/// setting. Without it, a resumed create would take its own earlier change for the original setting.
const AFTER_DESTROY: &str = "terraform-provider-hcp/allow-wildcards-after-destroy";

/// Whether one of the cluster's IngressControllers admits wildcard routes, which KubeVirt clusters need for their
/// `*.apps` names. This resource changes only that field, and records the earlier value in an annotation. It never
/// creates or deletes the controller.
#[derive(Clone, Debug, Schema)]
pub struct IngressPolicy {
    /// The IngressController, in `openshift-ingress-operator`.
    #[schema(identity, default = "default")]
    name: ObjectName,
    /// Admit wildcard routes.
    allow_wildcards: bool,
    /// The value of `allow_wildcards` that a destroy restores. By default, the value that the create found. After an
    /// import, a destroy changes nothing.
    #[schema(local, computed)]
    allow_wildcards_after_destroy: Option<bool>,
}

fn allows_wildcards(controller: &Object) -> bool {
    controller.at("spec.routeAdmission.wildcardPolicy") == ALLOWED
}

fn policy(allowed: bool) -> Json {
    json!({ "spec": { "routeAdmission": { "wildcardPolicy": if allowed { ALLOWED } else { "WildcardsDisallowed" } } } })
}

impl IngressPolicy {
    /// Whether the change to `next` stops wildcard routes from being admitted. `next` is `None` for a destroy.
    fn turns_off(&self, next: Option<&Self>) -> bool {
        let after = next.map_or(self.allow_wildcards_after_destroy, |next| Some(next.allow_wildcards));
        self.allow_wildcards && after == Some(false)
    }

    /// The hosted clusters that need this controller's wildcard routes. HyperShift makes such routes only for the
    /// default controller.
    fn served_clusters(&self) -> Dependents<'_> {
        let is_served = |cluster: &Object| &*self.name == "default" && needs::has_wildcard_route(cluster);
        needs::clusters("its console and its routes", is_served).as_second_guard()
    }

    /// The patch that a destroy sends. To disallow wildcards it removes the field, which is how a new cluster has it.
    fn policy_after_destroy(&self, main: &Object) -> Option<Json> {
        let mut patch = match self.allow_wildcards_after_destroy.filter(|after| *after != allows_wildcards(main)) {
            Some(true) => Some(policy(true)),
            Some(false) => patch::difference(&policy(true), &json!({ "spec": {} }), main.json()),
            None => None,
        };
        if main.annotation(AFTER_DESTROY).is_some() {
            patch.get_or_insert(json!({}))["metadata"] = json!({ "annotations": { AFTER_DESTROY: null } });
        }
        patch
    }
}

#[async_trait]
impl Definition for IngressPolicy {
    const TYPE: Type<Self> = Type { in_use: Some(&Users), ..Type::named("hcp_ingress_policy") };
    type Outputs = ();

    async fn fill_defaults(&mut self, cx: &Context) -> Result<()> {
        let found = cx.kubernetes()?.get(&self.key()).await?;
        let noted = found.as_ref().and_then(|controller| controller.annotation(AFTER_DESTROY)?.parse().ok());
        self.allow_wildcards_after_destroy.get_or_insert(noted.unwrap_or(found.as_ref().is_some_and(allows_wildcards)));
        Ok(())
    }
}

/// Finds what would break without the resource.
struct Users;

#[async_trait]
impl InUse<IngressPolicy> for Users {
    async fn dependents<'a>(&self, ingress: &'a IngressPolicy, _: &Context) -> Result<Option<Dependents<'a>>> {
        Ok(ingress.turns_off(None).then(|| ingress.served_clusters()))
    }

    async fn ensure_unused(
        &self,
        ingress: &IngressPolicy,
        next: Option<&IngressPolicy>,
        cx: &Context,
    ) -> Result<Diagnostics> {
        if !ingress.turns_off(next) {
            return Ok(Diagnostics::default());
        }
        let is_served_here = |route: &&Object| {
            route.at("spec.wildcardPolicy") == "Subdomain"
                && route.items("status.ingress").iter().any(|entry| *find(entry, "routerName") == *ingress.name)
        };
        let routes = |live: &Snapshot| live.all(ROUTE).filter(is_served_here).map(Blocker::from).collect();
        let mut found = cx.refuse_if_blocked(next.is_none(), vec![ROUTE.all()], routes).await?;
        if next.is_some() {
            found.add(ingress.served_clusters().refuse(false, cx).await?);
        }
        Ok(found)
    }
}

impl KubeResource for IngressPolicy {
    const MAIN: MainObject<Self> = MainObject {
        namespace: "openshift-ingress-operator",
        is_only_patched: |_| true,
        before_delete: Self::policy_after_destroy,
        ..MainObject::of(INGRESS_CONTROLLER)
    };

    fn render(&self) -> Json {
        let mut controller = policy(self.allow_wildcards);
        if let Some(after) = self.allow_wildcards_after_destroy.filter(|after| *after != self.allow_wildcards) {
            put(&mut controller, "metadata.annotations", json!({ AFTER_DESTROY: after.to_string() }));
        }
        controller
    }

    fn read(reading: &mut Reading<Self>, _: Option<&Self>, main: &Object, _: &Snapshot) {
        reading.inputs.set(Self::ALLOW_WILDCARDS, allows_wildcards(main));
    }

    fn readiness(&self, main: &Object, _: &Snapshot) -> Readiness {
        match main.condition("Available").filter(|_| main.is_observed()) {
            Some(available) if available.is_true() => Readiness::Ready,
            Some(unavailable) => Readiness::Pending(format!("{} reports {unavailable}", main.key)),
            None => Readiness::Pending(format!("The ingress operator has not seen the change to {} yet.", main.key)),
        }
    }
}
