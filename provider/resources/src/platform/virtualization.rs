//! `hcp_virtualization`.

use std::time::Duration;

use async_trait::async_trait;
use engine::kubernetes::{Kind, Object, Snapshot, mapping};
use engine::values::{DnsLabel, put};
use engine::{Blocker, Context, Definition, Dependents, InUse, KubeResource, MainObject, Metadata, Readiness, Type};
use schema::{Diagnostics, Result, Schema};
use serde_json::{Value as Json, json};

use super::checks::{singleton, with_conditions};
use super::kinds::{DATA_VOLUME, HYPER_CONVERGED, VIRTUAL_MACHINE, VIRTUAL_MACHINE_INSTANCE};
use super::operator::packages::{COMMUNITY_VIRTUALIZATION, VIRTUALIZATION};
use crate::hosted::needs;

/// OpenShift Virtualization: the HyperConverged object, with the operator's defaults. What others set in its spec is
/// kept. Destroy is refused while the cluster has a VM or a DataVolume.
#[derive(Clone, Debug, Schema)]
pub struct Virtualization {
    /// The namespace of the operator.
    #[schema(identity, default = "openshift-cnv")]
    namespace: DnsLabel,
    #[schema(flatten)]
    metadata: Metadata,
}

/// The workloads that block an uninstall. The operator would delete all of them under `uninstallStrategy:
/// RemoveWorkloads`, which anybody may have set.
fn workloads(live: &Snapshot) -> Vec<Blocker> {
    let has_machine = |instance: &Object| live.get(&instance.key.beside(VIRTUAL_MACHINE, &instance.key.name)).is_some();
    let instances = live.all(VIRTUAL_MACHINE_INSTANCE).filter(|instance| !has_machine(instance));
    // Leave out the boot images, which the operator imports by itself.
    let volumes = live.all(DATA_VOLUME).filter(|volume| volume.label("cdi.kubevirt.io/dataImportCron").is_none());
    live.all(VIRTUAL_MACHINE).chain(instances).chain(volumes).map(Blocker::from).collect()
}

#[async_trait]
impl Definition for Virtualization {
    const TYPE: Type<Self> =
        Type { in_use: Some(&Users), timeout: Duration::from_mins(30), ..Type::named("hcp_virtualization") };
    type Outputs = ();

    async fn preflight(&self, prior: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        match prior {
            None => singleton(self, &[VIRTUALIZATION, COMMUNITY_VIRTUALIZATION], cx).await,
            Some(_) => Ok(Diagnostics::default()),
        }
    }
}

/// Finds what would break without the resource.
struct Users;

#[async_trait]
impl InUse<Virtualization> for Users {
    async fn dependents<'a>(&self, _: &'a Virtualization, _: &Context) -> Result<Option<Dependents<'a>>> {
        Ok(Some(needs::clusters("its nodes", needs::has_local_machines)))
    }

    async fn ensure_unused(
        &self,
        _: &Virtualization,
        next: Option<&Virtualization>,
        cx: &Context,
    ) -> Result<Diagnostics> {
        if next.is_some() {
            return Ok(Diagnostics::default());
        }
        let queries = [VIRTUAL_MACHINE, VIRTUAL_MACHINE_INSTANCE, DATA_VOLUME].map(Kind::all);
        cx.refuse_if_blocked(true, queries.into(), workloads).await
    }
}

impl KubeResource for Virtualization {
    const MAIN: MainObject<Self> = MainObject {
        name: "kubevirt-hyperconverged",
        operator_keys: &["app", "deployOVS"],
        ..MainObject::of(HYPER_CONVERGED)
    };

    fn render(&self) -> Json {
        let mut object = mapping::render(self);
        put(&mut object, "spec", json!({}));
        object
    }

    fn readiness(&self, main: &Object, _: &Snapshot) -> Readiness {
        let key = &main.key;
        if !main.is_observed() {
            return Readiness::Pending(format!("The operator has not seen {key} yet."));
        }
        if let Some(refusal) = main.conditions().find(|condition| condition.reason() == "InvalidRequest") {
            return Readiness::Failed(format!("{key} reports {refusal}\nSet `namespace` to that of the operator."));
        }
        if main.is("Available") && main.is("ReconcileComplete") && !main.is("Progressing") && !main.is("Degraded") {
            return Readiness::Ready;
        }
        // The components report `Degraded` until their pods are up, so it is a failure only once nothing is
        // progressing.
        if main.is("Degraded") && !main.is("Progressing") {
            let news = with_conditions(format!("{key} is degraded."), main);
            return Readiness::Failed(format!("{news}\nLook at the pods in {}.", self.namespace));
        }
        Readiness::Pending(with_conditions(format!("{key} is not ready yet."), main))
    }
}
