//! Storage accounts and containers, as ARM manages them.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Completion, Draft, Etag, Kind, PLAIN, Verdict, names};
use crate::arm::Resource;
use crate::arm::resources::find_by_id;
use crate::graph::PASSWORD_PREFIX;
use crate::message::{Outcome, Refusal, Reply, Request, Service, fill, refuse, text};
use crate::settings::Azurite;
use crate::world::World;

pub const ACCOUNT: Kind = Kind {
    resource_type: "Microsoft.Storage/storageAccounts",
    is_valid_name: names::account,
    located: true,
    put: Completion::Storage,
    prepare: prepare_account,
    complete: |world, account, body| {
        let origin = azurite_of(world, account).map_or(world.origin(Service::Blob).into(), Azurite::origin);
        body["properties"]["primaryEndpoints"] = json!({"blob": format!("{origin}/{}/", account.address.name)});
    },
    ..PLAIN
};

pub const CONTAINER: Kind = Kind {
    resource_type: "Microsoft.Storage/storageAccounts/blobServices/containers",
    is_valid_name: names::container,
    etag: Etag::Quoted,
    not_found: "ContainerNotFound",
    prepare: prepare_container,
    ..PLAIN
};

/// Names are unique across the cloud.
pub fn account_named<'a>(world: &'a World, name: &str) -> Option<&'a Resource> {
    world.store.of_kind(&ACCOUNT).find(|account| account.address.name == name)
}

pub fn allows_public_access(account: &Resource) -> bool {
    account.body["properties"]["allowBlobPublicAccess"] == true
}

fn azurite_of<'a>(world: &'a World, account: &Resource) -> Option<&'a Azurite> {
    world.settings.azurite.as_ref().filter(|azurite| azurite.account == account.address.name)
}

/// The account's two keys, in base64.
pub fn keys(world: &World, account: &Resource) -> [String; 2] {
    [1, 2].map(|number| match azurite_of(world, account) {
        Some(azurite) => azurite.key.clone(),
        None => BASE64_STANDARD.encode(format!("{PASSWORD_PREFIX}{}.key-{number}", account.incarnation)),
    })
}

fn prepare_account(world: &mut World, draft: &mut Draft) -> Verdict {
    let name = &draft.address.name;
    if draft.old.is_none() && account_named(world, name).is_some() {
        return refuse(
            409,
            "StorageAccountAlreadyTaken",
            format!("The storage account named {name} is already taken."),
        );
    }
    if !draft.body["kind"].is_string() || !draft.body["sku"]["name"].is_string() {
        return refuse(400, "MissingRequiredAccountProperty", "A storage account needs a kind and a SKU.");
    }
    // Unlike other types, an account keeps the properties that a second PUT leaves out.
    let kept = draft.old.as_ref().map_or(Value::Null, |old| old["properties"].clone());
    fill(draft.properties(), kept);
    let defaults = json!({
        "allowBlobPublicAccess": false, "minimumTlsVersion": "TLS1_0", "supportsHttpsTrafficOnly": true,
        "accessTier": "Hot", "statusOfPrimary": "available",
    });
    fill(draft.properties(), defaults);
    if world.settings.policy_forbids_public_blobs {
        draft.properties()["allowBlobPublicAccess"] = false.into();
    }
    draft.properties()["provisioningState"] = "Succeeded".into();
    fill(&mut draft.body, json!({"tags": {}}));
    fill(&mut draft.body["sku"], json!({"tier": "Standard"}));
    Ok(())
}

fn prepare_container(world: &mut World, draft: &mut Draft) -> Verdict {
    let account = provisioned_account(world, &draft.address.parent)?;
    let mut lingering = world.store.tombstones.iter().filter(|(_, death)| !world.has_replicated(*death));
    if lingering.any(|(gone, _)| gone.id.eq_ignore_ascii_case(&draft.address.id)) {
        return refuse(409, "ContainerBeingDeleted", "The specified container is being deleted. Try again later.");
    }
    fill(draft.properties(), json!({"publicAccess": "None", "hasImmutabilityPolicy": false, "hasLegalHold": false}));
    if draft.properties()["publicAccess"] != "None" && !allows_public_access(account) {
        return refuse(409, "PublicAccessNotPermitted", "Public access is not permitted on this storage account.");
    }
    Ok(())
}

fn provisioned_account<'a>(world: &'a World, id: &str) -> Result<&'a Resource, Refusal> {
    let account = find_by_id(world, id)?;
    if account.body["properties"]["provisioningState"] == "Succeeded" {
        return Ok(account);
    }
    refuse(409, "StorageAccountIsNotProvisioned", "The storage account's provisioning state must be 'Succeeded'.")
}

pub fn list_keys(world: &World, id: &str) -> Outcome {
    let [first, second] = keys(world, provisioned_account(world, id)?);
    let key = |name, value| json!({"keyName": name, "value": value, "permissions": "Full"});
    Ok(Reply::json(200, &json!({"keys": [key("key1", first), key("key2", second)]})))
}

pub fn check_name(world: &World, request: &Request) -> Outcome {
    let body = request.json()?;
    let name = text(&body["name"]);
    let unavailable =
        |reason, why| json!({"nameAvailable": false, "reason": reason, "message": format!("{name} {why}.")});
    let answer = match account_named(world, name) {
        Some(_) => unavailable("AlreadyExists", "is already taken"),
        None if !names::account(name) => unavailable("AccountNameInvalid", "is not a valid storage account name"),
        None => json!({"nameAvailable": true}),
    };
    Ok(Reply::json(200, &answer))
}
