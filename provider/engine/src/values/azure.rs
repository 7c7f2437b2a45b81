//! Azure's names, and the objects that pass whole from the Azure resources to a hosted cluster.

use std::fmt;
use std::io::Read;

use schema::{Schema, Secret, Text};
use serde_json::{Value as Json, json};
use serde_saphyr::options::DuplicateKeyPolicy;

use super::{ArmId, DnsLabel, DomainName, clean_text, text_type};

text_type!(
    /// The ID of a subscription, a tenant, a client or a role.
    Guid,
    |text| match uuid::Uuid::try_parse(text.trim()) {
        Ok(guid) => Ok(guid.to_string()),
        Err(_) => Err("expected a GUID such as 11111111-2222-3333-4444-555555555555".to_owned()),
    }
);

text_type!(
    /// An Azure region. `East US` is `eastus`.
    Location,
    |text| {
        let name = text.replace(' ', "").to_ascii_lowercase();
        let valid = !name.is_empty() && name.bytes().all(|c| c.is_ascii_alphanumeric());
        valid.then_some(name).ok_or_else(|| "expected an Azure region such as eastus".to_owned())
    }
);

text_type!(
    /// The issuer of service-account tokens. It is never normalised: Azure compares it byte for byte.
    IssuerUrl,
    |text| {
        let valid = text.starts_with("https://") && !text.contains(char::is_whitespace) && url::Url::parse(text).is_ok();
        (valid && text.len() <= 255).then(|| text.to_owned()).ok_or_else(|| "expected an https URL".to_owned())
    }
);

text_type!(
    /// The name of a storage account.
    StorageAccountName,
    |text| {
        let valid = (3..=24).contains(&text.len()) && text.bytes().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
        let rule = "a storage account's name has 3 to 24 lower-case letters and digits";
        valid.then(|| text.to_owned()).ok_or_else(|| rule.to_owned())
    }
);

text_type!(
    /// The name of a subnet or of a network link.
    NetworkName,
    |text| {
        let valid = text.len() <= 80
            && text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && !text.ends_with(['-', '.'])
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        let rule = "expected at most 80 letters, digits and `-_.`, with a letter or a digit first, and no `-` or `.` last";
        valid.then(|| text.to_owned()).ok_or_else(|| rule.to_owned())
    }
);

/// The JSON file that `hcp --azure-creds` takes. Its `Display` shows the client secret, so hold it in a [`Secret`].
#[derive(Clone, Debug)]
pub struct AzureCredentials {
    pub subscription_id: Guid,
    pub tenant_id: Guid,
    pub client_id: Guid,
    pub client_secret: Secret,
}

impl Text for AzureCredentials {
    fn parse(text: &str) -> Result<Self, String> {
        Self::read(clean_text(text)?.as_bytes())
    }
}

impl AzureCredentials {
    /// Reads JSON or YAML, in UTF-8 or in the UTF-16 that PowerShell writes.
    pub fn read(mut source: impl Read) -> Result<Self, String> {
        let options = serde_saphyr::options! { duplicate_keys: DuplicateKeyPolicy::LastWins };
        let first = serde_saphyr::read_with_options::<_, Json>(&mut source, options).next();
        // The parser's own message quotes the lines around the mistake, the password included.
        let document = first.unwrap_or(Ok(Json::Null)).map_err(|error| {
            let line = error.location().map(|place| format!(" (line {})", place.line()));
            format!("it is neither JSON nor YAML{}", line.unwrap_or_default())
        })?;
        // Go, in which the upstream tools read it, ignores the letter case of members.
        let member = |name: &str| {
            let found = document.as_object().into_iter().flatten().find(|(key, _)| key.eq_ignore_ascii_case(name));
            found
                .and_then(|(_, value)| value.as_str())
                .filter(|text| !text.is_empty())
                .ok_or(format!("it has no {name}"))
        };
        let guid = |name| Guid::parse(member(name)?).map_err(|why| format!("{name}: {why}"));
        Ok(Self {
            subscription_id: guid("subscriptionId")?,
            tenant_id: guid("tenantId")?,
            client_id: guid("clientId")?,
            client_secret: Secret::new(member("clientSecret")?.to_owned()),
        })
    }
}

impl fmt::Display for AzureCredentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let document = json!({
            "subscriptionId": self.subscription_id, "tenantId": self.tenant_id, "clientId": self.client_id,
            "clientSecret": self.client_secret.expose(),
        });
        write!(f, "{document}")
    }
}

/// The name of a resource group. Letter case means nothing.
#[derive(Clone, Debug, serde::Serialize)]
pub struct ResourceGroupName(String);

impl Text for ResourceGroupName {
    const IGNORES_CASE: bool = true;

    fn parse(text: &str) -> Result<Self, String> {
        let valid = (1..=90).contains(&text.chars().count())
            && text.chars().all(|c| c.is_alphanumeric() || "-_.()".contains(c))
            && !text.ends_with('.');
        let rule = "a resource group's name has 1 to 90 letters, digits and `-_.()`, and does not end in a dot";
        valid.then(|| Self(text.to_owned())).ok_or_else(|| rule.to_owned())
    }
}

impl fmt::Display for ResourceGroupName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The workload identities of a cluster's components. The paths are those under a HostedCluster's `workloadIdentities`.
#[derive(Clone, Debug, Schema)]
pub struct Identities {
    /// The identity of the Azure Disk CSI driver.
    #[schema(at = "disk")]
    pub disk: Identity,
    /// The identity of the Azure File CSI driver.
    #[schema(at = "file")]
    pub file: Identity,
    /// The identity of the image registry.
    #[schema(at = "imageRegistry")]
    pub image_registry: Identity,
    /// The identity of the ingress operator.
    #[schema(at = "ingress")]
    pub ingress: Identity,
    /// The identity of the cloud controller manager.
    #[schema(at = "cloudProvider")]
    pub cloud_provider: Identity,
    /// The identity of Cluster API, which makes the nodes.
    #[schema(at = "nodePoolManagement")]
    pub node_pool_management: Identity,
    /// The identity of the cloud network controller.
    #[schema(at = "network")]
    pub network: Identity,
    /// The identity of the control plane operator, for Private Link. A public cluster can do without it.
    #[schema(at = "controlPlaneOperator")]
    pub control_plane_operator: Option<Identity>,
    /// The identity that encrypts etcd with a Key Vault key.
    pub kms: Option<Identity>,
}

/// One managed identity.
#[derive(Clone, Debug, Schema)]
pub struct Identity {
    /// The client ID, with which a workload signs in. A cluster needs only this attribute.
    #[schema(at = "clientID")]
    pub client_id: Guid,
    /// The principal ID, to which roles are assigned.
    pub principal_id: Option<Guid>,
    /// The Azure resource ID of the identity.
    pub resource_id: Option<ArmId>,
}

/// Where a cluster lives in Azure. The paths are those in a HostedCluster's `spec`.
#[derive(Clone, Debug, Schema)]
pub struct Infra {
    /// The ID that is part of the names of the cluster's Azure resources.
    #[schema(at = "infraID")]
    pub infra_id: DnsLabel,
    /// The domain under which the cluster's own name goes, such as `example.com`.
    #[schema(at = "dns.baseDomain")]
    pub base_domain: DomainName,
    /// The region.
    #[schema(at = "platform.azure.location")]
    pub location: Location,
    /// The subscription.
    #[schema(at = "platform.azure.subscriptionID")]
    pub subscription_id: Guid,
    /// The tenant.
    #[schema(at = "platform.azure.tenantID")]
    pub tenant_id: Guid,
    /// The group that holds the nodes, disks and load balancers.
    #[schema(at = "platform.azure.resourceGroup")]
    pub resource_group_name: ResourceGroupName,
    /// The nodes' virtual network.
    #[schema(at = "platform.azure.vnetID", check = |id: &ArmId| id.expect_a("virtualNetworks"))]
    pub vnet_id: ArmId,
    /// The nodes' subnet.
    #[schema(at = "platform.azure.subnetID", check = |id: &ArmId| id.expect_a("subnets"))]
    pub subnet_id: ArmId,
    /// The security group of the nodes' subnet.
    #[schema(at = "platform.azure.securityGroupID", check = |id: &ArmId| id.expect_a("networkSecurityGroups"))]
    pub network_security_group_id: ArmId,
    /// The public DNS zone of the base domain.
    #[schema(at = "dns.publicZoneID")]
    pub public_zone_id: Option<ArmId>,
    /// The cluster's private DNS zone.
    #[schema(at = "dns.privateZoneID")]
    pub private_zone_id: Option<ArmId>,
}
