//! Creating, patching and deleting a set of objects, without touching what belongs to others.

use futures::future::join_all;
use schema::{Diagnostic, Result};
use serde_json::{Value as Json, json};

use super::objects::copied_data;
use super::sharing::Spared;
use super::{Desired, Objects, Role, marks};
use crate::kubernetes::{Cluster, Key, NAMESPACE, Object, Snapshot, patch};
use crate::values::{find, put};
use crate::{Context, Ownership, Refusal};

/// One request that a write sends.
enum Request<'a> {
    Create(&'a Key, Json),
    Patch(Object, Json),
    /// A patch of a named list. It repeats the entries of others, so it is worked out again if the object has changed
    /// meanwhile.
    Edit {
        object: Object,
        before: Json,
        after: Json,
        list: &'static str,
    },
}

impl Request<'_> {
    /// The Secret or ConfigMap whose content this request overwrites, if there is one.
    fn rewritten(&self) -> Option<&Object> {
        match self {
            Self::Patch(object, patch) if patch.get("data").is_some() => Some(object),
            _ => None,
        }
    }
}

impl Objects {
    /// Changes the cluster from the `current` objects to these objects. Every conflict is found before the first write.
    ///
    /// `flags` are annotations for the main object. They are written if `ownership` is creating, or if anything else
    /// changes.
    pub async fn write(
        &self,
        current: Option<&Objects>,
        flags: &Json,
        live: &mut Snapshot,
        ownership: &Ownership,
        cx: &Context,
    ) -> Result<()> {
        let cluster = cx.kubernetes()?;
        self.fetch(live, &cluster).await?;
        let obsolete = self.obsolete(current, live, ownership.is_imported());
        if !ownership.is_creating()
            && obsolete.is_empty()
            && self.requests(current, &json!({}), live, ownership)?.is_empty()
        {
            return Ok(());
        }
        let requests = self.requests(current, flags, live, ownership)?;
        // Creating the main object is what reserves the resource's name. Until that has succeeded, a part that exists
        // may belong to another run that is creating the same name. So missing parts are created first, and existing
        // parts are changed only afterwards.
        let needs_lock = ownership.is_creating() && self.lacks_main(live);
        if needs_lock {
            let rewritten = requests.iter().filter_map(|(_, request)| request.rewritten());
            self.ensure_unshared(&Vec::from_iter(rewritten), cx).await?;
        }
        let goes_first = |(role, request): &&(Role, Request)| match role {
            Role::Support => !needs_lock || matches!(request, Request::Create(..)),
            role => *role == Role::Shared,
        };
        self.perform_all(requests.iter().filter(goes_first), live, &cluster).await?;
        self.perform_all(requests.iter().filter(|(role, _)| *role == Role::Main), live, &cluster).await?;
        let requests = if needs_lock { self.requests(current, flags, live, ownership)? } else { requests };
        let goes_last = |(role, _): &&(Role, Request)| match role {
            Role::Support => needs_lock,
            role => matches!(role, Role::Follower | Role::Detached),
        };
        self.perform_all(requests.iter().filter(goes_last), live, &cluster).await?;
        let mut unused = Vec::from_iter(&obsolete);
        for shared in self.still_shared(self.shared(&unused, cx).await?, cx).await? {
            self.spare(shared.part, Spared::PartDropped, live, cx).await?;
            unused.retain(|part| part.key != shared.part.key);
            cx.report(shared.warning());
        }
        cx.delete_all(&unused).await?;
        obsolete.into_iter().for_each(|object| live.mark_absent(object.key));
        Ok(())
    }

    fn requests(
        &self,
        current: Option<&Objects>,
        flags: &Json,
        live: &Snapshot,
        ownership: &Ownership,
    ) -> Result<Vec<(Role, Request<'_>)>> {
        let written = self.items.iter().filter(|item| item.is_written());
        let requests = written
            .map(|item| Ok(self.request(item, current, flags, live, ownership)?.map(|request| (item.role, request))));
        requests.filter_map(Result::transpose).chain(self.detachments(live).map(Ok)).collect()
    }

    fn detachments<'a>(&'a self, live: &Snapshot) -> impl Iterator<Item = (Role, Request<'a>)> {
        let detached = self.items.iter().filter(|item| item.role == Role::Detached);
        let marked = detached.filter_map(|item| live.get(&item.key)).filter(|part| self.owns(part, false));
        let unmark = json!({ "metadata": { "annotations": { marks::OWNER: null, marks::MADE_BY: null } } });
        marked.map(move |part| (Role::Detached, Request::Patch(part.clone(), unmark.clone())))
    }

    /// Sends the requests concurrently. It awaits every reply before it reports a failure, so that no request takes
    /// effect after the caller has tidied up.
    async fn perform_all<'a>(
        &self,
        requests: impl Iterator<Item = &'a (Role, Request<'a>)>,
        live: &mut Snapshot,
        cluster: &Cluster,
    ) -> Result<()> {
        let answers = join_all(requests.map(|(_, request)| self.perform(request, cluster))).await;
        answers.iter().flatten().for_each(|object| live.insert(object.clone()));
        answers.into_iter().try_for_each(|answer| answer.map(drop))
    }

    /// The annotations of a part. An update does not overwrite [`marks::MADE_BY`] on a part that exists.
    fn marks_of_part(&self, item: &Desired, live: &Snapshot, ownership: &Ownership) -> Json {
        // An imported resource has no create of its own, so it uses the ID of the create that made its main object.
        let attempt = ownership.attempt.as_ref().or(ownership.resumes.as_ref());
        let made_by = attempt.filter(|_| ownership.is_creating() || live.get(&item.key).is_none());
        let is_provisional = item.role == Role::Support && self.lacks_main(live);
        json!({ marks::OWNER: self.owner, marks::MADE_BY: made_by, marks::PROVISIONAL: is_provisional.then_some("true") })
    }

    fn obsolete(&self, current: Option<&Objects>, live: &Snapshot, imported: bool) -> Vec<Object> {
        let mut own = self.own_parts(live, false);
        own.extend(current.into_iter().flat_map(|current| current.own_parts(live, imported)));
        own.retain(|part| !self.items.iter().any(|item| item.key == part.key && item.role != Role::Unwanted));
        // A generated key is never deleted by an update, since existing data may still be encrypted with it.
        let generated = current.into_iter().flat_map(|current| &current.items).filter(|item| item.generate.is_some());
        generated.for_each(|item| own.retain(|part| part.key != item.key));
        own.sort_by_key(|part| &part.key);
        own.dedup_by_key(|part| &part.key);
        own.into_iter().cloned().collect()
    }

    fn request<'a>(
        &self,
        item: &'a Desired,
        current: Option<&Objects>,
        flags: &Json,
        live: &Snapshot,
        ownership: &Ownership,
    ) -> Result<Option<Request<'a>>> {
        let mut body = item.body.clone();
        if item.is_part() {
            put(&mut body, "metadata.annotations", self.marks_of_part(item, live, ownership));
        } else if item.role == Role::Main && *flags != json!({}) {
            put(&mut body, "metadata.annotations", flags.clone());
        }
        let source = item.source.as_ref().map(|key| live.get(key).ok_or(key));
        if let Some(Ok(source)) = source {
            put(&mut body, "data", copied_data(item, source));
            // If this same write changes the source, copy the source's new data.
            let written = self.items.iter().find(|other| other.key == source.key).map(|it| find(&it.body, "data"));
            written.into_iter().filter(|data| !data.is_null()).for_each(|data| put(&mut body, "data", data.clone()));
        }
        let Some(object) = live.get(&item.key) else {
            return match item.generate {
                _ if let Some(Err(key)) = source => {
                    Err(Diagnostic::error("Missing Secret", format!("{key} does not exist.")))
                }

                Some(_) if current.is_some() => Ok(None),
                Some(generate) => Ok(Some(Request::Create(&item.key, item_with(body, generate()?)))),
                None => Ok(Some(Request::Create(&item.key, body))),
            };
        };
        if item.is_part() && !self.owns(object, ownership.is_imported()) {
            return Err(taken(object));
        }
        if object.is_terminating() {
            return Err(Refusal::terminating(&object.deletion_progress()));
        }
        let before = current.and_then(|current| current.items.iter().find(|before| before.key == item.key));
        let mut before = before.map_or(Json::Null, |before| before.body.clone());
        if let Some(Ok(_)) = source {
            put(&mut before, "data", object.at("data").clone());
        }
        if let Some(flag) = object.annotation(marks::PROVISIONAL) {
            put(&mut before, "metadata.annotations", json!({ marks::PROVISIONAL: flag }));
        }
        if let Some(list) = item.named_list {
            let differs = patch::difference_by_name(&before, &body, object.json(), list).is_some();
            return Ok(differs.then(|| Request::Edit { object: object.clone(), before, after: body, list }));
        }
        Ok(patch::difference(&before, &body, object.json()).map(|patch| Request::Patch(object.clone(), patch)))
    }

    async fn perform(&self, request: &Request<'_>, cluster: &Cluster) -> Result<Object> {
        let (key, body) = match request {
            Request::Patch(object, patch) => {
                return match cluster.patch(object, patch.clone()).await {
                    // The part is gone, so its provisional mark no longer matters. An operator may delete a part as
                    // soon as the main object exists, as ACM does with the Secret that imports a cluster.
                    Err(error) if error.code() == Some(404) && only_confirms(patch) => Ok(object.clone()),
                    patched => Ok(patched?),
                };
            }
            Request::Edit { object, before, after, list } => {
                return Ok(cluster.edit(object, |live| patch::difference_by_name(before, after, live, list)).await?);
            }
            Request::Create(key, body) => (*key, body),
        };
        let mut created = cluster.create(key, body).await;
        if let (Err(error), Some(namespace)) = (&created, &key.namespace)
            && self.creates_namespace
            && error.is_missing(NAMESPACE)
        {
            cluster.ensure_namespace(namespace).await?;
            created = cluster.create(key, body).await;
        }
        match created {
            // The object may exist because an earlier try of this request took effect and its reply was lost, or
            // because somebody else was quicker. Its marks tell which. Any refusal is checked, and not only a conflict:
            // a quota, or a webhook that allows one object of a kind, refuses the repeat before the server compares
            // names.
            Err(error) if error.code().is_some() => {
                let Ok(Some(object)) = cluster.get(key).await else { return Err(error.into()) };
                let agrees = |mark| {
                    find(body, "metadata.annotations")
                        .get(mark)
                        .is_none_or(|ours| ours.as_str() == object.annotation(mark))
                };
                if agrees(marks::ATTEMPT) && agrees(marks::OWNER) { Ok(object) } else { Err(taken(&object)) }
            }
            created => Ok(created?),
        }
    }
}

/// Whether a patch does nothing but take the provisional mark off a part.
fn only_confirms(patch: &Json) -> bool {
    *patch == marks::confirmation()
}

fn item_with(mut body: Json, data: Json) -> Json {
    put(&mut body, "data", data);
    body
}

fn taken(object: &Object) -> Diagnostic {
    let owner = object
        .annotation(marks::OWNER)
        .map_or("was not made by this resource".into(), |owner| format!("belongs to {owner}"));
    let detail =
        format!("{} exists and {owner}, so it is left as it is. Remove it, or choose another name.", object.key);
    Diagnostic::error("The object already exists", detail)
}
