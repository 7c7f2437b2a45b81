//! The `service_allocation` block.

use std::collections::BTreeSet;

use engine::Context;
use engine::kubernetes::{NAMESPACE, Object, Snapshot};
use engine::values::{DnsLabel, Labels, put};
use schema::{Diagnostic, Diagnostics, Draft, Result, Schema};
use serde_json::Value as Json;

use crate::metallb::leases::Lease;
use crate::metallb::selectors;

const NAMESPACE_SELECTORS: &str = "spec.serviceAllocation.namespaceSelectors";
const SERVICE_SELECTORS: &str = "spec.serviceAllocation.serviceSelectors";

#[derive(Clone, Debug, PartialEq, Schema)]
pub struct ServiceAllocation {
    /// The namespaces whose Services are served. They need not exist yet.
    #[schema(min = 1, at = "namespaces")]
    namespaces: BTreeSet<DnsLabel>,
    /// Also serve the Services of the namespaces that have these labels.
    #[schema(exact)]
    namespace_selector: Labels,
    /// Serve only the Services that have these labels.
    #[schema(exact)]
    service_selector: Labels,
    /// Among pools that match a Service, the lowest priority wins. A pool with none comes last.
    #[schema(min = 1, at = "priority")]
    priority: Option<u32>,
}

impl ServiceAllocation {
    pub fn render_selectors(&self, pool: &mut Json) {
        let lists = [(NAMESPACE_SELECTORS, &self.namespace_selector), (SERVICE_SELECTORS, &self.service_selector)];
        for (path, labels) in lists.into_iter().filter(|(_, labels)| !labels.is_empty()) {
            put(pool, path, selectors::render(labels));
        }
    }

    pub fn read_selectors(seen: &mut Draft<Self>, pool: &Object) {
        seen.set_raw(Self::NAMESPACE_SELECTOR, selectors::read(pool, NAMESPACE_SELECTORS));
        seen.set_raw(Self::SERVICE_SELECTOR, selectors::read(pool, SERVICE_SELECTORS));
    }

    pub fn selects_namespaces(&self) -> bool {
        !self.namespace_selector.is_empty()
    }

    /// Whether the pool may serve the lease's Service. `live` must hold the namespaces, if they are selected by label.
    pub fn admits(&self, lease: &Lease, live: &Snapshot) -> bool {
        let namespace = live.get(&NAMESPACE.named(lease.namespace())).filter(|_| self.selects_namespaces());
        let in_scope = (self.namespaces.is_empty() && !self.selects_namespaces())
            || self.namespaces.iter().any(|name| **name == *lease.namespace())
            || namespace.is_some_and(|namespace| namespace.has_labels(&self.namespace_selector));
        in_scope && lease.service.has_labels(&self.service_selector)
    }

    /// Warns if `namespace_selector` matches no namespace, because MetalLB then serves every namespace.
    pub async fn check(&self, cx: &Context) -> Result<Diagnostics> {
        if !self.selects_namespaces() || !self.namespaces.is_empty() {
            return Ok(Diagnostics::default());
        }
        let namespaces = cx.kubernetes()?.list_for_check(&NAMESPACE.all()).await?;
        let open = namespaces.is_some_and(|all| !all.iter().any(|it| it.has_labels(&self.namespace_selector)));
        let detail = "matches no namespace. Until it does, a Service in any namespace that asks for this pool is \
                      served. To close the pool meanwhile, list a name in `namespaces` too.";
        Ok(open.then(|| Diagnostic::warning("The pool is open to all", detail).at(Self::NAMESPACE_SELECTOR)).into())
    }
}
