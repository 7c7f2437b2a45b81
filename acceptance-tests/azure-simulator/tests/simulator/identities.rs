use std::time::Duration;

use azure_simulator::{Rate, Settings, Throttling};
use serde_json::json;

use crate::caller::{Caller, FOREVER, eastus};

#[tokio::test]
async fn credential_writes_conflict_under_one_identity_and_not_across_two() {
    let caller = Caller::new(Settings { latency: Duration::from_millis(500), ..Settings::instant() });
    let [one, two] = ["one", "two"].map(|name| caller.id(&format!("ManagedIdentity/userAssignedIdentities/{name}")));
    caller.azure.seed(&one, eastus());
    caller.azure.seed(&two, eastus());
    let put = async |identity: &str, name: &str, subject: &str| {
        let body = json!({"properties": {"issuer": "https://i.invalid", "subject": subject, "audiences": ["a"]}});
        caller.put(&format!("{identity}/federatedIdentityCredentials/{name}"), body).await.status
    };
    let (first, second, elsewhere) = tokio::join!(put(&one, "aaa", "a"), put(&one, "bbb", "b"), put(&two, "aaa", "a"));
    assert_eq!((first.min(second), first.max(second), elsewhere), (201, 409, 201));
    caller.azure.configure(|settings| *settings = Settings::instant());
    assert_eq!(put(&two, "same-subject", "a").await, 400);
}

#[tokio::test]
async fn identity_writes_are_throttled_past_the_burst() {
    let throttling = Some(Throttling::with_identity_writes(Rate { burst: 1.0, per_second: 0.001 }));
    let caller = Caller::new(Settings { throttling, ..Settings::instant() });
    let id = caller.id("ManagedIdentity/userAssignedIdentities/disk");
    assert_eq!(caller.put(&id, eastus()).await.status, 201);
    let throttled = caller.put(&id, eastus()).await;
    assert!(throttled.status == 429 && throttled.header("retry-after").is_some_and(|seconds| seconds != "0"));
    assert_eq!(caller.get(&id).await.status, 200);
}

#[tokio::test]
async fn a_grant_is_unique_immutable_and_outlives_its_principal() {
    let caller = Caller::new(Settings { replication_lag: FOREVER, ..Settings::instant() });
    let identity = caller.id("ManagedIdentity/userAssignedIdentities/disk");
    let principal = caller.put(&identity, eastus()).await.json["properties"]["principalId"].take();
    let grant = async |name: u8, role: &str, principal_type: Option<&str>| {
        let id = caller.id(&format!("Authorization/roleAssignments/aaaaaaaa-0000-4000-8000-00000000000{name}"));
        let role = format!("/providers/Microsoft.Authorization/roleDefinitions/{role}");
        let properties = json!({"roleDefinitionId": role, "principalId": principal, "principalType": principal_type});
        caller.put(&id, json!({"properties": properties})).await
    };
    let (reader, contributor) = ("acdd72a7-3385-48ef-bd42-f606fba81ae7", "b24988ac-6180-42a0-ab88-20f7382dd24c");
    let typed = Some("ServicePrincipal");
    assert_eq!(grant(1, reader, None).await.error(), (400, "PrincipalNotFound"));
    assert_eq!(grant(1, reader, typed).await.status, 201);
    assert_eq!(grant(2, reader, typed).await.error(), (409, "RoleAssignmentExists"));
    assert_eq!(grant(1, contributor, typed).await.error(), (400, "RoleAssignmentUpdateNotPermitted"));

    caller.delete(&identity).await;
    let in_subscription = caller.id("Authorization/roleAssignments").replace("/resourceGroups/Fleet", "");
    let by_principal = format!("{in_subscription}?$filter=principalId eq '{}'", principal.as_str().unwrap());
    assert_eq!(caller.list(&by_principal).await.len(), 1);
    assert_eq!(caller.list(&format!("{in_subscription}?$filter=atScope()")).await.len(), 0);
}
