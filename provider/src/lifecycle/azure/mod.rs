//! Resources that are a bundle of ARM objects. They only state facts; the lifecycle fetches, writes and deletes.
//!
//! - A resource lists its [`Part`]s. `inventory` fetches them, and `bundle` says which are ours and what is amiss.
//! - `write` and `remove` change them, concurrently, in the `order` that their IDs and references imply.
//! - `marks` are the tags that show ownership, and `groups` has the rules for resource groups, which bundles share.
//! - `claim` tells a killed create from one that is still running.
//! - `dns_tags` says which of the user's tags a zone or a link can hold.

pub mod adapter;
mod bundle;
mod claim;
mod dns_tags;
mod groups;
mod inventory;
mod marks;
mod order;
mod part;
mod remove;
mod write;

use async_trait::async_trait;
pub use inventory::Inventory;
pub use marks::{Tagged, fingerprint};
pub use part::Part;
use tfplugin::{Draft, Result};

use super::{Context, Definition, Ownership, Reading};
use crate::azure::{Account, Key};
use crate::values::{ArmId, Guid};

/// A resource made of ARM objects, and perhaps of a `Rest` in other APIs. [`azure_resource!`] makes it a `Resource`.
#[async_trait]
pub trait AzureResource: Definition {
    /// The form of its import ID, after the resource group's.
    const ID_FORM: &'static str;

    /// Whether its rest is partly in the provider's cluster, so that the state is bound to that as well.
    const USES_CLUSTER: bool = false;

    /// What it has outside ARM.
    type Rest: Default + Send + Sync;

    /// The part that carries the attempt's ID and the unfinished flag. It is made first, and deleted last.
    fn main(&self, subscription: &Guid) -> Key;

    /// The value of `id`.
    fn arm_id(&self, subscription: &Guid) -> ArmId {
        self.main(subscription).id
    }

    /// Every part, the main one included. It is asked again once more is known; see [`Part::undetermined`].
    fn parts(&self, live: &Live<Self::Rest>) -> Vec<Part>;

    /// Its outputs.
    fn status(&self, _live: &Live<Self::Rest>) -> Draft<Self::Outputs> {
        Draft::default()
    }

    /// Reads the inputs other than `location` and `tags`, and the drift of the rest.
    fn read_rest(&self, _live: &Live<Self::Rest>, _reading: &mut Reading<Self>) {}

    /// The inputs that an import ID holds; `None` if it is not of [`Self::ID_FORM`].
    fn parse_id(id: &ArmId) -> Option<Draft<Self>>;

    /// Completes the inputs of an import from what exists. They start as those of an ID or of an identity.
    async fn discover(inputs: &mut Draft<Self>, cx: &Context) -> Result<()>;

    async fn observe_rest(&self, _arm: &Inventory, _cx: &Context) -> Result<Self::Rest> {
        Ok(Self::Rest::default())
    }

    /// Whether anything of ours exists outside ARM.
    fn has_rest(&self, _live: &Live<Self::Rest>) -> bool {
        false
    }

    /// See [`Resource::changed_secrets`](super::Resource::changed_secrets).
    async fn changed_rest(&self, _cx: &Context) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Called once the parts that were determined exist. Those that it determines are written after it.
    async fn write_rest(&self, _current: Option<&Self>, _live: &mut Live<Self::Rest>, _cx: &Context) -> Result<()> {
        Ok(())
    }

    /// Called before the parts are deleted.
    async fn delete_rest(&self, _live: &Live<Self::Rest>, _cx: &Context) -> Result<()> {
        Ok(())
    }
}

/// Everything that is known of one resource.
pub struct Live<Rest> {
    pub arm: Inventory,
    pub rest: Rest,
    /// That of the state entry, or of the create, for which it was observed.
    pub ownership: Ownership,
    /// All that remains is a group that the provider made.
    has_empty_group: bool,
}

impl<Rest: Default> Live<Rest> {
    fn unobserved(account: Account, ownership: &Ownership) -> Self {
        Self {
            arm: Inventory::new(account),
            rest: Rest::default(),
            ownership: ownership.clone(),
            has_empty_group: false,
        }
    }
}

/// Implements `Resource` for an [`AzureResource`]. Rust allows one blanket implementation, which Kubernetes has.
macro_rules! azure_resource {
    ($resource:ty) => {
        const _: () = {
            use tfplugin::{Draft, ImportKey, Result};
            use $crate::lifecycle::azure::{AzureResource, Live, adapter};
            use $crate::lifecycle::{Context, Found, Imported, Namesake, Ownership, Reading, Resource, Write};

            #[async_trait::async_trait]
            impl Resource for $resource {
                type Live = Live<<Self as AzureResource>::Rest>;

                fn id(&self, live: &Self::Live) -> String {
                    self.arm_id(&live.arm.account.subscription).to_string()
                }

                async fn namesake(planned: &Draft<Self>, cx: &Context) -> Result<Option<Namesake>> {
                    adapter::namesake(planned, cx).await
                }

                async fn home(&self, cx: &Context) -> Result<Option<String>> {
                    adapter::home::<Self>(cx).await
                }

                async fn observe(&self, ownership: &Ownership, cx: &Context) -> Result<Self::Live> {
                    adapter::observe(self, ownership, cx).await
                }

                fn find(&self, live: &Self::Live) -> Found {
                    adapter::find(self, live)
                }

                fn read(&self, live: &Self::Live, reading: &mut Reading<Self>) {
                    adapter::read(self, live, reading);
                }

                fn outputs(&self, live: &Self::Live) -> Draft<Self::Outputs> {
                    self.status(live)
                }

                async fn changed_secrets(&self, cx: &Context) -> Result<Vec<String>> {
                    self.changed_rest(cx).await
                }

                async fn write(&self, write: Write<'_, Self>, cx: &Context) -> Result<()> {
                    adapter::write(self, write.current, write.live, cx).await
                }

                async fn finish(&self, live: &mut Self::Live, _: &Ownership, cx: &Context) -> Result<()> {
                    adapter::finish(self, live, cx).await
                }

                async fn mark_held(&self, live: &Self::Live, _: &Ownership, held: bool, cx: &Context) -> Result<()> {
                    adapter::mark_held(self, live, held, cx).await
                }

                async fn is_abandoned(&self, live: &Self::Live, _: &Ownership, cx: &Context) -> Result<bool> {
                    adapter::is_abandoned(self, live, cx).await
                }

                async fn delete(&self, live: Self::Live, _: &Ownership, cx: &Context) -> Result<()> {
                    adapter::delete(self, live, cx).await
                }

                async fn import(key: ImportKey, cx: &Context) -> Result<Imported<Self>> {
                    adapter::import(key, cx).await
                }
            }
        };
    };
}
pub(crate) use azure_resource;
