//! Creating and repairing a bundle's parts, without touching what belongs to others.

use std::collections::BTreeSet;

use schema::{Diagnostic, ErrorKind, Remedy, Result};
use serde_json::json;
use tokio::time::sleep;

use super::bundle::Bundle;
use super::marks::{self, ATTEMPT, Tags, UNFINISHED};
use super::order::concurrently;
use super::part::{Part, PartRole};
use super::{Inventory, groups};
use crate::azure::{Azure, AzureError, Key, Object, Precondition, Tagging};
use crate::operation::backoff;
use crate::values::put;

pub struct Writer<'a> {
    pub azure: &'a Azure,
    pub bundle: Bundle,
    /// The user's tags before this change. Any that the user has dropped since are removed from the parts.
    pub former_tags: &'a Tags,
}

impl Writer<'_> {
    /// Writes the wanted parts that are not `done` yet. Every conflict is found before the first write.
    pub async fn write(&self, done: &mut BTreeSet<Key>, live: &mut Inventory) -> Result<()> {
        let Self { azure, bundle, .. } = self;
        live.fetch(&bundle.parts, azure).await?;
        for part in bundle.parts.iter().filter(|part| matches!(part.role, PartRole::Own | PartRole::Undetermined)) {
            self.check_free(part, live.get(&part.key))?;
        }
        let parts: Vec<_> = bundle.wanted().filter(|part| done.insert(part.key.clone())).collect();
        if parts.iter().any(|part| part.key == bundle.main) {
            self.flag_parent(live).await?;
        }
        // Every part but a resource group waits for the main part. If the run is killed, the main part's flag is what
        // lets the next run resume.
        let waits_for =
            |part: &Part, other: &Part| part.depends_on(other) || (other.key == bundle.main && !part.is_group());
        concurrently(parts, waits_for, live, |part, found| self.write_part(part, found)).await
    }

    /// Puts the unfinished flag on the main part's parent, if the main part itself cannot be tagged.
    async fn flag_parent(&self, live: &mut Inventory) -> Result<()> {
        let (carrier, name) = self.bundle.flag_place();
        let ownership = &self.bundle.ownership;
        let is_flagged = |attempt: &String| self.bundle.flag(live).is_some_and(|(_, value)| value.starts_with(attempt));
        let needs_flag =
            |attempt: &String| ownership.is_creating() && *carrier != self.bundle.main && !is_flagged(attempt);
        if let Some(attempt) = ownership.attempt.clone().filter(needs_flag) {
            let flag = Tags::from([(name, attempt)]);
            self.azure.merge_tags(carrier, &flag).await?;
            live.record(carrier, live.get(carrier).map(|found| with_tags(found, &flag)));
        }
        Ok(())
    }

    /// Creates or repairs one part. If another writer comes first, it reads the object again and starts over.
    async fn write_part(&self, part: &Part, mut found: Option<Object>) -> Result<Option<Object>> {
        let _turn = match part.is_group() {
            true => Some(groups::look_again(&part.key, &mut found, self.azure).await?),
            false => None,
        };
        let mut delays = backoff();
        loop {
            found = self.azure.wait_until_provisioned(&part.key, found).await?;
            self.check_free(part, found.as_ref())?;
            let written = match found {
                None => self.create(part).await,
                Some(found) => self.repair(part, found).await,
            };
            match written {
                // Somebody else has granted the same role, and the list did not show that yet. Their assignment is good
                // enough.
                Err(error) if error.has_code("RoleAssignmentExists") => return Ok(None),
                Err(error) if error.is_outdated() => self.azure.operation.waiting_for(error.to_string()),
                written => return check_not_overridden(part, written?).map(Some),
            }
            sleep(delays.next().unwrap_or_default()).await;
            found = self.azure.get(&part.key).await?;
        }
    }

    async fn create(&self, part: &Part) -> Result<Object, AzureError> {
        let mut body = part.body.clone();
        if part.key.kind.tagging == Tagging::Tags {
            put(&mut body, "tags", json!(self.tags_for(part, None)));
        }
        marks::set_owner(part.key.kind, &mut body, &self.bundle.owner);
        self.azure.put(&part.key, body, Precondition::Absent).await
    }

    /// Repairs an object that exists. It never sends the body of the create again, because that would wipe what the
    /// cluster's controllers have added, such as a load balancer's rules.
    async fn repair(&self, part: &Part, mut found: Object) -> Result<Object, AzureError> {
        let Self { azure, bundle, former_tags } = self;
        if found.has_failed() || !part.differences(&found).is_empty() {
            found = match part.key.kind.patched {
                true => azure.patch(&part.key, part.repaired(&found)).await?,
                false => azure.put(&part.key, part.repaired(&found), Precondition::Unchanged(&found)).await?,
            };
        }
        if !bundle.takes_tags(part, &found) {
            return Ok(found);
        }
        let dropped = former_tags.keys().filter(|name| !bundle.tags.keys().any(|kept| kept.eq_ignore_ascii_case(name)));
        let dropped = dropped.filter_map(|name| Some((name.clone(), marks::tag(&found, name)?.to_owned()))).collect();
        azure.remove_tags(&part.key, &dropped).await?;
        // Work out the tags after the removal: on a full DNS zone, the removed tags have made room for others.
        let found = without_tags(&found, &dropped);
        let mut changed = self.tags_for(part, Some(&found));
        changed.retain(|name, value| marks::tag(&found, name) != Some(value));
        // An update that resumes an interrupted create must not overwrite the flag, which says that a state holds the
        // object.
        if marks::attempt(&found) == bundle.ownership.attempt.as_deref() && marks::tag(&found, UNFINISHED).is_some() {
            changed.remove(UNFINISHED);
        }
        azure.merge_tags(&part.key, &changed).await?;
        Ok(with_tags(&found, &changed))
    }

    fn tags_for(&self, part: &Part, found: Option<&Object>) -> Tags {
        let Bundle { main, ownership, .. } = &self.bundle;
        let mut tags = self.bundle.tags_on(part, found);
        if part.key == *main {
            tags.extend(ownership.attempt.clone().map(|attempt| (ATTEMPT.to_owned(), attempt)));
            tags.extend(ownership.is_creating().then(|| (UNFINISHED.to_owned(), "true".to_owned())));
        }
        tags
    }

    /// Fails if somebody else's object has the part's name.
    fn check_free(&self, part: &Part, found: Option<&Object>) -> Result<()> {
        if !found.is_some_and(|found| self.bundle.is_taken(part, found)) {
            return Ok(());
        }
        let Bundle { importable, owner, ownership, .. } = &self.bundle;
        let fact = format!("{} exists and was not made by this resource, so it is left as it is.", part.key.id);
        let conflict = |detail| Diagnostic::error("The object already exists", detail).of_kind(ErrorKind::Conflict);
        let advice = match (ownership.is_creating(), part.key.kind.tagging) {
            _ if part.is_group() => "Another cluster's names add up to the same. Choose another name.".to_owned(),
            (true, Tagging::Tags) => return Err(conflict(fact).with_remedy(Remedy::RenameOrImport(importable.clone()))),
            (false, Tagging::Tags) => format!("Remove it, or hand it over with the tag {} = {owner:?}.", marks::OWNER),
            _ => "Remove it if nothing needs it.".to_owned(),
        };
        Err(conflict(format!("{fact} {advice}")))
    }
}

/// Fails if Azure stored another value than was sent. An Azure Policy with the effect `modify` rewrites a request, and
/// Azure still reports success.
fn check_not_overridden(part: &Part, written: Object) -> Result<Object> {
    let Some(difference) = part.overridden(&written) else { return Ok(written) };
    let detail = format!(
        "Azure accepted the request, but the {} {difference}, and cannot work that way. An Azure Policy usually does \
         this: the activity log names it. Have the resource group exempted from the policy, and apply again.",
        part.key
    );
    Err(Diagnostic::error("Azure overrode a setting", detail).of_kind(ErrorKind::NeedsAttention))
}

fn without_tags(object: &Object, tags: &Tags) -> Object {
    let mut json = object.json().clone();
    if let Some(present) = json.get_mut("tags").and_then(|present| present.as_object_mut()) {
        present.retain(|name, _| !tags.keys().any(|removed| removed.eq_ignore_ascii_case(name)));
    }
    Object::new(json)
}

fn with_tags(object: &Object, tags: &Tags) -> Object {
    let mut json = object.json().clone();
    put(&mut json, "tags", json!(tags));
    Object::new(json)
}
