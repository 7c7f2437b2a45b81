//! The table of resource types. Each row says only how its type differs from a plain stored document.

mod dns;
mod identity;
mod names;
mod network;
mod private_dns;
pub mod roles;
pub mod storage;
mod subnets;

use serde_json::{Value, json};

pub use dns::{PUBLIC_RECORDS, PUBLIC_ZONE};
pub use identity::{CREDENTIAL, IDENTITY};
pub use network::LOAD_BALANCER;
pub use private_dns::{LINK, PRIVATE_RECORDS, PRIVATE_ZONE};
pub use roles::{ROLE_ASSIGNMENT, ROLE_DEFINITION};
pub use storage::{ACCOUNT, CONTAINER};
pub use subnets::{SUBNET, VIRTUAL_NETWORK};

use super::address::is_within;
use super::{Address, Resource};
use crate::message::{Refusal, refuse};
use crate::world::{Birth, World};

pub type Verdict = Result<(), Refusal>;

pub struct Kind {
    /// A final `*` stands for any DNS record type.
    pub resource_type: &'static str,
    pub is_valid_name: fn(&str) -> bool,
    /// Whether it must have a location.
    pub located: bool,
    pub patchable: bool,
    pub put: Completion,
    pub delete: Completion,
    pub etag: Etag,
    /// Words that replies spell this way, however the request did.
    pub spellings: &'static [&'static str],
    /// The code of a 404.
    pub not_found: &'static str,
    /// Validates a write and fills in defaults. It is the last check, so it may write the resource's children.
    pub prepare: fn(&mut World, &mut Draft) -> Verdict,
    /// Adds to a reply what follows from other resources.
    pub complete: fn(&World, &Resource, &mut Value),
    pub check_unused: fn(&World, &Resource) -> Verdict,
}

/// How a write is answered and then followed.
#[derive(Clone, Copy, PartialEq)]
pub enum Completion {
    Immediate,
    /// The resource as `Updating`, with `Azure-AsyncOperation`.
    Network,
    /// 202 and `{}`; the status URL has `=` in its path, and itself answers 202.
    PrivateDns,
    /// 202 with both headers; the status URL answers 202 too.
    PublicDns,
    /// 202 with `Location` and an empty `text/plain` body.
    Storage,
    /// 202 with `Location`.
    Group,
    /// The same, from the tags API, for a type that is slow to patch.
    Tags,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Etag {
    None,
    /// `W/"..."`; `If-Match` is honoured.
    Weak,
    /// A GUID; `If-None-Match: *` is honoured too.
    Bare,
    /// The same in quotes.
    Quoted,
}

/// A write on its way to the store.
pub struct Draft {
    pub address: Address,
    pub old: Option<Value>,
    pub body: Value,
    pub birth: Birth,
}

impl Draft {
    fn properties(&mut self) -> &mut Value {
        &mut self.body["properties"]
    }

    /// Sets a property that the server generates once.
    fn generate(&mut self, property: &str, fresh: String) {
        let kept = self.old.as_ref().map(|old| old["properties"][property].clone());
        self.properties()[property] = kept.unwrap_or(fresh.into());
    }
}

/// Any type without a row, such as a disk.
const PLAIN: Kind = Kind {
    resource_type: "",
    is_valid_name: |_| true,
    located: false,
    patchable: true,
    put: Completion::Immediate,
    delete: Completion::Immediate,
    etag: Etag::None,
    spellings: &[],
    not_found: "ResourceNotFound",
    prepare: |_, _| Ok(()),
    complete: |_, _, _| {},
    check_unused: |_, _| Ok(()),
};

pub const GROUP: Kind = Kind {
    resource_type: "Microsoft.Resources/resourceGroups",
    is_valid_name: names::group,
    located: true,
    delete: Completion::Group,
    not_found: "ResourceGroupNotFound",
    prepare: |_, draft| {
        *draft.properties() = json!({"provisioningState": "Succeeded"});
        Ok(())
    },
    ..PLAIN
};

const TABLE: &[Kind] = &[
    GROUP,
    IDENTITY,
    CREDENTIAL,
    ROLE_ASSIGNMENT,
    ROLE_DEFINITION,
    VIRTUAL_NETWORK,
    SUBNET,
    network::SECURITY_GROUP,
    network::PUBLIC_IP,
    LOAD_BALANCER,
    PRIVATE_ZONE,
    LINK,
    PRIVATE_RECORDS,
    PUBLIC_ZONE,
    PUBLIC_RECORDS,
    ACCOUNT,
    CONTAINER,
];

pub fn find(resource_type: &str) -> &'static Kind {
    let (parent, leaf) = resource_type.rsplit_once('/').unwrap_or_default();
    let is_record = dns::RECORD_TYPES.contains(&leaf.to_uppercase().as_str());
    let wanted = if is_record { &format!("{parent}/*") } else { resource_type };
    TABLE.iter().find(|kind| kind.resource_type.eq_ignore_ascii_case(wanted)).unwrap_or(&PLAIN)
}

/// A group takes everything in it along, unless something in another group uses one of its network resources.
pub fn check_nothing_outside_needs(world: &World, deleted: &Address) -> Verdict {
    let holdable = [&SUBNET, &network::SECURITY_GROUP, &network::PUBLIC_IP];
    for held in world.store.below(&deleted.id).filter(|inner| holdable.iter().any(|kind| inner.address.is(kind))) {
        let held = &held.address.id;
        if let Some(holder) = world.store.holders(held).find(|holder| !is_within(&holder.address.id, &deleted.id)) {
            return refuse(409, "ResourceGroupDeletionBlocked", format!("{held} is in use by {}.", holder.address.id));
        }
    }
    Ok(())
}
