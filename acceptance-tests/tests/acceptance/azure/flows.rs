//! The two examples, from a subscription with only a DNS zone to a cluster, and back.

use std::sync::Arc;

use acceptance_tests::azure::*;
use acceptance_tests::golden::Golden;
use acceptance_tests::*;
use sandbox::stand_ins::hypershift::step;

use super::fixtures::*;

const CLUSTER_GROUP: &str = "demo-demo-abc12";
/// In the order of their placeholders in upstream's renderings.
const SUFFIXES: [&str; 8] = [
    "disk",
    "file",
    "image-registry",
    "ingress",
    "cloud-provider",
    "node-pool-mgmt",
    "network",
    "control-plane-operator",
];

pub fn example(name: &str, cli: Cli, sandbox: &Arc<Sandbox>) -> (Test, Azure) {
    let test = Test::on(cli, sandbox.clone());
    let azure = test.azure();
    seed_base_domain(&azure, "os4-common");
    test.copy_configuration(&sandbox::paths::repository().join("examples").join(name));
    test.env("TF_VAR_kubeconfig", test.path("kubeconfig"))
        .env("TF_VAR_azure_credentials_file", azure.credentials_file());
    for name in ["ARM_SUBSCRIPTION_ID", "ARM_TENANT_ID", "ARM_CLIENT_ID", "ARM_CLIENT_SECRET"] {
        test.unset_env(name);
    }
    test.env("TF_VAR_namespace", &test.namespace).env("TF_VAR_ssh_public_key", SSH_KEY);
    test.env("TF_VAR_base_domain", "example.com").env("TF_VAR_resource_group_name", "os4-common");
    test.env("TF_VAR_issuer_name", "demooidc").env("TF_VAR_infra_id", "demo-abc12");
    (test, azure)
}

/// Applies, and compares the cluster with upstream's rendering if that is at hand.
fn apply(name: &str, test: &Test, azure: &Azure) {
    let actual = || {
        let clients = SUFFIXES.iter().zip(1..).map(|(suffix, number)| {
            let identity = azure.resource(&identity_id(azure, "os4-common", &format!("demo-{suffix}-demo-abc12")));
            let client = identity.unwrap().text("/properties/clientId").to_owned();
            (format!("aaaaaaaa-0000-0000-0000-00000000000{number}"), client)
        });
        let issuer = format!("{}/demooidc/demooidc", azure.url(Service::Blob));
        let others = [
            ("11111111-1111-1111-1111-111111111111", SUBSCRIPTION_ID),
            ("22222222-2222-2222-2222-222222222222", TENANT_ID),
            (ISSUER_URL, &issuer),
        ];
        clients.chain(others.map(|(from, to)| (from.to_owned(), to.to_owned()))).collect()
    };
    #[expect(clippy::disallowed_methods, reason = "the examples are also applied in a fresh clone")]
    let renderings = upstream_files::optional("golden");
    match renderings {
        Some(_) => Golden::load(test, name).assert_reproduced_with(test, actual),
        None => drop(test.apply()),
    }
}

fn public(cli: Cli, sandbox: &Arc<Sandbox>) {
    let (test, azure) = example("azure-public", cli, sandbox);
    test.write("override.tf", "module \"cluster\" {\n timeouts = { delete = \"2s\" }\n}");
    let before = azure.snapshot();
    apply("azure-public", &test, &azure);

    let issuer = test.get(HOSTED_CLUSTER, "demo")["spec"]["issuerURL"].take();
    let (_, discovery) = azure.fetch(&format!("{}/.well-known/openid-configuration", issuer.text("")));
    assert_eq!(serde_json::from_str::<Value>(&discovery).unwrap()["issuer"], issuer);
    let credentials = azure.resources("federatedIdentityCredentials");
    assert!(credentials.len() == 13 && credentials.iter().all(|it| it["properties"]["issuer"] == issuer));
    let key = String::from_utf8(test.get(SECRET, "demosa-token-issuer-key").secret_data("key")).unwrap();
    test.plant_secret(key.lines().nth(20).unwrap()).assert_no_secrets("the state", &test.state_text());

    // Nothing that a cluster's teardown needs goes before the cluster has.
    let operator = test.script(HOSTED_CLUSTER, "demo");
    operator.hold(step::TEARDOWN);
    test.destroy_fails().assert_error(&["The delete timed out"]);
    assert!(azure.exchanges_matching(&Match::delete("")).is_empty() && test.exists(SECRET, "demo-pull-secret"));
    operator.release(step::TEARDOWN);
    // On a busy machine, the short timeout may strike again.
    eventually("the destroy succeeds", || test.start_destroy().finish().succeeded());
    assert_eq!(azure.snapshot().changes_since(&before), NOTHING);
    assert!(azure.deleted_applications().is_empty() && sandbox.list(SECRET, "azure-credentials").unwrap().is_empty());
}

fn private(cli: Cli, sandbox: &Arc<Sandbox>) {
    let (test, azure) = example("azure-private", cli, sandbox);
    let (management, peered) = (seed_network(&azure, "mgmt"), seed_network(&azure, "jump"));
    test.env("TF_VAR_private_link_credentials", std::fs::read_to_string(azure.credentials_file()).unwrap());
    test.env("TF_VAR_peered_vnet_id", &peered);
    let before = azure.snapshot();

    // The test plays the control plane operator, which makes these zones, and deletes them with the cluster.
    let zone = network_id(&azure, CLUSTER_GROUP, "privateDnsZones/demo.hypershift.local");
    let api_zone = network_id(&azure, CLUSTER_GROUP, "privateDnsZones/hcp.example.com");
    std::thread::scope(|threads| {
        threads.spawn(|| {
            eventually("the cluster exists", || test.exists(HOSTED_CLUSTER, "demo"));
            azure.seed(&zone, json!({"location": "global"}));
            azure.seed(&api_zone, json!({"location": "global"}));
        });
        apply("azure-private", &test, &azure);
    });
    let subnet = azure.resource(&format!("{management}/subnets/pls-nat")).unwrap();
    assert_eq!(subnet["properties"]["addressPrefix"], "10.0.2.0/24");
    assert_eq!(subnet["properties"]["privateLinkServiceNetworkPolicies"], "Disabled");
    let link = format!("{zone}/virtualNetworkLinks/peered-vnet-link");
    assert_eq!(azure.resource(&link).unwrap()["properties"]["virtualNetwork"]["id"], json!(peered));
    assert!(azure.exchanges_matching(&Match::put("mgmt-vnet$")).is_empty(), "the management network is never replaced");

    // A zone outside the cluster's group is traced to the cluster by its name.
    let distant_zone = network_id(&azure, "jump-rg", "privateDnsZones/demo.hypershift.local");
    let distant_link = format!("{distant_zone}/virtualNetworkLinks/peered-vnet-link");
    azure.seed(&distant_zone, json!({"location": "global"}));
    let properties = json!({"virtualNetwork": {"id": management}, "registrationEnabled": false});
    azure.seed(&distant_link, json!({"location": "global", "properties": properties}));
    let address = "module.cluster.hcp_azure_dns_link.this[\"peered-vnet-link\"]";
    for (id, zones) in [
        (&distant_link, json!(["demo.hypershift.local"])),
        (&link, json!(["demo.hypershift.local", "hcp.example.com"])),
    ] {
        test.run(&["state", "rm", address]).expect_success();
        test.import(address, id);
        assert_eq!(test.state(address)["zones"], zones);
        assert_eq!(test.state(address)["hosted_cluster_id"], format!("{}/demo", test.namespace));
    }
    [distant_link, distant_zone].iter().for_each(|id| azure.remove(id));

    let operator = test.script(HOSTED_CLUSTER, "demo");
    operator.hold(step::TEARDOWN);
    let mut destroy = test.start_destroy();
    destroy.until("the cluster is being deleted", || test.get(HOSTED_CLUSTER, "demo").is_terminating());
    assert_eq!(azure.resource(&link), None);
    azure.remove(&zone);
    azure.remove(&api_zone);
    operator.release(step::TEARDOWN);
    destroy.finish().expect_success();
    assert_eq!(azure.snapshot().changes_since(&before), NOTHING);
    assert_eq!(sandbox.list(SECRET, "local-cluster").unwrap(), [Value::Null; 0]);
}

fn both_examples_apply_and_destroy_without_a_trace(cli: Cli) {
    let sandbox = Arc::new(management_cluster());
    public(cli, &sandbox);
    private(cli, &sandbox);
}

on_both_clis!(both_examples_apply_and_destroy_without_a_trace);
