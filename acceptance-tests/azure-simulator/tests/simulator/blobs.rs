use aws_lc_rs::hmac;
use azure_simulator::{PRINCIPAL_ID, Service, Settings};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::fmt::rfc2822::DateTimePrinter;
use serde_json::json;

use crate::caller::{Answer, Caller, text};

/// The ID of a new account, and the URL of a container in it.
pub fn public_container(caller: &Caller) -> (String, String) {
    let id = caller.id("Storage/storageAccounts/issuer");
    let properties = json!({"allowBlobPublicAccess": true});
    let body =
        json!({"location": "eastus", "kind": "StorageV2", "sku": {"name": "Standard_LRS"}, "properties": properties});
    let account = caller.azure.seed(&id, body);
    caller
        .azure
        .seed(&format!("{id}/blobServices/default/containers/keys"), json!({"properties": {"publicAccess": "Blob"}}));
    (id, format!("{}keys", text(&account["properties"]["primaryEndpoints"]["blob"])))
}

#[tokio::test]
async fn a_shared_key_upload_is_verified_and_then_public() {
    let caller = Caller::new(Settings::instant());
    let (account, container) = public_container(&caller);
    let keys = Answer::to(caller.arm("POST", &format!("{account}/listKeys"))).await.json;
    let key = hmac::Key::new(hmac::HMAC_SHA256, &BASE64_STANDARD.decode(text(&keys["keys"][0]["value"])).unwrap());
    let date = DateTimePrinter::new().timestamp_to_rfc9110_string(&jiff::Timestamp::now()).unwrap();
    let headers = format!("x-ms-blob-type:BlockBlob\nx-ms-date:{date}\nx-ms-version:2023-11-03");
    let signed = format!("PUT\n\n\n2\n\napplication/json\n\n\n\n\n\n\n{headers}\n/issuer/issuer/keys/v1/jwks");
    let signature = BASE64_STANDARD.encode(hmac::sign(&key, signed.as_bytes()));
    let url = format!("{container}/v1/jwks");
    let upload = async |body: &'static str| {
        let request = caller.http.put(&url).header("authorization", format!("SharedKey issuer:{signature}"));
        let request =
            headers.lines().filter_map(|line| line.split_once(':')).fold(request, |it, (k, v)| it.header(k, v));
        Answer::to(request.header("content-type", "application/json").body(body)).await
    };
    assert_eq!(upload("{ }").await.error(), (403, "AuthenticationFailed"));
    assert_eq!(upload("{}").await.header("content-md5"), Some("mZFLkyvTelC5g8XnyQrpOw=="));
    assert_eq!(Answer::to(caller.http.get(&url)).await.text, "{}");

    let forbidden = json!({"allowSharedKeyAccess": false, "allowBlobPublicAccess": false});
    Answer::to(caller.arm("PATCH", &account).json(&json!({"properties": forbidden}))).await;
    assert_eq!(upload("{}").await.error(), (403, "KeyBasedAuthenticationNotPermitted"));
    assert_eq!(Answer::to(caller.http.get(&url)).await.error(), (409, "PublicAccessNotPermitted"));
}

#[tokio::test]
async fn a_bearer_upload_needs_a_data_role() {
    let caller = Caller::new(Settings::instant());
    let (account, container) = public_container(&caller);
    let upload = async || {
        let request = caller.request(Service::Blob, "PUT", &format!("{container}/a")).body("a");
        Answer::to(request.header("x-ms-version", "2023-11-03").header("x-ms-blob-type", "BlockBlob")).await
    };
    assert_eq!(upload().await.error(), (403, "AuthorizationPermissionMismatch"));
    let grant = json!({"principalId": PRINCIPAL_ID, "roleDefinitionId": "/ba92f5b4-2d11-453d-a403-e96b0029c9fe"});
    let id = format!("{account}/providers/Microsoft.Authorization/roleAssignments/{PRINCIPAL_ID}");
    caller.azure.seed(&id, json!({"properties": grant}));
    assert_eq!(upload().await.status, 201);
    assert_eq!(caller.azure.blob("issuer/keys/a").unwrap().content, "a");
}
