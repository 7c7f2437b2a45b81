//! `hcp_azure_external_dns`.

mod principal;

use async_trait::async_trait;
use engine::arm::{AzureResource, Inventory, Live, Part, Tagged};
use engine::azure::Key;
use engine::azure::kind::{NS_RECORDS, PUBLIC_ZONE, group};
use engine::values::{ArmId, DomainName, Guid, Location, ResourceGroupName, SecretReference};
use engine::{Context, Definition, Dependents, InUse, Reading, Type};
pub use principal::CREDENTIALS;
use principal::Principal;
use schema::{Diagnostic, Diagnostics, Draft, ErrorKind, Result, Schema, Text};
use serde_json::json;

use super::CONTRIBUTOR;
use super::lookups::{existing, given, group_named, group_of, missing};
use super::records::refuse_foreign_public;
use crate::hosted::needs;

const READER: &str = "acdd72a7-3385-48ef-bd42-f606fba81ae7";

/// A public DNS zone for the API endpoints of hosted clusters, its delegation, and a service principal with which
/// external-dns writes to it.
#[derive(Clone, Debug, Schema)]
pub struct ExternalDns {
    /// The zone to create. A destroy deletes it with the records that external-dns wrote, and is refused while the zone
    /// holds any other record.
    #[schema(identity)]
    zone_name: DomainName,
    /// The resource group that holds the zone. It is created if absent.
    #[schema(identity)]
    resource_group_name: ResourceGroupName,
    /// The region of the resource group, if the group has to be created.
    location: Location,
    /// An existing zone in this subscription that gets NS records for the new zone. If left out, delegate the new zone
    /// to `name_servers` yourself.
    #[schema(requires(parent_zone_resource_group_name), check = is_above(zone_name))]
    parent_zone_name: Option<DomainName>,
    /// The resource group that holds the parent zone.
    #[schema(requires(parent_zone_name))]
    parent_zone_resource_group_name: Option<ResourceGroupName>,
    /// The Secret to write the service principal's credentials to, as `credentials`. The password lasts a year, and any
    /// apply in its last 120 days renews it.
    credentials_secret: SecretReference,
    #[schema(flatten)]
    tagged: Tagged,
}

#[derive(Debug, Schema)]
pub struct Outputs {
    /// The zone's name servers.
    name_servers: Option<Vec<String>>,
    /// The service principal's client ID.
    client_id: Option<Guid>,
    /// The ID of the current password, which changes with each renewal. The ID is not secret.
    #[schema(follows(credentials_secret, drift))]
    password_id: Option<Guid>,
}

fn is_above(parent: &Option<DomainName>, zone: &DomainName) -> Result<(), String> {
    let fits = parent.as_ref().is_none_or(|parent| zone != parent && zone.is_within(parent));
    fits.then_some(()).ok_or_else(|| format!("must be a domain above {zone}."))
}

impl ExternalDns {
    fn parent_zone(&self, subscription: &Guid) -> Option<Key> {
        let resource_group = group(subscription, self.parent_zone_resource_group_name.as_ref()?);
        Some(PUBLIC_ZONE.under(&resource_group.id, self.parent_zone_name.as_ref()?))
    }

    fn name_servers(&self, live: &Inventory) -> Option<Vec<String>> {
        let servers = live.get(&self.main(&live.account.subscription))?.at("properties.nameServers").as_array()?;
        servers.iter().map(|server| server.as_str().map(str::to_owned)).collect()
    }

    fn delegation(&self, live: &Inventory) -> Option<Part> {
        let parent = self.parent_zone(&live.account.subscription)?;
        let key = NS_RECORDS.under(&parent.id, self.zone_name.strip_suffix(&format!(".{}", parent.id.name()))?);
        let Some(servers) = self.name_servers(live) else { return Some(Part::undetermined(key)) };
        let records: Vec<_> = servers.iter().map(|server| json!({ "nsdname": server })).collect();
        let part = Part::new(key, json!({ "properties": { "TTL": 3600, "NSRecords": records } }));
        Some(part.keeping(&["properties.NSRecords"]).spared_if_altered())
    }

    fn published_clusters(&self) -> Dependents<'_> {
        needs::clusters("the names of its endpoints", |cluster| needs::is_published_in(cluster, &self.zone_name))
    }
}

#[async_trait]
impl Definition for ExternalDns {
    const TYPE: Type<Self> = Type { in_use: Some(&Users), ..Type::named("hcp_azure_external_dns") };
    type Outputs = Outputs;

    async fn preflight(&self, prior: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        let subscription = cx.azure()?.subscription().await?;
        let mut found = Diagnostics::default();
        found.add(self.tagged.dns_warning(prior.map(|prior| &prior.tagged), &PUBLIC_ZONE, true));
        if let Some(parent) = self.parent_zone(&subscription) {
            found.add(missing(&parent, Self::PARENT_ZONE_NAME, cx).await?);
        }
        // A plan skips these checks. During a replacement it would find the Secret and the application of the resource
        // that is about to be deleted.
        if !cx.is_planning() {
            let Principal { application, secret, .. } =
                Principal::of_zone(self, &self.main(&subscription).id, cx).await?;
            let advice = match secret.other_owner() {
                Some(owner) => format!(
                    "It holds the credentials of {owner}, so do not remove it. Name another Secret. HyperShift runs one \
                     external-dns for each management cluster, so only one zone can be in use there at a time."
                ),
                None => "Remove it, or name another.".to_owned(),
            };
            found.add(secret.is_foreign().then(|| secret.refusal(&advice, cx).at(Self::CREDENTIALS_SECRET)));
            // The provider makes its application after the zone. An application that exists before the zone is
            // therefore somebody else's, and they may know its passwords.
            found.add(application.filter(|_| prior.is_none()).map(|application| {
                let detail = format!(
                    "The application {} has the name that this resource would use. Delete it.",
                    application.text("appId")
                );
                Diagnostic::error("The object already exists", detail).of_kind(ErrorKind::Conflict)
            }));
        }
        Ok(found)
    }
}

/// Finds what would break without the resource.
struct Users;

#[async_trait]
impl InUse<ExternalDns> for Users {
    async fn dependents<'a>(&self, dns: &'a ExternalDns, _: &Context) -> Result<Option<Dependents<'a>>> {
        Ok(Some(dns.published_clusters()))
    }

    async fn ensure_unused(&self, dns: &ExternalDns, next: Option<&ExternalDns>, cx: &Context) -> Result<Diagnostics> {
        match next {
            None => Ok(refuse_foreign_public(&dns.main(&cx.azure()?.subscription().await?), cx).await?.into()),
            Some(next) if dns.parent_zone_name.is_some() && next.parent_zone_name.is_none() => {
                dns.published_clusters().refuse(false, cx).await
            }
            Some(_) => Ok(Diagnostics::default()),
        }
    }
}

#[async_trait]
impl AzureResource for ExternalDns {
    const ID_FORM: &'static str = "Microsoft.Network/dnszones/<zone>";
    type Companion = Principal;

    fn main(&self, subscription: &Guid) -> Key {
        PUBLIC_ZONE.under(&group(subscription, &self.resource_group_name).id, &self.zone_name)
    }

    fn parts(&self, live: &Live<Principal>) -> Vec<Part> {
        let subscription = &live.arm.account.subscription;
        let zone = self.main(subscription);
        let principal = live.companion.as_ref().and_then(|rest| rest.service_principal.as_ref()?.parse("id"));
        let grants = [READER, CONTRIBUTOR].map(|role| Part::grant(&zone.id, role, principal.as_ref(), "external-dns"));
        let resource_group = Part::group(group(subscription, &self.resource_group_name), &self.location);
        let zone = Part::new(zone, json!({ "location": "global" }));
        [resource_group, zone].into_iter().chain(grants).chain(self.delegation(&live.arm)).collect()
    }

    fn outputs(&self, live: &Live<Principal>) -> Draft<Outputs> {
        let principal = live.companion.as_ref();
        Draft::from(&Outputs {
            name_servers: self.name_servers(&live.arm),
            client_id: principal.and_then(|principal| principal.application.as_ref()?.parse("appId")),
            password_id: principal.and_then(|principal| Guid::parse(&principal.password_id()?).ok()),
        })
    }

    fn read(&self, live: &Live<Principal>, reading: &mut Reading<Self>) {
        reading.drift.extend(live.companion.iter().flat_map(|principal| principal.drift(self, &live.arm.account)));
    }

    fn parse_id(id: &ArmId) -> Option<Draft<Self>> {
        let mut inputs = Draft::default();
        inputs.set(Self::ZONE_NAME, DomainName::parse(PUBLIC_ZONE.recognise(id)?.id.name()).ok()?);
        inputs.set(Self::RESOURCE_GROUP_NAME, group_of(id)?);
        Some(inputs)
    }

    async fn discover(inputs: &mut Draft<Self>, cx: &Context) -> Result<()> {
        let resource_group = group_named(&given(inputs, Self::RESOURCE_GROUP_NAME)?, cx).await?;
        existing(&PUBLIC_ZONE.under(&resource_group.id, given(inputs, Self::ZONE_NAME)?), cx).await?;
        inputs.set_raw(Self::LOCATION, existing(&resource_group, cx).await?.at("location"));
        // Azure does not record which Secret holds the password, so the import names a placeholder. The first apply
        // replaces it with the configured Secret.
        inputs.set_raw(Self::CREDENTIALS_SECRET, &json!({ "namespace": "hypershift", "name": "azure-config-file" }));
        Ok(())
    }
}
