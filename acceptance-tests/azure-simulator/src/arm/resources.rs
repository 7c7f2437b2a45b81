//! GET, PUT, PATCH and DELETE, for every type.

use serde_json::{Value, json};

use super::kinds::{self, Completion, Draft, roles};
use super::operations::{self, Ending};
use super::rendering::{etag, render};
use super::{Address, Resource, namespaces, tags};
use crate::message::{Doom, Outcome, Refusal, Reply, Request, overwrite, refuse, same, text};
use crate::world::{Birth, World};

pub fn get(world: &World, address: &Address) -> Outcome {
    if address.is(&kinds::ROLE_DEFINITION) {
        return roles::get_definition(world, address);
    }
    let resource = find(world, address)?;
    if !resource.birth.is_older_than(world.settings.read_lag) {
        return Err(not_found(address));
    }
    Ok(Reply::json(200, &render(world, resource)))
}

pub fn put(world: &mut World, request: &Request, address: &Address) -> Outcome {
    let body = request.json()?;
    if let Some(accepted) = admit_write(world, request, address)? {
        return Ok(accepted);
    }
    let kind = address.kind;
    let before = world.store.get(&address.id).map(|resource| resource.body.clone());
    let existed = before.is_some();
    let completion = if existed && kind.put == Completion::Storage { Completion::Immediate } else { kind.put };
    let status = if existed && !address.is(&kinds::ROLE_DEFINITION) { 200 } else { 201 };
    if completion == Completion::Immediate {
        let reply = Reply::json(status, &write(world, address, body, Birth::now())?);
        let misleading = status == 201 && address.namespace().eq_ignore_ascii_case("Microsoft.ManagedIdentity");
        return Ok(if misleading { reply.header("location", request.url.path()) } else { reply });
    }
    let ending = match request.doom.clone() {
        Some(Doom::Canceled) => Ending::Rejected(Doom::Canceled),
        doom => match write(world, address, body, Birth::now()) {
            Ok(_) if doom.is_none() && is_ready_at_once(world, address, before) => Ending::AlreadyProvisioned,
            Ok(_) => Ending::Provisioned(doom),
            Err(refusal) if refusal.deferred => Ending::Rejected(Doom::Failed(refusal)),
            Err(refusal) => return Err(refusal),
        },
    };
    Ok(operations::start(world, request, address, completion, ending, status))
}

/// A load balancer, and a network resource that a PUT leaves as it was, are `Succeeded` while their operation runs.
fn is_ready_at_once(world: &World, address: &Address, before: Option<Value>) -> bool {
    let is_unchanged = before.as_ref() == world.store.get(&address.id).map(|resource| &resource.body);
    address.is(&kinds::LOAD_BALANCER) || (address.kind.put == Completion::Network && is_unchanged)
}

/// Private DNS accepts a write whose precondition fails, and refuses it in the poll. This gives that first reply.
fn admit_write(world: &mut World, request: &Request, address: &Address) -> Result<Option<Reply>, Refusal> {
    match check_writable(world, request, address) {
        Err(refusal) if refusal.status == 412 && address.kind.put == Completion::PrivateDns => {
            let ending = Ending::Rejected(Doom::Failed(refusal));
            Ok(Some(operations::start(world, request, address, Completion::PrivateDns, ending, 202)))
        }
        outcome => outcome.map(|()| None),
    }
}

/// Validates and stores a resource, and returns it as it now reads.
pub fn write(world: &mut World, address: &Address, body: Value, birth: Birth) -> Result<Value, Refusal> {
    check_parents(world, address)?;
    let old = world.store.get(&address.id).map(|old| old.body.clone());
    let mut draft = Draft { address: address.clone(), old, body, birth };
    draft.normalise()?;
    if let Some(given) = draft.body.get_mut("tags") {
        tags::admit(address, given)?;
    }
    (address.kind.prepare)(world, &mut draft)?;
    world.store.put(&draft.address, draft.body, birth);
    let mut written = render(world, find(world, &draft.address)?);
    // Only a read shows a container's ETag in the body.
    if let Some(members) = written.as_object_mut().filter(|_| address.is(&kinds::CONTAINER)) {
        members.remove("etag");
    }
    Ok(written)
}

/// Members are replaced whole, `tags` too, except that `properties` is merged one level deep.
pub fn patch(world: &mut World, request: &Request, address: &Address) -> Outcome {
    let mut change = request.json()?;
    let mut body = find(world, address)?.body.clone();
    if let Some(accepted) = admit_write(world, request, address)? {
        return Ok(accepted);
    }
    let properties = change.as_object_mut().and_then(|change| change.remove("properties"));
    if address.kind.put == Completion::Network {
        change = json!({"tags": change["tags"]});
    } else if let Some(properties) = properties {
        overwrite(&mut body["properties"], properties);
    }
    overwrite(&mut body, change);
    let patched = write(world, address, body, Birth::now())?;
    Ok(match address.kind.put {
        Completion::PrivateDns => {
            operations::start(world, request, address, Completion::PrivateDns, Ending::Provisioned(None), 202)
        }
        _ => Reply::json(200, &patched),
    })
}

pub fn delete(world: &mut World, request: &Request, address: &Address) -> Outcome {
    if address.is(&kinds::CREDENTIAL) && world.store.get(&address.parent).is_none() {
        return refuse(404, "ParentResourceNotFound", format!("The identity '{}' could not be found.", address.parent));
    }
    check_group(world, address)?;
    let address = &roles::home_of(address);
    let Some(resource) = world.store.get(&address.id) else { return Ok(Reply::empty(204)) };
    check_preconditions(world, request, address)?;
    operations::check_idle(world, address)?;
    (address.kind.check_unused)(world, resource)?;
    if address.kind.delete != Completion::Immediate {
        let ending = request.doom.clone().map_or(Ending::Deleted, Ending::Rejected);
        return Ok(operations::start(world, request, address, address.kind.delete, ending, 202));
    }
    let echoes = address.namespace().eq_ignore_ascii_case("Microsoft.Authorization");
    let reply = if echoes { Reply::json(200, &render(world, resource)) } else { Reply::empty(200) };
    world.store.bury(address);
    Ok(reply)
}

pub fn find<'a>(world: &'a World, address: &Address) -> Result<&'a Resource, Refusal> {
    check_group(world, address)?;
    if !address.is(&kinds::ROLE_ASSIGNMENT) && !address.is(&kinds::LINK) {
        check_parents(world, address)?;
    }
    world.store.get(&address.id).ok_or_else(|| not_found(address))
}

pub fn find_by_id<'a>(world: &'a World, id: &str) -> Result<&'a Resource, Refusal> {
    let invalid = || Refusal::new(400, "InvalidResourceId", format!("'{id}' is not a resource ID."));
    find(world, &Address::parse(id).ok_or_else(invalid)?)
}

fn not_found(address: &Address) -> Refusal {
    let message = format!("The resource '{}/{}' was not found.", address.resource_type, address.name);
    Refusal::new(404, address.kind.not_found, message)
}

fn group_not_found(address: &Address) -> Refusal {
    let name = address.group.as_deref().unwrap_or_default();
    Refusal::new(404, "ResourceGroupNotFound", format!("Resource group '{name}' could not be found."))
}

fn check_group(world: &World, address: &Address) -> Result<(), Refusal> {
    match address.group_id() {
        Some(group) if world.store.get(&group).is_none() => Err(group_not_found(address)),
        _ => Ok(()),
    }
}

pub fn check_parents(world: &World, address: &Address) -> Result<(), Refusal> {
    if Address::parse(&address.parent).is_none() {
        return Ok(());
    }
    check_group(world, address)?;
    if world.store.get(&address.parent).is_some() {
        return Ok(());
    }
    let code = if address.is(&kinds::SUBNET) { "ResourceNotFound" } else { "ParentResourceNotFound" };
    refuse(404, code, format!("The parent resource '{}' could not be found.", address.parent))
}

fn check_writable(world: &World, request: &Request, address: &Address) -> Result<(), Refusal> {
    namespaces::check_registered(world, address.namespace())?;
    if let Some(group) = address.group_id().and_then(|group| world.store.get(&group)) {
        if same(&group.body["properties"]["provisioningState"], "Deleting") {
            let message = format!("The resource group '{}' is being deleted.", group.address.name);
            return refuse(409, "ResourceGroupBeingDeleted", message);
        }
        if !address.is(&kinds::GROUP) && !world.has_replicated(group.birth) {
            return Err(group_not_found(address));
        }
    }
    let parent = world.store.get(&address.parent);
    if address.is(&kinds::CREDENTIAL) && parent.is_some_and(|identity| !world.has_replicated(identity.birth)) {
        return refuse(404, "ParentResourceNotFound", format!("The identity '{}' could not be found.", address.parent));
    }
    check_preconditions(world, request, address)?;
    operations::check_idle(world, address)
}

/// Types without an ETag ignore these headers, so a PUT silently takes them over.
fn check_preconditions(world: &World, request: &Request, address: &Address) -> Result<(), Refusal> {
    let current = world.store.get(&address.id).and_then(|resource| etag(world, resource));
    let stale = |wanted| current.as_deref().is_none_or(|current| wanted != "*" && wanted != current);
    let honours_none_match = matches!(address.kind.etag, kinds::Etag::Bare | kinds::Etag::Quoted);
    // azurerm sends the header empty, to mean no condition.
    let wanted = request.header("if-match").filter(|wanted| !wanted.is_empty());
    if address.kind.etag != kinds::Etag::None && wanted.is_some_and(stale) {
        let refusal = Refusal::new(412, "PreconditionFailed", "The ETag does not match the resource's.");
        let is_network = address.kind.etag == kinds::Etag::Weak;
        return Err(if is_network { refusal.detail("PreconditionFailedEtagMismatch") } else { refusal });
    }
    if honours_none_match && current.is_some() && request.header("if-none-match") == Some("*") {
        return refuse(412, "PreconditionFailed", format!("'{}' exists already.", address.name));
    }
    Ok(())
}

impl Draft {
    /// Checks the name and the location, and drops what the server alone sets.
    fn normalise(&mut self) -> Result<(), Refusal> {
        let Address { kind, name, .. } = &self.address;
        if !(kind.is_valid_name)(name) {
            return refuse(400, "InvalidResourceName", format!("'{name}' is not a valid name for this resource type."));
        }
        if let Some(members) = self.body.as_object_mut() {
            members.retain(|key, value| !value.is_null() && !["id", "name", "type", "etag"].contains(&key.as_str()));
            if !members.entry("properties").or_insert(json!({})).is_object() {
                return refuse(400, "InvalidRequestContent", "'properties' must be an object.");
            }
        }
        if !kind.located {
            return Ok(());
        }
        let location = text(&self.body["location"]).replace(' ', "").to_lowercase();
        if location.is_empty() {
            return refuse(400, "LocationRequired", "The location property is required for this definition.");
        }
        if let Some(old) = self.old.as_ref().filter(|old| old["location"] != location) {
            let group = self.address.is(&kinds::GROUP);
            let code = if group { "InvalidResourceGroupLocation" } else { "InvalidResourceLocation" };
            return refuse(409, code, format!("'{name}' already exists in location '{}'.", text(&old["location"])));
        }
        self.body["location"] = location.into();
        Ok(())
    }
}
