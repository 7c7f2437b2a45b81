//! The inventory's life: nothing at all to do, unless it keeps Konvoy's objects.

use async_trait::async_trait;
use tfplugin::{Diagnostic, Diagnostics, Draft, ImportKey, Result, Text};

use super::konvoy::{self, Pools};
use super::{Inventory, Outputs, host_checks, hosts};
use crate::kubernetes::{Key, Snapshot};
use crate::lifecycle::{
    Context, Definition, DryRun, Found, Imported, Inputs, Ownership, Reading, Resource, Role, Write, marks,
};
use crate::messages::abridged;
use crate::resources::upi::site::Phase;
use crate::values::{DomainName, NamespacedName};

#[async_trait]
impl Definition for Inventory {
    const TYPE: &'static str = "upi_inventory";
    const GUARDED: bool = true;
    type Outputs = Outputs;

    fn is_precious(&self) -> bool {
        self.kept_pools().is_some()
    }

    fn foresee(planned: &mut Draft<Self>) -> Draft<Outputs> {
        let (blocks, map) = (planned.get(Self::HOST), planned.get(Self::HOSTS));
        if let (None, Some(blocks), Some(map)) = (planned.get(Self::CONTROL_PLANE_SCHEDULABLE), blocks, map) {
            planned.set(Self::CONTROL_PLANE_SCHEDULABLE, Some(hosts::needs_schedulable_control_plane(&blocks, &map)));
        }
        let outputs = planned.complete().and_then(|inventory| inventory.derive_outputs());
        outputs.map_or_else(|_| Draft::unknown(), |outputs| Draft::from(&outputs))
    }

    fn review(&self, _: &Draft<Outputs>, next: &Draft<Self>) -> Diagnostics {
        let Ok(next) = next.complete() else { return Diagnostics::default() };
        // The configuration's own check does not see a value that was chosen earlier and kept. An inventory that fails
        // that check already may be a running cluster's, and must stay free to change.
        let check = |inventory: &Self| {
            let Self { control_plane_schedulable, host, hosts, phase, base_domain, .. } = inventory;
            host_checks::routers_have_a_place(control_plane_schedulable, host, hosts, phase, base_domain)
        };
        let loses_last_worker = hosts::topology(&next.host, &next.hosts).workers == 0;
        let verdict = if check(self).is_ok() || loses_last_worker { check(&next) } else { Ok(()) };
        let mut found = Diagnostics::from(verdict).at(Self::CONTROL_PLANE_SCHEDULABLE);
        if (self.phase, next.phase) == (Phase::Bootstrap, Phase::Installed) && next.base_domain.is_some() {
            let detail = "Load the new files on the helper, power off the bootstrap host, and boot the workers. Delete \
                          bootstrap.ign from the web server: it holds the cluster's keys.";
            found.add(Diagnostic::warning("The bootstrap host leaves every file", detail));
        }
        if (self.phase, next.phase) == (Phase::Installed, Phase::Bootstrap) && next.base_domain.is_some() {
            let detail = "goes back from \"installed\", so the load balancer would send the API's traffic to the \
                          bootstrap host again. Unless you are installing a new cluster, undo the change.";
            found.add(Diagnostic::warning("The bootstrap host returns to every file", detail).at(Self::PHASE));
        }
        found
    }

    async fn losses(&self, next: &Draft<Self>, cx: &Context) -> Result<Vec<String>> {
        let next = self.is_precious().then(|| next.complete().ok()).flatten();
        let Some(pools) = next.as_ref().and_then(Self::kept_pools) else { return Ok(Vec::new()) };
        Ok(pools.strays(&pools.neighbours(cx).await?).into_iter().filter_map(konvoy::as_loss).collect())
    }

    async fn lost_by_replacement(&self, cx: &Context) -> Result<Vec<String>> {
        let Some(pools) = self.kept_pools() else { return Ok(Vec::new()) };
        let live = pools.neighbours(cx).await?;
        let objects = pools.objects(&live);
        Ok(objects
            .items
            .iter()
            .filter(|item| item.role != Role::Unwanted)
            .filter_map(|item| konvoy::as_loss(live.get(&item.key)?))
            .collect())
    }

    async fn preflight(&self, _: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        let Some(pools) = self.kept_pools() else { return Ok(Diagnostics::default()) };
        let live = pools.neighbours(cx).await?;
        if let Some(why) = pools.collision(&live) {
            return Ok(cx.obstacle("Two clusters would share a name", why).into());
        }
        let leaving = abridged(pools.leaving(&live), ", ");
        let detail = format!("No host has {leaving}, which the cluster lists. Nothing here drains or wipes a machine.");
        Ok((!leaving.is_empty()).then(|| Diagnostic::warning("Addresses leave Konvoy's inventory", detail)).into())
    }
}

#[async_trait]
impl Resource for Inventory {
    type Live = Snapshot;

    fn id(&self, _: &Snapshot) -> String {
        self.kept_pools().map_or_else(|| self.cluster_name.to_string(), |pools| pools.id())
    }

    fn main_object(&self) -> Option<Key> {
        self.kept_pools().map(|pools| pools.main())
    }

    async fn home(&self, cx: &Context) -> Result<Option<String>> {
        if self.kept_pools().is_some() { cx.cluster_home().await } else { Ok(None) }
    }

    async fn observe(&self, _: &Ownership, cx: &Context) -> Result<Snapshot> {
        let Some(pools) = self.kept_pools() else { return Ok(Snapshot::default()) };
        let cluster = cx.kubernetes()?;
        let mut live = cluster.snapshot(&[pools.query()]).await?;
        pools.objects(&live).fetch(&mut live, &cluster).await?;
        Ok(live)
    }

    fn find(&self, live: &Snapshot) -> Found {
        let Some(pools) = self.kept_pools() else { return Found::Unowned };
        match live.get(&pools.main()) {
            Some(main) => Found::Object(marks::of(main)),
            None => Found::without_main(pools.objects(live).leftovers(live)),
        }
    }

    fn read(&self, live: &Snapshot, reading: &mut Reading<Self>) {
        let Some(pools) = self.kept_pools() else { return };
        if let Some((main, block)) = live.get(&pools.main()).zip(reading.inputs.optional(Self::KONVOY)) {
            reading.inputs.set_raw(Self::KONVOY, konvoy::read(block, &self.cluster_name, main));
        }
        // An import has no hosts to compare until it has been applied.
        if !self.hosts().is_empty() {
            reading.drift = pools.drift(live);
        }
    }

    fn outputs(&self, _: &Snapshot) -> Draft<Outputs> {
        self.derive_outputs().map(|outputs| Draft::from(&outputs)).unwrap_or_default()
    }

    async fn dry_run(&self, current: Option<&Self>, has_open_inputs: bool, cx: &Context) -> Result<Diagnostics> {
        let objects = |inventory: &Self| Some(inventory.kept_pools()?.objects(&Snapshot::default()));
        let Some(wanted) = objects(self) else { return Ok(Diagnostics::default()) };
        let (current, inputs) = (current.and_then(objects), Inputs::of(self, has_open_inputs));
        DryRun { wanted, current, inputs, patches_only: false, exact_paths: &[] }.run(cx).await
    }

    async fn write(&self, write: Write<'_, Self>, cx: &Context) -> Result<()> {
        let Write { current, live, ownership } = write;
        let Some(pools) = self.kept_pools() else { return self.derive_outputs().map(drop) };
        let before = current.and_then(Self::kept_pools).map(|current: Pools| current.dropped_by(&pools, live));
        let flags = marks::of_create(ownership, live.get(&pools.main()));
        pools.objects(live).write(before.as_ref(), &flags, live, ownership, cx).await
    }

    async fn finish(&self, live: &mut Snapshot, ownership: &Ownership, cx: &Context) -> Result<()> {
        let Some(pools) = self.kept_pools() else { return Ok(()) };
        marks::clear_flags(&pools.main(), live, ownership, cx).await
    }

    async fn delete(&self, live: Snapshot, ownership: &Ownership, cx: &Context) -> Result<()> {
        let Some(pools) = self.kept_pools() else { return Ok(()) };
        let main = live.get(&pools.main());
        cx.delete_all(&pools.objects(&live).parts_to_delete(&live, ownership)).await?;
        cx.delete_all(main.as_slice()).await
    }

    async fn import(key: ImportKey, cx: &Context) -> Result<Imported<Self>> {
        let refusal = |detail: String| Diagnostic::error("Cannot import", detail);
        let id = match &key {
            ImportKey::Id(id) => id.trim(),
            ImportKey::Identity(identity) => identity.get(Self::CLUSTER_NAME.name()).as_str().unwrap_or_default(),
        };
        let (name, query) = match (NamespacedName::parse(id), DomainName::parse(id)) {
            (Ok(id), _) => (id.name.to_string(), konvoy::main_key(&id.namespace, &id.name).into()),
            (_, Ok(name)) => (name.to_string(), konvoy::all_of(&name)),
            _ => return Err(refusal(format!("{id:?} is not valid: expected namespace/cluster_name."))),
        };
        let mut found = cx.kubernetes()?.list(&query).await?;
        let main_name = konvoy::main_key("", &name).name;
        found.retain(|pool| pool.key.name == main_name);
        let [main] = found.as_slice() else {
            let count = found.len();
            return Err(refusal(format!(
                "{id:?} matches {count} PreprovisionedInventories named {main_name}. The ID is namespace/cluster_name."
            )));
        };
        let mut inputs = Draft::default();
        inputs.set_raw(Self::CLUSTER_NAME, name.as_str());
        inputs.set_raw(Self::KONVOY, konvoy::read(Draft::default(), &name, main));
        Ok(Imported { id: main.key.beside(main.key.kind, &name).id(), inputs })
    }
}
