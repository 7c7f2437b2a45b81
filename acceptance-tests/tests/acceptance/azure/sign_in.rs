//! Each way to sign in. A managed identity is left out: no test may contact its endpoint.

use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, Instant, SystemTime};

use acceptance_tests::azure::*;
use acceptance_tests::*;

use super::fixtures::*;

const HOUR: Duration = Duration::from_secs(3600);

/// Gives the test a state that every plan must refresh, and no credentials.
fn with_state(cli: Cli) -> (Test, Azure) {
    let test = Test::offline(cli);
    let azure = test.azure_with(Settings::instant());
    test.config(iam("demo", "common", "")).apply();
    azure.variables().iter().for_each(|(name, _)| _ = test.unset_env(name));
    // Should a test fall back to the Azure CLI, it finds none but its own.
    test.envs(azure.endpoint_variables()).env("PATH", test.path("bin"));
    (test, azure)
}

fn plan_with<T>(test: &Test, block: &str, variables: Vec<(&str, String)>, plan: impl Fn(&Test) -> T) -> T {
    test.write("provider.tf", format!("provider \"hcp\" {{\n azure {{\n{block}\n}}\n}}"));
    test.envs(variables.clone());
    let outcome = plan(test);
    let is_endpoint = |name: &str| ["ARM_METADATA_HOSTNAME", "SSL_CERT_FILE"].contains(&name);
    variables.iter().filter(|(name, _)| !is_endpoint(name)).for_each(|(name, _)| _ = test.unset_env(name));
    outcome
}

#[test]
fn every_way_signs_in() {
    let (test, azure) = with_state(Cli::Terraform);
    let with = |name, value: &dyn ToString| [azure.identity_variables(), vec![(name, value.to_string())]].concat();
    let saved = format!("\u{feff}{}", std::fs::read_to_string(azure.credentials_file()).unwrap().replace('\n', "\r\n"));
    test.write("creds.json", saved.replace("clientId", "clientID"));
    let secret_file = test.write("secret.txt", format!("{CLIENT_SECRET}\r\n"));
    let pod = vec![
        ("ARM_SUBSCRIPTION_ID", SUBSCRIPTION_ID.to_owned()),
        ("AZURE_TENANT_ID", TENANT_ID.to_owned()),
        ("AZURE_CLIENT_ID", CLIENT_ID.to_owned()),
        ("AZURE_FEDERATED_TOKEN_FILE", azure.federated_token_file(HOUR).display().to_string()),
    ];
    for (block, variables) in [
        ("credentials_file = \"~/creds.json\"", vec![("ARM_CLIENT_SECRET", "outranked".to_owned())]),
        ("", with("ARM_CLIENT_SECRET_FILE_PATH", &secret_file.display())),
        ("", with("ARM_CLIENT_CERTIFICATE_PATH", &azure.client_certificate().display())),
        ("use_oidc = true", with("ARM_OIDC_TOKEN", &azure.federated_token(HOUR))),
        ("use_oidc = true", azure.github_variables()),
        ("", [azure.azure_devops_variables(), vec![("ARM_USE_OIDC", "true".to_owned())]].concat()),
        ("use_aks_workload_identity = true", pod),
    ] {
        let grants = || azure.exchanges_matching(&Match::post("/oauth2/")).iter().filter(|it| it.succeeded()).count();
        let earlier = grants();
        plan_with(&test, block, variables, |test| test.plan().assert_empty());
        assert_eq!(grants(), earlier + 1, "{block}");
    }

    let expiry = (SystemTime::UNIX_EPOCH.elapsed().unwrap() + HOUR).as_secs();
    let reply = json!({"accessToken": azure.access_token(Service::Arm), "expires_on": expiry, "tokenType": "Bearer"});
    let az = test.write("bin/az", format!("#!/bin/sh\necho \"$@\" >> \"$HOME/calls\"\necho '{reply}'\n"));
    std::fs::set_permissions(az, PermissionsExt::from_mode(0o755)).unwrap();
    plan_with(&test, &format!("subscription_id = \"{SUBSCRIPTION_ID}\""), vec![], |test| test.plan().assert_empty());
    let call = format!(
        "account get-access-token -o json --scope {}/.default --subscription {SUBSCRIPTION_ID}\n",
        azure.url(Service::Arm)
    );
    assert_eq!(test.read("calls"), call);
}

#[test]
fn bad_credentials_fail_with_their_cause() {
    let (test, azure) = with_state(Cli::Tofu);
    test.write("partial.json", json!({"subscriptionId": SUBSCRIPTION_ID, "clientSecret": SECRET_MARKER}).to_string());
    for (block, causes) in [
        (format!("client_secret = \"{SECRET_MARKER}\""), ["Cannot sign in", "AADSTS7000215"]),
        ("credentials_file = \"partial.json\"".to_owned(), ["credentials_file", "it has no tenantId"]),
        ("use_oidc = true".to_owned(), ["no federated token", "id-token: write"]),
        (String::new(), ["Cannot sign in", "az not found"]),
    ] {
        plan_with(&test, &block, azure.identity_variables(), Test::plan_fails).assert_error(&causes);
    }
    assert_eq!(azure.exchanges_matching(&Match::post("/oauth2/")).iter().filter(|it| !it.succeeded()).count(), 1);
    test.envs(azure.variables()).unset_env("SSL_CERT_FILE");
    test.plan_fails().assert_error(&["certificate", "SSL_CERT_FILE"]);
}

#[test]
fn tokens_that_expire_during_an_apply_are_renewed_from_the_rotated_file() {
    let test = Test::offline(Cli::Terraform);
    let lifetime = Duration::from_secs(2);
    let azure = test.azure_with(Settings { token_lifetime: lifetime, ..Settings::default() });
    let file = azure.federated_token_file(HOUR);
    test.unset_env("ARM_CLIENT_SECRET").env("ARM_USE_OIDC", "true").env("ARM_OIDC_TOKEN_FILE_PATH", &file);
    let held = azure.inject(Match::put("/federatedIdentityCredentials/"), Fault::hold());
    let mut apply = test.config(iam("demo", "common", "")).start_apply();
    apply.until("a write is held", || held.hits() == 1);
    let (since, rotated) = (Instant::now(), std::fs::read_to_string(azure.federated_token_file(2 * HOUR)).unwrap());
    apply.until("its token has expired", || since.elapsed() > lifetime + Duration::from_secs(1));
    let earlier = azure.exchanges_matching(&Match::post("/oauth2/")).len();
    held.lift();
    test.finish_apply(apply);
    assert!(azure.exchanges().iter().any(|it| it.status == Some(401)));
    assert!(azure.exchanges_matching(&Match::post("/oauth2/"))[earlier].request_body.contains(&rotated));
}
