//! `hcp_azure_iam`, and with it what every bundle does: concurrency, lag, drift, and runs that are cut off.

use std::sync::Mutex;

use acceptance_tests::azure::*;
use acceptance_tests::*;

use super::fixtures::*;

const ADDRESS: &str = "hcp_azure_iam.demo";
const IDENTITIES: &str = "/userAssignedIdentities/[^/]+$";
const CREDENTIALS: &str = "/federatedIdentityCredentials/";

/// The identity, the credential and the service account, as `hcp create iam azure` names them.
const TRUSTS: &str = "\
cloud-provider cloud-provider-fed-id kube-system:azure-cloud-provider
control-plane-operator cpo-fed-id kube-system:control-plane-operator
disk disk-fed-id-controller openshift-cluster-csi-drivers:azure-disk-csi-driver-controller-sa
disk disk-fed-id-node openshift-cluster-csi-drivers:azure-disk-csi-driver-node-sa
disk disk-fed-id-operator openshift-cluster-csi-drivers:azure-disk-csi-driver-operator
file file-fed-id-controller openshift-cluster-csi-drivers:azure-file-csi-driver-controller-sa
file file-fed-id-node openshift-cluster-csi-drivers:azure-file-csi-driver-node-sa
file file-fed-id-operator openshift-cluster-csi-drivers:azure-file-csi-driver-operator
image-registry image-registry-fed-id-operator openshift-image-registry:cluster-image-registry-operator
image-registry image-registry-fed-id-registry openshift-image-registry:registry
ingress ingress-fed-id openshift-ingress-operator:ingress-operator
network network-fed-id openshift-cloud-network-config-controller:cloud-network-config-controller
node-pool-mgmt node-pool-mgmt-fed-id kube-system:capi-provider";

/// The ID and the properties of each credential that upstream gives the cluster `demo`.
pub fn upstream_credentials(azure: &Azure, group: &str) -> Vec<(String, Value)> {
    let credential = |line: &str| {
        let [suffix, name, account] = line.split(' ').collect::<Vec<_>>()[..] else { unreachable!() };
        let identity = identity_id(azure, group, &format!("demo-{suffix}-demo-abc12"));
        let subject = format!("system:serviceaccount:{account}");
        let properties = json!({"issuer": ISSUER_URL, "subject": subject, "audiences": ["openshift"]});
        (format!("{identity}{CREDENTIALS}demo-{name}"), properties)
    };
    TRUSTS.lines().map(credential).collect()
}

fn configured(cli: Cli, more: &str) -> (Test, Azure) {
    let test = Test::offline(cli);
    let azure = test.azure();
    test.config(PROVIDER.to_owned() + &iam("demo", "common", more));
    (test, azure)
}

#[track_caller]
fn assert_complete(azure: &Azure) {
    let counts = ["userAssignedIdentities", "federatedIdentityCredentials"].map(|kind| azure.resources(kind).len());
    assert_eq!(counts, [8, 13]);
    for (id, properties) in upstream_credentials(azure, "common") {
        assert_eq!(azure.resource(&id).map(|mut found| found["properties"].take()), Some(properties), "{id}");
    }
}

#[test]
fn writes_are_serial_for_one_identity_and_parallel_across_them_and_outlast_lag() {
    let (test, azure) = configured(Cli::Terraform, "");
    azure.configure(|settings| settings.unregistered_namespaces = vec!["Microsoft.ManagedIdentity".into()]);
    let conflict = "ConcurrentFederatedIdentityCredentialsWritesForSingleManagedIdentity";
    let faults = [
        azure.inject(Match::put(IDENTITIES), Fault::status(404, "ResourceGroupNotFound")),
        azure.inject(Match::put(CREDENTIALS), Fault::status(409, conflict)),
        azure.inject(Match::put(CREDENTIALS), Fault::status(429, "TooManyRequests").retry_after(1).after(4)),
        azure.inject(Match::put("demo-disk-demo-abc12$"), Fault::lost_reply()),
    ];
    test.apply();
    assert!(faults.iter().all(|fault| fault.hits() == 1));
    assert_complete(&azure);
    let writes = azure.exchanges_matching(&Match::put(CREDENTIALS));
    let parent = |write: &Exchange| write.url.path().split(CREDENTIALS).next().unwrap().to_owned();
    let pairs = writes.iter().enumerate().flat_map(|(index, first)| writes[..index].iter().map(move |it| (first, it)));
    let overlaps: Vec<_> = pairs.filter(|(first, second)| first.overlaps(second)).collect();
    assert!(!overlaps.is_empty() && overlaps.iter().all(|(first, second)| parent(first) != parent(second)));

    // A list that does not show the identities yet is no proof of their absence, and a refusal is none either.
    azure.inject(Match::get("/userAssignedIdentities$"), Fault::status(404, "ResourceNotFound"));
    test.plan().assert_empty();
    azure.inject(Match::get("/userAssignedIdentities$"), Fault::status(403, "AuthorizationFailed"));
    test.plan_fails().assert_error(&["AuthorizationFailed", "roles"]);
    test.env("ARM_SUBSCRIPTION_ID", OTHER_SUBSCRIPTION_ID);
    test.plan_fails().assert_error(&["another cluster or subscription"]);
    test.env("ARM_SUBSCRIPTION_ID", SUBSCRIPTION_ID);
    azure.remove(&azure.group_id("common"));
    assert_eq!(test.plan().actions(), ["create hcp_azure_iam.demo"]);
}

#[test]
fn an_identity_that_flickers_after_its_create_is_made_once_and_recorded() {
    let (test, azure) = configured(Cli::Tofu, "");
    let reads_since_the_write = Mutex::new(None);
    let every_other_read = Match::when(move |exchange| {
        let mut reads = reads_since_the_write.lock().unwrap();
        match (
            exchange.url.path().contains("/userAssignedIdentities/demo-disk-")
                && !exchange.url.path().contains(CREDENTIALS),
            exchange.method.as_str(),
        ) {
            (true, "PUT") => *reads = reads.or(Some(0)),
            (true, "GET") => *reads = reads.map(|count| count + 1),
            _ => return false,
        }
        exchange.method == "GET" && reads.is_some_and(|count| count % 2 == 1)
    });
    azure.inject(every_other_read, Fault::status(404, "ResourceNotFound").times(2));
    test.apply();
    assert_complete(&azure);
    let stored = azure.resource(&identity_id(&azure, "common", "demo-disk-demo-abc12")).unwrap();
    assert_eq!(test.state(ADDRESS)["identities"]["disk"]["client_id"], stored["properties"]["clientId"]);
}

#[test]
fn a_missing_or_altered_part_is_named_and_repaired() {
    let (test, azure) = configured(Cli::Tofu, "tags = { team = \"a\", old = \"1\" }");
    test.apply();
    let credentials = upstream_credentials(&azure, "common");
    azure.remove(&credentials[3].0);
    azure.edit(&credentials[10].0, |it| it["properties"]["issuer"] = json!(format!("{ISSUER_URL}/")));
    let disk = identity_id(&azure, "common", "demo-disk-demo-abc12");
    azure.edit(&disk, |it| it.merge(&json!({"tags": {"team": null, "policy": "theirs"}})));
    let plan = test.plan();
    let altered = format!("has issuer = \"{ISSUER_URL}/\", not \"{ISSUER_URL}\"");
    assert_eq!(
        drift(&plan, ADDRESS),
        [
            "The identity demo-disk-demo-abc12 in common lacks the tag \"team\".".to_owned(),
            "The federated credential demo-disk-fed-id-node in common is missing.".to_owned(),
            format!("The federated credential demo-ingress-fed-id in common {altered}."),
        ]
    );
    assert_eq!(plan.unknown(ADDRESS), NOTHING, "what uses the identities is not disturbed");
    let seen = azure.exchanges().len();
    test.apply();
    assert_complete(&azure);
    assert_eq!(writes_since(&azure, seen).len(), 3);

    test.config(PROVIDER.to_owned() + &iam("demo", "common", "tags = { team = \"b\" }\nkms = true")).apply();
    let mut tags = azure.resource(&disk).unwrap()["tags"].take();
    tags.merge(&json!({"terraform_hcp_owner": null}));
    assert_eq!(tags, json!({"team": "b", "policy": "theirs"}));
    let kms = azure.resource(&identity_id(&azure, "common", "demo-kms-demo-abc12")).unwrap();
    assert_eq!(test.state(ADDRESS)["identities"]["kms"]["client_id"], kms["properties"]["clientId"]);
    test.config(PROVIDER.to_owned() + &iam("demo", "common", "")).apply();
    assert_complete(&azure);

    test.config(PROVIDER.to_owned() + &iam("demo", "elsewhere", ""));
    test.plan_fails().assert_error_at("resource_group_name", &["allow_replace"]);
}

fn a_run_that_is_cut_off_is_resumed(cli: Cli) {
    for cut_off in [Running::interrupt, Running::kill] {
        let (test, azure) = configured(cli, "");
        azure.configure(|settings| *settings = Settings::instant());
        let held = azure.inject(Match::put(IDENTITIES), Fault::hold().after(3).always());
        let mut apply = test.start_apply();
        apply.until("three identities exist", || {
            held.hits() == 5 && azure.resources("userAssignedIdentities").len() == 3
        });
        let made = azure.resources("userAssignedIdentities");
        cut_off(apply).expect_failure();
        held.lift();

        test.apply();
        assert_complete(&azure);
        assert!(made.iter().all(|it| azure.resource(it.text("/id")).unwrap()["properties"] == it["properties"]));
        assert!(azure.exchanges_matching(&Match::delete("")).is_empty());
        test.destroy();
        assert_eq!(azure.snapshot(), Snapshot::default());
    }
}

on_both_clis!(a_run_that_is_cut_off_is_resumed);

#[test]
fn somebody_elses_identity_is_refused_with_the_id_to_import() {
    let (test, azure) = configured(Cli::Terraform, "");
    let theirs = identity_id(&azure, "common", "demo-file-demo-abc12");
    azure.seed(&theirs, json!({"location": "eastus"}));
    let import_id = identity_id(&azure, "common", "demo-control-plane-operator-demo-abc12");
    test.apply_fails().assert_error(&["already exists", &theirs, &import_id]);
    assert_eq!((writes_since(&azure, 0), test.addresses()), (vec![], vec![]));

    test.import(ADDRESS, &import_id);
    test.apply();
    assert_complete(&azure);
    // So is a finished bundle, by a second configuration.
    let second = test.sibling();
    azure.connect(&second);
    second.config(test.read("main.tf")).apply_fails().assert_error(&["is not in this state", &import_id]);
}

#[test]
fn mistakes_are_found_without_azure() {
    let test = Test::offline(Cli::Tofu);
    let subnet = format!(
        "/subscriptions/{SUBSCRIPTION_ID}/resourceGroups/a/providers/Microsoft.Network/virtualNetworks/a/subnets/b"
    );
    let hcl = iam("demo", "ends-with-a-dot.", "tags = { \"a/b\" = \"c\" }")
        + &infra(
            "demo",
            &format!("vnet_id = {subnet:?}\nsubnet_id = {subnet:?}\nrole_overrides = {{ disc = \"Owner\" }}"),
        )
        + &issuer("Not_An_Account", "public_keys = [\"ssh-rsa AAAA\"]")
        + &EXTERNAL_DNS.replace("\"example.com\"", "\"example.org\"");
    // The CLI validates nothing that depends on an invalid resource.
    let hcl = hcl.replace("hcp_azure_iam.demo.", "hcp_azure_iam.valid.") + &iam("valid", "common", "");
    let outcome = test.config(hcl).validate_fails();
    for (attribute, cause) in [
        ("resource_group_name", "does not end in a dot"),
        ("tags", "none of"),
        ("vnet_id", "ID of a virtual network"),
        ("role_overrides", "control_plane_operator"),
        ("name", "lower-case letters and digits"),
        ("public_keys", "in PEM"),
        ("parent_zone_name", "above hcp.example.com"),
    ] {
        outcome.assert_error(&[attribute, cause]);
    }
    test.config(iam("demo", "common", "") + &infra("demo", "") + &issuer("demooidc", "") + EXTERNAL_DNS);
    assert_eq!(test.plan().actions().len(), 4);
    test.apply_fails().assert_error(&["No Azure subscription", "ARM_SUBSCRIPTION_ID"]);
}
