//! `upi_cluster`.
//!
//! `request` checks one certificate request, `admission` decides among all of them, and `progress` says what is still
//! missing. All three are pure: this file does the watching and the approving.

mod admission;
mod progress;
mod request;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use admission::{Admission, Approval};
use async_trait::async_trait;
use engine::kubernetes::{Kind, NODE, Query, Snapshot};
use engine::messages::listing;
use engine::values::{GoDuration, put};
use engine::{Context, Definition, Readiness, Type, WaitResource};
use futures::future::try_join_all;
use jiff::Timestamp;
use request::Round;
use schema::{Diagnostic, Diagnostics, Draft, Result, Schema};
use serde_json::json;
use tokio::time::timeout;

use super::site::{Phase, Site};

const REQUEST: Kind =
    Kind::new("certificates.k8s.io/v1", "CertificateSigningRequest", "certificatesigningrequests").cluster_wide();

/// How often the wait judges again without an event, because requests grow old and operators settle as time passes.
const TICK: Duration = Duration::from_secs(2);
const APPROVALS_AT_ONCE: usize = 10;

/// Lets the inventory's hosts join the cluster, and waits until they are Ready and the installation is complete. It
/// approves certificate requests only during an apply, and only for the inventory's hosts. It never denies a request.
/// It never drains or deletes a Node, not even on destroy or when a host leaves the inventory.
#[derive(Clone, Debug, Schema)]
pub struct Cluster {
    /// The `inventory` output of a `upi_inventory`.
    #[schema(local, check = is_past_bootstrap)]
    inventory: Site,
    /// A request to join that is older than this is not approved. A kubelet that is still running sends a new request.
    #[schema(local, default = "2h")]
    max_request_age: GoDuration,
    /// How long every cluster operator must have stopped progressing before the installation counts as complete.
    #[schema(local, default = "30s")]
    settle_time: GoDuration,
}

#[derive(Schema)]
pub struct Outputs {
    /// The address of the API.
    #[schema(follows(inventory, drift))]
    api_url: Option<String>,
    /// The address of the web console.
    #[schema(follows(inventory, drift))]
    console_url: Option<String>,
    /// The newest version that the cluster has completed.
    version: Option<String>,
    /// The names of the Nodes, by host.
    #[schema(follows(inventory, drift))]
    nodes: BTreeMap<String, String>,
    /// The certificate requests that are left pending, by name, each with the reason.
    #[schema(follows(inventory, max_request_age, drift))]
    pending_requests: BTreeMap<String, String>,
}

fn is_past_bootstrap(site: &Site) -> Option<Diagnostic> {
    let detail = "workers boot after the bootstrap host has left the load balancer. Apply `upi_bootstrap` first, and \
                  add this resource together with `phase = \"installed\"`.";
    (site.phase == Phase::Bootstrap).then(|| Diagnostic::warning("The inventory is in its bootstrap phase", detail))
}

/// Advice for an installation whose routers need the control plane, though its Ignition files made it unschedulable.
fn router_advice(site: &Site) -> Option<String> {
    site.stranded_routers().map(|why| {
        format!(
            "The control plane is not schedulable, and {why}. Unless you have placed the routers yourself, set \
             spec.mastersSchedulable to true in schedulers.config.openshift.io/cluster, set \
             `control_plane_schedulable = true` in the inventory, and load its new files."
        )
    })
}

fn urls(site: &Site) -> Draft<Outputs> {
    let mut outputs = Draft::default();
    outputs.set(Outputs::API_URL, Some(format!("https://{}:6443", site.full_name("api"))));
    outputs.set(Outputs::CONSOLE_URL, Some(format!("https://{}", site.full_name("console-openshift-console.apps"))));
    outputs
}

fn queries() -> Vec<Query> {
    vec![NODE.all(), REQUEST.all(), progress::version_key().into()]
}

impl Cluster {
    fn admission<'a>(&'a self, live: &'a Snapshot) -> Admission<'a> {
        Admission::new(&self.inventory, live, self.max_request_age.0, Timestamp::now())
    }

    fn installation(&self, live: &Snapshot) -> Readiness {
        match (progress::installation(live, self.settle_time.0), router_advice(&self.inventory)) {
            (Readiness::Pending(reason), Some(advice)) => Readiness::Pending(format!("{reason}\n{advice}")),
            (verdict, _) => verdict,
        }
    }

    /// The warnings at the end of a wait.
    fn afterwards(&self, admission: &Admission) -> Diagnostics {
        let site = &self.inventory;
        let unready = listing("The apply did not wait for:", progress::unready(admission, |_| true));
        let exposed = site.nodes().filter(|(_, host)| site.has_pxe() && site.awaits_installation(host));
        let heading = "These hosts have joined, and their iPXE scripts install them again if iPXE cannot boot their disks. \
                       Set `installed = true` on them, and load the new scripts:";
        let exposed = listing(heading, exposed.map(|(name, _)| name));
        let warnings = [("Some Nodes are not Ready", unready), ("A network boot could wipe these hosts", exposed)];
        warnings.into_iter().filter_map(|(summary, list)| Some(Diagnostic::warning(summary, list?))).collect()
    }

    async fn approve(&self, approval: &Approval<'_>, cx: &Context) -> Result<()> {
        let (Approval { request, host, round }, cluster) = (approval, cx.kubernetes()?);
        if *round == Round::Client {
            // Ask the server again, because the watch may lag. Approving a request to join for a Node that exists would
            // give that Node's identity to the requester.
            let names = [host.to_string(), self.inventory.full_name(host)];
            if cluster.snapshot(&names.map(|name| NODE.named(&name).into())).await?.all(NODE).next().is_some() {
                return Ok(());
            }
        }
        let message = format!("Approved by upi_cluster for the host {host} of its inventory.");
        let condition = json!({ "type": "Approved", "status": "True", "reason": "UPIInventory", "message": message });
        let conditions = request.items("status.conditions").iter().cloned().chain([condition]).collect();
        let mut approved = request.json().clone();
        put(&mut approved, "status.conditions", conditions);
        match cluster.replace_subresource(&request.key, "approval", &approved).await {
            // The request has changed or gone since it was checked, and the watch will show how.
            Err(error) if matches!(error.code(), Some(404 | 409)) => Ok(()),
            Err(error) => Err(error.into()),
            Ok(_) => {
                tracing::info!("upi_cluster: approved {} for {host}", request.key);
                Ok(())
            }
        }
    }
}

#[async_trait]
impl Definition for Cluster {
    const TYPE: Type<Self> = Type { timeout: Duration::from_mins(70), ..Type::named("upi_cluster") };
    type Outputs = Outputs;

    fn predict(inputs: &mut Draft<Self>, _: Option<&Draft<Outputs>>) -> Draft<Outputs> {
        inputs.get(Self::INVENTORY).as_ref().map(urls).unwrap_or_default()
    }

    fn validate_update(&self, outputs: &Draft<Outputs>, next: &Draft<Self>) -> Diagnostics {
        let (Some(next), Some(nodes)) = (next.get(Self::INVENTORY), outputs.get(Outputs::NODES)) else {
            return Diagnostics::default();
        };
        let leaving = nodes.values().filter(|node| request::host_named(&next, node).is_none());
        let steps = "\n\nFor each Node, run `oc adm drain <node> --ignore-daemonsets --delete-emptydir-data`, power the host \
                     off, and run `oc delete node <node>`. Then load the inventory's new files on the helper. Wipe the \
                     host's disk, or it rejoins when it starts. A control-plane host must also be removed from etcd.";
        let list = listing("The provider neither drains nor deletes these Nodes:", leaving);
        list.map(|list| Diagnostic::warning("Hosts leave the inventory, but stay in the cluster", list + steps)).into()
    }

    async fn preflight(&self, prior: Option<&Self>, _: &Context) -> Result<Diagnostics> {
        let advice = router_advice(&self.inventory).filter(|_| prior.is_none());
        Ok(advice.map(|advice| Diagnostic::warning("The routers may have no place", advice)).into())
    }
}

#[async_trait]
impl WaitResource for Cluster {
    fn id(&self) -> String {
        self.inventory.domain()
    }

    fn related(&self) -> Vec<Query> {
        queries().into_iter().collect()
    }

    fn drift(&self, live: &Snapshot) -> Vec<String> {
        let admission = self.admission(live);
        let absent = admission.absent().map(|host| format!("{host} has no Node."));
        let renewals = admission.approvals.iter().filter(|approval| approval.round == Round::Serving);
        let renewals: BTreeSet<_> = renewals.map(|it| format!("{} asks for a serving certificate.", it.host)).collect();
        absent.chain(renewals).collect()
    }

    fn outputs(&self, live: &Snapshot) -> Draft<Outputs> {
        let Admission { nodes, refusals, .. } = self.admission(live);
        let mut outputs = urls(&self.inventory);
        outputs.set(Outputs::VERSION, progress::completed_version(live).map(str::to_owned));
        outputs
            .set(Outputs::NODES, nodes.iter().map(|(host, node)| (host.to_string(), node.key.name.clone())).collect());
        outputs.set(Outputs::PENDING_REQUESTS, refusals);
        outputs
    }

    async fn wait(&self, live: &mut Snapshot, is_first: bool, cx: &Context) -> Result<()> {
        let mut waiter = cx.watch(queries().into_iter().chain([progress::OPERATOR.all()]).collect())?;
        let mut joining = BTreeSet::new();
        *live = waiter.next().await?;
        loop {
            let admission = self.admission(live);
            joining.extend(admission.absent().cloned());
            // Only the first wait includes the installation. A worker that is added later need not wait for an upgrade
            // to end.
            let installation = is_first.then(|| self.installation(live));
            let verdict = progress::hosts(&admission, &joining, is_first).into_iter().chain(installation).collect();
            let refusals = admission.refusals.iter().map(|(name, why)| format!("{name}: {why}"));
            let refusals = listing("These stay pending:", refusals);
            let verdict = match (verdict, &refusals) {
                (Readiness::Pending(reason), Some(refusals)) => Readiness::Pending(format!("{reason}\n{refusals}")),
                (verdict, _) => verdict,
            };
            if waiter.is_done(verdict) {
                cx.report(
                    refusals.map(|list| Diagnostic::warning("Some certificate requests were not approved", list)),
                );
                cx.report(self.afterwards(&admission));
                return Ok(());
            }
            for batch in admission.approvals.chunks(APPROVALS_AT_ONCE) {
                try_join_all(batch.iter().map(|approval| self.approve(approval, cx))).await?;
            }
            if let Ok(latest) = timeout(TICK, waiter.next()).await {
                *live = latest?;
            }
        }
    }
}
