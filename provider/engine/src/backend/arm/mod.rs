//! Resources that consist of several objects in Azure Resource Manager (ARM). A resource only lists its objects, and
//! [`Arm`] fetches, writes and deletes them.
//!
//! - A resource lists its [`Part`]s, which together are its *bundle*. `inventory` fetches them, `bundle` says which
//!   are ours, and `drift` how they have drifted.
//! - `write` and `remove` change the parts concurrently, in the `order` that their IDs and references imply.
//! - `marks` has the tags that show ownership, and `groups` has the rules for resource groups, which bundles share.
//! - `claim` tells a killed create from a create that is still running.
//! - `dns_tags` says which of the user's tags a zone or a link can hold.
//! - A [`Companion`] is whatever the resource has in other APIs.

mod backend;
mod bundle;
mod claim;
mod companion;
mod dns_tags;
mod drift;
mod groups;
mod inventory;
mod marks;
mod order;
mod part;
mod remove;
#[cfg(test)]
mod tests;
mod write;

use async_trait::async_trait;
pub use backend::Arm;
pub use companion::Companion;
pub use inventory::Inventory;
pub use marks::{Tagged, fingerprint};
pub use part::Part;
use schema::{Diagnostics, Draft, Result};

use crate::azure::{Account, Key};
use crate::values::{ArmId, Guid};
use crate::{Context, Definition, Ownership, Reading};

/// A resource made of ARM objects.
#[async_trait]
pub trait AzureResource: Definition {
    /// The end of an import ID, after `/resourceGroups/<group>/providers/`. It is shown when an ID is not valid.
    const ID_FORM: &'static str;

    /// The objects that the resource has outside ARM, or `()` if it has none.
    type Companion: Companion<Self>;

    /// The main part, which carries the create's ID and the unfinished flag. It is made first, and deleted last.
    fn main(&self, subscription: &Guid) -> Key;

    /// The value of the attribute `id`.
    fn id(&self, subscription: &Guid) -> ArmId {
        self.main(subscription).id
    }

    /// Every part, the main part included. This is called again whenever `live` has grown, since a part may depend on
    /// another part's ID: see [`Part::undetermined`].
    fn parts(&self, live: &Live<Self::Companion>) -> Vec<Part>;

    /// Reads the inputs from `live`, and reports the companion's drift. The backend reads `location` and `tags` itself.
    fn read(&self, _live: &Live<Self::Companion>, _reading: &mut Reading<Self>) {}

    fn outputs(&self, _live: &Live<Self::Companion>) -> Draft<Self::Outputs> {
        Draft::default()
    }

    /// Checks what it can in a plan that cannot run [`Definition::preflight`], because some inputs are unknown.
    async fn check_known_inputs(_inputs: &Draft<Self>, _cx: &Context) -> Result<Diagnostics> {
        Ok(Diagnostics::default())
    }

    /// The inputs that an import ID holds, or `None` if the ID is not of [`Self::ID_FORM`].
    fn parse_id(id: &ArmId) -> Option<Draft<Self>>;

    /// Completes the inputs of an import by looking at what exists. At first, `inputs` has only what the import's ID or
    /// identity gave.
    async fn discover(inputs: &mut Draft<Self>, cx: &Context) -> Result<()>;
}

/// Everything that is known of one resource.
pub struct Live<C = ()> {
    pub arm: Inventory,
    /// `None` until the companion has been fetched, which happens after the first ARM parts have been.
    pub companion: Option<C>,
    /// The ownership of the state or the create for which the resource was observed.
    ownership: Ownership,
    /// Whether all that remains is a resource group that the provider made.
    has_empty_group: bool,
}

impl<C> Live<C> {
    fn unobserved(account: Account, ownership: &Ownership) -> Self {
        Self { arm: Inventory::new(account), companion: None, ownership: ownership.clone(), has_empty_group: false }
    }
}
