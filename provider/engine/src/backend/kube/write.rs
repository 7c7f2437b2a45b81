//! Creating, patching and deleting a set of objects, without touching what belongs to others.

use futures::future::join_all;
use schema::Result;
use serde_json::{Value as Json, json};

use super::requests::{Request, taken};
use super::sharing::Spared;
use super::{Objects, Role, marks};
use crate::kubernetes::{Cluster, NAMESPACE, Object, Snapshot, patch};
use crate::values::find;
use crate::{Context, Ownership};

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
        let may_be_up_to_date = !ownership.is_creating() && obsolete.is_empty();
        if may_be_up_to_date && self.requests(current, &json!({}), live, ownership)?.is_empty() {
            return Ok(());
        }
        let mut requests = self.requests(current, flags, live, ownership)?;
        // Creating the main object is what reserves the resource's name against other runs.
        let must_reserve_name = ownership.is_creating() && self.lacks_main(live);
        if must_reserve_name {
            let rewritten = requests.iter().filter_map(|(_, request)| request.rewritten());
            self.ensure_unshared(&Vec::from_iter(rewritten), cx).await?;
        }
        let before_main = requests.iter().filter(|(role, request)| goes_before_main(*role, request, must_reserve_name));
        self.perform_all(before_main, live, &cluster).await?;
        self.perform_all(requests.iter().filter(|(role, _)| *role == Role::Main), live, &cluster).await?;
        if must_reserve_name {
            // Now that the main object exists, the parts also lose their provisional mark.
            requests = self.requests(current, flags, live, ownership)?;
        }
        let after_main = requests.iter().filter(|(role, _)| goes_after_main(*role, must_reserve_name));
        self.perform_all(after_main, live, &cluster).await?;
        self.delete_obsolete(obsolete, live, cx).await
    }

    /// Deletes the `obsolete` parts, except for any that a sibling of the main object has come to use.
    async fn delete_obsolete(&self, obsolete: Vec<Object>, live: &mut Snapshot, cx: &Context) -> Result<()> {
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

/// Whether a request is sent before the main object's. While the name is not reserved, a part that exists may belong to
/// another run that is creating the same name. So missing parts are created, and existing parts are not changed yet.
fn goes_before_main(role: Role, request: &Request, must_reserve_name: bool) -> bool {
    let is_safe = !must_reserve_name || matches!(request, Request::Create(..));
    role == Role::Shared || (role == Role::Support && is_safe)
}

/// Whether a request is sent after the main object's. That includes the changes to supporting parts that had to wait
/// until the name was reserved.
fn goes_after_main(role: Role, had_to_reserve_name: bool) -> bool {
    matches!(role, Role::Follower | Role::Detached) || (role == Role::Support && had_to_reserve_name)
}

/// Whether a patch does nothing but take the provisional mark off a part.
fn only_confirms(patch: &Json) -> bool {
    *patch == marks::confirmation()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kubernetes::SECRET;

    #[test]
    fn a_part_that_exists_is_changed_only_once_the_name_is_reserved() {
        let key = SECRET.key("test", "part");
        let create = Request::Create(&key, json!({}));
        let patch = Request::Patch(Object::new(SECRET, json!({})), json!({}));
        for (reason, role, request, must_reserve_name, before_and_after) in [
            ("a new Secret comes first, and is confirmed afterwards", Role::Support, &create, true, (true, true)),
            ("a Secret that exists may be a concurrent create's", Role::Support, &patch, true, (false, true)),
            ("in an update, it is ready before the main object needs it", Role::Support, &patch, false, (true, false)),
            ("a shared object is nobody's to reserve", Role::Shared, &patch, true, (true, false)),
            ("a node pool needs its cluster", Role::Follower, &create, true, (false, true)),
            ("a part is let go only after the main object has changed", Role::Detached, &patch, false, (false, true)),
        ] {
            let order = (goes_before_main(role, request, must_reserve_name), goes_after_main(role, must_reserve_name));
            assert_eq!(order, before_and_after, "{reason}");
        }
    }
}
