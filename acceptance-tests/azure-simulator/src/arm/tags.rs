//! The limits on tags, and the API that edits them on any resource.

use serde_json::{Value, json};

use super::kinds::Completion;
use super::operations::{self, Ending};
use super::resources::find_by_id;
use super::{Address, kinds};
use crate::message::{Outcome, Refusal, Reply, Request, overwrite, refuse, text};
use crate::world::{Birth, World};

/// Refuses tags that break a limit, and drops those that DNS silently drops.
pub fn admit(address: &Address, tags: &mut Value) -> Result<(), Refusal> {
    let Some(tags) = tags.as_object_mut() else { return Ok(()) };
    let is_zone = address.is(&kinds::PUBLIC_ZONE) || address.is(&kinds::PRIVATE_ZONE);
    if is_zone || address.is(&kinds::LINK) {
        tags.retain(|key, _| {
            key.is_ascii()
                && !key.contains([' ', ':', '(', ')'])
                && !key.starts_with(|first: char| first.is_ascii_digit())
        });
    }
    let most = if is_zone { 15 } else { 50 };
    if tags.len() > most {
        return refuse(400, "InvalidTagCount", format!("This resource can have at most {most} tags."));
    }
    let longest_key = if address.is(&kinds::ACCOUNT) { 128 } else { 512 };
    for (key, value) in tags {
        if key.contains(['<', '>', '%', '&', '\\', '?', '/']) {
            return refuse(400, "InvalidTagNameCharacters", format!("The tag name '{key}' has reserved characters."));
        }
        if key.chars().count() > longest_key || value.as_str().is_none_or(|value| value.chars().count() > 256) {
            return refuse(400, "InvalidTag", format!("The name or the value of tag '{key}' is too long or not text."));
        }
    }
    Ok(())
}

pub fn at_scope(world: &mut World, request: &Request, scope: &str) -> Outcome {
    let resource = find_by_id(world, scope)?;
    let (address, mut body) = (resource.address.clone(), resource.body.clone());
    let mut tags = json!({});
    overwrite(&mut tags, body["tags"].clone());
    if request.method == "PATCH" {
        let change = request.json()?;
        let given = &change["properties"]["tags"];
        match (text(&change["operation"]), &mut tags) {
            ("Merge", tags) => overwrite(tags, given.clone()),
            ("Replace", tags) => *tags = given.clone(),
            ("Delete", Value::Object(tags)) => tags.retain(|key, _| given.get(key).is_none()),
            _ => return refuse(400, "InvalidRequestContent", "The operation must be Merge, Replace or Delete."),
        }
        admit(&address, &mut tags)?;
        body["tags"] = tags.clone();
        world.store.put(&address, body, Birth::now());
        if address.kind.put == Completion::PrivateDns {
            return Ok(operations::start(world, request, &address, Completion::Tags, Ending::Provisioned(None), 202));
        }
    }
    let id = format!("{scope}/providers/Microsoft.Resources/tags/default");
    let body = json!({"id": id, "name": "default", "type": "Microsoft.Resources/tags", "properties": {"tags": tags}});
    Ok(Reply::json(200, &body))
}
