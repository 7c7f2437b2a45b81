//! Microsoft Graph: applications, service principals and their passwords.

mod directory;
mod writes;

use serde_json::{Value, json};

pub use directory::{Collection, Directory};
pub use writes::{PASSWORD_PREFIX, create};

use crate::filter::Filter;
use crate::login::{self, PRINCIPAL_ID};
use crate::message::{Outcome, Refusal, Reply, Request, items, refuse, same, text};
use crate::world::{Birth, World};
use directory::Object;

/// Picks one object: `/{id}` or `(property='value')`.
struct Key {
    property: String,
    value: String,
}

pub fn handle(world: &mut World, request: &Request) -> Outcome {
    if login::authenticate(world, request)? != PRINCIPAL_ID {
        return refuse(403, "Authorization_RequestDenied", "Insufficient privileges to complete the operation.");
    }
    let segments = request.segments();
    let segments: Vec<_> = segments.iter().map(String::as_str).collect();
    let (collection, key, action) = match segments.as_slice() {
        ["v1.0", "directory", "deletedItems", item] => return deleted_items(world, request, item),
        ["v1.0", head, rest @ ..] => parse(head, rest).ok_or_else(|| unsupported(request))?,
        _ => return Err(unsupported(request)),
    };
    let method = request.method.as_str();
    let Some(key) = key else {
        return match method {
            "GET" => list(world, request, world.directory.live(collection)),
            "POST" => {
                let created = create(world, collection, request.json()?, Birth::now())?;
                Ok(Reply::json(201, &created).header("location", format!("{}/{}", request.url, text(&created["id"]))))
            }
            _ => Err(unsupported(request)),
        };
    };
    let found = world.directory.find(collection, &key.property, &key.value);
    let upsert = method == "PATCH" && key.property != "id" && request.header("prefer") == Some("create-if-missing");
    if upsert && found.is_none() {
        let mut body = request.json()?;
        body[key.property] = key.value.into();
        return Ok(Reply::json(201, &create(world, collection, body, Birth::now())?));
    }
    let object =
        found.filter(|object| upsert || world.has_replicated(object.birth)).ok_or_else(|| missing(&key.value))?;
    let id = text(&object.body["id"]).to_owned();
    match (method, action) {
        ("GET", []) => Ok(Reply::json(200, &object.body)),
        ("PATCH", []) => writes::update(world, &id, request.json()?),
        ("POST", ["addPassword"]) => writes::add_password(world, &id, &request.json()?),
        ("POST", ["removePassword"]) => writes::remove_password(world, &id, &request.json()?),
        ("DELETE", []) => {
            world.directory.delete(&id);
            Ok(Reply::empty(204))
        }
        _ => Err(unsupported(request)),
    }
}

fn parse<'a>(head: &str, rest: &'a [&'a str]) -> Option<(Collection, Option<Key>, &'a [&'a str])> {
    let (name, key, action) = match (head.split_once('('), rest) {
        (Some((name, selector)), action) => {
            let (property, value) = selector.strip_suffix("')")?.split_once("='")?;
            (name, Some(Key { property: property.into(), value: value.replace("''", "'") }), action)
        }
        (None, [id, action @ ..]) => (head, Some(Key { property: "id".into(), value: (*id).into() }), action),
        (None, []) => (head, None, rest),
    };
    let collection = match name {
        "applications" => Collection::Applications,
        "servicePrincipals" => Collection::ServicePrincipals,
        _ => return None,
    };
    Some((collection, key, action))
}

fn deleted_items(world: &mut World, request: &Request, item: &str) -> Outcome {
    let deleted = world.directory.objects.values().filter(|object| object.deleted);
    let object = world.directory.objects.get(item).filter(|object| object.deleted);
    match (request.method.as_str(), item, object) {
        ("GET", "microsoft.graph.application", _) => {
            list(world, request, deleted.filter(|object| object.collection == Collection::Applications))
        }
        (_, _, None) => Err(missing(item)),
        ("GET", _, Some(object)) => Ok(Reply::json(200, &object.body)),
        ("DELETE", _, Some(_)) => {
            world.directory.objects.remove(item);
            Ok(Reply::empty(204))
        }
        _ => Err(unsupported(request)),
    }
}

fn list<'a>(world: &World, request: &Request, objects: impl Iterator<Item = &'a Object>) -> Outcome {
    let filter = Filter::of(request)?;
    let holds = |value: &Value, wanted: &str| same(value, wanted) || items(value).iter().any(|item| item == wanted);
    let after = request.query("$skiptoken").unwrap_or_default();
    let visible = objects.filter(|object| world.has_replicated(object.birth)).map(|object| &object.body);
    let mut found: Vec<_> = visible
        .filter(|body| filter.clauses().iter().all(|(field, wanted)| holds(&body[field], wanted)))
        .filter(|body| text(&body["id"]) > after.as_str())
        .collect();
    let size = world.settings.page_size.max(1);
    let mut page = json!({});
    if found.len() > size {
        page["@odata.nextLink"] = request.link_with("$skiptoken", text(&found[size - 1]["id"])).into();
        found.truncate(size);
    }
    page["value"] = json!(found);
    Ok(Reply::json(200, &page))
}

fn missing(key: &str) -> Refusal {
    Refusal::new(404, "Request_ResourceNotFound", format!("Resource '{key}' does not exist."))
}

fn unsupported(request: &Request) -> Refusal {
    Refusal::new(400, "BadRequest", format!("{} is not supported on {}.", request.method, request.url.path()))
}
