//! Resources that are a bundle of objects in Azure Resource Manager (ARM). They only state facts, and [`Arm`] fetches,
//! writes and deletes.
//!
//! - A resource lists its [`Part`]s. `inventory` fetches them, and `bundle` says which are ours and what is amiss.
//! - `write` and `remove` change them, concurrently, in the `order` that their IDs and references imply.
//! - `marks` are the tags that show ownership, and `groups` has the rules for resource groups, which bundles share.
//! - `claim` tells a killed create from one that is still running.
//! - `dns_tags` says which of the user's tags a zone or a link can hold.
//! - A [`Companion`] is whatever the resource has in other APIs.

mod backend;
mod bundle;
mod claim;
mod companion;
mod dns_tags;
mod groups;
mod inventory;
mod marks;
mod order;
mod part;
mod remove;
mod write;

use async_trait::async_trait;
pub use backend::Arm;
pub use companion::Companion;
pub use inventory::Inventory;
pub use marks::{Tagged, fingerprint};
pub use part::Part;
use schema::{Draft, Result};

use crate::azure::{Account, Key};
use crate::values::{ArmId, Guid};
use crate::{Context, Definition, Ownership, Reading};

/// A resource made of ARM objects.
#[async_trait]
pub trait AzureResource: Definition {
    /// The form of its import ID, after the resource group's.
    const ID_FORM: &'static str;

    /// What it has outside ARM, or `()`.
    type Companion: Companion<Self>;

    /// The part that carries the attempt's ID and the unfinished flag. It is made first, and deleted last.
    fn main(&self, subscription: &Guid) -> Key;

    /// The value of the attribute `id`.
    fn id(&self, subscription: &Guid) -> ArmId {
        self.main(subscription).id
    }

    /// Every part, the main one included. This is called again once more is known; see [`Part::undetermined`].
    fn parts(&self, live: &Live<Self::Companion>) -> Vec<Part>;

    /// Reads the inputs other than `location` and `tags`, and the companion's drift.
    fn read(&self, _live: &Live<Self::Companion>, _reading: &mut Reading<Self>) {}

    fn outputs(&self, _live: &Live<Self::Companion>) -> Draft<Self::Outputs> {
        Draft::default()
    }

    /// The inputs that an import ID holds, or `None` if the ID is not of [`Self::ID_FORM`].
    fn parse_id(id: &ArmId) -> Option<Draft<Self>>;

    /// Completes the inputs of an import from what exists. They start as those of an ID or of an identity.
    async fn discover(inputs: &mut Draft<Self>, cx: &Context) -> Result<()>;
}

/// Everything that is known of one resource.
pub struct Live<C = ()> {
    pub arm: Inventory,
    /// `None` until it has been fetched, which is after the first parts.
    pub companion: Option<C>,
    /// That of the state, or of the create, for which the resource was observed.
    ownership: Ownership,
    /// Whether all that remains is a resource group that the provider made.
    has_empty_group: bool,
}

impl<C> Live<C> {
    fn unobserved(account: Account, ownership: &Ownership) -> Self {
        Self { arm: Inventory::new(account), companion: None, ownership: ownership.clone(), has_empty_group: false }
    }
}
