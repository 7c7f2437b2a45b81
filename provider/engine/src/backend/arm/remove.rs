//! Deleting what is ours, in the reverse of the order in which it was made.

use schema::{Diagnostic, Result};

use super::bundle::Bundle;
use super::marks::Tags;
use super::order::concurrently;
use super::{Inventory, Part};
use crate::Context;
use crate::azure::{Object, Tagging};

impl Bundle {
    /// Deletes `parts`, which must be ours, and returns once they are gone.
    pub async fn remove(&self, parts: &[Part], live: &mut Inventory, cx: &Context) -> Result<()> {
        let azure = &cx.azure()?;
        let goes_with_parent = |part: &Part| {
            part.key.kind.tagging == Tagging::None && parts.iter().any(|other| other.key.id == part.key.parent())
        };
        // A child that is deleted with its parent passes its dependencies to the parent. For example, a subnet refers
        // to a security group, so the subnet's network must be deleted before that group.
        let uses = |user: &Part, used: &Part| {
            let children = parts.iter().filter(|child| goes_with_parent(child) && child.key.parent() == user.key.id);
            children.chain([user]).any(|user| user.depends_on(used))
        };
        // The main part goes last, so that the next run still finds the marks if this delete is cut off.
        let waits_for = |part: &Part, other: &Part| part.key == self.main || uses(other, part);
        let delete = async |part: &Part, found: Option<Object>| {
            let altered = found.as_ref().filter(|_| part.spared_if_altered).map(|found| part.differences(found));
            if let Some(difference) = altered.unwrap_or_default().first() {
                let detail = format!("The {} {difference}, so it serves something else now.", part.key);
                cx.report(Diagnostic::warning("An object was left in place", detail));
                return Ok(found);
            }
            azure.delete(&part.key).await?;
            Ok(None)
        };
        let separate = parts.iter().filter(|part| !goes_with_parent(part)).collect();
        concurrently(separate, waits_for, live, delete).await
    }

    pub async fn clear_flag(&self, live: &Inventory, cx: &Context) -> Result<()> {
        Ok(cx.azure()?.remove_tags(self.flag_place().0, &Tags::from_iter(self.flag(live))).await?)
    }
}
