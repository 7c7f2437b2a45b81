//! Every [`KubeResource`] is a [`Resource`].

use async_trait::async_trait;
use serde_json::{Value as Json, json};
use tfplugin::schema::Block;
use tfplugin::{Diagnostic, Draft, ImportKey, Result, Schema, Value};

use super::{Desired, KubeResource, Objects, Role, discovery, marks};
use crate::kubernetes::mapping::{self, put};
use crate::kubernetes::{Query, Snapshot};
use crate::lifecycle::{Context, Found, Imported, Ownership, Readiness, Reading, Resource, Write};

#[async_trait]
impl<R: KubeResource> Resource for R {
    type Live = Snapshot;

    const OBJECT_TYPE: Option<(&'static str, &'static str)> = Some((R::KIND.api_version, R::KIND.name));

    fn id(&self, _: &Snapshot) -> String {
        self.key().id()
    }

    async fn home(&self, cx: &Context) -> Result<Option<String>> {
        cx.cluster_home().await
    }

    async fn observe(&self, _: &Ownership, cx: &Context) -> Result<Snapshot> {
        let cluster = cx.kubernetes()?;
        let own = objects(self, &Snapshot::default()).items.into_iter().map(|item| item.key.into());
        let mut live = cluster.snapshot(&own.chain(self.related()).collect::<Vec<_>>()).await?;
        objects(self, &live).fetch(&mut live, &cluster).await?;
        Ok(live)
    }

    fn find(&self, live: &Snapshot) -> Found {
        match live.get(&self.key()) {
            Some(_) if self.patches_only() => Found::Unowned,
            Some(main) => Found::Object(marks::of(main)),
            None if objects(self, live).own_parts(live, false).is_empty() && self.remains(live).is_empty() => {
                Found::Nothing
            }
            None => Found::Leftovers,
        }
    }

    fn read(&self, live: &Snapshot, reading: &mut Reading<Self>) {
        let Some(main) = live.get(&self.key()) else { return };
        mapping::read(&mut reading.inputs, main.json());
        R::read_rest(&mut reading.inputs, Some(self), main, live);
        // What the inputs show as missing need not be named again.
        let current = reading.inputs.complete();
        let objects = objects(current.as_ref().unwrap_or(self), live);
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

    async fn secrets_differ(&self, _: &Ownership, cx: &Context) -> Result<bool> {
        let cluster = cx.kubernetes()?;
        if !R::SECRET_REFERENCES.is_empty()
            && let Some(main) = cluster.get(&self.key()).await?
            && R::SECRET_REFERENCES.iter().any(|path| mapping::find(&self.render(), path) != main.at(path))
        {
            return Ok(true);
        }
        objects(self, &Snapshot::default()).secrets_differ(&cluster).await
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
            wait(step, live, cx).await?;
        }
        converge(self, step.as_ref().or(current), live, ownership, cx).await
    }

    async fn finish(&self, live: &mut Snapshot, ownership: &Ownership, cx: &Context) -> Result<()> {
        wait(self, live, cx).await?;
        let Some(main) = live.get(&self.key()).filter(|_| !self.patches_only()) else { return Ok(()) };
        if ownership.is_creating() && !ownership.owns(&marks::of(main)) {
            let detail =
                format!("Another run resumed the create of {} while this one waited, and now owns it.", main.key);
            return Err(Diagnostic::error("The object is no longer ours", detail));
        }
        if let Some(patch) = marks::clearing(main) {
            live.insert(cx.kubernetes()?.patch(main, patch).await?);
        }
        Ok(())
    }

    async fn delete(&self, live: Snapshot, ownership: &Ownership, cx: &Context) -> Result<()> {
        let main = live.get(&self.key());
        if let Some(main) = main {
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
        cx.delete_all(&objects(self, &live).own_parts(&live, ownership.is_imported() && main.is_some())).await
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

/// The resource's objects, and the parts that an unfinished run may have made for another configuration.
fn objects<R: KubeResource>(resource: &R, live: &Snapshot) -> Objects {
    let key = resource.key();
    let mut items = resource.parts();
    items.extend(resource.parts_given(live));
    let mut strays = live.get(&key).map(|main| marks::listed_parts(main, R::PARTS)).unwrap_or_default();
    strays.retain(|stray| items.iter().all(|item| item.key != *stray));
    items.extend(strays.into_iter().map(Desired::unwanted));
    let owner = key.to_string();
    items.push(Desired { named_list: R::NAMED_LIST, ..Desired::new(Role::Main, key, resource.render()) });
    Objects { owner, items, creates_namespace: R::CREATES_NAMESPACE }
}

async fn converge<R: KubeResource>(
    next: &R,
    current: Option<&R>,
    live: &mut Snapshot,
    ownership: &Ownership,
    cx: &Context<'_>,
) -> Result<()> {
    let (wanted, mut before) = (objects(next, live), current.map(|current| objects(current, live)));
    let main = live.get(&next.key());
    if let Some((main, item)) = main.zip(before.as_mut().and_then(|before| before.items.last_mut())) {
        R::SECRET_REFERENCES
            .iter()
            .chain(R::EXCLUSIVE)
            .for_each(|path| put(&mut item.body, path, main.at(path).clone()));
    }
    let note = current.zip(main).and_then(|(current, main)| next.update_note(current, main));
    let mut flags = json!({});
    if !next.patches_only() {
        if ownership.is_creating() {
            flags = json!({ marks::ATTEMPT: ownership.attempt, marks::UNFINISHED: "true" });
        }
        if R::WAITS && (note.is_some() || !ownership.is_creating()) {
            let note = note.as_deref().or(main.and_then(marks::update_note)).unwrap_or_default();
            put(&mut flags, "", json!({ marks::UPDATING: note }));
        }
        if !R::PARTS.is_empty() {
            let items = wanted.items.iter().chain(before.iter().flat_map(|before| &before.items));
            let parts = items.filter(|item| item.is_part() || item.role == Role::Unwanted).map(|item| &item.key);
            put(&mut flags, "", json!({ marks::PARTS: marks::list_parts(parts) }));
        }
    }
    wanted.write(before.as_ref(), &flags, live, ownership, cx).await
}

async fn wait<R: KubeResource>(resource: &R, live: &mut Snapshot, cx: &Context<'_>) -> Result<()> {
    let key = resource.key();
    let uid = live.get(&key).and_then(|main| main.uid().map(str::to_owned));
    let judge = |live: &Snapshot| match live.get(&key).filter(|main| main.uid() == uid.as_deref()) {
        Some(main) if main.is_terminating() => Err(crate::lifecycle::create::terminating(&main.deletion_progress())),
        Some(main) => Ok(resource.readiness(main, live)),
        None => {
            Err(Diagnostic::error("The object is gone", format!("{key} was deleted while the provider waited for it.")))
        }
    };
    let watched = resource.watched();
    // The replies to the writes may settle it, without a watch.
    if watched.is_empty() && judge(live)? == Readiness::Ready {
        return Ok(());
    }
    let followers = resource.parts().into_iter().filter(|part| part.role == Role::Follower).map(|part| part.key);
    let own = followers.chain([key.clone()]).map(Query::from);
    let mut waiter = cx.watch(own.chain(resource.related()).chain(watched).collect())?;
    loop {
        let latest = waiter.next().await?;
        let readiness = judge(&latest)?;
        resource.react(&latest, cx).await?;
        let done = waiter.is_done(readiness);
        live.update(latest);
        if done {
            return Ok(());
        }
    }
}

fn lost_key(item: &Desired) -> Diagnostic {
    let detail = format!(
        "{} is missing. It is not generated again, since a new key would not open what the old one protects. Restore it from a backup.",
        item.key
    );
    Diagnostic::warning("A generated key is missing", detail)
}
