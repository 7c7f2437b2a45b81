//! The types of ARM object that the provider uses, and how each behaves.

use std::cmp::Ordering;
use std::fmt;

use crate::values::{ArmId, Guid};

#[derive(Debug, PartialEq, Eq)]
pub struct Kind {
    /// What messages call it.
    pub noun: &'static str,
    /// What lies between its parent's ID and its name.
    pub path: &'static str,
    /// The API version: the stable version that HyperShift and ccoctl send. Later versions of the network API change
    /// defaults.
    pub version: &'static str,
    pub tagging: Tagging,
    /// Whether its objects are read by listing their parent, because Azure throttles reads of single objects hard.
    pub listed: bool,
    /// Writes under one parent must not overlap.
    pub serial: bool,
    /// Whether its objects are changed by PATCH. Otherwise they are read, edited and PUT back.
    pub patched: bool,
    /// A PUT can be told to fail if the object exists.
    pub exclusive_create: bool,
}

/// Where an object can be marked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tagging {
    Tags,
    /// `properties.metadata`, a map.
    Metadata,
    /// `properties.description`, a text.
    Description,
    /// The object cannot be marked. It belongs to the owner of its parent, and is deleted with the parent.
    None,
}

const fn kind(noun: &'static str, path: &'static str, version: &'static str) -> Kind {
    let tagging = Tagging::Tags;
    Kind { noun, path, version, tagging, listed: false, serial: false, patched: false, exclusive_create: false }
}

const NETWORK: &str = "2023-11-01";

pub const GROUP: Kind = kind("resource group", "resourceGroups", "2021-04-01");
/// Whatever a group holds. It can only be listed.
pub const CONTENTS: Kind = kind("resource", "resources", GROUP.version);
pub const IDENTITY: Kind = Kind {
    listed: true,
    ..kind("identity", "providers/Microsoft.ManagedIdentity/userAssignedIdentities", "2024-11-30")
};
pub const FEDERATED_CREDENTIAL: Kind = Kind {
    tagging: Tagging::None,
    listed: true,
    serial: true,
    ..kind("federated credential", "federatedIdentityCredentials", IDENTITY.version)
};
pub const ROLE_ASSIGNMENT: Kind = Kind {
    tagging: Tagging::Description,
    listed: true,
    ..kind("role assignment", "providers/Microsoft.Authorization/roleAssignments", "2022-04-01")
};
pub const VIRTUAL_NETWORK: Kind = kind("virtual network", "providers/Microsoft.Network/virtualNetworks", NETWORK);
pub const SUBNET: Kind = Kind { tagging: Tagging::None, serial: true, ..kind("subnet", "subnets", NETWORK) };
pub const SECURITY_GROUP: Kind = kind("security group", "providers/Microsoft.Network/networkSecurityGroups", NETWORK);
pub const PUBLIC_IP: Kind = kind("public IP address", "providers/Microsoft.Network/publicIPAddresses", NETWORK);
pub const LOAD_BALANCER: Kind = kind("load balancer", "providers/Microsoft.Network/loadBalancers", NETWORK);
pub const PRIVATE_ZONE: Kind = Kind {
    exclusive_create: true,
    ..kind("private DNS zone", "providers/Microsoft.Network/privateDnsZones", "2024-06-01")
};
pub const ZONE_LINK: Kind =
    Kind { serial: true, exclusive_create: true, ..kind("network link", "virtualNetworkLinks", PRIVATE_ZONE.version) };
/// Its path is spelt as Azure spells it in replies, and so as HyperShift's objects hold it.
pub const PUBLIC_ZONE: Kind =
    Kind { exclusive_create: true, ..kind("DNS zone", "providers/Microsoft.Network/dnszones", "2018-05-01") };
pub const NS_RECORDS: Kind =
    Kind { tagging: Tagging::Metadata, exclusive_create: true, ..kind("NS record set", "NS", PUBLIC_ZONE.version) };
/// The record sets of a public zone and of a private one, of every type. They can only be listed.
pub const PUBLIC_RECORDS: Kind = kind("record set", "recordsets", PUBLIC_ZONE.version);
pub const PRIVATE_RECORDS: Kind = kind("record set", "ALL", PRIVATE_ZONE.version);
pub const STORAGE_ACCOUNT: Kind =
    Kind { patched: true, ..kind("storage account", "providers/Microsoft.Storage/storageAccounts", "2024-01-01") };
pub const CONTAINER: Kind = Kind {
    tagging: Tagging::None,
    patched: true,
    ..kind("container", "blobServices/default/containers", STORAGE_ACCOUNT.version)
};

impl Kind {
    /// The key of the object of this name under `parent`. `name` is not escaped, so it must come from a type that has
    /// validated it.
    pub fn under(&'static self, parent: &ArmId, name: impl fmt::Display) -> Key {
        self.at(&parent.join(&format!("{}/{name}", self.path)))
    }

    pub fn at(&'static self, id: &ArmId) -> Key {
        Key { kind: self, id: id.clone(), label: format!("{} {}", self.noun, id.name()) }
    }

    /// The key of `id`, if that names an object of this kind.
    pub fn recognise(&'static self, id: &ArmId) -> Option<Key> {
        Some(self.at(id)).filter(|key| self.under(&key.parent(), id.name()) == *key)
    }

    /// A check for an attribute: fails unless `id` names an object of this kind.
    pub fn expect(&'static self, id: &ArmId) -> Result<(), String> {
        self.recognise(id)
            .map(drop)
            .ok_or_else(|| format!("must be the ID of a {}: …/{}/<name>.", self.noun, self.path))
    }

    /// [`Self::expect`], for an ID that may be left out.
    pub fn expect_any(&'static self, id: &Option<ArmId>) -> Result<(), String> {
        id.iter().try_for_each(|id| self.expect(id))
    }
}

/// A resource group.
pub fn group(subscription: &Guid, name: impl fmt::Display) -> Key {
    GROUP.under(&ArmId::of_subscription(subscription), name)
}

/// Names one object. Keys compare by ID.
#[derive(Clone, Debug)]
pub struct Key {
    pub kind: &'static Kind,
    pub id: ArmId,
    /// What messages call it, after "the".
    pub label: String,
}

impl Key {
    /// The object, group or subscription that holds it.
    pub fn parent(&self) -> ArmId {
        self.id.ancestor(self.kind.path.split('/').count() + 1)
    }

    pub fn is(&self, kind: &Kind) -> bool {
        self.kind.path == kind.path
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)?;
        match self.id.resource_group() {
            Some(group) if !self.is(&GROUP) && !self.is(&ROLE_ASSIGNMENT) => write!(f, " in {group}"),
            _ => Ok(()),
        }
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Key {}

impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        self.id.cmp(&other.id)
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
