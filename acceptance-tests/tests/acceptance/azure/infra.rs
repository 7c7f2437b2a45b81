//! `hcp_azure_infra`: roles, and living beside what others own.

use std::collections::BTreeSet;

use acceptance_tests::azure::*;
use acceptance_tests::*;

use super::fixtures::*;

const ADDRESS: &str = "hcp_azure_infra.demo";
const GROUP: &str = "demo-demo-abc12";
const NETWORK_GROUP: &str = "demo-vnet-demo-abc12";
const NSG_GROUP: &str = "demo-nsg-demo-abc12";
const READER: &str = "acdd72a7-3385-48ef-bd42-f606fba81ae7";

/// The identity, its role and the groups, as `hcp create infra azure` assigns them.
const ROLES: [(&str, &str, &[&str]); 8] = [
    ("cloud-provider", "a1f96423-95ce-4224-ab27-4e3dc72facd4", &[GROUP, NSG_GROUP, NETWORK_GROUP]),
    ("ingress", "0336e1d3-7a87-462b-b6db-342b63f7802c", &[GROUP, NETWORK_GROUP, "fleet-dns"]),
    ("file", "0d7aedc0-15fd-4a67-a412-efad370c947e", &[GROUP, NSG_GROUP, NETWORK_GROUP]),
    ("disk", "5b7237c5-45e1-49d6-bc18-a1f62f400748", &[GROUP]),
    ("network", "be7a6435-15ae-4171-8f30-4a343eff9e8f", &[GROUP, NETWORK_GROUP]),
    ("image-registry", "8b32b316-c2f5-4ddf-b05b-83dacd2d08b5", &[GROUP]),
    ("node-pool-mgmt", CONTRIBUTOR, &[GROUP, NETWORK_GROUP]),
    ("control-plane-operator", CONTRIBUTOR, &[GROUP, NSG_GROUP, NETWORK_GROUP]),
];

fn stack(more: &str) -> String {
    PROVIDER.to_owned() + &iam("demo", "common", "") + &infra("demo", more)
}

fn configured(cli: Cli) -> (Test, Azure, Snapshot) {
    let test = Test::offline(cli);
    let azure = test.azure();
    seed_base_domain(&azure, "Fleet-DNS");
    test.config(stack(""));
    let before = azure.snapshot();
    (test, azure, before)
}

fn principal(azure: &Azure, suffix: &str) -> String {
    let identity = azure.resource(&identity_id(azure, "common", &format!("demo-{suffix}-demo-abc12")));
    identity.unwrap().text("/properties/principalId").to_owned()
}

#[track_caller]
fn assert_upstreams_roles(azure: &Azure) {
    let last = |grant: &Value, path| grant.text(path).rsplit('/').next().unwrap().to_lowercase();
    let found = azure.resources("roleAssignments");
    let found = found.iter().map(|it| {
        ["/properties/principalId", "/properties/roleDefinitionId", "/properties/scope"].map(|path| last(it, path))
    });
    let expected = ROLES.iter().flat_map(|(suffix, role, groups)| {
        groups.iter().map(|group| [principal(azure, suffix), role.to_string(), group.to_string()])
    });
    assert_eq!((found.len(), BTreeSet::from_iter(found)), (18, expected.collect()));
}

#[test]
fn roles_follow_their_identities_in_any_spelling() {
    let (test, azure, before) = configured(Cli::Terraform);
    azure.configure(|settings| settings.respell_everything = true);
    let lag = azure.inject(Match::put("/roleAssignments/"), Fault::status(400, "PrincipalNotFound").times(3));
    test.apply();
    assert_upstreams_roles(&azure);
    let sent = azure.exchanges_matching(&Match::put("/roleAssignments/"));
    assert!(
        lag.hits() == 3 && sent.iter().all(|it| it.request_json()["properties"]["principalType"] == "ServicePrincipal")
    );
    assert_eq!(test.state(ADDRESS)["dns_zone_resource_group_name"], "Fleet-DNS");
    assert!(azure.exchanges_matching(&Match::delete("")).is_empty());

    // This identity is also the one that carries its bundle's marks.
    azure.remove(&identity_id(&azure, "common", "demo-control-plane-operator-demo-abc12"));
    let of_disk = |it: &&Value| it["properties"]["principalId"] == principal(&azure, "disk");
    azure.remove(azure.resources("roleAssignments").iter().find(of_disk).unwrap().text("/id"));
    let plan = test.plan();
    assert_eq!(plan.actions(), ["update hcp_azure_iam.demo", "update hcp_azure_infra.demo"]);
    assert!(
        matches!(&drift(&plan, ADDRESS)[..], [line] if line.contains("to the disk identity") && line.ends_with("is missing."))
    );
    assert_eq!(plan.unknown(ADDRESS), ["identities"]);
    test.apply();
    assert_upstreams_roles(&azure);

    // The same grant under another name will do, and is never deleted.
    let in_dns_group = |it: &Value| it.text("/properties/scope").ends_with("Fleet-DNS");
    azure.remove(azure.resources("roleAssignments").into_iter().find(in_dns_group).unwrap().text("/id"));
    let name = "99999999-0000-0000-0000-000000000000";
    let theirs = seed_grant(&azure, &azure.group_id("Fleet-DNS"), name, ROLES[1].1, &principal(&azure, "ingress"));
    test.plan().assert_empty();
    let unlisted = azure.inject(Match::get("Fleet-DNS/.*/roleAssignments$"), Fault::status(404, "NotFound").times(2));
    test.apply();
    let refused = azure.exchanges_matching(&Match::put("Fleet-DNS/.*/roleAssignments/")).pop().unwrap();
    assert_eq!((unlisted.hits(), refused.status), (2, Some(409)));
    test.destroy();
    assert_eq!(azure.snapshot().changes_since(&before), [format!("added {}", theirs.to_lowercase())]);
}

#[test]
fn what_the_cloud_controller_adds_survives_every_update() {
    let (test, azure, _) = configured(Cli::Tofu);
    test.apply();
    let balancer = network_id(&azure, GROUP, "loadBalancers/demo-abc12");
    let security_group = network_id(&azure, NSG_GROUP, "networkSecurityGroups/demo-demo-abc12-nsg");
    let network = network_id(&azure, NETWORK_GROUP, "virtualNetworks/demo-demo-abc12");
    let add = |id: &str, list: &str, item: Value| {
        azure.edit(id, |it| it["properties"][list].as_array_mut().unwrap().push(item));
    };
    add(
        &balancer,
        "loadBalancingRules",
        json!({"name": "router", "properties": {"protocol": "Tcp", "frontendPort": 443}}),
    );
    add(
        &security_group,
        "securityRules",
        json!({"name": "router", "properties": {"protocol": "Tcp", "access": "Allow", "direction": "Inbound", "priority": 500}}),
    );
    azure.seed(&format!("{network}/subnets/theirs"), json!({"properties": {"addressPrefix": "10.0.9.0/24"}}));
    azure.seed(
        &format!("{}/providers/Microsoft.Compute/disks/volume", azure.group_id(GROUP)),
        json!({"location": "eastus"}),
    );
    test.plan().assert_empty();

    azure.edit(&balancer, |it| it["properties"]["outboundRules"] = json!([]));
    azure.edit(&security_group, |it| it["properties"]["provisioningState"] = json!("Failed"));
    let subnet = format!("{network}/subnets/default");
    azure.edit(&subnet, |it| {
        it.merge(&json!({"properties": {"networkSecurityGroup": null, "defaultOutboundAccess": false}}))
    });
    assert_eq!(drift(&test.plan(), ADDRESS).len(), 3);
    // The controller writes again while the repair is on its way.
    let held = azure.inject(Match::put("/loadBalancers/"), Fault::hold());
    azure.inject(Match::put("/subnets/"), Fault::status(409, "AnotherOperationInProgress"));
    let update = format!("tags = {{ team = \"a\" }}\nrole_overrides = {{ disk = \"{READER}\" }}");
    let mut apply = test.config(stack(&update)).start_apply();
    apply.until("the load balancer is being repaired", || held.hits() == 1);
    add(
        &balancer,
        "loadBalancingRules",
        json!({"name": "shop", "properties": {"protocol": "Tcp", "frontendPort": 80}}),
    );
    held.lift();
    test.finish_apply(apply);

    let names = |id: &str, list: &str| {
        Vec::from_iter(
            azure.resource(id).unwrap().items(&format!("/properties/{list}")).iter().map(|it| it["name"].clone()),
        )
    };
    assert_eq!(names(&balancer, "loadBalancingRules"), ["router", "shop"]);
    assert_eq!(names(&balancer, "outboundRules"), ["demo-abc12"]);
    assert_eq!(names(&security_group, "securityRules"), ["router"]);
    assert_eq!(names(&network, "subnets"), ["default", "theirs"]);
    assert_eq!(azure.resource(&subnet).unwrap()["properties"]["defaultOutboundAccess"], false);
    assert_eq!(azure.resource(&balancer).unwrap()["tags"]["team"], "a");
    let grants = azure.resources("roleAssignments");
    assert_eq!((grants.len(), grants.iter().filter(|it| it.to_string().contains(READER)).count()), (18, 1));

    test.destroy_fails().assert_error(&["in use", "subnet theirs", "force_destroy"]);
    azure.remove(&format!("{network}/subnets/theirs"));
    test.destroy().assert_warning(&["left in place", GROUP, "Microsoft.Compute/disks volume"]);
    let groups: Vec<_> = azure.resources("resourceGroups").iter().map(|it| it["name"].clone()).collect();
    assert_eq!(groups, [GROUP, "Fleet-DNS"]);
}

#[test]
fn destroy_takes_only_what_was_made_for_that_cluster() {
    let (test, azure, _) = configured(Cli::Terraform);
    let network = seed_network(&azure, "edge");
    let security_group = network_id(&azure, "edge-rg", "networkSecurityGroups/edge-1-abc12-theirs");
    azure.seed(&security_group, json!({"location": "eastus"}));
    azure.seed(
        &format!("{}/providers/Microsoft.Compute/disks/edge-1-abc12", azure.group_id("edge-rg")),
        json!({"location": "eastus"}),
    );
    let in_group = "resource_group_name = \"edge-rg\"\n";
    let brought = format!(
        "{in_group}vnet_id = \"{network}\"\nsubnet_id = \"{network}/subnets/nodes\"\nnetwork_security_group_id = \"{security_group}\""
    );
    let neighbour = PROVIDER.to_owned() + &iam("edge-10", "edge-rg", "") + &infra("edge-10", in_group);
    test.config(&neighbour).apply();
    let before = azure.snapshot();

    test.config(neighbour.clone() + &iam("edge-1", "edge-rg", "") + &infra("edge-1", &brought)).apply();
    assert_eq!(test.state("hcp_azure_infra.edge-1")["infra"]["subnet_id"], format!("{network}/subnets/nodes"));
    assert_eq!(azure.resources("roleAssignments").len(), 2 * 9, "equal scopes share one assignment");
    test.config(&neighbour).apply();
    assert_eq!(azure.snapshot().changes_since(&before), NOTHING);
}

#[test]
fn a_lasting_refusal_names_its_cause_and_the_next_apply_resumes() {
    let (test, azure, before) = configured(Cli::Tofu);
    test.config(stack("").replace("example.com", "exmaple.com"));
    test.apply_fails().assert_error_at("base_domain", &["DNS zone exmaple.com in Fleet-DNS does not exist"]);

    azure.inject(Match::put("Fleet-DNS/.*/roleAssignments/"), Fault::status(400, "PrincipalNotFound").always());
    let outcome = test.config(stack("")).apply_fails();
    outcome.assert_error(&["PrincipalNotFound", &principal(&azure, "ingress"), ROLES[1].1, "Fleet-DNS"]);
    azure.lift_faults();
    azure.remove(&network_id(&azure, GROUP, "loadBalancers/demo-abc12"));
    azure.inject(Match::put("/loadBalancers/"), Fault::canceled_operation());
    azure.inject(Match::put("/loadBalancers/"), Fault::failed_operation("QuotaExceeded").after(1));
    test.apply_fails().assert_error(&["create the load balancer demo-abc12", "QuotaExceeded"]);

    test.apply().assert_warning(&["Resuming"]);
    assert!(azure.exchanges_matching(&Match::delete("")).is_empty());
    assert_eq!(azure.resources("loadBalancers")[0]["properties"]["provisioningState"], "Succeeded");
    test.destroy();
    assert_eq!(azure.snapshot().changes_since(&before), NOTHING);
}

fn the_network_has_the_given_ranges_and_one_that_cannot_work_is_refused_before_anything_exists(cli: Cli) {
    let (test, azure, _) = configured(cli);
    let space = "address_space = \"10.40.0.0/20\"\n";
    test.config(stack(space)).validate_fails().assert_error(&["subnet_prefix", "10.0.0.0/24 is outside"]);
    let network = seed_network(&azure, "edge");
    let brought = format!("vnet_id = \"{network}\"\nsubnet_id = \"{network}/subnets/nodes\"\n");
    test.config(stack(&(brought.clone() + space))).validate_fails().assert_error_at("address_space", &["no effect"]);
    test.config(stack(&brought)).plan().assert_warning(&["has no network security group"]);
    test.config(stack(&brought).replace("\"eastus\"", "\"westus2\""));
    test.plan_fails().assert_error_at("vnet_id", &["is in eastus", "westus2"]);

    test.config(stack(&format!("{space}subnet_prefix = \"10.40.2.0/23\""))).apply();
    let made = network_id(&azure, NETWORK_GROUP, "virtualNetworks/demo-demo-abc12");
    assert_eq!(
        azure.resource(&made).unwrap()["properties"]["addressSpace"]["addressPrefixes"],
        json!(["10.40.0.0/20"])
    );
    assert_eq!(
        azure.resource(&format!("{made}/subnets/default")).unwrap()["properties"]["addressPrefix"],
        "10.40.2.0/23"
    );
    let id = test.state(ADDRESS).text("/id").to_owned();
    test.run(&["state", "rm", ADDRESS]).expect_success();
    test.import(ADDRESS, &id);
    assert_eq!(test.state(ADDRESS)["subnet_prefix"], "10.40.2.0/23");
}

on_both_clis!(the_network_has_the_given_ranges_and_one_that_cannot_work_is_refused_before_anything_exists);
