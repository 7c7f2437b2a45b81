//! A stored resource as a reply shows it, in Azure's spelling.

use serde_json::{Value, json};

use super::Resource;
use super::kinds::{self, Completion, Etag};
use crate::message::{Reply, Request, overwrite};
use crate::world::{World, is_guid};

pub fn render(world: &World, resource: &Resource) -> Value {
    let address = &resource.address;
    let kind = address.kind;
    let respelt = |id: &str| id.split('/').map(|part| spelling(part, kind.spellings)).collect::<Vec<_>>().join("/");
    let mut body = resource.body.clone();
    let mut segments: Vec<_> = respelt(&address.id).split('/').map(str::to_owned).collect();
    // Private DNS puts the group, and the name of a link, in lower case.
    if kind.put == Completion::PrivateDns {
        segments[4].make_ascii_lowercase();
    }
    let name = if address.is(&kinds::LINK) { address.name.to_lowercase() } else { address.name.clone() };
    segments.pop();
    let identity =
        json!({"id": format!("{}/{name}", segments.join("/")), "name": name, "type": respelt(&address.resource_type)});
    overwrite(&mut body, identity);
    if let Some(etag) = etag(world, resource) {
        body["etag"] = etag.into();
    }
    (kind.complete)(world, resource, &mut body);
    body
}

fn spelling<'a>(word: &'a str, spellings: &[&'a str]) -> &'a str {
    spellings.iter().chain(&["resourceGroups"]).find(|known| known.eq_ignore_ascii_case(word)).unwrap_or(&word)
}

pub fn etag(world: &World, resource: &Resource) -> Option<String> {
    let version = &world.store.get(resource.address.unit())?.version;
    match resource.address.kind.etag {
        Etag::None => None,
        Etag::Weak => Some(format!("W/\"{version}\"")),
        Etag::Quoted => Some(format!("\"{version}\"")),
        Etag::Bare => Some(version.clone()),
    }
}

/// Changes how a reply is written, and not what it means.
pub fn respell(world: &World, request: &Request, mut reply: Reply) -> Reply {
    let Ok(mut body) = serde_json::from_slice::<Value>(&reply.body) else { return reply };
    if world.settings.respell_everything {
        change_case(&mut body);
    }
    let escapes = request.url.path().to_lowercase().contains("dnszones");
    reply.body = if escapes { body.to_string().replace('/', "\\/") } else { body.to_string() }.into();
    reply
}

fn change_case(value: &mut Value) {
    match value {
        Value::Object(members) => {
            let verbatim = ["tags", "metadata", "etag", "description"];
            let others = members.iter_mut().filter(|(key, _)| !verbatim.contains(&key.as_str()));
            others.for_each(|(_, member)| change_case(member));
        }
        Value::Array(items) => items.iter_mut().for_each(change_case),
        Value::String(text) if is_guid(text) || text.starts_with("/subscriptions/") => {
            let mut parts: Vec<_> = text.split('/').map(str::to_owned).collect();
            if parts.get(3).is_some_and(|word| word.eq_ignore_ascii_case("resourceGroups")) {
                parts.iter_mut().skip(3).take(2).for_each(|part| part.make_ascii_lowercase());
            }
            parts.iter_mut().filter(|part| is_guid(part)).for_each(|part| part.make_ascii_uppercase());
            *text = parts.join("/");
        }
        _ => {}
    }
}
