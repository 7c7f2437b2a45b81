//! `hcp_azure_infra`.

mod import;
mod layout;
mod network;

use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use engine::arm::{AzureResource, Live, Part, Tagged};
use engine::azure::Key;
use engine::azure::kind::{PRIVATE_ZONE, SECURITY_GROUP, SUBNET, VIRTUAL_NETWORK};
use engine::kubernetes::Object;
use engine::values::{ArmId, Cidr, DnsLabel, DomainName, Guid, Identities, Infra, Location, ResourceGroupName};
use engine::{Context, Definition, Dependents, InUse, Protection, Type};
use futures::future::try_join_all;
use layout::Layout;
use schema::{Diagnostic, Diagnostics, Draft, Path, Result, Schema};

use super::components::Component;
use super::lookups::missing;
use super::records::refuse_foreign_private;
use super::users::{names, refuse_foreign_children};
use crate::hosted::needs;

const LONGEST_NETWORK_NAME: usize = 64;

/// A hosted cluster's resource groups, network, private DNS zone and outbound load balancer, and the roles of its
/// identities. It replaces `hcp create infra azure`.
#[derive(Clone, Debug, Schema)]
pub struct Infrastructure {
    /// The hosted cluster's name.
    #[schema(identity)]
    name: DnsLabel,
    /// The `infra_id` of the cluster's `hcp_azure_iam`. It is part of the objects' names.
    #[schema(identity, check = fits_network_name(name))]
    infra_id: DnsLabel,
    /// The cluster's region.
    #[schema(immutable)]
    location: Location,
    /// The name of an existing public DNS zone. The cluster's domain is `<name>.<base_domain>`.
    #[schema(identity)]
    base_domain: DomainName,
    /// The resource group that holds the public DNS zone.
    #[schema(immutable)]
    dns_zone_resource_group_name: ResourceGroupName,
    /// The `identities` output of an `hcp_azure_iam`. If you write the value yourself, give each `principal_id`.
    #[schema(required, check = have_principals(assign_roles))]
    identities: Option<Identities>,
    /// Whether to assign the identities their roles. Turn it off if somebody else assigns them.
    #[schema(default = true)]
    assign_roles: bool,
    /// The GUIDs of roles to assign in place of the default roles, by the identity's name in `identities`.
    role_overrides: BTreeMap<Component, Guid>,
    /// An existing resource group for all the objects. By default three groups are made: for the cluster, the network
    /// and the security group.
    #[schema(identity)]
    resource_group_name: Option<ResourceGroupName>,
    /// The range of the network that is made. It must not overlap the networks that you peer with it.
    #[schema(immutable, default = network::DEFAULT_ADDRESS_SPACE, check = network::check_address_space(vnet_id))]
    address_space: Cidr,
    /// The range of the nodes' subnet, in `address_space`. It must not overlap the cluster's pod or Service network.
    #[schema(immutable, default = network::DEFAULT_SUBNET_PREFIX)]
    #[schema(check = network::check_subnet_prefix(address_space, vnet_id))]
    subnet_prefix: Cidr,
    /// An existing virtual network in the cluster's region, which is never changed. By default a network is made.
    #[schema(immutable, requires(subnet_id), check = |id| VIRTUAL_NETWORK.expect_any(id))]
    vnet_id: Option<ArmId>,
    /// The nodes' subnet in `vnet_id`. Attach the security group to the subnet yourself.
    #[schema(requires(vnet_id), check = lies_in(vnet_id))]
    subnet_id: Option<ArmId>,
    /// An existing network security group. By default an empty security group is made.
    #[schema(immutable, check = |id| SECURITY_GROUP.expect_any(id))]
    network_security_group_id: Option<ArmId>,
    #[schema(flatten)]
    tagged: Tagged,
}

#[derive(Debug, Schema)]
pub struct Outputs {
    /// The IDs and names of what was made, for `azure.infra` of an `hcp_hosted_cluster`.
    #[schema(follows(subnet_id))]
    infra: Option<Infra>,
}

fn fits_network_name(infra_id: &DnsLabel, name: &DnsLabel) -> Result<(), String> {
    let network = format!("{name}-{infra_id}");
    let problem =
        || format!("gives the network {network} more than {LONGEST_NETWORK_NAME} characters. Shorten it, or `name`.");
    (network.len() <= LONGEST_NETWORK_NAME).then_some(()).ok_or_else(problem)
}

fn have_principals(identities: &Option<Identities>, assign_roles: &bool) -> Option<Diagnostic> {
    let identities = identities.as_ref().filter(|_| *assign_roles)?;
    let lacking = Component::ALL
        .into_iter()
        .find(|component| component.among(identities).is_none_or(|it| it.principal_id.is_none()))?;
    Some(Diagnostic::invalid(format!("{lacking} has no principal_id, which its roles are assigned to.")))
}

fn lies_in(subnet: &Option<ArmId>, network: &Option<ArmId>) -> Result<(), String> {
    SUBNET.expect_any(subnet)?;
    let is_elsewhere = subnet.iter().zip(network).any(|(subnet, network)| !subnet.is_within(network));
    if is_elsewhere { Err("must be a subnet of `vnet_id`.".to_owned()) } else { Ok(()) }
}

async fn check_network(
    vnet_id: Option<&ArmId>,
    subnet_id: Option<&ArmId>,
    location: &Location,
    cx: &Context,
) -> Result<Diagnostics> {
    let (region, protection) =
        futures::try_join!(network::wrong_region(vnet_id, location, cx), network::unprotected_subnet(subnet_id, cx))?;
    Ok(region.into_iter().chain(protection).collect())
}

#[async_trait]
impl Definition for Infrastructure {
    const TYPE: Type<Self> = Type {
        protection: Protection::Always,
        in_use: Some(&Users),
        timeout: Duration::from_mins(20),
        ..Type::named("hcp_azure_infra")
    };
    type Outputs = Outputs;

    /// Gives `infra.base_domain` in the plan of a create, so that the hosted cluster can check its names before
    /// anything is built.
    fn predict(inputs: &mut Draft<Self>, prior: Option<&Draft<Outputs>>) -> Draft<Outputs> {
        let mut outputs = Draft::default();
        if let Some(base_domain) = inputs.get(Self::BASE_DOMAIN).filter(|_| prior.is_none()) {
            let mut infra = Draft::<Infra>::with_unknown_fields();
            infra.set(Infra::BASE_DOMAIN, base_domain);
            outputs.set_raw(Outputs::INFRA, infra);
        }
        outputs
    }

    async fn preflight(&self, prior: Option<&Self>, cx: &Context) -> Result<Diagnostics> {
        let layout = Layout::of(self, &cx.azure()?.subscription().await?);
        let brought: [(bool, &Key, Path); 4] = [
            (true, &layout.public_zone, Self::BASE_DOMAIN.into()),
            (self.resource_group_name.is_some(), &layout.group, Self::RESOURCE_GROUP_NAME.into()),
            (self.subnet_id.is_some(), &layout.subnet, Self::SUBNET_ID.into()),
            (self.network_security_group_id.is_some(), &layout.security_group, Self::NETWORK_SECURITY_GROUP_ID.into()),
        ];
        let checks: Vec<_> =
            brought.into_iter().filter(|(given, ..)| *given).map(|(_, key, path)| missing(key, path, cx)).collect();
        let tags = self.tagged.dns_warning(prior.map(|prior| &prior.tagged), &PRIVATE_ZONE, false);
        let mut found: Diagnostics = try_join_all(checks).await?.into_iter().flatten().chain(tags).collect();
        if prior.is_none() {
            found.add(check_network(self.vnet_id.as_ref(), self.subnet_id.as_ref(), &self.location, cx).await?);
        }
        Ok(found)
    }
}

/// Finds what would break without the resource.
struct Users;

#[async_trait]
impl InUse<Infrastructure> for Users {
    async fn dependents<'a>(&self, infra: &'a Infrastructure, cx: &Context) -> Result<Option<Dependents<'a>>> {
        infra.residents(cx).await.map(Some)
    }

    async fn ensure_unused(
        &self,
        infra: &Infrastructure,
        next: Option<&Infrastructure>,
        cx: &Context,
    ) -> Result<Diagnostics> {
        let removes_roles = |next: &Infrastructure| infra.assign_roles && !next.assign_roles;
        if next.is_some_and(|next| !removes_roles(next)) {
            return Ok(Diagnostics::default());
        }
        if next.is_some() {
            return infra.residents(cx).await?.refuse(false, cx).await;
        }
        let layout = Layout::of(infra, &cx.azure()?.subscription().await?);
        let mut found = Diagnostics::from(refuse_foreign_private(&layout.private_zone, &infra.infra_id, cx).await?);
        if infra.vnet_id.is_none() {
            found.add(refuse_foreign_children(&layout.network, &SUBNET, layout.subnet.id.name(), cx).await?);
        }
        Ok(found)
    }
}

impl Infrastructure {
    /// The hosted clusters that run on this infrastructure.
    async fn residents(&self, cx: &Context) -> Result<Dependents<'_>> {
        let subscription = cx.azure()?.subscription().await?;
        let layout = Layout::of(self, &subscription);
        let lives_here = move |cluster: &Object| {
            names(cluster, "spec.infraID", &self.infra_id)
                && names(cluster, "spec.platform.azure.subscriptionID", &subscription)
                && names(cluster, "spec.platform.azure.resourceGroup", layout.group.id.name())
        };
        Ok(needs::clusters("its network and its machines", lives_here))
    }
}

#[async_trait]
impl AzureResource for Infrastructure {
    const ID_FORM: &'static str = "Microsoft.Network/privateDnsZones/<name>.<base domain>";
    type Companion = ();

    /// The public IP address bears the marks of ownership, because it is always made, and made sooner than the other
    /// parts.
    fn main(&self, subscription: &Guid) -> Key {
        Layout::of(self, subscription).public_ip
    }

    fn id(&self, subscription: &Guid) -> ArmId {
        Layout::of(self, subscription).private_zone.id
    }

    fn parts(&self, live: &Live) -> Vec<Part> {
        Layout::of(self, &live.arm.account.subscription).parts()
    }

    fn outputs(&self, live: &Live) -> Draft<Outputs> {
        let account = &live.arm.account;
        Draft::from(&Outputs { infra: Layout::of(self, &account.subscription).infra(account) })
    }

    /// `identities` is unknown until they exist, and a wrong network should be found before that.
    async fn check_known_inputs(inputs: &Draft<Self>, cx: &Context) -> Result<Diagnostics> {
        let Some(location) = inputs.get(Self::LOCATION) else { return Ok(Diagnostics::default()) };
        let [vnet_id, subnet_id] = [Self::VNET_ID, Self::SUBNET_ID].map(|field| inputs.get(field).flatten());
        check_network(vnet_id.as_ref(), subnet_id.as_ref(), &location, cx).await
    }

    fn parse_id(id: &ArmId) -> Option<Draft<Self>> {
        import::parse_id(id)
    }

    async fn discover(inputs: &mut Draft<Self>, cx: &Context) -> Result<()> {
        import::discover(inputs, cx).await
    }
}
