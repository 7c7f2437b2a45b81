//! `examples/fleet` and `examples/import-fleet`.

use acceptance_tests::*;

use super::rights::Account;
use super::{read, use_example};

#[test]
fn one_file_runs_three_environments_with_the_rights_of_a_pipeline() {
    let test = Test::new(Cli::Tofu);
    use_example(&test, "fleet");
    let account = Account::with_rights_of(&test, "examples/pipeline/rbac.yaml");
    let mut kubeconfig: Value = serde_saphyr::from_str(&account.kubeconfig(&test)).unwrap();
    let context = |name| json!({"name": name, "context": kubeconfig["contexts"][0]["context"]});
    kubeconfig["contexts"] = ["lab", "staging", "production"].map(context).into();
    test.write(".kube/config", kubeconfig.to_string());

    let fleet =
        read("examples/fleet/fleet.yaml").replace("namespace: clusters", &format!("namespace: {}", test.namespace));
    let select = |environment, fleet: &str| {
        test.write("fleet.yaml", fleet);
        test.env("TF_WORKSPACE", environment)
    };
    // As an editor on Windows saves it.
    let windows = format!("\u{feff}{}", fleet.replace('\n', "\r\n"));
    for (environment, file) in [("dev", &fleet), ("staging", &windows), ("production", &fleet)] {
        select(environment, file);
        test.apply();
    }
    assert_eq!(test.names(NODE_POOL), ["search-dev", "shop", "shop-batch", "shop-dev", "shop-staging"]);
    let spec = |kind, name| test.get(kind, name)["spec"].take();
    let availability =
        ["shop-dev", "shop"].map(|name| spec(HOSTED_CLUSTER, name)["controllerAvailabilityPolicy"].take());
    assert_eq!(availability, ["SingleReplica", "HighlyAvailable"]);
    assert_eq!(["search-dev", "shop-dev", "shop"].map(|name| spec(NODE_POOL, name).number("/replicas")), [1, 2, 3]);
    assert_eq!(spec(NODE_POOL, "shop-batch").text("/taints/0/key"), "workload");

    select("production", &fleet.replace("deletion_protection", "deletion_protecton").replace("auto_repair", "repair"));
    test.plan_fails()
        .assert_error(&["shop has the key \"deletion_protecton\"", "the pool default of shop has the key \"repair\""]);
    select("production", &fleet.replace("      shop:", "      store:"));
    test.plan_fails().assert_error(&["deletion_protection"]);
    select("staging", &fleet.replace("      shop-staging:\n", ""));
    test.plan_fails().assert_error(&["staging needs clusters"]);
    select("staging", &fleet.replace("shop-staging:\n", "shop-staging:\n    clusters:\n      other:\n"));
    test.plan_fails().assert_error(&["a key appears twice"]);
    select("default", &fleet);
    test.plan_fails().assert_error(&["is no environment", "production"]);

    let unprotected = fleet.replace("deletion_protection: true", "deletion_protection: false");
    let without_batch = unprotected.split_once("          batch:").unwrap().0;
    select("production", without_batch);
    test.plan_fails().assert_error(&["shop-batch", "deletion_protection = false"]);
    for file in [&*unprotected, without_batch] {
        select("production", file);
        test.apply();
    }
    assert!(!test.exists(NODE_POOL, "shop-batch"));

    select("dev", &fleet);
    test.destroy();
    assert_eq!(test.names(HOSTED_CLUSTER), ["shop", "shop-staging"]);
}

#[test]
#[ignore = "needs upstream/golden"]
fn a_cluster_of_the_upstream_cli_is_imported_unchanged() {
    let test = Test::new(Cli::Terraform);
    let objects = upstream_objects("golden/kubevirt-runbook.yaml");
    for mut object in objects.into_iter().filter(|object| object["kind"] != NAMESPACE.name) {
        object["metadata"]["namespace"] = json!(test.namespace);
        test.sandbox().create(&object).unwrap();
        if object["kind"] == NODE_POOL.name {
            object["metadata"]["name"] = json!("hc1-extra");
            test.sandbox().create(&object).unwrap();
        }
    }
    test.wait_for(HOSTED_CLUSTER, "hc1", |cluster| cluster.is_true("Available"));
    let specs = || {
        [(HOSTED_CLUSTER, "hc1"), (NODE_POOL, "hc1"), (NODE_POOL, "hc1-extra")]
            .map(|(kind, name)| test.get(kind, name)["spec"].take())
    };
    let before = specs();

    use_example(&test, "import-fleet");
    test.env("TF_VAR_kubeconfig", test.path("kubeconfig")).env("TF_VAR_namespace", &test.namespace);
    test.apply();
    assert_eq!(test.output("not_imported"), json!({"hc1": RELEASE_IMAGE}));

    let pools = json!({"default": {"replicas": 2}, "extra": {"replicas": 2}});
    test.env("TF_VAR_clusters", json!({"hc1": {"release_image": RELEASE_IMAGE, "node_pools": pools}}).to_string());
    test.apply();
    assert_eq!((specs(), test.addresses().len(), test.output("not_imported")), (before, 2, json!({})));
    test.destroy_fails().assert_error(&["deletion_protection"]);
    assert_eq!(test.names(NODE_POOL), ["hc1", "hc1-extra"]);
}
