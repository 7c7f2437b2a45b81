//! The objects of a cluster's infrastructure, named and set as `hcp create infra azure` has them.

use engine::arm::Part;
use engine::azure::kind::{
    LOAD_BALANCER, PRIVATE_ZONE, PUBLIC_IP, PUBLIC_ZONE, SECURITY_GROUP, SUBNET, VIRTUAL_NETWORK, ZONE_LINK, group,
};
use engine::azure::{Account, Key};
use engine::values::{ArmId, Guid, Infra};
use serde_json::{Value as Json, json};
use uuid::Uuid;

use super::Infrastructure;
use crate::azure::components::{Component, Scope};
use crate::azure::dns_link::link;
use crate::azure::lookups::group_of;

/// The keys of the objects, both of those that the provider makes and of those that the user supplies.
pub struct Layout<'a> {
    inputs: &'a Infrastructure,
    pub group: Key,
    pub security_group: Key,
    pub network: Key,
    pub subnet: Key,
    pub public_zone: Key,
    pub private_zone: Key,
    pub public_ip: Key,
}

impl<'a> Layout<'a> {
    pub fn of(inputs: &'a Infrastructure, subscription: &Guid) -> Self {
        let Infrastructure { name, infra_id, base_domain, .. } = inputs;
        let resource_group = |infix: &str| match &inputs.resource_group_name {
            Some(brought) => group(subscription, brought),
            None => group(subscription, format!("{name}{infix}-{infra_id}")),
        };
        let either = |brought: &Option<ArmId>, own: Key| brought.as_ref().map(|id| own.kind.at(id)).unwrap_or(own);
        let security_group = SECURITY_GROUP.under(&resource_group("-nsg").id, format!("{name}-{infra_id}-nsg"));
        let network =
            either(&inputs.vnet_id, VIRTUAL_NETWORK.under(&resource_group("-vnet").id, format!("{name}-{infra_id}")));
        Self {
            inputs,
            group: resource_group(""),
            security_group: either(&inputs.network_security_group_id, security_group),
            subnet: either(&inputs.subnet_id, SUBNET.under(&network.id, "default")),
            network,
            public_zone: PUBLIC_ZONE.under(&group(subscription, &inputs.dns_zone_resource_group_name).id, base_domain),
            private_zone: PRIVATE_ZONE.under(&resource_group("").id, format!("{name}.{base_domain}")),
            public_ip: PUBLIC_IP.under(&resource_group("").id, infra_id),
        }
    }

    pub fn parts(&self) -> Vec<Part> {
        let Infrastructure { name, infra_id, location, .. } = self.inputs;
        let address = json!({ "publicIPAddressVersion": "IPv4", "publicIPAllocationMethod": "Static", "idleTimeoutInMinutes": 4 });
        let mut parts = vec![
            Part::new(self.public_ip.clone(), self.standard(address)),
            self.load_balancer(),
            Part::new(self.private_zone.clone(), json!({ "location": "global" })),
            link(ZONE_LINK.under(&self.private_zone.id, format!("{name}-{infra_id}")), &self.network.id),
        ];
        if self.inputs.network_security_group_id.is_none() {
            parts.push(Part::new(self.security_group.clone(), json!({ "location": location })));
        }
        if self.inputs.vnet_id.is_none() {
            let space = json!({ "addressSpace": { "addressPrefixes": [self.inputs.address_space.to_string()] } });
            let subnet = json!({ "addressPrefix": self.inputs.subnet_prefix.to_string(), "networkSecurityGroup": { "id": self.security_group.id } });
            parts.push(Part::new(self.network.clone(), json!({ "location": location, "properties": space })));
            let subnet = Part::new(self.subnet.clone(), json!({ "properties": subnet }));
            parts.push(subnet.keeping(&["properties.networkSecurityGroup.id"]));
        }
        if self.inputs.resource_group_name.is_none() {
            let groups = parts.iter().filter_map(|part| self.group.kind.recognise(&part.key.parent()));
            parts.extend(groups.map(|key| Part::group(key, location).exclusive()).collect::<Vec<_>>());
        }
        parts.extend(Component::ALL.into_iter().flat_map(|component| self.grants(component)));
        parts
    }

    pub fn infra(&self, account: &Account) -> Option<Infra> {
        Some(Infra {
            infra_id: self.inputs.infra_id.clone(),
            base_domain: self.inputs.base_domain.clone(),
            location: self.inputs.location.clone(),
            subscription_id: account.subscription.clone(),
            tenant_id: account.tenant.clone(),
            resource_group_name: group_of(&self.group.id)?,
            vnet_id: self.network.id.clone(),
            subnet_id: self.subnet.id.clone(),
            network_security_group_id: self.security_group.id.clone(),
            public_zone_id: Some(self.public_zone.id.clone()),
            private_zone_id: Some(self.private_zone.id.clone()),
        })
    }

    /// The load balancer for the nodes' outbound traffic. The cluster's cloud controller later adds the frontends and
    /// rules of its Services.
    fn load_balancer(&self) -> Part {
        let name = &self.inputs.infra_id;
        let key = LOAD_BALANCER.under(&self.group.id, name);
        let only = |properties: Json| json!([{ "name": name, "properties": properties }]);
        let own = |list: &str| json!({ "id": key.id.join(&format!("{list}/{name}")) });
        let properties = json!({
            "frontendIPConfigurations": only(json!({
                "privateIPAllocationMethod": "Dynamic", "publicIPAddress": { "id": self.public_ip.id },
            })),
            "backendAddressPools": [{ "name": name }],
            "probes": only(json!({
                "protocol": "Http", "port": 30595, "requestPath": "/healthz", "intervalInSeconds": 5, "probeThreshold": 2,
            })),
            "outboundRules": only(json!({
                "backendAddressPool": own("backendAddressPools"), "frontendIPConfigurations": [own("frontendIPConfigurations")],
                "protocol": "All", "allocatedOutboundPorts": 1024, "enableTcpReset": true, "idleTimeoutInMinutes": 4,
            })),
        });
        Part::new(key, self.standard(properties)).keeping(&[
            "properties.frontendIPConfigurations",
            "properties.backendAddressPools",
            "properties.outboundRules",
        ])
    }

    fn standard(&self, properties: Json) -> Json {
        json!({ "location": self.inputs.location, "sku": { "name": "Standard" }, "properties": properties })
    }

    fn grants(&self, component: Component) -> Vec<Part> {
        let Infrastructure { infra_id, identities, role_overrides, assign_roles, .. } = self.inputs;
        let grant = component.grant();
        let role = role_overrides.get(&component).map_or(grant.role, |role| role);
        let principal = identities.as_ref().and_then(|all| component.among(all)?.principal_id.as_ref());
        let scopes = grant.scopes.iter().map(|scope| match scope {
            Scope::Cluster => self.group.id.clone(),
            Scope::SecurityGroup => self.security_group.parent(),
            Scope::Network => self.network.parent(),
            Scope::PublicZone => self.public_zone.parent(),
        });
        let parts = scopes.map(|scope| {
            Part::grant(&scope, role, principal, &format!("the {component} identity"))
                .known_upstream_as(upstream_name(infra_id, grant.upstream_name, &scope))
                .only_if(*assign_roles)
        });
        parts.collect()
    }
}

/// The name that upstream gives a role assignment, by which an import recognises it. The provider names its own
/// assignments differently: upstream's name stays the same when an identity is recreated, and Azure does not let an
/// assignment change its principal.
fn upstream_name(infra_id: &str, component: &str, scope: &str) -> String {
    Uuid::new_v5(&Uuid::NAMESPACE_DNS, format!("{infra_id}-{component}-{scope}").as_bytes()).to_string()
}
