//! Role definitions, role assignments, and the rights that they give.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Draft, Kind, PLAIN, Verdict};
use crate::arm::address::is_within;
use crate::arm::{Address, Resource, render};
use crate::filter::Filter;
use crate::login::PRINCIPAL_ID;
use crate::message::{Outcome, Refusal, Reply, Request, fill, items, overwrite, refuse, same, text};
use crate::world::{World, is_guid};

const READER: &str = "acdd72a7-3385-48ef-bd42-f606fba81ae7";
const BLOB_DATA_CONTRIBUTOR: &str = "ba92f5b4-2d11-453d-a403-e96b0029c9fe";

const BUILT_IN: [(&str, &str); 15] = [
    (READER, "Reader"),
    (BLOB_DATA_CONTRIBUTOR, "Storage Blob Data Contributor"),
    ("8e3af657-a8ff-443c-a75c-2fe8c4bcb635", "Owner"),
    ("b24988ac-6180-42a0-ab88-20f7382dd24c", "Contributor"),
    ("18d7d88d-d35e-4fb5-a5c3-7773c20a72d9", "User Access Administrator"),
    ("4d97b98b-1d4f-4787-a291-c67834d212e7", "Network Contributor"),
    ("befefa01-2a29-4197-83a8-272ff33ce314", "DNS Zone Contributor"),
    ("b12aa53e-6015-4669-85d0-8515ebb3ae7f", "Private DNS Zone Contributor"),
    ("12338af0-0e69-4776-bea7-57ae8d297424", "Key Vault Crypto User"),
    ("a1f96423-95ce-4224-ab27-4e3dc72facd4", "Azure Red Hat OpenShift Cloud Controller Manager"),
    ("0336e1d3-7a87-462b-b6db-342b63f7802c", "Azure Red Hat OpenShift Cluster Ingress Operator"),
    ("0d7aedc0-15fd-4a67-a412-efad370c947e", "Azure Red Hat OpenShift File Storage Operator"),
    ("5b7237c5-45e1-49d6-bc18-a1f62f400748", "Azure Red Hat OpenShift Disk Storage Operator"),
    ("be7a6435-15ae-4171-8f30-4a343eff9e8f", "Azure Red Hat OpenShift Network Operator"),
    ("8b32b316-c2f5-4ddf-b05b-83dacd2d08b5", "Azure Red Hat OpenShift Image Registry Operator"),
];

pub const ROLE_ASSIGNMENT: Kind = Kind {
    resource_type: "Microsoft.Authorization/roleAssignments",
    is_valid_name: is_guid,
    patchable: false,
    not_found: "RoleAssignmentNotFound",
    prepare: prepare_assignment,
    ..PLAIN
};

pub const ROLE_DEFINITION: Kind = Kind {
    resource_type: "Microsoft.Authorization/roleDefinitions",
    is_valid_name: is_guid,
    patchable: false,
    prepare: |_, draft| {
        draft.address = home_of(&draft.address);
        let role = draft.properties();
        if text(&role["roleName"]).is_empty() || items(&role["assignableScopes"]).is_empty() {
            return refuse(400, "InvalidRoleDefinition", "A role needs a name and an assignable scope.");
        }
        role["type"] = "CustomRole".into();
        Ok(())
    },
    check_unused: |world, role| {
        if world.store.of_kind(&ROLE_ASSIGNMENT).any(|grant| role_of(&grant.body) == role.address.name.to_lowercase()) {
            return refuse(409, "RoleDefinitionHasAssignments", "There are role assignments that refer to this role.");
        }
        Ok(())
    },
    ..PLAIN
};

/// Where a resource is stored: a role definition belongs to its subscription, whatever scope the request used.
pub fn home_of(address: &Address) -> Address {
    let moved = Address::parse(&definition_id(address, &address.name)).filter(|_| address.is(&ROLE_DEFINITION));
    moved.unwrap_or_else(|| address.clone())
}

fn definition_id(within: &Address, guid: &str) -> String {
    format!("/subscriptions/{}/providers/{}/{guid}", within.subscription, ROLE_DEFINITION.resource_type)
}

fn role_of(grant: &Value) -> String {
    text(&grant["properties"]["roleDefinitionId"]).rsplit('/').next().unwrap_or_default().to_lowercase()
}

fn prepare_assignment(world: &mut World, draft: &mut Draft) -> Verdict {
    let Address { id, name, parent: scope, .. } = &draft.address;
    let role = role_of(&draft.body);
    let role_id = definition_id(&draft.address, &role);
    let principal = text(&draft.body["properties"]["principalId"]).to_lowercase();
    if !is_guid(&principal) {
        return refuse(400, "InvalidPrincipalId", format!("The Principal ID '{principal}' is not a GUID."));
    }
    let custom = world.store.get(&role_id).is_some_and(|role| world.has_replicated(role.birth));
    if !custom && !BUILT_IN.iter().any(|(guid, _)| *guid == role) {
        return refuse(400, "RoleDefinitionDoesNotExist", format!("The role definition '{role}' does not exist."));
    }
    // Naming the principal's type skips the look in the directory, and with it the lag.
    if draft.body["properties"]["principalType"] != "ServicePrincipal" && !is_in_directory(world, &principal) {
        let message = format!("Principal {} does not exist in the directory.", principal.replace('-', ""));
        return refuse(400, "PrincipalNotFound", message);
    }
    for other in world.store.of_kind(&ROLE_ASSIGNMENT) {
        let same_grant = other.address.parent.eq_ignore_ascii_case(scope)
            && role_of(&other.body) == role
            && same(&other.body["properties"]["principalId"], &principal);
        if other.address.name.eq_ignore_ascii_case(name) && !same_grant {
            let message = "Tenant ID, application ID, principal ID, and scope are not allowed to be updated.";
            return refuse(400, "RoleAssignmentUpdateNotPermitted", message);
        }
        if same_grant && !other.address.id.eq_ignore_ascii_case(id) {
            let existing = other.address.name.replace('-', "");
            let message = format!("The role assignment already exists. The ID of the existing one is {existing}.");
            return refuse(409, "RoleAssignmentExists", message);
        }
    }
    let resolved = json!({"scope": scope, "principalId": principal, "roleDefinitionId": role_id});
    overwrite(draft.properties(), resolved);
    let unsent =
        json!({"principalType": "ServicePrincipal", "condition": null, "description": null, "createdBy": null});
    fill(draft.properties(), unsent);
    draft.generate("createdOn", Timestamp::now().to_string());
    Ok(())
}

fn is_in_directory(world: &World, principal: &str) -> bool {
    let identity = world.store.identity("principalId", principal).map(|identity| identity.birth);
    let application = world.directory.service_principal("id", principal).map(|object| object.birth);
    principal == PRINCIPAL_ID || identity.or(application).is_some_and(|birth| world.has_replicated(birth))
}

/// Assignments at, above and below the scope; `atScope()` leaves out those below.
pub fn assignments<'a>(world: &'a World, scope: &str, filter: &Filter) -> Result<Vec<&'a Resource>, Refusal> {
    let (below_too, principal) = match filter.clauses().as_slice() {
        [] => (true, None),
        [("atScope", _)] => (false, None),
        [("principalId", principal)] => (true, Some(*principal)),
        _ => return refuse(400, "UnsupportedQuery", "The filter must be 'atScope()' or 'principalId eq '{value}''."),
    };
    let wanted = |grant: &&Resource| {
        (is_within(scope, &grant.address.parent) || below_too && is_within(&grant.address.parent, scope))
            && principal.is_none_or(|principal| same(&grant.body["properties"]["principalId"], principal))
    };
    Ok(world.store.of_kind(&ROLE_ASSIGNMENT).filter(wanted).collect())
}

pub fn definitions(world: &World, within: &Address, filter: &Filter) -> Result<Vec<Value>, Refusal> {
    let built_in = BUILT_IN.iter().map(|(guid, name)| {
        let properties = json!({"roleName": name, "type": "BuiltInRole", "assignableScopes": ["/"], "permissions": []});
        let id = definition_id(within, guid);
        json!({"id": id, "name": guid, "type": ROLE_DEFINITION.resource_type, "properties": properties})
    });
    let custom = world.store.children(&format!("/subscriptions/{}", within.subscription), &ROLE_DEFINITION);
    let mut roles: Vec<_> = built_in.chain(custom.map(|role| render(world, role))).collect();
    match filter.clauses().as_slice() {
        [] => {}
        [(field @ ("roleName" | "type"), wanted)] => roles.retain(|role| same(&role["properties"][field], wanted)),
        _ => return refuse(400, "UnsupportedQuery", "The filter must compare roleName or type."),
    }
    Ok(roles)
}

pub fn get_definition(world: &World, address: &Address) -> Outcome {
    match definitions(world, address, &Filter::parse("")?)?.iter().find(|role| same(&role["name"], &address.name)) {
        Some(role) => Ok(Reply::json(200, role)),
        None => refuse(404, "RoleDefinitionDoesNotExist", format!("The role '{}' does not exist.", address.name)),
    }
}

/// The GUIDs of the roles that a principal holds on a resource by now.
fn roles_held(world: &World, principal: &str, id: &str) -> Vec<String> {
    let grants = world.store.of_kind(&ROLE_ASSIGNMENT).filter(|grant| {
        same(&grant.body["properties"]["principalId"], principal)
            && is_within(id, &grant.address.parent)
            && world.has_replicated(grant.birth)
    });
    grants.map(|grant| role_of(&grant.body)).collect()
}

pub fn authorize(world: &World, principal: &str, request: &Request) -> Verdict {
    let scope = request.url.path();
    let allows = |role: &String| request.is_read() || role != READER;
    if principal == PRINCIPAL_ID || roles_held(world, principal, scope).iter().any(allows) {
        return Ok(());
    }
    refuse(403, "AuthorizationFailed", format!("The client '{principal}' has no authorization over scope '{scope}'."))
}

pub fn may_use_blobs(world: &World, principal: &str, container_id: &str) -> bool {
    roles_held(world, principal, container_id).iter().any(|role| role == BLOB_DATA_CONTRIBUTOR)
}
