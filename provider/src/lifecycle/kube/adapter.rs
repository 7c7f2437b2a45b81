//! Every [`KubeResource`] is a [`Resource`].

use async_trait::async_trait;
use serde_json::{Value as Json, json};
use tfplugin::schema::Block;
use tfplugin::{Diagnostic, Diagnostics, Draft, ImportKey, Result, Schema, Value};

use super::converge::converge;
use super::sharing::Spared;
use super::wait::wait;
use super::{Desired, KubeResource, Objects, claim, discovery, marks};
use crate::kubernetes::{Key, Snapshot, mapping};
use crate::lifecycle::{
    Context, Found, Imported, Leftover, Marks, Namesake, Ownership, Readiness, Reading, Resource, Write,
};
use crate::values::find;

#[async_trait]
impl<R: KubeResource> Resource for R {
    type Live = Snapshot;

    const OBJECT_TYPE: Option<(&'static str, &'static str)> = Some((R::KIND.api_version, R::KIND.name));

    fn id(&self, _: &Snapshot) -> String {
        self.key().id()
    }

    fn main_object(&self) -> Option<Key> {
        (!self.patches_only()).then(|| self.key())
    }

    async fn namesake(planned: &Draft<Self>, cx: &Context) -> Result<Option<Namesake>> {
        if Self::decode(&planned.value().without_unknowns()).is_ok_and(|resource| resource.patches_only()) {
            return Ok(None);
        }
        claim::namesake(&discovery::key_of::<R>(planned.value()), cx).await
    }

    async fn mark_held(&self, live: &Snapshot, ownership: &Ownership, held: bool, cx: &Context) -> Result<()> {
        let Some(key) = self.main_object() else { return Ok(()) };
        claim::mark_held(&key, ownership, held, cx).await?;
        // The create may have been cut off before it noted that these now have their main object.
        for part in Objects::of(self, live).own_parts(live, false) {
            if held && part.annotation(marks::PROVISIONAL).is_some() {
                let patch = json!({ "metadata": { "annotations": { marks::PROVISIONAL: null } } });
                cx.kubernetes()?.patch(part, patch).await?;
            }
        }
        Ok(())
    }

    async fn home(&self, cx: &Context) -> Result<Option<String>> {
        cx.cluster_home().await
    }

    async fn observe(&self, _: &Ownership, cx: &Context) -> Result<Snapshot> {
        let cluster = cx.kubernetes()?;
        let own = Objects::of(self, &Snapshot::default()).items.into_iter().map(|item| item.key.into());
        let mut live = cluster.snapshot(&own.chain(self.related()).collect::<Vec<_>>()).await?;
        Objects::of(self, &live).fetch(&mut live, &cluster).await?;
        Ok(live)
    }

    fn find(&self, live: &Snapshot) -> Found {
        match live.get(&self.key()) {
            Some(_) if self.patches_only() => Found::Unowned,
            Some(main) => {
                let lasting_id = R::LASTING_ID.and_then(|path| main.text(path)).map(str::to_owned);
                Found::Object(Marks { lasting_id, ..marks::of(main) })
            }
            None => {
                let by_products = self.remains(live).into_iter().map(|_| Leftover::Incidental);
                Found::without_main(Objects::of(self, live).leftovers(live).into_iter().chain(by_products))
            }
        }
    }

    fn read(&self, live: &Snapshot, reading: &mut Reading<Self>) {
        let Some(main) = live.get(&self.key()) else { return };
        mapping::read(&mut reading.inputs, main.json());
        R::read_rest(&mut reading.inputs, Some(self), main, live);
        // What the inputs show as missing need not be named again.
        let current = reading.inputs.complete();
        let objects = Objects::of(current.as_ref().unwrap_or(self), live);
        reading.drift.extend(objects.stale_copies(live).map(|copy| format!("{} differs from its source.", copy.key)));
        for item in objects.missing(live) {
            match item.generate {
                None => reading.drift.push(format!("{} is missing.", item.key)),
                Some(_) if reading.imported => {}
                Some(_) => reading.warnings.add(lost_key(item)),
            }
        }
        reading.drift.extend(self.drift(live));
        reading.drift.extend(main.annotation(marks::UPDATING).map(|_| "The last update did not finish.".to_owned()));
    }

    fn outputs(&self, live: &Snapshot) -> Draft<R::Outputs> {
        self.status(live.get(&self.key()), live)
    }

    fn writes_the_same_as(&self, other: &Self) -> bool {
        let written = |resource| {
            let items = Objects::of::<R>(resource, &Snapshot::default()).items.into_iter();
            items.map(|item| (item.key, item.role, item.body))
        };
        written(self).eq(written(other))
    }

    async fn changed_secrets(&self, cx: &Context) -> Result<Vec<String>> {
        let cluster = cx.kubernetes()?;
        let mut changed = Objects::of(self, &Snapshot::default()).changed_secrets(&cluster).await?;
        if !self.exact_paths().is_empty()
            && let Some(main) = cluster.get(&self.key()).await?
        {
            let paths = self.exact_paths().iter().filter(|path| find(&self.render(), path) != main.at(path));
            changed.extend(paths.map(|path| format!("{path} of {}", main.key)));
        }
        Ok(changed)
    }

    async fn probe(planned: &Draft<Self>, cx: &Context) -> Result<Diagnostics> {
        super::probe::check(planned, cx).await
    }

    async fn dry_run(&self, current: Option<&Self>, has_open_inputs: bool, cx: &Context) -> Result<Diagnostics> {
        super::dry_run::check(current, self, has_open_inputs, cx).await
    }

    async fn write(&self, write: Write<'_, Self>, cx: &Context) -> Result<()> {
        let Write { current, live, ownership } = write;
        let key = self.key();
        if self.patches_only() && live.get(&key).is_none() {
            let exists = |live: &Snapshot| {
                live.get(&key).map_or(Readiness::Pending(format!("{key} does not exist yet.")), |_| Readiness::Ready)
            };
            live.update(cx.watch(vec![key.clone().into()])?.until(exists).await?);
        }
        let step = current.and_then(|current| self.first_step(current, live));
        if let Some(step) = &step {
            converge(step, current, live, ownership, cx).await?;
            wait(step, live, ownership, cx).await?;
        }
        let attainable = match current {
            Some(current) => self.attainable(current, live, cx).await?,
            None => None,
        };
        converge(attainable.as_ref().unwrap_or(self), step.as_ref().or(current), live, ownership, cx).await
    }

    async fn finish(&self, live: &mut Snapshot, ownership: &Ownership, cx: &Context) -> Result<()> {
        wait(self, live, ownership, cx).await?;
        if self.patches_only() { Ok(()) } else { marks::clear_flags(&self.key(), live, ownership, cx).await }
    }

    async fn delete(&self, live: Snapshot, ownership: &Ownership, cx: &Context) -> Result<()> {
        let objects = Objects::of(self, &live);
        let mut parts = objects.parts_to_delete(&live, ownership);
        let shared = objects.shared(&parts, cx).await?;
        let from = if ownership.is_imported() { Spared::ImportDeleted } else { Spared::ResourceDeleted };
        for part in objects.handed_over(&live).into_iter().chain(shared.iter().map(|shared| shared.part)) {
            objects.spare(part, from, &live, cx).await?;
        }
        if let Some(main) = live.get(&self.key()) {
            if let Some(patch) = self.farewell(main).filter(|_| !main.is_terminating()) {
                cx.kubernetes()?.patch(main, patch).await?;
            }
            if !self.patches_only() {
                cx.delete_all(&[main]).await?;
            }
        }
        let remains = self.remains(&live);
        if !remains.is_empty() {
            cx.delete_all(&remains).await?;
            // What it shared with a sibling is left to whichever of the two goes last.
            cx.delete_all(&self.remains(&self.observe(ownership, cx).await?)).await?;
        }
        for shared in objects.still_shared(shared, cx).await? {
            parts.retain(|part| part.key != shared.part.key);
            cx.report(shared.warning());
        }
        cx.delete_all(&parts).await
    }

    async fn import(key: ImportKey, cx: &Context) -> Result<Imported<Self>> {
        discovery::import(key, cx).await
    }

    fn move_from(source_type: &str, source: &Json) -> Result<Imported<Self>> {
        discovery::from_manifest(source_type, source)
    }

    fn list_schema() -> Option<&'static Block> {
        R::LISTED.then(discovery::Selection::block)
    }

    async fn list(config: &Value, cx: &Context) -> Result<Vec<Imported<Self>>> {
        discovery::list(config, cx).await
    }
}

fn lost_key(item: &Desired) -> Diagnostic {
    let detail = format!(
        "{} is missing. It is not generated again, since a new key would not open what the old one protects. Restore it from a backup.",
        item.key
    );
    Diagnostic::warning("A generated key is missing", detail)
}
