//! `metallb_instance`.

use async_trait::async_trait;
use engine::kubernetes::{NODE, Object, Snapshot};
use engine::values::{DnsLabel, LabelKey, Labels, Toleration};
use engine::{Context, Definition, Dependents, InUse, KubeResource, MainObject, Metadata, Readiness, Type, marks};
use jiff::{SignedDuration, Timestamp};
use schema::{Choice, Diagnostic, Diagnostics, Result, Schema};

use super::leases::Lease;
use super::{IP_ADDRESS_POOL, METALLB, clusters, ranges_of};

/// Has the MetalLB operator run MetalLB: its controller, and a speaker on each node.
#[derive(Clone, Debug, Schema)]
pub struct Instance {
    /// The namespace that the operator is installed in.
    #[schema(identity, default = "metallb-system")]
    namespace: DnsLabel,
    /// The labels of the nodes that run a speaker. By default, all nodes.
    #[schema(at = "spec.nodeSelector")]
    node_selector: Labels,
    /// The labels of the nodes that may run the controller.
    #[schema(at = "spec.controllerNodeSelector")]
    controller_node_selector: Labels,
    /// Serve only the Services of this `loadBalancerClass`. By default, those that name none.
    #[schema(at = "spec.loadBalancerClass")]
    load_balancer_class: Option<LabelKey>,
    /// What speaks BGP. By default the operator chooses. `native` does not work on OpenShift.
    #[schema(at = "spec.bgpBackend")]
    bgp_backend: Option<BgpBackend>,
    /// How much the controller and the speakers log.
    #[schema(at = "spec.logLevel")]
    log_level: Option<LogLevel>,
    #[schema(flatten)]
    metadata: Metadata,
    /// A taint that the speakers tolerate.
    #[schema(block, at = "spec.speakerTolerations")]
    speaker_toleration: Vec<Toleration>,
    /// A taint that the controller tolerates.
    #[schema(block, at = "spec.controllerTolerations")]
    controller_toleration: Vec<Toleration>,
}

#[derive(Clone, Copy, Debug, Choice)]
enum BgpBackend {
    #[schema(rename = "native")]
    Native,
    #[schema(rename = "frr")]
    Frr,
    #[schema(rename = "frr-k8s")]
    FrrK8s,
    #[schema(rename = "frr-k8s-external")]
    FrrK8sExternal,
}

#[derive(Clone, Copy, Debug, Choice)]
enum LogLevel {
    #[schema(rename = "all")]
    All,
    #[schema(rename = "debug")]
    Debug,
    #[schema(rename = "info")]
    Info,
    #[schema(rename = "warn")]
    Warn,
    #[schema(rename = "error")]
    Error,
    #[schema(rename = "none")]
    None,
}

#[async_trait]
impl Definition for Instance {
    const TYPE: Type<Self> = Type { in_use: Some(&Users), ..Type::named("metallb_instance") };
    type Outputs = ();

    /// Warns if `node_selector` matches no node, since the operator reports success even if no speaker runs.
    async fn preflight(&self, _: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        if self.node_selector.is_empty() {
            return Ok(Diagnostics::default());
        }
        let nodes = cx.kubernetes()?.list_for_check(&NODE.all()).await?;
        let unmatched = nodes.is_some_and(|nodes| !nodes.iter().any(|it| it.has_labels(&self.node_selector)));
        let detail = "matches no node. Until one has these labels, nothing announces MetalLB's addresses.";
        Ok(unmatched.then(|| Diagnostic::warning("No speaker will run", detail).at(Self::NODE_SELECTOR)).into())
    }
}

/// Finds what would break without the resource.
struct Users;

#[async_trait]
impl InUse<Instance> for Users {
    async fn dependents<'a>(&self, instance: &'a Instance, _: &Context) -> Result<Option<Dependents<'a>>> {
        Ok(Some(clusters::served_by(&instance.namespace, |_, _| true).as_second_guard()))
    }

    async fn ensure_unused(&self, instance: &Instance, next: Option<&Instance>, cx: &Context) -> Result<Diagnostics> {
        if next.is_some_and(|next| next.load_balancer_class == instance.load_balancer_class) {
            return Ok(Diagnostics::default());
        }
        let blockers = |live: &Snapshot| {
            let ranges: Vec<_> = live.all(IP_ADDRESS_POOL).flat_map(ranges_of).collect();
            let served = Lease::all(live).filter(|lease| ranges.iter().any(|range| range.contains(lease.address)));
            served.map(|lease| lease.blocker(live)).collect()
        };
        let mut queries = Lease::queries(cx).await?;
        queries.push(IP_ADDRESS_POOL.all().within(&instance.namespace));
        cx.refuse_if_blocked(next.is_none(), queries, blockers).await
    }
}

impl KubeResource for Instance {
    const MAIN: MainObject<Self> = MainObject { name: "metallb", ..MainObject::of(METALLB) };

    fn readiness(&self, main: &Object, _: &Snapshot) -> Readiness {
        let key = &main.key;
        let holding = |name| main.condition(name).filter(|condition| condition.is_true());
        if last_pass(main).is_none() || last_pass(main) == marks::update_note(main) {
            Readiness::Pending(format!(
                "The MetalLB operator has not answered {key}. It looks only in the namespace that it is installed in, \
                 and on OpenShift it first waits for the network operator to supply frr-k8s. Its log says more."
            ))
        } else if let Some(degraded) = holding("Degraded") {
            Readiness::Failed(format!("{key} reports {degraded}\nCorrect the setting, or see the operator's log."))
        } else if main.is("Available") {
            Readiness::Ready
        } else {
            let progress = holding("Progressing").map(|condition| format!(" {condition}")).unwrap_or_default();
            Readiness::Pending(format!("{key} waits for its controller and speakers.{progress}"))
        }
    }

    /// Notes the timestamp of the operator's last pass, so that the wait can tell when the operator has answered this
    /// update. The conditions have no `observedGeneration`, but each pass stamps them anew. A timestamp has whole
    /// seconds, so one from the last second is not noted: the next pass might repeat it.
    fn update_note(&self, current: &Self, main: &Object, _: &Snapshot) -> Option<String> {
        let is_old = |stamp: &&str| {
            stamp.parse().is_ok_and(|time| Timestamp::now().duration_since(time) > SignedDuration::from_secs(1))
        };
        let changes = self.render().get("spec") != current.render().get("spec");
        last_pass(main).filter(|_| changes).filter(is_old).map(str::to_owned)
    }
}

fn last_pass(main: &Object) -> Option<&str> {
    main.condition("Available").map(|condition| condition.field("lastTransitionTime"))
}
