use azure_simulator::{Service, Settings};
use serde_json::{Value, json};

use crate::caller::{Answer, Caller, FOREVER, text};
use crate::login::with_secret;

async fn call(caller: &Caller, method: &str, path: &str, body: Value) -> Answer {
    let request = caller.request(Service::Graph, method, &format!("/v1.0/{path}"));
    Answer::to(request.header("prefer", "create-if-missing").json(&body)).await
}

#[tokio::test]
async fn a_new_application_lags_and_shows_its_password_once() {
    let caller = Caller::new(Settings { replication_lag: FOREVER, ..Settings::instant() });
    let created = call(&caller, "POST", "applications", json!({"displayName": "dns"})).await.json;
    let (path, client) = (format!("applications/{}", text(&created["id"])), text(&created["appId"]));
    let add_principal = async || call(&caller, "POST", "servicePrincipals", json!({"appId": client})).await.status;
    let add_password = async || call(&caller, "POST", &format!("{path}/addPassword"), json!({})).await;
    assert_eq!((add_principal().await, add_password().await.status), (400, 404));

    caller.azure.configure(|settings| *settings = Settings::instant());
    assert_eq!((add_principal().await, add_principal().await), (201, 409));
    let password = add_password().await.json;
    let secret = text(&password["secretText"]);
    let listed = call(&caller, "GET", "applications?$filter=displayName eq 'dns'", json!({})).await.text;
    assert!(listed.contains(text(&password["keyId"])) && !listed.contains(secret));
    assert_eq!(with_secret(&caller, client, secret).await.status, 200);
    call(&caller, "POST", &format!("{path}/removePassword"), json!({"keyId": password["keyId"]})).await;
    assert_eq!(with_secret(&caller, client, secret).await.status, 401);
}

#[tokio::test]
async fn a_deleted_application_keeps_its_unique_name_until_it_is_purged() {
    let caller = Caller::new(Settings::instant());
    let (application, _) = caller.azure.seed_application(json!({"displayName": "dns", "uniqueName": "x"}));
    let upsert =
        async || call(&caller, "PATCH", "applications(uniqueName='x')", json!({"displayName": "d"})).await.status;
    let id = text(&application["id"]);
    assert_eq!(upsert().await, 204);
    call(&caller, "DELETE", &format!("applications/{id}"), json!({})).await;
    assert_eq!((upsert().await, caller.azure.service_principals().len()), (400, 0));
    call(&caller, "DELETE", &format!("directory/deletedItems/{id}"), json!({})).await;
    assert_eq!(upsert().await, 201);
}
