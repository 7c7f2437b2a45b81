//! Configurations and surroundings that the Azure tests share.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use acceptance_tests::azure::*;
use acceptance_tests::*;

pub const ISSUER_URL: &str = "https://demooidc.blob.core.windows.net/demooidc";
pub const CONTRIBUTOR: &str = "b24988ac-6180-42a0-ab88-20f7382dd24c";
pub const NOTHING: [&str; 0] = [];
pub const SSH_KEY: &str = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g admin\n";

/// For a test without a cluster. The short grace period bounds the retries of a lasting refusal.
pub const PROVIDER: &str = "provider \"hcp\" {\n failure_grace_period = \"1s\"\n}\n";

/// `hcp_azure_iam.<label>`, for the cluster of that name, with the infra ID `<label>-abc12`.
pub fn iam(label: &str, group: &str, more: &str) -> String {
    format!(
        r#"
        resource "hcp_azure_iam" "{label}" {{
          name                = "{label}"
          infra_id            = "{label}-abc12"
          resource_group_name = "{group}"
          location            = "East US"
          oidc_issuer_url     = "{ISSUER_URL}"
          {more}
        }}
        "#
    )
}

/// `hcp_azure_infra.<label>`, on the identities of [`iam`] and the zone of [`seed_base_domain`].
pub fn infra(label: &str, more: &str) -> String {
    format!(
        r#"
        resource "hcp_azure_infra" "{label}" {{
          name                         = "{label}"
          infra_id                     = hcp_azure_iam.{label}.infra_id
          location                     = "eastus"
          base_domain                  = "example.com"
          dns_zone_resource_group_name = "Fleet-DNS"
          identities                   = hcp_azure_iam.{label}.identities
          {more}
        }}
        "#
    )
}

/// `hcp_azure_oidc_issuer.shared`, with its key in the Secret `signing-key`.
pub fn issuer(name: &str, more: &str) -> String {
    format!(
        r#"
        resource "hcp_azure_oidc_issuer" "shared" {{
          name                = "{name}"
          resource_group_name = "common"
          location            = "eastus"
          signing_key_secret  = {{ namespace = local.namespace, name = "signing-key" }}
          {more}
        }}
        "#
    )
}

/// Writes one of [`KEYS`] to a file, and gives the argument that passes it to an issuer.
pub fn signing_key(test: &Test, index: usize) -> String {
    let pem = KEYS[index].serialize_pem();
    test.plant_secret(pem.lines().nth(10).unwrap()).write("signer.pem", pem);
    "signing_key_wo = file(\"signer.pem\")\n".to_owned()
}

pub const EXTERNAL_DNS: &str = r#"
    resource "hcp_azure_external_dns" "hub" {
      zone_name                       = "hcp.example.com"
      resource_group_name             = "common"
      location                        = "eastus"
      parent_zone_name                = "example.com"
      parent_zone_resource_group_name = "Fleet-DNS"
      credentials_secret              = { namespace = local.namespace, name = "external-dns" }
    }
"#;

pub fn identity_id(azure: &Azure, group: &str, name: &str) -> String {
    format!("{}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/{name}", azure.group_id(group))
}

/// Grants a role as somebody else would, and gives the assignment's ID.
pub fn seed_grant(azure: &Azure, scope: &str, name: &str, role: &str, principal: &str) -> String {
    let id = format!("{scope}/providers/Microsoft.Authorization/roleAssignments/{name}");
    let role = format!("/subscriptions/{SUBSCRIPTION_ID}/providers/Microsoft.Authorization/roleDefinitions/{role}");
    let properties = json!({"roleDefinitionId": role, "principalId": principal, "principalType": "ServicePrincipal"});
    azure.seed(&id, json!({"properties": properties}));
    id
}

/// The lines of `drift` that a plan found.
pub fn drift(plan: &Plan, address: &str) -> Vec<String> {
    plan.change(address).items("/before/drift").iter().map(|line| line.text("").to_owned()).collect()
}

/// The writes since the first `skipped` exchanges, as `METHOD path`.
pub fn writes_since(azure: &Azure, skipped: usize) -> Vec<String> {
    let exchanges = azure.exchanges().into_iter().skip(skipped).filter(|it| Match::write("").matches(it));
    exchanges.map(|exchange| format!("{} {}", exchange.method, exchange.url.path())).collect()
}

/// How many there are of each thing, with GUIDs left out of its ID.
pub fn census(azure: &Azure) -> BTreeMap<String, usize> {
    static GUID: LazyLock<regex::Regex> =
        LazyLock::new(|| regex::Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").unwrap());
    let mut counts = BTreeMap::new();
    for (id, body) in azure.snapshot().0 {
        let tags: Vec<_> = body["tags"].as_object().into_iter().flat_map(|tags| tags.keys()).collect();
        let passwords = body.items("/passwordCredentials").len();
        let state = body.text("/properties/provisioningState");
        *counts.entry(format!("{} {tags:?} {passwords} {state}", GUID.replace_all(&id, "…"))).or_default() += 1;
    }
    counts
}

/// Signs in to the simulator as a workload would, with `proof` as the rest of the form, and gives the status.
pub fn sign_in_status(azure: &Azure, client: &str, proof: &[(&str, &str)]) -> u16 {
    let scope = format!("{}/.default", azure.url(Service::Arm));
    let form = [&[("grant_type", "client_credentials"), ("client_id", client), ("scope", &scope)], proof].concat();
    let request = azure.client().post(format!("{}/{TENANT_ID}/oauth2/v2.0/token", azure.url(Service::Login)));
    sandbox::runtime().block_on(async { request.form(&form).send().await.unwrap().status().as_u16() })
}
