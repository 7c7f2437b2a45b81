//! The backend of every [`KubeResource`].

use async_trait::async_trait;
use schema::{Diagnostic, Diagnostics, Draft, Result};

use super::sharing::Spared;
use super::wait::wait;
use super::write_version::write_version;
use super::{Desired, KubeResource, Objects, claim, discovery, dry_run, marks, probe, steps};
use crate::backend::List;
use crate::kubernetes::{Key, Kind, Snapshot, mapping};
use crate::values::find;
use crate::{
    Backend, Context, Found, ImportSource, Imported, Leftover, Marks, Namesake, Ownership, Readiness, Reading, Write,
};

/// Reads and writes the objects that a [`KubeResource`] describes.
pub struct Kube;

#[async_trait]
impl<R: KubeResource> Backend<R> for Kube {
    type Live = Snapshot;

    const KIND: Option<Kind> = Some(R::MAIN.kind);
    const LIST: Option<List<R>> =
        if R::MAIN.is_listed { Some(|selection, cx| Box::pin(discovery::list(selection, cx))) } else { None };

    fn id(resource: &R, _: &Snapshot) -> String {
        resource.key().id()
    }

    async fn target(_: &R, cx: &Context) -> Result<Option<String>> {
        cx.cluster_target().await
    }

    async fn observe(resource: &R, _: &Ownership, cx: &Context) -> Result<Snapshot> {
        let cluster = cx.kubernetes()?;
        let own = Objects::of(resource, &Snapshot::default()).items.into_iter().map(|item| item.key.into());
        let mut live = cluster.snapshot(&Vec::from_iter(own.chain(resource.related().always))).await?;
        // The objects that were found may name further parts, so fetch those too.
        Objects::of(resource, &live).fetch(&mut live, &cluster).await?;
        Ok(live)
    }

    fn find(resource: &R, live: &Snapshot) -> Found {
        let Some(main) = live.get(&resource.key()) else {
            let objects = Objects::of(resource, live);
            let by_products = objects.by_products(live).into_iter().map(|_| Leftover::Incidental);
            return Found::without_main(objects.leftovers(live).into_iter().chain(by_products));
        };
        if is_only_patched(resource) {
            return Found::Unowned;
        }
        let lasting_id = R::MAIN.lasting_id.and_then(|path| main.text(path)).map(str::to_owned);
        Found::Object(Marks { lasting_id, ..marks::of(main) })
    }

    fn read(resource: &R, live: &Snapshot, reading: &mut Reading<R>) {
        let Some(main) = live.get(&resource.key()) else { return };
        mapping::read(&mut reading.inputs, main.json());
        R::read(reading, Some(resource), main, live);
        // List the parts from the inputs as just read, and not from the state. A missing node pool then shows only as a
        // missing block, and not a second time as drift.
        let current = reading.inputs.complete();
        let objects = Objects::of(current.as_ref().unwrap_or(resource), live);
        reading.drift.extend(objects.stale_copies(live).map(|copy| format!("{} differs from its source.", copy.key)));
        for item in objects.missing(live) {
            match item.generate {
                None => reading.drift.push(format!("{} is missing.", item.key)),
                Some(_) if reading.imported => {}
                Some(_) => reading.warnings.add(lost_key(item)),
            }
        }
        reading.drift.extend(main.annotation(marks::UPDATING).map(|_| "The last update did not finish.".to_owned()));
    }

    fn outputs(resource: &R, live: &Snapshot) -> Draft<R::Outputs> {
        resource.outputs(live.get(&resource.key()), live)
    }

    async fn readiness(resource: &R, live: &Snapshot, cx: &Context) -> Result<Readiness> {
        let (key, extra) = (resource.key(), resource.related().for_readiness);
        let Some(main) = live.get(&key) else { return Ok(Readiness::Pending(format!("{key} does not exist."))) };
        if extra.is_empty() {
            return Ok(resource.readiness(main, live));
        }
        let mut evidence = cx.kubernetes()?.snapshot_for_check(extra).await?.visible;
        evidence.update(live.clone());
        Ok(resource.readiness(main, &evidence))
    }

    async fn write(resource: &R, write: Write<'_, R, Snapshot>, cx: &Context) -> Result<()> {
        let (Write { current, live, ownership }, key) = (write, resource.key());
        if is_only_patched(resource) && live.get(&key).is_none() {
            let exists = |live: &Snapshot| {
                live.get(&key).map_or(Readiness::Pending(format!("{key} does not exist yet.")), |_| Readiness::Ready)
            };
            live.update(cx.watch(vec![key.clone().into()])?.until(exists).await?);
        }
        match current {
            Some(current) => steps::update(resource, current, live, ownership, cx).await,
            None => write_version(resource, None, live, ownership, cx).await,
        }
    }

    async fn finish(resource: &R, live: &mut Snapshot, ownership: &Ownership, cx: &Context) -> Result<()> {
        wait(resource, live, ownership, cx).await?;
        if is_only_patched(resource) { Ok(()) } else { marks::clear_flags(&resource.key(), live, ownership, cx).await }
    }

    async fn delete(resource: &R, live: Snapshot, ownership: &Ownership, cx: &Context) -> Result<()> {
        let objects = Objects::of(resource, &live);
        let mut parts = objects.parts_to_delete(&live, ownership);
        let shared = objects.shared(&parts, cx).await?;
        let why = if ownership.is_imported() { Spared::ImportDeleted } else { Spared::ResourceDeleted };
        for part in objects.handed_over(&live).into_iter().chain(shared.iter().map(|shared| shared.part)) {
            objects.spare(part, why, &live, cx).await?;
        }
        if let Some(main) = live.get(&resource.key()) {
            if let Some(patch) = (R::MAIN.before_delete)(resource, main).filter(|_| !main.is_terminating()) {
                cx.kubernetes()?.patch(main, patch).await?;
            }
            if !is_only_patched(resource) {
                cx.delete_all(&[main]).await?;
            }
        }
        let by_products = objects.by_products(&live);
        if !by_products.is_empty() {
            cx.delete_all(&by_products).await?;
            // Look again. A by-product that several resources share, such as an OperatorGroup, is deleted by the last
            // of them to go, and another may have gone in the meantime.
            let now = Self::observe(resource, ownership, cx).await?;
            cx.delete_all(&Objects::of(resource, &now).by_products(&now)).await?;
        }
        for shared in objects.still_shared(shared, cx).await? {
            parts.retain(|part| part.key != shared.part.key);
            cx.report(shared.warning());
        }
        cx.delete_all(&parts).await
    }

    fn writes_the_same(first: &R, second: &R) -> bool {
        let written = |resource| {
            let items = Objects::of::<R>(resource, &Snapshot::default()).items.into_iter();
            items.map(|item| (item.key, item.role, item.body))
        };
        written(first).eq(written(second))
    }

    async fn changed_secrets(resource: &R, cx: &Context) -> Result<Vec<String>> {
        let cluster = cx.kubernetes()?;
        let mut changed = Objects::of(resource, &Snapshot::default()).changed_secrets(&cluster).await?;
        // If a write-only input was added or removed, the only sign may be the main object's reference to the input's
        // Secret.
        let exact_paths = (R::MAIN.exact_paths)(resource);
        if !exact_paths.is_empty()
            && let Some(main) = cluster.get(&resource.key()).await?
        {
            let paths = exact_paths.iter().filter(|path| find(&resource.render(), path) != main.at(path));
            changed.extend(paths.map(|path| format!("{path} of {}", main.key)));
        }
        Ok(changed)
    }

    async fn dry_run(current: Option<&R>, next: &R, has_open_inputs: bool, cx: &Context) -> Result<Diagnostics> {
        dry_run::check(current, next, has_open_inputs, cx).await
    }

    async fn probe(inputs: &Draft<R>, cx: &Context) -> Result<Diagnostics> {
        probe::check(inputs, cx).await
    }

    fn main_object(resource: &R) -> Option<Key> {
        (!is_only_patched(resource)).then(|| resource.key())
    }

    async fn namesake(inputs: &Draft<R>, cx: &Context) -> Result<Option<Namesake>> {
        if R::decode(&inputs.value().without_unknowns()).is_ok_and(|resource| is_only_patched(&resource)) {
            return Ok(None);
        }
        claim::namesake(&R::MAIN.key(inputs.value()), cx).await
    }

    async fn mark_held(resource: &R, live: &Snapshot, ownership: &Ownership, held: bool, cx: &Context) -> Result<()> {
        let Some(key) = Self::main_object(resource) else { return Ok(()) };
        claim::mark_held(&key, ownership, held, cx).await?;
        // The create may have been cut off after it made the main object, and before it took the provisional mark off
        // the parts.
        for part in Objects::of(resource, live).own_parts(live, false) {
            if held && part.annotation(marks::PROVISIONAL).is_some() {
                cx.kubernetes()?.patch(part, marks::confirmation()).await?;
            }
        }
        Ok(())
    }

    async fn import(source: ImportSource, cx: &Context) -> Result<Imported<R>> {
        discovery::import(&source, cx).await
    }
}

pub(super) fn is_only_patched<R: KubeResource>(resource: &R) -> bool {
    (R::MAIN.is_only_patched)(resource)
}

fn lost_key(item: &Desired) -> Diagnostic {
    let detail = format!(
        "{} is missing. It is not generated again, since a new key would not open what the old one protects. Restore it \
         from a backup.",
        item.key
    );
    Diagnostic::warning("A generated key is missing", detail)
}
