//! The shapes that matter most, restated so that they are checked without upstream's recordings too.

use serde_json::{Value, json};

use super::{RecordedRequest, Recording};
use crate::SUBSCRIPTION_ID;

const STATUS_LINK: &str = "azure-asyncoperation";
const BOTH_LINKS: &[&str] = &[STATUS_LINK, "location"];

pub fn essentials() -> Vec<Recording> {
    let bare = |code: &str| json!({"code": code, "message": "Azure says why."});
    let wrapped = |code: &str| json!({"error": bare(code)});
    let failed = |code: &str| json!({"status": "Failed", "error": bare(code)});
    let capitalised = json!({"Error": {"Code": "ResourceGroupDeletionTimeout", "Message": "Azure says why."}});
    let pending = json!({"code": "Conflict", "message": "Another operation is pending on the record set."});
    let running = json!({"status": "InProgress"});
    vec![
        // Public DNS does not wrap its errors.
        row("record-set", "read absent", "GET", 404, &[], bare("NotFound")),
        row("record-set", "write, another pending", "PUT", 409, &[], pending),
        row("public-zone", "create, exists (If-None-Match)", "PUT", 412, &[], bare("PreconditionFailed")),
        row("public-zone", "delete: poll, running", "GET", 202, BOTH_LINKS, running.clone()),
        // Private DNS accepts every write, and refuses it in the poll.
        row("private-zone", "create, exists (If-None-Match)", "PUT", 202, BOTH_LINKS, json!({})),
        row(
            "private-zone",
            "create, exists (If-None-Match): poll, failed",
            "GET",
            200,
            &[],
            failed("PreconditionFailed"),
        ),
        row("zone-link", "update, stale If-Match: poll, failed", "GET", 200, &[], failed("PreconditionFailed")),
        row("zone-link", "read, zone absent", "GET", 404, &[], wrapped("ResourceNotFound")),
        row("zone-link", "delete absent", "DELETE", 204, &[], Value::Null),
        row("zone-link", "read", "GET", 200, &[], respelt_link()),
        row("tags", "patch accepted as long-running", "PATCH", 202, &["location"], Value::Null),
        row("tags", "on a private zone: poll, failed", "GET", 404, &[], wrapped("InvalidResourceType")),
        row("subnet", "delete", "DELETE", 202, BOTH_LINKS, Value::Null),
        row("subnet", "write: poll, running", "GET", 200, &[], running),
        row("subnet", "write: poll, done", "GET", 200, &[], json!({"status": "Succeeded"})),
        row("storage-account", "create", "PUT", 202, &["location"], Value::Null),
        row("resource-group", "delete: poll, running", "GET", 202, &["location"], Value::Null),
        row("resource-group", "delete: poll, done", "GET", 200, &[], Value::Null),
        row("resource-group", "delete: poll, failed", "GET", 409, &[], capitalised),
        row("blob", "anonymous read, no x-ms-version, public access off", "GET", 409, &[], Value::Null),
    ]
}

/// `links` are the headers that name the operation.
fn row(kind: &str, case: &str, method: &str, status: u16, links: &[&str], body: Value) -> Recording {
    let headers = links.iter().map(|name| (name.to_string(), format!("https://management.azure.com/{name}")));
    // Only a reply that shows its object depends on how the request spelt the ID.
    let path = body["id"].is_string().then(|| link_id("Fleet", "Peer"));
    let request = RecordedRequest { method: Some(method.into()), path };
    Recording {
        kind: kind.into(),
        case: case.into(),
        request,
        status: Some(status),
        headers: Some(headers.collect()),
        body,
    }
}

fn link_id(group: &str, name: &str) -> String {
    let zone = "providers/Microsoft.Network/privateDnsZones/a.example.com";
    format!("/subscriptions/{SUBSCRIPTION_ID}/resourceGroups/{group}/{zone}/virtualNetworkLinks/{name}")
}

fn respelt_link() -> Value {
    json!({
        "id": link_id("fleet", "peer"), "name": "peer", "type": "Microsoft.Network/privateDnsZones/virtualNetworkLinks",
        "etag": "\"quoted\"", "properties": {"provisioningState": "Succeeded"},
    })
}
