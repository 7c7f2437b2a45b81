//! A hosted cluster on Azure, from literals. It needs no Azure credentials.

use acceptance_tests::*;

const SUBSCRIPTION: &str = "11111111-1111-1111-1111-111111111111";
const KEY: &str = "https://vault1.vault.azure.net/keys/etcd";

/// `text` with a domain of the test's own for `example.com`, since clusters of one name on one hub cannot share a domain.
pub fn in_own_domain(test: &Test, text: &str) -> String {
    text.replace("example.com", &format!("{}.test", test.namespace))
}

/// The cluster `demo`, with its signing key in the namespace `keys`, `more` settings, and `azure` in its `azure` block.
/// It is moved to the test's own domain, `more` included.
pub fn azure_cluster(test: &Test, more: &str, azure: &str) -> String {
    let source = SECRET.key(&format!("{}-keys", test.namespace), "signer");
    test.sandbox().create_if_absent(&NAMESPACE.key("", &source.namespace).object(json!({}))).unwrap();
    test.sandbox().create_if_absent(&source.object(json!({"stringData": {"key": SECRET_MARKER}}))).unwrap();
    let group = |name| format!("/subscriptions/{SUBSCRIPTION}/resourceGroups/{name}/providers/Microsoft.Network");
    let (main, network, security, common) =
        (group("demo-demo-abc12"), group("demo-vnet-demo-abc12"), group("demo-nsg-demo-abc12"), group("os4-common"));
    let hcl = format!(
        r#"
        locals {{
          identities = ["disk", "file", "image_registry", "ingress", "cloud_provider", "node_pool_management", "network", "control_plane_operator", "kms"]
        }}
        resource "hcp_hosted_cluster" "demo" {{
          name           = "demo"
          namespace      = local.namespace
          release_image  = "quay.io/openshift-release-dev/ocp-release:4.20.0-multi"
          pull_secret_wo = var.pull_secret
          {more}
          azure {{
            infra = {{
              infra_id                  = "demo-abc12"
              base_domain               = "example.com"
              location                  = "eastus"
              subscription_id           = "{SUBSCRIPTION}"
              tenant_id                 = "22222222-2222-2222-2222-222222222222"
              resource_group_name       = "demo-demo-abc12"
              vnet_id                   = "{network}/virtualNetworks/demo-demo-abc12"
              subnet_id                 = "{network}/virtualNetworks/demo-demo-abc12/subnets/default"
              network_security_group_id = "{security}/networkSecurityGroups/demo-demo-abc12-nsg"
              public_zone_id            = "{common}/dnszones/example.com"
              private_zone_id           = "{main}/privateDnsZones/demo.example.com"
            }}
            identities         = {{ for index, name in local.identities : name => {{ client_id = "aaaaaaaa-0000-0000-0000-00000000000${{index + 1}}" }} }}
            oidc_issuer_url    = "https://demooidc.blob.core.windows.net/demooidc"
            signing_key_secret = {{ namespace = "${{local.namespace}}-keys", name = "signer" }}
            {azure}
          }}
        }}
        "#
    );
    in_own_domain(test, &hcl)
}

fn a_stuck_private_cluster_names_the_step_and_cannot_turn_public(cli: Cli) {
    let test = Test::new(cli);
    let operator = test.script(HOSTED_CLUSTER, "demo");
    operator.fail(
        "AzurePrivateEndpointAvailable",
        "PrivateEndpointCreationFailed",
        "AuthorizationFailed for the subnet",
    );
    let private = "endpoint_access = \"Private\"";
    let stuck = test.config(azure_cluster(&test, "timeouts { create = \"4s\" }", private)).apply_fails();
    stuck.assert_error(&[
        "AzurePrivateEndpointAvailable=False",
        "AuthorizationFailed for the subnet",
        "control_plane_operator",
    ]);
    operator.release("AzurePrivateEndpointAvailable");
    test.config(azure_cluster(&test, "", private)).apply();
    let link = "/spec/platform/azure/private/privateLink/additionalAllowedSubscriptions";
    assert_eq!(test.get(HOSTED_CLUSTER, "demo").items(link), [SUBSCRIPTION]);

    test.config(azure_cluster(&test, "", "")).plan_fails().assert_error(&["endpoint_access", "from Private to Public"]);
    let both = "endpoint_access = \"PublicAndPrivate\"";
    test.config(azure_cluster(&test, "", both)).plan_fails().assert_error(&["endpoint_access", "external_dns_domain"]);

    let external = "allow_replace = true\nexternal_dns_domain = \"hcp.example.com\"";
    test.config(azure_cluster(&test, external, private)).apply();
    test.config(azure_cluster(&test, external, both)).apply();
    assert_eq!(test.get(HOSTED_CLUSTER, "demo").text("/spec/platform/azure/topology"), "PublicAndPrivate");
}

fn an_external_dns_domain_may_not_shadow_the_clusters(cli: Cli) {
    let test = Test::new(cli);
    for domain in ["demo.example.com", "DEMO.example.com.", "example.com", "test"] {
        let shadowing = azure_cluster(&test, &format!("external_dns_domain = {domain:?}"), "");
        test.config(shadowing)
            .plan_fails()
            .assert_error_at("external_dns_domain", &["shadow", &in_own_domain(&test, "demo.example.com")]);
    }
}

fn clusters_of_one_name_in_two_namespaces_may_not_share_dns_names(cli: Cli) {
    let test = Test::new(cli);
    let first = azure_cluster(&test, "external_dns_domain = \"hcp.example.com\"", "");
    let (_, resource) = first.split_once("resource \"hcp_hosted_cluster\" \"demo\"").unwrap();
    let twin = format!("resource \"hcp_hosted_cluster\" \"twin\"{resource}");
    let twin = twin.replace("= local.namespace", "= \"${local.namespace}-twin\"");
    let domain = in_own_domain(&test, "the domain demo.example.com");

    // Created side by side, neither can see the other in the API.
    let outcome = test.config(first.clone() + &twin).apply_fails();
    outcome.assert_warning(&["would share", &domain]).assert_error_at("name", &["would share", &domain]);
    assert_eq!(test.addresses().len(), 1);
    // Either may have won.
    test.destroy();

    test.config(&first).apply();
    let rival = format!("{}/demo", test.namespace);
    test.config(first.clone() + &twin).apply_fails().assert_error_at("name", &[&domain, &rival]);
    let elsewhere = twin.replace(&in_own_domain(&test, "\"example.com"), &in_own_domain(&test, "\"twin.example.com"));
    let host = in_own_domain(&test, "the host api-demo.hcp.example.com");
    test.config(first.clone() + &elsewhere).apply_fails().assert_error_at("name", &[&host, &rival]);
    test.config(first + &elsewhere.replace("\"hcp.", "\"hcp-twin.")).apply();
}

fn keys_rotate_without_losing_the_old_ones(cli: Cli) {
    let test = Test::new(cli);
    let zoned = "node_pool \"b\" {\n replicas = 1\n azure { availability_zone = 2 }\n}";
    test.config(azure_cluster(&test, zoned, &format!("encryption_key_id = \"{KEY}/1\""))).apply();
    assert!(!test.exists(SECRET, "demo-etcd-encryption-key"));
    assert_eq!(test.get(NODE_POOL, "demo-b").text("/spec/platform/azure/availabilityZone"), "2");
    test.config(azure_cluster(&test, zoned, "")).plan_fails().assert_error(&["encryption_key_id", "unreadable"]);
    let next = format!("encryption_key_id = \"{KEY}/2\"\n");
    test.config(azure_cluster(&test, zoned, &next)).plan_fails().assert_error(&["previous_encryption_key_id"]);

    let source = SECRET.key(&format!("{}-keys", test.namespace), "signer");
    test.sandbox().patch(&source, &json!({"stringData": {"key": "new", "old-key.pub": "old"}})).unwrap();
    test.config(azure_cluster(&test, zoned, &format!("{next}previous_encryption_key_id = \"{KEY}/1\"")));
    assert!(test.plan().text().contains("demosa-token-issuer-key differs from its source"));
    test.apply();
    let kms = test.get(HOSTED_CLUSTER, "demo")["spec"]["secretEncryption"]["kms"]["azure"].clone();
    assert_eq!((kms.text("/activeKey/keyVersion"), kms.text("/backupKey/keyVersion")), ("2", "1"));
    assert_eq!(test.get(SECRET, "demosa-token-issuer-key").secret_data("old-key.pub"), b"old");
    test.destroy();
    assert!(test.sandbox().get(&source).unwrap().is_some());
}

fn writing_out_an_implied_subnet_replaces_nothing(cli: Cli) {
    let test = Test::new(cli);
    let with = |subnet: &str| {
        let settings = format!("replicas = 1\n azure {{ subnet_id = {subnet} }}");
        let cluster = azure_cluster(&test, &format!("node_pool \"own\" {{\n{settings}\n}}"), "");
        test.config(format!(
            r#"{cluster}
            resource "hcp_node_pool" "extra" {{
              name          = "extra"
              namespace     = local.namespace
              cluster_name  = hcp_hosted_cluster.demo.name
              release_image = hcp_hosted_cluster.demo.release_image
              {settings}
            }}"#
        ))
    };
    let versions =
        || ["demo-own", "extra"].map(|name| test.get(NODE_POOL, name)).map(|it| (it.uid().to_owned(), it.generation()));
    with("null").apply();
    let (before, subnet) =
        (versions(), test.get(HOSTED_CLUSTER, "demo")["spec"]["platform"]["azure"]["subnetID"].to_string());
    for spelling in [&subnet.to_lowercase(), "null"] {
        assert!(with(spelling).apply().warnings().is_empty());
        assert_eq!(versions(), before);
    }
    with(&subnet.replace("/default", "/other")).plan_fails().assert_error(&["subnet_id", "cannot change in place"]);
}

on_both_clis!(
    a_stuck_private_cluster_names_the_step_and_cannot_turn_public,
    an_external_dns_domain_may_not_shadow_the_clusters,
    clusters_of_one_name_in_two_namespaces_may_not_share_dns_names,
    keys_rotate_without_losing_the_old_ones,
    writing_out_an_implied_subnet_replaces_nothing,
);
