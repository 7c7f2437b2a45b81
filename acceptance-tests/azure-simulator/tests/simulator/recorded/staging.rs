//! Puts a simulator in the situation that a recording's case describes, and sends the same request.

use azure_simulator::recordings::Recording;
use azure_simulator::{Fault, Match, Service, Settings};
use serde_json::{Value, json};

use crate::blobs::public_container;
use crate::caller::{Answer, Caller, FOREVER, eastus, text};

const GUID: &str = "aaaaaaaa-0000-4000-8000-000000000001";
const NETWORK: &str = "Network/virtualNetworks/vnet";
const PRIVATE_ZONE: &str = "Network/privateDnsZones/a.example.com";

pub async fn reenact(recording: &Recording) -> Answer {
    let caller = Caller::new(Settings::instant());
    if let Some((requests, fault)) = trouble_within_azure(recording) {
        caller.azure.inject(requests, fault);
    }
    let first = match recording.kind.as_str() {
        "blob" => blob(&caller, recording).await,
        "registration" => registration(&caller, recording).await,
        kind if kind.starts_with("graph") => graph(&caller, recording).await,
        _ => arm(&caller, recording).await,
    };
    match recording.poll() {
        Some(_) => {
            let link = first.header("azure-asyncoperation").or(first.header("location"));
            caller.follow(link.unwrap_or_else(|| panic!("{}: no operation began: {first:?}", recording.name()))).await
        }
        None => first,
    }
}

/// No request brings these about, so they are injected. The simulator then chooses only how they are delivered.
fn trouble_within_azure(recording: &Recording) -> Option<(Match, Fault)> {
    let name = recording.name();
    let table = [
        ("add, concurrent write", Match::any(), Fault::status(409, "Directory_ConcurrencyViolation")),
        ("write, another pending", Match::any(), Fault::status(409, "Conflict")),
        ("throttled", Match::any(), Fault::status(429, "ResourceRequestsThrottled")),
        ("on a private zone: poll, failed", Match::get(""), Fault::status(404, "InvalidResourceType")),
        ("resource-group: delete: poll, failed", Match::any(), Fault::failed_operation("ResourceGroupDeletionTimeout")),
        ("network re-created", Match::any(), Fault::failed_operation("Conflict")),
        (
            "used while updating",
            Match::any(),
            Fault::failed_operation("RetryableError").detail("ReferencedResourceNotProvisioned"),
        ),
    ];
    table.into_iter().find(|(words, ..)| name.contains(words)).map(|(_, requests, fault)| (requests, fault))
}

async fn arm(caller: &Caller, recording: &Recording) -> Answer {
    let (url, object) = target(caller, recording);
    let is_new = ["create", "write"].iter().any(|verb| recording.case.starts_with(verb)) && !recording.says("exists");
    if recording.says("group absent") {
        // Nothing is made.
    } else if recording.says("zone absent") {
        seed(caller, &parent(&parent(&object).unwrap()).unwrap());
    } else if is_new || recording.says("absent") || recording.says("empty") {
        parent(&object).iter().for_each(|parent| seed(caller, parent));
    } else {
        seed(caller, &object);
    }
    if recording.poll() == Some("running") || recording.says("while deleting") || recording.says("locked by") {
        caller.azure.configure(|settings| (settings.operation_time, settings.slow_operation_time) = (FOREVER, FOREVER));
    }
    let mut body = body_of(caller, &object);
    if recording.kind == "tags" {
        body = json!({"operation": "Merge", "properties": {"tags": {"team": "a"}}});
    } else if recording.says("while deleting") {
        caller.delete(&object).await;
    } else if recording.says("locked by") {
        caller.put(&format!("{object}/subnets/other"), json!({"properties": {"addressPrefix": "10.0.9.0/24"}})).await;
    } else if recording.says("while in use") {
        let card = json!({"location": "eastus", "properties": {"subnet": {"id": object}}});
        caller.azure.seed(&caller.id("Network/networkInterfaces/node"), card);
    } else if recording.says("account not public") {
        caller.azure.edit(&parent(&object).unwrap(), |it| it["properties"]["allowBlobPublicAccess"] = false.into());
    } else if recording.says("without principalType") {
        body["properties"]["principalType"] = Value::Null;
    } else if recording.case == "update" && recording.body["properties"]["provisioningState"] == "Updating" {
        // The other recorded updates sent back what they had read.
        body["tags"] = json!({"changed": "yes"});
    }
    let mut request = caller.arm(recording.method(), &url);
    if ["PUT", "PATCH"].contains(&recording.method()) {
        request = request.json(&body);
    }
    for (words, name, value) in [("If-None-Match", "if-none-match", "*"), ("stale If-Match", "if-match", "stale")] {
        if recording.says(words) {
            request = request.header(name, value);
        }
    }
    Answer::to(request).await
}

/// The path to call, and the ID of the object that the call is about. Both are spelt as in the recording, if it can be.
fn target(caller: &Caller, recording: &Recording) -> (String, String) {
    let recorded =
        recording.request.path.clone().filter(|_| recording.poll().is_none() && !recording.says("on a disk"));
    let shown = recording.body["id"].as_str().map(str::to_owned);
    let url = recorded.or(shown).unwrap_or_else(|| usual_path(caller, &recording.kind));
    let listed = &recording.body["value"][0];
    let object = if recording.says("list contents") {
        listed["id"]
            .as_str()
            .map_or(url.replace("/resources", "/providers/Microsoft.Compute/disks/none"), str::to_owned)
    } else if recording.case.starts_with("list") && !recording.says("listKeys") {
        format!("{url}/{}", listed["name"].as_str().unwrap_or("none"))
    } else {
        url.trim_end_matches("/listKeys").trim_end_matches("/providers/Microsoft.Resources/tags/default").to_owned()
    };
    (url, object)
}

fn usual_path(caller: &Caller, kind: &str) -> String {
    caller.id(&match kind {
        "container" => "Storage/storageAccounts/issuer/blobServices/default/containers/keys".to_owned(),
        "load-balancer" => "Network/loadBalancers/lb".to_owned(),
        "private-zone" => PRIVATE_ZONE.to_owned(),
        "public-ip" => "Network/publicIPAddresses/ip".to_owned(),
        "public-zone" => "Network/dnsZones/example.com".to_owned(),
        "record-set" => "Network/dnsZones/example.com/NS/child".to_owned(),
        "resource-group" => return caller.group.clone(),
        "role-assignment" => format!("Authorization/roleAssignments/{GUID}"),
        "security-group" => "Network/networkSecurityGroups/nsg".to_owned(),
        "storage-account" => "Storage/storageAccounts/issuer".to_owned(),
        "subnet" => format!("{NETWORK}/subnets/default"),
        "tags" => format!("{PRIVATE_ZONE}/providers/Microsoft.Resources/tags/default"),
        "virtual-network" => NETWORK.to_owned(),
        "zone-link" => format!("{PRIVATE_ZONE}/virtualNetworkLinks/link"),
        other => panic!("no path is known for a {other}"),
    })
}

/// The object or group that holds `id`.
fn parent(id: &str) -> Option<String> {
    let mut segments: Vec<_> = id.split('/').collect();
    segments.truncate(segments.len() - 2);
    if let [.., "providers" | "blobServices", _] = segments[..] {
        segments.truncate(segments.len() - 2);
    }
    (segments.len() > 3).then(|| segments.join("/"))
}

fn seed(caller: &Caller, id: &str) {
    parent(id).iter().for_each(|parent| seed(caller, parent));
    caller.azure.seed(id, body_of(caller, id));
}

/// A valid body for the object. For a link, it also makes the network that the body names.
fn body_of(caller: &Caller, id: &str) -> Value {
    let with = |properties| json!({"properties": properties});
    let standard = |properties| json!({"location": "eastus", "sku": {"name": "Standard"}, "properties": properties});
    match id.rsplit('/').nth(1).unwrap().to_lowercase().as_str() {
        "federatedidentitycredentials" => {
            with(json!({"issuer": "https://i.invalid", "subject": "s", "audiences": ["a"]}))
        }
        "roleassignments" => with(json!({
            "roleDefinitionId": "/acdd72a7-3385-48ef-bd42-f606fba81ae7", "principalId": GUID, "principalType": "ServicePrincipal",
        })),
        "virtualnetworks" => {
            json!({"location": "eastus", "properties": {"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}}})
        }
        "subnets" => with(json!({"addressPrefix": "10.0.0.0/24"})),
        "publicipaddresses" => standard(json!({"publicIPAllocationMethod": "Static"})),
        "loadbalancers" => standard(json!({})),
        "dnszones" | "privatednszones" => json!({"location": "global"}),
        "ns" | "a" | "cname" => with(json!({"TTL": 60})),
        "virtualnetworklinks" => {
            seed(caller, &caller.id(NETWORK));
            let properties = json!({"virtualNetwork": {"id": caller.id(NETWORK)}, "registrationEnabled": false});
            json!({"location": "global", "properties": properties})
        }
        "storageaccounts" => json!({
            "location": "eastus", "kind": "StorageV2", "sku": {"name": "Standard_LRS"}, "properties": {"allowBlobPublicAccess": true},
        }),
        "containers" => with(json!({"publicAccess": "Container"})),
        _ => eastus(),
    }
}

async fn blob(caller: &Caller, recording: &Recording) -> Answer {
    let (account, container) = public_container(caller);
    let url = format!("{container}/blob");
    if recording.says("public access off") {
        caller.azure.edit(&account, |it| it["properties"]["allowBlobPublicAccess"] = false.into());
    }
    let request = if recording.says("upload") {
        let grant = json!({"principalId": azure_simulator::PRINCIPAL_ID, "roleDefinitionId": "/ba92f5b4-2d11-453d-a403-e96b0029c9fe"});
        caller.azure.seed(&caller.id(&format!("Authorization/roleAssignments/{GUID}")), json!({"properties": grant}));
        caller.request(Service::Blob, "PUT", &url).header("x-ms-blob-type", "BlockBlob").body("{}")
    } else {
        caller.http.get(url)
    };
    Answer::to(if recording.says("no x-ms-version") { request } else { request.header("x-ms-version", "2020-08-04") })
        .await
}

async fn registration(caller: &Caller, recording: &Recording) -> Answer {
    caller.azure.configure(|settings| {
        settings.unregistered_namespaces = vec!["Microsoft.Network".into()];
        settings.slow_operation_time = FOREVER;
    });
    match recording.says("not registered") {
        true => caller.put(&caller.id("Network/networkSecurityGroups/nsg"), eastus()).await,
        false => {
            Answer::to(caller.arm("POST", &caller.id("Network/register").replace("/resourceGroups/Fleet", ""))).await
        }
    }
}

async fn graph(caller: &Caller, recording: &Recording) -> Answer {
    let (application, principal) = caller.azure.seed_application(json!({"displayName": "seeded"}));
    let id = text(&application["id"]);
    let (path, body) = match recording.kind.as_str() {
        "graph-password" => (format!("applications/{id}/addPassword"), json!({})),
        "graph-service-principal" => {
            caller.azure.remove_directory_object(text(&principal["id"]));
            ("servicePrincipals".to_owned(), json!({"appId": application["appId"]}))
        }
        _ if recording.says("create") => ("applications".to_owned(), json!({"displayName": "new"})),
        _ if recording.says("purge") => {
            caller.azure.remove_directory_object(id);
            (format!("directory/deletedItems/{id}"), json!({}))
        }
        _ => (format!("applications/{id}"), json!({})),
    };
    Answer::to(caller.request(Service::Graph, recording.method(), &format!("/v1.0/{path}")).json(&body)).await
}
