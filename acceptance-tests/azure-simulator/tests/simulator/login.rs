use std::collections::HashMap;
use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::rsa::{KeyPair, KeySize, PublicKeyComponents};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_SHA256};
use azure_simulator::{CLIENT_ID, CLIENT_SECRET, Service, Settings, TENANT_ID};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64_URL, Engine};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use serde_json::{Value, json};

use crate::blobs::public_container;
use crate::caller::{Answer, Caller, FOREVER, eastus, text};

fn token_url(caller: &Caller) -> String {
    format!("{}/{TENANT_ID}/oauth2/v2.0/token", caller.azure.url(Service::Login))
}

async fn sign_in(caller: &Caller, client: &str, proof: &[(&str, &str)]) -> Answer {
    let scope = format!("{}/.default", caller.azure.url(Service::Arm));
    let form = [&[("grant_type", "client_credentials"), ("client_id", client), ("scope", &scope)], proof].concat();
    Answer::to(caller.http.post(token_url(caller)).form(&form)).await
}

pub async fn with_secret(caller: &Caller, client: &str, secret: &str) -> Answer {
    sign_in(caller, client, &[("client_secret", secret)]).await
}

async fn with_assertion(caller: &Caller, client: &str, assertion: &str) -> u16 {
    let kind = ("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
    sign_in(caller, client, &[kind, ("client_assertion", assertion)]).await.status
}

fn signed(key: &KeyPair, header: &Value, mut claims: Value) -> String {
    claims["exp"] = (jiff::Timestamp::now() + FOREVER).as_second().into();
    let message = [header, &claims].map(|part| BASE64_URL.encode(part.to_string())).join(".");
    let mut signature = vec![0; key.public_modulus_len()];
    key.sign(&RSA_PKCS1_SHA256, &aws_lc_rs::rand::SystemRandom::new(), message.as_bytes(), &mut signature).unwrap();
    format!("{message}.{}", BASE64_URL.encode(signature))
}

#[tokio::test]
async fn a_token_works_for_its_own_audience_until_it_expires() {
    let caller = Caller::new(Settings::instant());
    assert_eq!(with_secret(&caller, CLIENT_ID, "wrong").await.status, 401);
    let url = format!("{}{}?api-version=2021-04-01", caller.azure.url(Service::Arm), caller.group);
    let read = async |token: &str| Answer::to(caller.http.get(&url).bearer_auth(token)).await;
    assert_eq!(
        read(text(&with_secret(&caller, CLIENT_ID, CLIENT_SECRET).await.json["access_token"])).await.status,
        200
    );
    let for_graph = caller.azure.access_token(Service::Graph);
    assert_eq!(read(&for_graph).await.error(), (401, "InvalidAuthenticationTokenAudience"));
    caller.azure.configure(|settings| settings.token_lifetime = Duration::ZERO);
    assert_eq!(caller.get(&caller.group).await.error(), (401, "ExpiredAuthenticationToken"));
}

#[tokio::test]
async fn pipelines_get_assertions_that_sign_in() {
    let caller = Caller::new(Settings::instant());
    let job: HashMap<_, _> =
        [caller.azure.github_variables(), caller.azure.azure_devops_variables()].concat().into_iter().collect();
    for (audience, status) in [("api://AzureADTokenExchange", 200), ("other", 401)] {
        let request = caller.http.get(&job["ACTIONS_ID_TOKEN_REQUEST_URL"]).query(&[("audience", audience)]);
        let github = Answer::to(request.bearer_auth(&job["ACTIONS_ID_TOKEN_REQUEST_TOKEN"])).await;
        assert_eq!(with_assertion(&caller, CLIENT_ID, text(&github.json["value"])).await, status);
    }
    let query = [("api-version", "7.1"), ("serviceConnectionId", &job["ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID"])];
    let request = caller.http.post(&job["SYSTEM_OIDCREQUESTURI"]).query(&query);
    let devops = Answer::to(request.bearer_auth(&job["SYSTEM_ACCESSTOKEN"])).await;
    assert_eq!(with_assertion(&caller, CLIENT_ID, text(&devops.json["oidcToken"])).await, 200);
    assert_eq!(with_assertion(&caller, CLIENT_ID, &caller.azure.federated_token(Duration::ZERO)).await, 401);
}

#[tokio::test]
async fn only_the_key_of_a_registered_certificate_signs_in() {
    let caller = Caller::new(Settings::instant());
    let file = caller.azure.client_certificate();
    let key = KeyPair::from_pkcs8(PrivatePkcs8KeyDer::from_pem_file(&file).unwrap().secret_pkcs8_der()).unwrap();
    let thumbprint = BASE64_URL.encode(digest(&SHA256, &CertificateDer::from_pem_file(&file).unwrap()));
    let header = json!({"alg": "RS256", "x5t#S256": thumbprint});
    let claims = json!({"iss": CLIENT_ID, "sub": CLIENT_ID, "aud": token_url(&caller)});
    for (key, status) in [(key, 200), (KeyPair::generate(KeySize::Rsa2048).unwrap(), 401)] {
        assert_eq!(with_assertion(&caller, CLIENT_ID, &signed(&key, &header, claims.clone())).await, status);
    }
}

#[tokio::test]
async fn a_workload_signs_in_only_with_a_published_key_and_the_exact_issuer() {
    let caller = Caller::new(Settings::instant());
    let (_, issuer) = public_container(&caller);
    let identity = caller.id("ManagedIdentity/userAssignedIdentities/disk");
    let client = caller.azure.seed(&identity, eastus())["properties"]["clientId"].take();
    let credential = format!("{identity}/federatedIdentityCredentials/node");
    caller
        .azure
        .seed(&credential, json!({"properties": {"issuer": issuer, "subject": "s", "audiences": ["openshift"]}}));
    let key = KeyPair::generate(KeySize::Rsa2048).unwrap();
    let claims = json!({"iss": issuer, "sub": "s", "aud": ["openshift"]});
    let token = signed(&key, &json!({"alg": "RS256", "kid": "k"}), claims);
    assert_eq!(with_assertion(&caller, text(&client), &token).await, 401);

    let public = PublicKeyComponents::<Vec<u8>>::from(key.public_key());
    let keys = json!({"keys": [{"kid": "k", "n": BASE64_URL.encode(public.n), "e": BASE64_URL.encode(public.e)}]});
    let discovery = json!({"issuer": issuer, "jwks_uri": format!("{issuer}/jwks")});
    caller.azure.write_blob(&format!("{issuer}/jwks"), &keys.to_string());
    caller.azure.write_blob(&format!("{issuer}/.well-known/openid-configuration"), &discovery.to_string());
    assert_eq!(with_assertion(&caller, text(&client), &token).await, 200);

    caller.azure.edit(&credential, |body| body["properties"]["issuer"] = format!("{issuer}/").into());
    assert_eq!(with_assertion(&caller, text(&client), &token).await, 401);
}
