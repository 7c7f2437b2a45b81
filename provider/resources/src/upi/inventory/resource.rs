//! The lifecycle of `upi_inventory`. It has nothing to read or write, unless it keeps Konvoy's objects.

use async_trait::async_trait;
use engine::kubernetes::{Key, Snapshot};
use engine::messages::abridged;
use engine::values::{DomainName, NamespacedName};
use engine::{
    Backend, Context, Definition, DryRun, Found, ImportSource, Imported, Ownership, Protection, Reading, Role,
    SourceInputs, Successor, Type, Write, marks,
};
use schema::{Diagnostic, Diagnostics, Draft, ErrorKind, Result, Text};

use super::pools::{self, Pools};
use super::{Inventory, Outputs, host_checks, hosts, konvoy};
use crate::upi::site::Phase;

#[async_trait]
impl Definition for Inventory {
    const TYPE: Type<Self> = Type {
        protection: Protection::Always,
        is_precious: |inventory| inventory.kept_pools().is_some(),
        ..Type::named("upi_inventory")
    };
    type Outputs = Outputs;

    fn predict(inputs: &mut Draft<Self>, _: Option<&Draft<Outputs>>) -> Draft<Outputs> {
        let (blocks, map) = (inputs.get(Self::HOST), inputs.get(Self::HOSTS));
        if let (None, Some(blocks), Some(map)) = (inputs.get(Self::CONTROL_PLANE_SCHEDULABLE), blocks, map) {
            inputs.set(Self::CONTROL_PLANE_SCHEDULABLE, Some(hosts::needs_schedulable_control_plane(&blocks, &map)));
        }
        let outputs = inputs.complete().and_then(|inventory| inventory.derive_outputs());
        outputs.map_or_else(|_| Draft::unknown(), |outputs| Draft::from(&outputs))
    }

    fn validate_update(&self, _: &Draft<Outputs>, next: &Draft<Self>) -> Diagnostics {
        let Ok(next) = next.complete() else { return Diagnostics::default() };
        // Validation sees only the configuration, and not a `control_plane_schedulable` that was chosen earlier and
        // kept, so check again here. An inventory that already fails the check may describe a running cluster. It stays
        // free to change, as long as a worker is left.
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

    async fn preflight(&self, _: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        let Some(pools) = self.kept_pools() else { return Ok(Diagnostics::default()) };
        let live = pools.neighbours(cx).await?;
        if let Some(why) = pools.collision(&live) {
            return Ok(cx.error_at_apply("Two clusters would share a name", why).of_kind(ErrorKind::Conflict).into());
        }
        let leaving = abridged(pools.leaving(&live), ", ");
        let detail = format!("No host has {leaving}, which the cluster lists. Nothing here drains or wipes a machine.");
        let mut found = Diagnostics::default();
        found.add((!leaving.is_empty()).then(|| Diagnostic::warning("Addresses leave Konvoy's inventory", detail)));
        // Only a warning, because the Secret may be made later. A user who may not read Secrets is told nothing.
        let secret = pools.ssh_secret();
        if let Ok(None) = cx.kubernetes()?.get(&secret).await {
            let detail = format!(
                "{secret} does not exist, so Konvoy cannot log in to the hosts. Create it with the private key as \
                 `ssh-privatekey`, or name another Secret in `ssh_private_key_secret_name`."
            );
            found.add(Diagnostic::warning("The SSH key's Secret is missing", detail).at(Self::KONVOY));
        }
        Ok(found)
    }

    async fn losses(&self, successor: Successor<'_, Self>, cx: &Context) -> Result<Vec<String>> {
        match successor {
            Successor::Update(next) => {
                let next = self.kept_pools().is_some().then(|| next.complete().ok()).flatten();
                let Some(pools) = next.as_ref().and_then(Self::kept_pools) else { return Ok(Vec::new()) };
                Ok(pools.strays(&pools.neighbours(cx).await?).into_iter().filter_map(pools::as_loss).collect())
            }
            Successor::Replacement => {
                let Some(pools) = self.kept_pools() else { return Ok(Vec::new()) };
                let live = pools.neighbours(cx).await?;
                let objects = pools.objects(&live);
                Ok(objects
                    .items
                    .iter()
                    .filter(|item| item.role != Role::Unwanted)
                    .filter_map(|item| pools::as_loss(live.get(&item.key)?))
                    .collect())
            }
        }
    }
}

#[async_trait]
impl Backend<Self> for Inventory {
    type Live = Snapshot;

    fn id(inventory: &Self, _: &Snapshot) -> String {
        inventory.kept_pools().map_or_else(|| inventory.cluster_name.to_string(), |pools| pools.id())
    }

    fn main_object(inventory: &Self) -> Option<Key> {
        inventory.kept_pools().map(|pools| pools.main())
    }

    async fn target(inventory: &Self, cx: &Context) -> Result<Option<String>> {
        if inventory.kept_pools().is_some() { cx.cluster_target().await } else { Ok(None) }
    }

    async fn observe(inventory: &Self, _: &Ownership, cx: &Context) -> Result<Snapshot> {
        let Some(pools) = inventory.kept_pools() else { return Ok(Snapshot::default()) };
        let cluster = cx.kubernetes()?;
        let mut live = cluster.snapshot(&[pools.query()]).await?;
        pools.objects(&live).fetch(&mut live, &cluster).await?;
        Ok(live)
    }

    fn find(inventory: &Self, live: &Snapshot) -> Found {
        let Some(pools) = inventory.kept_pools() else { return Found::Unowned };
        match live.get(&pools.main()) {
            Some(main) => Found::Object(marks::of(main)),
            None => Found::without_main(pools.objects(live).leftovers(live)),
        }
    }

    fn read(inventory: &Self, live: &Snapshot, reading: &mut Reading<Self>) {
        let Some(pools) = inventory.kept_pools() else { return };
        if let Some((main, block)) = live.get(&pools.main()).zip(reading.inputs.optional(Self::KONVOY)) {
            reading.inputs.set_raw(Self::KONVOY, konvoy::read(block, &inventory.cluster_name, main));
        }
        // An import has no hosts to compare until it has been applied.
        if !inventory.hosts().is_empty() {
            reading.drift = pools.drift(live);
        }
    }

    fn outputs(inventory: &Self, _: &Snapshot) -> Draft<Outputs> {
        inventory.derive_outputs().map(|outputs| Draft::from(&outputs)).unwrap_or_default()
    }

    async fn dry_run(current: Option<&Self>, next: &Self, has_open_inputs: bool, cx: &Context) -> Result<Diagnostics> {
        let objects = |inventory: &Self| Some(inventory.kept_pools()?.objects(&Snapshot::default()));
        let Some(wanted) = objects(next) else { return Ok(Diagnostics::default()) };
        let (current, inputs) = (current.and_then(objects), SourceInputs::of(next, has_open_inputs));
        DryRun { wanted, current, inputs, is_only_patched: false, exact_paths: &[] }.run(cx).await
    }

    async fn write(inventory: &Self, write: Write<'_, Self, Self::Live>, cx: &Context) -> Result<()> {
        let Write { current, live, ownership } = write;
        let Some(pools) = inventory.kept_pools() else { return inventory.derive_outputs().map(drop) };
        let before = current.and_then(Self::kept_pools).map(|current: Pools| current.dropped_by(&pools, live));
        let flags = marks::of_create(ownership, live.get(&pools.main()));
        pools.objects(live).write(before.as_ref(), &flags, live, ownership, cx).await
    }

    async fn finish(inventory: &Self, live: &mut Snapshot, ownership: &Ownership, cx: &Context) -> Result<()> {
        let Some(pools) = inventory.kept_pools() else { return Ok(()) };
        marks::clear_flags(&pools.main(), live, ownership, cx).await
    }

    async fn delete(inventory: &Self, live: Snapshot, ownership: &Ownership, cx: &Context) -> Result<()> {
        let Some(pools) = inventory.kept_pools() else { return Ok(()) };
        let main = live.get(&pools.main());
        cx.delete_all(&pools.objects(&live).parts_to_delete(&live, ownership)).await?;
        cx.delete_all(main.as_slice()).await
    }

    async fn import(source: ImportSource, cx: &Context) -> Result<Imported<Self>> {
        let refusal = |detail: String| source.refusal(detail);
        let id = match &source {
            ImportSource::Id(id) => id.trim(),
            ImportSource::Identity(identity) => identity.get(Self::CLUSTER_NAME.name()).as_str().unwrap_or_default(),
            ImportSource::Manifest(_) => return Err(source.refusal("One object does not describe an inventory.")),
        };
        let (name, query) = match (NamespacedName::parse(id), DomainName::parse(id)) {
            (Ok(id), _) => (id.name.to_string(), pools::main_key(&id.namespace, &id.name).into()),
            (_, Ok(name)) => (name.to_string(), pools::all_of(&name)),
            _ => return Err(refusal(format!("{id:?} is not valid: expected namespace/cluster_name."))),
        };
        let mut found = cx.kubernetes()?.list(&query).await?;
        let main_name = pools::main_key("", &name).name;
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
