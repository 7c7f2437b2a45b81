//! Creating and changing directory objects.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::directory::{Collection, Object};
use super::missing;
use crate::message::{Outcome, Refusal, Reply, Service, fill, overwrite, refuse, same, text};
use crate::world::{Birth, World, guid};

/// Begins every password that Graph issues and, under its base64, every storage key, so that a leak can be searched for.
pub const PASSWORD_PREFIX: &str = "sim8Q~issued.password.";

pub fn create(world: &mut World, collection: Collection, mut body: Value, birth: Birth) -> Result<Value, Refusal> {
    match collection {
        Collection::Applications => prepare_application(world, &mut body)?,
        Collection::ServicePrincipals => prepare_principal(world, &mut body)?,
    }
    let id = guid();
    overwrite(&mut body, json!({"id": id, "createdDateTime": Timestamp::now(), "passwordCredentials": []}));
    fill(&mut body, json!({"tags": [], "notes": null, "description": null}));
    world.directory.objects.insert(id, Object { collection, body: body.clone(), birth, deleted: false });
    Ok(body)
}

fn prepare_application(world: &World, body: &mut Value) -> Result<(), Refusal> {
    if text(&body["displayName"]).is_empty() {
        return refuse(400, "Request_BadRequest", "A value is required for property 'displayName'.");
    }
    let name = text(&body["uniqueName"]);
    if !name.is_empty() && world.directory.objects.values().any(|other| same(&other.body["uniqueName"], name)) {
        let message = "Another object with the same value for property uniqueName already exists.";
        return Err(Refusal::new(400, "Request_BadRequest", message).detail("ObjectConflict"));
    }
    body["appId"] = guid().into();
    fill(body, json!({"uniqueName": null, "signInAudience": "AzureADMyOrg"}));
    Ok(())
}

fn prepare_principal(world: &World, body: &mut Value) -> Result<(), Refusal> {
    let app_id = text(&body["appId"]);
    let invalid =
        format!("The appId '{app_id}' of the service principal does not reference a valid application object.");
    let Some(application) = world.directory.find(Collection::Applications, "appId", app_id) else {
        return refuse(400, "Request_BadRequest", invalid);
    };
    // The lag shows in two ways, and the second looks like a missing permission.
    if !application.birth.is_older_than(world.settings.replication_lag / 2) {
        return refuse(400, "Request_BadRequest", invalid);
    }
    if !world.has_replicated(application.birth) {
        let message = "When using this permission, the backing application of the service principal being created \
                       must in the local tenant";
        return refuse(403, "Authorization_RequestDenied", message);
    }
    if world.directory.service_principal("appId", app_id).is_some() {
        let message = format!("The service principal name {app_id} is already in use.");
        return refuse(409, "Request_MultipleObjectsWithSameKeyValue", message);
    }
    let inherited = json!({"displayName": application.body["displayName"], "servicePrincipalType": "Application"});
    overwrite(body, inherited);
    Ok(())
}

fn body_of<'a>(world: &'a mut World, id: &str) -> Result<&'a mut Value, Refusal> {
    Ok(&mut world.directory.objects.get_mut(id).ok_or_else(|| missing(id))?.body)
}

pub fn update(world: &mut World, id: &str, change: Value) -> Outcome {
    overwrite(body_of(world, id)?, change);
    Ok(Reply::empty(204))
}

/// Each call adds another password, and only its reply shows the text.
pub fn add_password(world: &mut World, id: &str, request: &Value) -> Outcome {
    let (key, secret, now) = (guid(), format!("{PASSWORD_PREFIX}{}", guid()), Timestamp::now());
    let asked = &request["passwordCredential"];
    let end = match asked["endDateTime"].as_str().map(str::parse) {
        None => now + SignedDuration::from_hours(2 * 365 * 24),
        Some(Ok(end)) => end,
        Some(Err(_)) => return refuse(400, "BadRequest", "endDateTime is not a valid DateTimeOffset."),
    };
    let mut password = json!({
        "keyId": key, "displayName": asked["displayName"], "hint": secret[..3], "secretText": null,
        "startDateTime": now, "endDateTime": end,
    });
    if let Some(passwords) = body_of(world, id)?["passwordCredentials"].as_array_mut() {
        passwords.push(password.clone());
    }
    password["secretText"] = secret.as_str().into();
    world.directory.secrets.insert(key, secret);
    Ok(Reply::json(200, &password).header("location", world.origin(Service::Graph)))
}

pub fn remove_password(world: &mut World, id: &str, request: &Value) -> Outcome {
    let key = text(&request["keyId"]);
    if let Some(passwords) = body_of(world, id)?["passwordCredentials"].as_array_mut()
        && let Some(position) = passwords.iter().position(|password| same(&password["keyId"], key))
    {
        passwords.remove(position);
        return Ok(Reply::empty(204));
    }
    refuse(400, "InvalidKeyId", format!("No password credential found with keyId as {key}."))
}
