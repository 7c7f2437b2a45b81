//! The limits on tags, and the API that edits them on any resource.

use serde_json::{Value, json};

use super::resources::find_by_id;
use super::{Address, kinds};
use crate::message::{Outcome, Refusal, Reply, Request, overwrite, refuse, text};
use crate::world::{Birth, World};

pub fn check(address: &Address, tags: &Value) -> Result<(), Refusal> {
    let Some(tags) = tags.as_object() else { return Ok(()) };
    if tags.len() > 50 {
        return refuse(400, "InvalidTagCount", "A resource can have at most 50 tags.");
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
        check(&address, &tags)?;
        body["tags"] = tags.clone();
        world.store.put(&address, body, Birth::now());
    }
    let id = format!("{scope}/providers/Microsoft.Resources/tags/default");
    let body = json!({"id": id, "name": "default", "type": "Microsoft.Resources/tags", "properties": {"tags": tags}});
    Ok(Reply::json(200, &body))
}
