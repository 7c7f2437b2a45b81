//! `hcp_hypershift_config`, against a stand-in for the add-on that reads it.

use acceptance_tests::azure::{SUBSCRIPTION_ID, TENANT_ID, management_cluster};
use acceptance_tests::*;
use sandbox::stand_ins::hypershift_addon::{AZURE_SECRET, DNS_SECRET, FLAGS, INSTALL};

const ADDRESS: &str = "hcp_hypershift_config.this";
const EXTERNAL_DNS: &str = r#"
    external_dns {
      domain_filter      = "hcp.example.com"
      credentials_secret = { namespace = local.namespace, name = "dns" }
    }
"#;

fn config(body: &str) -> String {
    format!("resource \"hcp_hypershift_config\" \"this\" {{\n namespace = local.namespace\n{body}\n}}")
}

fn write_credentials(test: &Test, password: &str) {
    let secret = format!("{SECRET_MARKER}-{password}");
    let file = json!({"subscriptionId": SUBSCRIPTION_ID, "tenantId": TENANT_ID, "clientId": TENANT_ID, "clientSecret": secret});
    test.write("credentials.json", format!("\u{feff}{file:#}\n").replace('\n', "\r\n"));
}

#[test]
fn the_operator_is_installed_with_what_is_configured() {
    let test = Test::on(Cli::Tofu, management_cluster());
    let flags = || test.get(CONFIG_MAP, FLAGS).text("/data/installFlagsToAdd").to_owned();
    let entry = |secret, key| String::from_utf8(test.get(SECRET, secret).secret_data(key)).unwrap();
    test.config(config("extra_flags = [\"--external-dns-provider=azure\", \"--a=b --hypershift-image x\"]"));
    test.validate_fails().assert_error(&["extra_flags", "one flag"]);
    test.config(config("extra_flags = [\"--external-dns-provider=azure\"]"));
    test.validate_fails().assert_error(&["extra_flags", "ignored by the add-on"]);

    test.create(SECRET, "dns", json!({"stringData": {"azure.json": "{}"}}));
    test.config(config(EXTERNAL_DNS)).apply_fails().assert_error(&["credentials_secret", "no entry \"credentials\""]);
    test.patch(SECRET, "dns", json!({"stringData": {"credentials": "first"}}));
    test.apply();
    assert_eq!(
        ["provider", "domain-filter", "credentials"].map(|key| entry(DNS_SECRET, key)),
        ["azure", "hcp.example.com", "first"]
    );

    // The block that an update adds finds its resource group too, and the update waits for the add-on.
    write_credentials(&test, "first");
    let private = "private_link { credentials_wo = file(\"credentials.json\") }\nextra_flags = [\"--metrics-set All\"]";
    test.script(CONFIG_MAP, FLAGS).hold(INSTALL);
    test.config(config(&format!("{EXTERNAL_DNS}{private}\ntimeouts {{ update = \"1s\" }}")));
    test.apply_fails().assert_error(&["Deployment hypershift/operator does not have the new settings"]);
    test.script(CONFIG_MAP, FLAGS).release(INSTALL);
    test.config(config(&format!("{EXTERNAL_DNS}{private}"))).apply();
    assert_eq!(flags(), "--private-platform Azure --azure-pls-resource-group mgmt-rg --metrics-set=All");

    write_credentials(&test, "second");
    test.patch(SECRET, "dns", json!({"stringData": {"credentials": "second"}}));
    test.patch(CONFIG_MAP, FLAGS, json!({"data": {"installFlagsToAdd": "--metrics-set=All"}}));
    test.apply();
    assert!(entry(AZURE_SECRET, "credentials").contains("-second") && entry(DNS_SECRET, "credentials") == "second");
    assert!(flags().starts_with("--private-platform Azure"));

    let identity =
        config(&format!("private_link {{\n client_id = \"{TENANT_ID}\"\n subscription_id = \"{SUBSCRIPTION_ID}\"\n}}"));
    test.config(identity).apply();
    assert_eq!(test.names(SECRET), ["dns"]);
    let written = flags();
    test.run(&["state", "rm", ADDRESS]).expect_success();
    test.import(ADDRESS, &format!("{}/{FLAGS}", test.namespace));
    test.apply();
    assert_eq!(flags(), written);
    test.destroy();
    assert!(!test.exists(CONFIG_MAP, FLAGS));
}
