use async_trait::async_trait;
use engine::arm::{AzureResource, Live, Part, Tagged};
use engine::azure::Key;
use engine::azure::kind::{IDENTITY, group};
use engine::values::{ArmId, DnsLabel, Guid, Location, ResourceGroupName};
use engine::{Context, Definition, Type};
use schema::{Draft, Result, Schema, Text};
use serde_json::json;

use crate::azure::lookups::{existing, group_of};

/// A managed identity.
#[derive(Clone, Debug, Schema)]
pub struct Identity {
    /// The name of the identity.
    #[schema(identity)]
    name: DnsLabel,
    /// The group that holds it, which is made if it is missing.
    #[schema(identity)]
    resource_group_name: ResourceGroupName,
    /// Its region.
    #[schema(immutable)]
    location: Location,
    #[schema(flatten)]
    tagged: Tagged,
}

impl Definition for Identity {
    const TYPE: Type<Self> = Type::named("hcp_azure_identity");
    type Outputs = ();
}

#[async_trait]
impl AzureResource for Identity {
    const ID_FORM: &'static str = "Microsoft.ManagedIdentity/userAssignedIdentities/<name>";
    type Companion = ();

    fn main(&self, subscription: &Guid) -> Key {
        IDENTITY.under(&group(subscription, &self.resource_group_name).id, &self.name)
    }

    fn parts(&self, live: &Live) -> Vec<Part> {
        let subscription = &live.arm.account.subscription;
        vec![
            Part::group(group(subscription, &self.resource_group_name), &self.location),
            Part::new(self.main(subscription), json!({ "location": self.location })),
        ]
    }

    fn parse_id(id: &ArmId) -> Option<Draft<Self>> {
        let mut inputs = Draft::default();
        inputs.set(Self::NAME, DnsLabel::parse(IDENTITY.recognise(id)?.id.name()).ok()?);
        inputs.set(Self::RESOURCE_GROUP_NAME, group_of(id)?);
        Some(inputs)
    }

    async fn discover(inputs: &mut Draft<Self>, cx: &Context) -> Result<()> {
        let (name, group_name) =
            (Self::NAME.decode(inputs.value())?, Self::RESOURCE_GROUP_NAME.decode(inputs.value())?);
        let key = IDENTITY.under(&group(&cx.azure()?.subscription().await?, &group_name).id, &name);
        inputs.set_raw(Self::LOCATION, existing(&key, cx).await?.at("location"));
        Ok(())
    }
}
