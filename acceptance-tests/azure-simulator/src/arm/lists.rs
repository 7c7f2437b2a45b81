//! Lists, with their filters and pages.

use serde_json::{Value, json};

use super::address::is_within;
use super::kinds::{self, roles};
use super::resources::{check_parents, find_by_id};
use super::{Address, Resource, render};
use crate::filter::Filter;
use crate::message::{Outcome, Refusal, Reply, Request, refuse, same, text};
use crate::world::World;

/// Resources of one type under a parent, a group or a subscription.
pub fn collection(world: &World, request: &Request, address: &Address) -> Outcome {
    check_parents(world, address)?;
    let filter = Filter::of(request)?;
    let found = if address.is(&kinds::ROLE_ASSIGNMENT) {
        shown(world, roles::assignments(world, &address.parent, &filter)?.into_iter())
    } else if address.is(&kinds::ROLE_DEFINITION) {
        roles::definitions(world, address, &filter)?
    } else {
        let all_records = ["recordsets", "all"].contains(&address.leaf_type().to_lowercase().as_str());
        let wanted = |other: &Address| {
            other.resource_type.eq_ignore_ascii_case(&address.resource_type)
                || all_records && (other.is(&kinds::PUBLIC_RECORDS) || other.is(&kinds::PRIVATE_RECORDS))
        };
        filtered(shown(world, world.store.below(&address.parent).filter(|found| wanted(&found.address))), &filter)?
    };
    Ok(page(world, request, found))
}

/// What a group or a subscription holds: resources with a location, of any type, without their properties.
pub fn contents(world: &World, request: &Request, scope: &str) -> Outcome {
    if Address::parse(scope).is_some() {
        find_by_id(world, scope)?;
    }
    let held = world.store.all().filter(|resource| {
        let address = &resource.address;
        is_within(&address.id, scope) && !address.is(&kinds::GROUP) && resource.body["location"].is_string()
    });
    let mut found = shown(world, held);
    for members in found.iter_mut().filter_map(Value::as_object_mut) {
        members.retain(|key, _| ["id", "name", "type", "location", "tags", "managedBy"].contains(&key.as_str()));
    }
    Ok(page(world, request, filtered(found, &Filter::of(request)?)?))
}

fn shown<'a>(world: &World, resources: impl Iterator<Item = &'a Resource>) -> Vec<Value> {
    let visible = resources.filter(|resource| resource.birth.is_older_than(world.settings.read_lag));
    visible.map(|resource| render(world, resource)).collect()
}

fn filtered(mut found: Vec<Value>, filter: &Filter) -> Result<Vec<Value>, Refusal> {
    match filter.clauses().as_slice() {
        [] => {}
        [("resourceType", wanted)] => found.retain(|item| same(&item["type"], wanted)),
        [("name", wanted)] => found.retain(|item| same(&item["name"], wanted)),
        [("tagName", key)] => found.retain(|item| item["tags"][key].is_string()),
        [("tagName", key), ("tagValue", wanted)] => found.retain(|item| item["tags"][key] == *wanted),
        _ => return refuse(400, "InvalidFilterInQueryString", "The $filter is not supported."),
    }
    Ok(found)
}

/// The link carries the last ID served, so that writes between pages skip and repeat nothing.
fn page(world: &World, request: &Request, mut found: Vec<Value>) -> Reply {
    let key = |item: &Value| text(&item["id"]).to_lowercase();
    let link = |after: &str| request.link_with("$skiptoken", after);
    let after = request.query("$skiptoken");
    if after.is_none() && world.settings.empty_first_page && !found.is_empty() {
        return Reply::json(200, &json!({"value": [], "nextLink": link("/")}));
    }
    found.sort_by_key(key);
    found.retain(|item| after.as_ref().is_none_or(|after| key(item) > *after));
    let top = request.query("$top").and_then(|top| top.parse().ok()).unwrap_or(usize::MAX);
    let size = top.min(world.settings.page_size).max(1);
    let next = (found.len() > size).then(|| link(&key(&found[size - 1])));
    found.truncate(size);
    let mut body = json!({"value": found});
    if let Some(next) = next {
        body["nextLink"] = next.into();
    }
    Reply::json(200, &body)
}
