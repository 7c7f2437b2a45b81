//! `hcp_azure_oidc_issuer`: tokens that verify, and keys that rotate.

use acceptance_tests::azure::*;
use acceptance_tests::*;
use sandbox::{Options, ServiceAccountSigner};

use super::fixtures::*;

const ADDRESS: &str = "hcp_azure_oidc_issuer.shared";

fn stored(test: &Test, entry: &str) -> String {
    String::from_utf8(test.get(SECRET, "signing-key").secret_data(entry)).unwrap()
}

fn published_keys(azure: &Azure, url: &str) -> usize {
    serde_json::from_str::<Value>(&azure.fetch(&format!("{url}/openid/v1/jwks")).1).unwrap().items("/keys").len()
}

/// A token for `kube-system/capi-provider`, from a real API server that signs as the issuer.
fn service_account_token(issuer: &str, private_key: String) -> String {
    let signer = ServiceAccountSigner { issuer: issuer.into(), private_key };
    let guest = Sandbox::start(&Options { service_account_signer: Some(signer), ..Options::default() }).unwrap();
    let account = SERVICE_ACCOUNT.key("kube-system", "capi-provider");
    guest.create(&account.object(json!({}))).unwrap();
    let request =
        json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {"audiences": ["openshift"]}});
    let reply = guest.request("POST".parse().unwrap(), &format!("{}/token", account.path()), &request).unwrap();
    reply.text("/status/token").to_owned()
}

#[test]
fn a_create_that_could_not_store_its_key_resumes() {
    let test = Test::new(Cli::Tofu);
    let (azure, proxy) = (test.azure_with(Settings::instant()), test.proxy());
    proxy.inject(sandbox::proxy::Fault::Status(403), 1, |it| it.method == "POST" && it.path.contains("/secrets"));
    test.config(issuer("resumed", "")).apply_fails();
    test.apply();
    assert_eq!(published_keys(&azure, test.state(ADDRESS).text("/url")), 1);
}

#[test]
fn without_its_secret_an_issuer_keeps_its_key_published_and_can_be_destroyed() {
    let test = Test::new(Cli::Terraform);
    let azure = test.azure_with(Settings::instant());
    let before = azure.snapshot();
    test.config(issuer("bereft", "")).apply();
    let keys = format!("{}/openid/v1/jwks", test.state(ADDRESS).text("/url"));
    let published = azure.fetch(&keys);
    test.delete(SECRET, "signing-key");
    test.apply_fails().assert_error(&["cut off", "Restore it"]);
    assert_eq!(azure.fetch(&keys), published);
    test.destroy();
    assert_eq!(azure.snapshot().changes_since(&before), NOTHING);
}

#[test]
fn a_real_api_servers_token_verifies_until_its_key_is_retired() {
    let test = Test::new(Cli::Terraform);
    let azure = test.azure();
    let identities = iam("demo", "common", "").replace(&format!("{ISSUER_URL:?}"), &format!("{ADDRESS}.url"));
    let stack = |more: &str| issuer("rotating", more) + &identities;
    test.config(stack("")).apply();
    let (url, generated) = (test.state(ADDRESS).text("/url").to_owned(), stored(&test, "key"));
    test.plant_secret(generated.lines().nth(20).unwrap());
    let token = service_account_token(&url, generated.clone());
    let client = test.state("hcp_azure_iam.demo")["identities"]["node_pool_management"]["client_id"].take();
    let proof = [
        ("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"),
        ("client_assertion", &token),
    ];
    let sign_in = || sign_in_status(&azure, client.text(""), &proof);
    assert_eq!(sign_in(), 200);

    let (new_key, old_public) = (signing_key(&test, 0), rcgen::KeyPair::from_pem(&generated).unwrap().public_key_pem());
    test.config(stack(&new_key)).plan_fails().assert_error(&[
        "public_keys",
        "cut off",
        old_public.lines().nth(2).unwrap(),
    ]);
    test.write("old.pub", old_public.replace('\n', "\r\n"));
    test.config(stack(&format!("{new_key}public_keys = [file(\"old.pub\")]"))).apply();
    assert_eq!((stored(&test, "key"), stored(&test, "old-key.pub")), (KEYS[0].serialize_pem(), old_public));
    assert_eq!((published_keys(&azure, &url), sign_in()), (2, 200));

    // A cluster that still has the old key holds it, and the issuer.
    test.create(SECRET, "copy", json!({"stringData": {"key": generated}}));
    test.script(HOSTED_CLUSTER, "user").hold(sandbox::stand_ins::hypershift::step::ACCEPT);
    let services = ["APIServer", "Ignition", "Konnectivity", "OAuthServer"]
        .map(|service| json!({"service": service, "servicePublishingStrategy": {"type": "Route"}}));
    let spec = json!({
        "issuerURL": url, "serviceAccountSigningKey": {"name": "copy"}, "services": services,
        "release": {"image": RELEASE_IMAGE}, "pullSecret": {"name": "pull"}, "platform": {"type": "None"},
    });
    test.create(HOSTED_CLUSTER, "user", json!({"spec": spec}));
    test.config(stack(&new_key)).plan_fails().assert_error(&["HostedCluster", "/user may still sign"]);
    test.patch(SECRET, "copy", json!({"stringData": {"key": KEYS[0].serialize_pem()}}));
    test.apply();
    assert_eq!((published_keys(&azure, &url), sign_in(), stored(&test, "old-key.pub")), (1, 401, String::new()));
    test.destroy_fails().assert_error(&["in use", "/user"]);
    test.delete(HOSTED_CLUSTER, "user");
    test.destroy();
    assert_eq!((azure.snapshot(), test.names(SECRET)), (Snapshot::default(), vec!["copy".to_owned()]));
}

#[test]
fn azurite_accepts_the_uploads() {
    let test = Test::new(Cli::Tofu);
    let azure = test.azure();
    let _azurite = azure.start_azurite("emulated");
    test.config(issuer("emulated", &signing_key(&test, 0))).apply();
    let url = test.state(ADDRESS).text("/url").to_owned();
    assert!(!url.starts_with(&azure.url(Service::Blob)));
    assert_eq!(published_keys(&azure, &url), 1);
}

#[test]
fn damage_is_repaired_without_shared_keys_and_a_brought_secret_is_kept() {
    let test = Test::new(Cli::Tofu);
    let azure = test.azure();
    let bring = || test.create(SECRET, "signing-key", json!({"stringData": {"key": KEYS[0].serialize_pem()}}));
    bring();
    test.config(issuer("damaged", &signing_key(&test, 1)));
    test.apply_fails().assert_error_at("signing_key_secret", &["not made by this resource", "another key"]);
    test.config(issuer("damaged", "")).apply();
    let (account, url) = (test.state(ADDRESS).text("/id").to_owned(), test.state(ADDRESS).text("/url").to_owned());
    let (key_set, discovery) = (format!("{url}/openid/v1/jwks"), format!("{url}/.well-known/openid-configuration"));
    let sound = [&key_set, &discovery].map(|url| azure.fetch(url));

    azure.write_blob(&key_set, "{\"keys\": []}");
    azure.remove_blob(&discovery);
    assert_eq!(drift(&test.plan(), ADDRESS).len(), 2);
    azure.edit(&account, |it| {
        it.merge(&json!({"properties": {"allowBlobPublicAccess": false, "allowSharedKeyAccess": false}}))
    });
    let blob_data_contributor = "ba92f5b4-2d11-453d-a403-e96b0029c9fe";
    seed_grant(&azure, &account, "99999999-0000-0000-0000-000000000000", blob_data_contributor, PRINCIPAL_ID);
    test.apply();
    assert_eq!([&key_set, &discovery].map(|url| azure.fetch(url)), sound);

    // A lost key is not replaced unasked: clusters that the provider cannot see may have copies.
    test.delete(SECRET, "signing-key");
    test.apply_fails().assert_error(&["holds no key", KEYS[0].public_key_pem().lines().nth(2).unwrap()]);
    let brought = bring();
    test.destroy();
    assert_eq!((azure.snapshot(), test.get(SECRET, "signing-key")), (Snapshot::default(), brought));
}
