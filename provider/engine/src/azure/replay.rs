//! Tests that play recorded replies of Azure to the client, over HTTPS. What the client does next is compared with what
//! the description of the recording's case calls for.

use std::collections::BTreeMap;
use std::time::Duration;

use azure_simulator::recordings::{self, Recording};
use azure_simulator::{Exchange, Fault, Match, SUBSCRIPTION_ID, Service, Settings, Simulator};
use jiff::Timestamp;
use schema::Text;
use serde_json::{Value as Json, json};

use super::{Azure, Connection, Container, Deletion, Key, Object, Precondition, Result, kind};
use crate::operation::Operation;
use crate::values::{ArmId, Guid};

/// The path of the operation whose poll is replayed.
const OPERATION: &str = "/operation";
/// Words that occur in the descriptions of refusals that clear by themselves.
const PASSING: [&str; 8] = [
    "concurrent write",
    "another pending",
    "throttled",
    "locked by",
    "while updating",
    "while in use",
    "new principal",
    "account not public",
];

#[derive(Debug, PartialEq)]
enum Reaction {
    /// The call returns, with nothing to show.
    Done,
    Absent,
    /// It returns objects, by their IDs in lower case, or a secret.
    Gives(Vec<String>),
    GivesBusyObject,
    /// It fails in the way that makes a writer read the object again.
    Outdated,
    Fails(String),
    /// It sends its first request again.
    Repeats,
    ReadsObject,
    /// It sends another request, to this path.
    Requests(String),
}

/// The right reaction to a recording, by the rules of Microsoft's documentation. It uses no code of the client, so that
/// the two cannot share a mistake.
fn expected(recording: &Recording) -> Reaction {
    let (body, deletes) = (&recording.body, recording.method() == "DELETE");
    let text = |value: &Json| value.as_str().unwrap().to_owned();
    let accepted = recording.status == Some(202);
    let link = recording.header("azure-asyncoperation").or(recording.header("location").filter(|_| accepted));
    match (recording.kind.as_str(), recording.poll()) {
        _ if PASSING.iter().any(|words| recording.says(words)) => Reaction::Repeats,
        (_, Some("running")) => Reaction::Requests(OPERATION.into()),
        (_, Some("done")) if deletes => Reaction::Done,
        // The poll that failed for tags could not be served, and so says nothing of the tags.
        (_, Some("done")) | ("tags", Some(_)) => Reaction::ReadsObject,
        (_, Some(_)) if recording.says("If-") => Reaction::Outdated,
        (_, Some(_)) if body["Error"].is_object() => {
            Reaction::Fails(format!("{}. {}", text(&body["Error"]["Code"]), text(&body["Error"]["Message"])))
        }
        (_, Some(_)) => {
            Reaction::Fails(format!("{}. {}", text(&body["error"]["code"]), text(&body["error"]["message"])))
        }
        _ if let Some(link) = link => Reaction::Requests(url::Url::parse(link).unwrap().path().into()),
        _ if accepted => Reaction::Requests(OPERATION.into()),
        _ if recording.says("If-") => Reaction::Outdated,
        _ if recording.says("while deleting") => Reaction::GivesBusyObject,
        _ if recording.says("not registered") => {
            Reaction::Requests(format!("/subscriptions/{SUBSCRIPTION_ID}/providers/Microsoft.Network/register"))
        }
        ("registration", _) => Reaction::Repeats,
        ("graph-application", _) if recording.says("delete") => {
            Reaction::Requests("/v1.0/directory/deletedItems/id".into())
        }
        ("graph-application" | "graph-service-principal", _) if recording.says("create") => Reaction::ReadsObject,
        ("graph-application", _) if recording.says("read") => Reaction::Gives(vec![text(&body["appId"])]),
        ("graph-password", _) => Reaction::Gives(vec![text(&body["keyId"]), text(&body["secretText"])]),
        _ if deletes || recording.kind == "tags" || recording.says("upload") => Reaction::Done,
        _ if recording.says("absent") || recording.says("public access off") => Reaction::Absent,
        _ if recording.says("listKeys") => Reaction::Gives(vec![text(&body["keys"][0]["value"])]),
        _ if let Some(items) = body["value"].as_array() => {
            Reaction::Gives(items.iter().map(|item| text(&item["id"]).to_lowercase()).collect())
        }
        _ => Reaction::Gives(vec![recording.request.path.as_ref().unwrap().to_lowercase()]),
    }
}

/// The replies that lead up to the recorded one, and then that reply.
fn script(recording: &Recording, arm: &str) -> Vec<Fault> {
    let link = |name: &str| BTreeMap::from([(name.to_owned(), format!("{arm}{OPERATION}"))]);
    let polls_location = ["resource-group", "storage-account", "tags"].contains(&recording.kind.as_str());
    let lead = match recording.poll() {
        Some(_) => {
            Some(Fault::reply(202, link(if polls_location { "location" } else { "azure-asyncoperation" }), &Json::Null))
        }
        None if recording.case == "purge" => Some(Fault::reply(204, BTreeMap::new(), &Json::Null)),
        None if recording.case == "register" => Some(Fault::status(409, "MissingSubscriptionRegistration")),
        None => None,
    };
    // Some reports leave out the status or the headers. These are the ones that Azure documents.
    let status = recording.status.unwrap_or(if recording.poll().is_some() { 200 } else { 409 });
    let mut headers =
        recording.headers.clone().unwrap_or_else(|| if status == 202 { link("location") } else { BTreeMap::new() });
    headers.retain(|name, _| !["transfer-encoding", "retry-after"].contains(&name.as_str()));
    for value in headers.values_mut() {
        *value = value
            .replace("management.azure.com:443", "management.azure.com")
            .replace("https://management.azure.com", arm);
    }
    lead.into_iter().chain([Fault::reply(status, headers, &recording.body)]).collect()
}

/// Makes the call that the recording answers. The client reads ARM's replies alike for every type of object.
async fn call(azure: &Azure, recording: &Recording, blob_origin: &str) -> Result<Reaction> {
    let group = kind::group(&Guid::parse(SUBSCRIPTION_ID).unwrap(), "group");
    let key: Key = kind::PRIVATE_ZONE.under(&group.id, "example.com");
    let application = Object::new(json!({"id": "id", "appId": "app"}));
    let account = json!({"properties": {"primaryEndpoints": {"blob": blob_origin}, "allowSharedKeyAccess": false}});
    let container = Container::of(&key, &Object::new(account), "container").unwrap();
    let id = |object: &Object| object.parse::<ArmId>("id").map(|id| id.to_lowercase()).unwrap_or_default();
    let gives =
        |object: Object| if object.is_busy() { Reaction::GivesBusyObject } else { Reaction::Gives(vec![id(&object)]) };
    let done = |()| Reaction::Done;
    Ok(match (recording.kind.as_str(), recording.method()) {
        ("blob", "PUT") => done(azure.upload_blobs(&container, vec![("blob", json!({}))]).await?),
        ("blob", _) => azure.read_public_blob(&container, "blob").await?.map_or(Reaction::Absent, |_| Reaction::Done),
        ("graph-application", "POST") => gives(azure.ensure_application("name", json!({})).await?),
        ("graph-application", "GET") => {
            let found = azure.application("name").await?.and_then(|found| found.parse::<Guid>("appId"));
            Reaction::Gives(found.iter().map(Guid::to_string).collect())
        }
        ("graph-application", _) => {
            assert_eq!(azure.delete_application(&application).await?, Deletion::Purged);
            done(())
        }
        ("graph-service-principal", _) => gives(azure.ensure_service_principal(&application).await?),
        ("graph-password", _) => {
            let (id, text) = azure.add_password(&application, "name", Timestamp::now()).await?;
            Reaction::Gives(vec![id, text.expose().clone()])
        }
        ("tags", _) => done(azure.merge_tags(&key, &BTreeMap::from([("team".into(), "a".into())])).await?),
        ("storage-account", "POST") => Reaction::Gives(vec![azure.account_key(&key).await?.expose().clone()]),
        (_, "GET") if recording.case.starts_with("list") => match azure.list(key.kind, &group.id).await? {
            Some(objects) => Reaction::Gives(objects.iter().map(id).collect()),
            None => Reaction::Absent,
        },
        (_, "GET") => azure.get(&key).await?.map_or(Reaction::Absent, gives),
        (_, "DELETE") => done(azure.delete(&key).await?),
        (_, "PATCH") => gives(azure.patch(&key, json!({})).await?),
        _ => gives(azure.put(&key, json!({}), Precondition::Absent).await?),
    })
}

async fn reaction(simulator: &Simulator, azure: &Azure, recording: &Recording) -> Reaction {
    let requests = Match::when(|it| it.service != Service::Login && it.url.path() != "/metadata/endpoints");
    let script = script(recording, &simulator.url(Service::Arm));
    simulator.lift_faults();
    for (position, reply) in script.iter().enumerate() {
        simulator.inject(requests.clone(), reply.clone().after(position));
    }
    simulator.inject(requests.clone(), Fault::status(400, "EndOfScript").always());
    let earlier = simulator.exchanges_matching(&requests).len();
    let outcome = call(azure, recording, &simulator.url(Service::Blob)).await;
    let sent: Vec<Exchange> = simulator.exchanges_matching(&requests).split_off(earlier);
    let first = &sent[0];
    match (sent.get(script.len()), outcome) {
        (Some(next), _) if (&next.method, &next.url) == (&first.method, &first.url) => Reaction::Repeats,
        (Some(next), _) if next.method == "GET" && first.url.path().starts_with(next.url.path()) => {
            Reaction::ReadsObject
        }
        (Some(next), _) => Reaction::Requests(next.url.path().into()),
        (None, Ok(reaction)) => reaction,
        (None, Err(error)) if error.is_outdated() => Reaction::Outdated,
        (None, Err(error)) => Reaction::Fails(error.to_string()),
    }
}

async fn assert_read_rightly(recordings: &[Recording]) {
    let simulator = Simulator::start(Settings::instant()).unwrap();
    let variables = BTreeMap::from_iter(simulator.variables());
    let connection = Connection::for_test(|name| variables.get(name).cloned(), simulator.client());
    let patience = Duration::from_secs(120);
    let azure = Azure { connection, operation: Operation::new("replay", patience), planning: false, grace: patience };
    let mut mistakes = Vec::new();
    for recording in recordings {
        match (expected(recording), reaction(&simulator, &azure, recording).await) {
            (Reaction::Fails(reason), Reaction::Fails(message)) if message.contains(&reason) => {}
            (expected, actual) if expected == actual => {}
            (expected, actual) => mistakes.push(format!("{}: expected {expected:?}, got {actual:?}", recording.name())),
        }
    }
    assert!(!recordings.is_empty() && mistakes.is_empty(), "{}", mistakes.join("\n"));
}

#[tokio::test]
async fn the_essential_replies_are_read_rightly() {
    assert_read_rightly(&recordings::essentials()).await;
}

#[tokio::test]
#[ignore = "needs upstream/recordings/azure"]
async fn every_recorded_reply_is_read_rightly() {
    assert_read_rightly(&recordings::upstream()).await;
}
