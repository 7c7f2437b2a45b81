//! The `konvoy` block, through `examples/konvoy`. No CRD is published, so the sandbox's has no schema.

use acceptance_tests::*;

use super::use_example;

const ADDRESS: &str = "upi_inventory.demo";
const POOL: Kind = PREPROVISIONED_INVENTORY;
const THREE_HOSTS: &str = r#"{ cp = { address = "127.0.20.11", role = "control-plane" }, a = { address = "127.0.20.21" }, b = { address = "127.0.20.22" } }"#;

fn example(cli: Cli) -> Test {
    let test = Test::new(cli);
    test.sandbox().install_crds(&[POOL]).unwrap();
    use_example(&test, "konvoy");
    test.env("TF_VAR_kubeconfig", test.path("kubeconfig")).env("TF_VAR_namespace", &test.namespace);
    test
}

fn pool(test: &Test, numbers: &[u8]) -> Value {
    let hosts = Vec::from_iter(numbers.iter().map(|number| json!({"address": format!("127.0.20.{number}")})));
    let key = json!({"name": "demo-ssh-key", "namespace": test.namespace});
    json!({
        "metadata": {"labels": {"cluster.x-k8s.io/cluster-name": "demo", "clusterctl.cluster.x-k8s.io/move": ""}},
        "spec": {"hosts": hosts, "sshConfig": {"port": 22, "user": "konvoy", "privateKeyRef": key}},
    })
}

fn pools_are_kept_repaired_and_removed(cli: Cli) {
    let test = example(cli);
    test.create(POOL, "demo-theirs", pool(&test, &[99]));
    test.apply().assert_warning(&["demo-ssh-key does not exist"]);
    test.create(SECRET, "demo-ssh-key", json!({}));
    let pools = [("demo-control-plane", &[11, 12, 13][..]), ("demo-gpu", &[31]), ("demo-md-0", &[21, 22, 23, 24])];
    let assert_pools = || {
        for (name, numbers) in pools {
            let (live, expected) = (test.get(POOL, name), pool(&test, numbers));
            assert_eq!(
                (&live["spec"], &live["metadata"]["labels"]),
                (&expected["spec"], &expected["metadata"]["labels"])
            );
        }
    };
    assert_pools();
    let manifest: Vec<Value> = serde_saphyr::from_str_multiple(test.output("manifest").as_str().unwrap()).unwrap();
    assert_eq!(manifest, pools.map(|(name, numbers)| test.key(POOL, name).object(pool(&test, numbers))));

    test.patch(POOL, "demo-control-plane", json!({"spec": {"sshConfig": {"user": "intruder"}}}));
    test.patch(POOL, "demo-md-0", pool(&test, &[21, 77]));
    test.delete(POOL, "demo-gpu");
    let repair = test.plan();
    repair.assert_warning(&["No host has 127.0.20.77"]);
    assert!(repair.changed(ADDRESS).contains(&"konvoy.ssh_user".into()));
    let drift = repair.change(ADDRESS)["before"]["drift"].to_string();
    assert!(drift.contains("demo-gpu is missing") && drift.contains("demo-md-0 differs in spec.hosts"), "{drift}");
    test.apply_with(&[repair.file()]);
    assert_pools();

    test.env("TF_VAR_hosts", THREE_HOSTS.replace("127.0.20.22", "B.example.test"));
    assert!(test.apply().warnings().iter().all(|warning| !warning.detail.contains("demo-ssh-key")));
    assert_eq!(test.get(POOL, "demo-md-0").text("/spec/hosts/1/address"), "b.example.test");
    assert_eq!(test.names(POOL), ["demo-control-plane", "demo-md-0", "demo-theirs"]);
    test.destroy();
    assert_eq!(test.names(POOL), ["demo-theirs"]);
}

fn pools_made_by_hand_are_imported_unchanged(cli: Cli) {
    let test = example(cli);
    test.env("TF_VAR_hosts", THREE_HOSTS);
    test.create(POOL, "demo-control-plane", pool(&test, &[11]));
    test.create(POOL, "demo-md-0", pool(&test, &[22, 21]));
    let id = format!("{}/demo", test.namespace);
    test.apply_fails().assert_error(&["already exists", &id]);

    test.write("import.tf", format!("import {{\nprovider = hcp\nto = {ADDRESS}\nid = {id:?}\n}}"));
    test.apply();
    assert_eq!(["demo-control-plane", "demo-md-0"].map(|name| test.get(POOL, name).generation()), [1, 1]);
    test.destroy();
    assert_eq!(test.names(POOL), [""; 0]);
}

#[test]
fn a_single_node_has_an_empty_worker_pool_whether_made_or_imported() {
    let test = example(Cli::Tofu);
    test.env("TF_VAR_hosts", r#"{ cp = { address = "127.0.20.11", role = "control-plane" } }"#);
    test.apply();
    assert_eq!(test.get(POOL, "demo-md-0")["spec"], pool(&test, &[])["spec"]);
    test.destroy();

    let mut without_hosts = pool(&test, &[]);
    without_hosts.merge(&json!({"spec": {"hosts": null}}));
    test.create(POOL, "demo-control-plane", pool(&test, &[11]));
    test.create(POOL, "demo-md-0", without_hosts);
    test.write("import.tf", format!("import {{\nprovider = hcp\nto = {ADDRESS}\nid = \"{}/demo\"\n}}", test.namespace));
    test.apply();
    assert_eq!(["demo-control-plane", "demo-md-0"].map(|name| test.get(POOL, name).generation()), [1, 1]);
}

#[test]
fn rendering_alone_contacts_no_cluster_and_labels_and_identity_work_once_it_does() {
    let test = Test::new(Cli::Terraform);
    test.sandbox().install_crds(&[POOL]).unwrap();
    let config = |settings: &str| {
        test.config(format!(
            r#"resource "upi_inventory" "demo" {{
              provider     = hcp
              cluster_name = "solo"
              konvoy {{
                namespace = local.namespace
                {settings}
              }}
              dynamic "host" {{
                for_each = {{ control-plane = "127.0.20.11", worker = "127.0.20.21" }}
                labels   = [host.key]
                content {{
                  role    = host.key
                  address = host.value
                }}
              }}
            }}"#
        ))
    };
    let proxy = test.proxy();
    config("render_only = true").apply();
    assert_eq!(proxy.requests().len(), 0);

    config("render_only = false\nlabels = { team = \"ml\", tier = \"gold\" }\nssh_private_key_secret_name = \"key\"")
        .apply();
    assert_eq!(test.get(POOL, "solo-md-0").label("tier"), "gold");
    config("labels = { team = \"ml\" }").apply();
    let workers = test.get(POOL, "solo-md-0");
    assert_eq!([workers.label("team"), workers.label("tier")], ["ml", ""]);
    assert_eq!(workers.text("/spec/sshConfig/privateKeyRef/name"), "solo-ssh-key");

    // An identity has no namespace, so this finds the one cluster of that name.
    test.run(&["state", "rm", ADDRESS]).expect_success();
    let identity = "identity = { cluster_name = \"solo\" }";
    test.write("import.tf", format!("import {{\nprovider = hcp\nto = {ADDRESS}\n{identity}\n}}"));
    test.apply();
    assert_eq!(test.state(ADDRESS)["id"], format!("{}/solo", test.namespace));
}

on_both_clis!(pools_are_kept_repaired_and_removed, pools_made_by_hand_are_imported_unchanged);
