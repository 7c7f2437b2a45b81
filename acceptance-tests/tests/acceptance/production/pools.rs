//! Pools from a variable, their inline configuration, and the limits of their rollouts.

use std::time::Duration;

use acceptance_tests::*;
use sandbox::stand_ins::hypershift::{self, cluster_api, step};

use crate::attributes::offline_errors;
use crate::hcl::{CLUSTER, cluster};

const CHRONY: &str =
    "{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfig, metadata: {name: chrony}}";
const SYSCTLS: &str = "{apiVersion: tuned.openshift.io/v1, kind: Tuned, metadata: {name: sysctls}}";

/// The settings that the scenarios of `attributes` leave out, but for the limits.
pub fn inline_configuration(max_pods: u16) -> String {
    format!(
        "kubelet_config = \"maxPods: {max_pods}\"\nmachine_configs = [{CHRONY:?}]\ntuning_configs = [{SYSCTLS:?}]\n"
    )
}

fn pool_config_maps(test: &Test, pool: &str) -> Vec<String> {
    test.names(CONFIG_MAP).into_iter().filter(|name| name.starts_with(pool)).collect()
}

fn pools_move_between_blocks_and_a_map_untouched(cli: Cli) {
    let test = Test::new(cli);
    let blocks = r#"
        node_pool "default" { replicas = 1 }
        node_pool "db" {
          replicas = 2
          kubevirt { memory = "8192Mi" }
          taint {
            key    = "db"
            effect = "NoSchedule"
          }
        }"#;
    test.config(cluster(blocks)).apply();
    let pools =
        || ["hc", "hc-db"].map(|name| test.get(NODE_POOL, name)).map(|it| (it.uid().to_owned(), it["spec"].clone()));
    let original = pools();
    let db = r#"db = { replicas = 2, kubevirt = { memory = "8Gi" }, taint = [{ key = "db", effect = "NoSchedule" }] }"#;
    let mixed = |map: &str| cluster(&format!("node_pool \"default\" {{ replicas = 1 }}\nnode_pools = {map}"));
    let moved = test.config(mixed(&format!("{{ {db} }}"))).apply();
    assert!(moved.warnings().is_empty(), "{moved}");
    assert_eq!((pools(), test.state(CLUSTER).text("/node_pools/db/name")), (original.clone(), "hc-db"));

    // The map may be unknown until the apply, and a pool in it is repaired, checked and guarded as a block is.
    let later =
        format!("resource \"terraform_data\" \"pools\" {{\n input = {{ {db}, gpu = {{ replicas = 1 }} }}\n}}\n");
    test.config(mixed("terraform_data.pools.output") + &later).apply();
    assert_eq!((test.names(NODE_POOL).len(), pools()), (3, original));
    test.patch(NODE_POOL, "hc-db", json!({"spec": {"replicas": 5}}));
    assert_eq!(test.plan().changed(CLUSTER), ["node_pools.db.replicas"]);
    test.config(mixed("{ db = { upgrade_type = \"InPlace\" } }"))
        .plan_fails()
        .assert_error(&["node_pools[\"db\"].upgrade_type"]);
    test.config(mixed(&format!("{{ {db} }}"))).apply().assert_warning(&["deletes", "hc-gpu"]);
    assert_eq!(test.names(NODE_POOL), ["hc", "hc-db"]);
}

fn inline_configuration_is_rolled_out_and_cleaned_up(cli: Cli) {
    let test = Test::new(cli);
    let with = |db: &str, team: &str| {
        let standalone = format!(
            "resource \"hcp_node_pool\" \"team\" {{\n name = \"team\"\n namespace = local.namespace\n cluster_name = \
             {CLUSTER}.name\n release_image = local.release_image\n upgrade_type = \"InPlace\"\n{team}\n}}"
        );
        test.config(cluster(db) + &standalone)
    };
    let db = |settings: &str| format!("node_pools = {{ db = {{\nreplicas = 2\n{settings}}} }}");
    let (first, second) = (inline_configuration(500), inline_configuration(400));
    with(&db(&format!("{first}max_surge = \"50%\"\n")), &format!("{first}max_unavailable = 2")).apply();
    let spec = test.get(NODE_POOL, "hc-db")["spec"].take();
    let stored = |reference, entry| {
        serde_json::from_str::<Value>(test.get(CONFIG_MAP, spec.text(reference))["data"][entry].text("")).unwrap()
    };
    assert_eq!(stored("/config/0/name", "config")["spec"], json!({"kubeletConfig": {"maxPods": 500}}));
    assert_eq!(stored("/config/1/name", "config")["kind"], "MachineConfig");
    assert_eq!(stored("/tuningConfig/0/name", "tuning")["kind"], "Tuned");
    assert_eq!(spec["management"]["replace"]["rollingUpdate"], json!({"maxSurge": "50%", "maxUnavailable": 0}));
    assert_eq!(test.get(NODE_POOL, "team")["spec"]["management"]["inPlace"], json!({"maxUnavailable": 2}));

    // The apply waits for the rollout, and the old ConfigMap goes. A lost one is made again.
    let machines = test.script(NODE_POOL, "hc-db");
    machines.hold(step::UPDATE);
    test.delete(CONFIG_MAP, spec.text("/tuningConfig/0/name"));
    let mut apply = with(&db(&second), "").start_apply();
    apply.until("the nodes are rolled", || test.get(NODE_POOL, "hc-db").is_true("UpdatingConfig"));
    machines.release(step::UPDATE);
    test.finish_apply(apply).assert_warning(&["rolls every node of hc-db", "change to `kubelet_config`."]);
    let (kept, pool) = (pool_config_maps(&test, "hc-db"), test.get(NODE_POOL, "hc-db"));
    assert!(kept.len() == 3 && !kept.contains(&spec.text("/config/0/name").to_owned()), "{kept:?}");
    assert_eq!(pool["spec"]["management"]["replace"]["rollingUpdate"], json!({"maxSurge": 1, "maxUnavailable": 0}));
    assert_eq!(
        (pool_config_maps(&test, "team").len(), &test.get(NODE_POOL, "team")["spec"]["config"]),
        (0, &Value::Null)
    );

    with("detached_pools = [\"hc-db\"]", "").apply();
    assert_eq!(pool_config_maps(&test, "hc-db"), kept);
}

fn an_apply_waits_for_the_rollout_that_a_proxy_causes(cli: Cli) {
    let test = Test::on(cli, Sandbox::with(&[hypershift::STAND_IN, cluster_api::STAND_IN]).unwrap());
    // With the usual grace period, a slow stand-in would not be taken for a change that rolls nothing.
    let provider = crate::hcl::provider("config_path = local.kubeconfig");
    let pools = "node_pools = { a = { replicas = 1 }, b = { replicas = 1, upgrade_type = \"InPlace\" }, empty = {} }\n";
    let with = |proxy: &str| test.config(cluster(&format!("{pools}{proxy}")) + &provider);
    with("").apply();
    let hash =
        |pool| test.get(NODE_POOL, pool).annotation("hypershift.openshift.io/nodePoolCurrentConfigVersion").to_owned();
    let (before, machines) = (["hc-a", "hc-b"].map(hash), ["hc-a", "hc-b"].map(|pool| test.script(NODE_POOL, pool)));
    machines.iter().for_each(|pool| _ = pool.hold(step::UPDATE));

    test.env("TF_LOG_PROVIDER", "info").env("TF_LOG_PATH", test.write("apply.log", ""));
    let is_waiting_for = |pool: &str| test.read("apply.log").contains(&format!("/{pool} is rolling the cluster's new"));
    let mut apply = with("proxy { http_proxy = \"http://proxy.test:3128\" }").start_apply();
    apply.until("the provider waits for the nodes", || is_waiting_for("hc-a"));
    assert!(!test.get(NODE_POOL, "hc-a").is_true("UpdatingConfig"), "no condition shows this rollout");
    apply.interrupt();

    // The next apply has nothing left to write, and goes on waiting.
    machines[0].release(step::UPDATE);
    test.write("apply.log", "");
    let mut apply = test.start_apply();
    apply.until("the provider waits for the other pool", || is_waiting_for("hc-b"));
    apply.assert_runs_for(Duration::from_millis(300));
    machines[1].release(step::UPDATE);
    test.finish_apply(apply);
    assert!(hash("hc-a") != before[0] && hash("hc-b") != before[1]);
}

#[test]
fn an_imported_pool_keeps_its_config_maps_until_its_configuration_replaces_them() {
    let test = Test::new(Cli::Tofu);
    let pool = |settings: &str| {
        format!(
            "resource \"hcp_node_pool\" \"team\" {{\n name = \"team\"\n namespace = local.namespace\n cluster_name = \"hc\"\n \
             release_image = local.release_image\n{settings}\n}}"
        )
    };
    test.config(cluster("") + &pool(&format!("{}max_surge = 2", inline_configuration(500)))).apply();
    let state = || (test.get(NODE_POOL, "team")["spec"].take(), pool_config_maps(&test, "team"));
    let (original, importer) = (state(), test.sibling());
    importer.config(pool("")).import("hcp_node_pool.team", &format!("{}/team", test.namespace));
    importer.apply();
    assert_eq!(state(), original);

    importer.config(pool(&inline_configuration(400).replace("sysctls", "other"))).apply();
    let (spec, config_maps) = state();
    let names = ["/config/0/name", "/config/1/name", "/tuningConfig/0/name"].map(|path| spec.text(path));
    assert!(
        names
            .into_iter()
            .chain(original.1.iter().map(String::as_str))
            .all(|it| config_maps.iter().any(|name| name == it))
    );
    assert_eq!(names.map(|name| original.1.iter().any(|it| it == name)), [false, true, false]);
    assert_eq!((spec.items("/config").len(), &spec["management"]), (2, &original.0["management"]));
}

#[test]
fn a_pool_that_is_upgraded_with_its_cluster_draws_no_warning_of_skew() {
    let test = Test::new(Cli::Terraform);
    let pool = format!(
        "resource \"hcp_node_pool\" \"team\" {{\n name = \"team\"\n namespace = local.namespace\n cluster_name = \
         {CLUSTER}.name\n release_image = local.release_image\n}}"
    );
    test.config(cluster("") + &pool).apply();
    let upgraded =
        |hcl: &str| hcl.replace("local.release_image", &format!("{:?}", RELEASE_IMAGE.replace(".28-", ".29-")));
    test.config(cluster("") + &upgraded(&pool)).plan().assert_warning(&["newer than its control plane"]);
    let together = test.config(upgraded(&(cluster("") + &pool))).plan();
    assert!(together.warnings().is_empty(), "{}", *together);
}

on_both_clis!(
    an_apply_waits_for_the_rollout_that_a_proxy_causes,
    pools_move_between_blocks_and_a_map_untouched,
    inline_configuration_is_rolled_out_and_cleaned_up
);

#[test]
fn pool_settings_that_the_operator_would_refuse_or_stall_on_fail_validation() {
    let profile = "{apiVersion: performance.openshift.io/v2, kind: PerformanceProfile, metadata: {name: p}}";
    for (pool, expected) in [
        (json!({"max_surge": "0", "max_unavailable": "10%"}), ""),
        (json!({"max_surge": "0%"}), "[\"db\"].max_surge: can be 0 only if"),
        (json!({"max_surge": "150%"}), "max_surge: "),
        (json!({"upgrade_type": "InPlace", "max_surge": "1"}), "does not apply to an InPlace pool"),
        (json!({"upgrade_type": "InPlace", "max_unavailable": "0"}), "must be above 0"),
        (json!({"machine_configs": [SYSCTLS]}), "document 1 must have one of these kinds"),
        (json!({"machine_configs": [CHRONY, CHRONY]}), "document 2 repeats"),
        (json!({"kubelet_config": "maxPods: 1", "tuning_configs": [profile]}), "only one of"),
        (json!({"kubelet_config": "spec: {}"}), "the kubelet's own settings"),
        (json!({"tuning_configs": [SYSCTLS], "extra_spec": "tuningConfig: []"}), "`tuning_configs` manages"),
        (
            json!({"extra_spec": "{nodeVolumeDetachTimeout: 1m, management: {replace: {rollingUpdate: {maxSurge: 2}}}}"}),
            "",
        ),
        (json!({"arch": "arm64"}), "node_pools[\"db\"].arch: KubeVirt pools cannot be arm64"),
    ] {
        let errors = offline_errors("KubeVirt", &json!({"node_pools": {"db": pool}})).join("\n");
        assert!(errors.contains(expected) && errors.is_empty() == expected.is_empty(), "{expected:?} in {errors:?}");
    }
    let repeated = offline_errors("KubeVirt", &json!({"node_pools": {"default": {}}}));
    assert_eq!(repeated, ["node_pools[\"default\"]: is the label of a `node_pool` block too."]);
}

#[test]
fn a_plan_names_what_others_have_put_in_a_list_that_it_replaces() {
    let test = Test::new(Cli::Tofu);
    test.config(cluster("wait_for = \"none\"\nnode_pool \"default\" {}")).apply();
    let lists = json!({"config": [{"name": "their-chrony"}], "tuningConfig": [{"name": "their-profile"}]});
    test.patch(NODE_POOL, "hc", json!({"spec": lists}));
    let login = json!({"name": "their-users", "type": "HTPasswd", "htpasswd": {"fileData": {"name": "users"}}});
    test.patch(HOSTED_CLUSTER, "hc", json!({"spec": {"configuration": {"oauth": {"identityProviders": [login]}}}}));
    test.plan().assert_empty();

    let login = "identity_provider {\n name = \"ours\"\n htpasswd { file_wo = \"admin:$2y$05$abc\" }\n}";
    let pool = format!("node_pool \"default\" {{\n{}\n}}", inline_configuration(300));
    let plan = test.config(cluster(&format!("wait_for = \"none\"\n{login}\n{pool}"))).plan();
    plan.assert_warning(&["removes node configuration", "their-chrony", "their-profile"]);
    plan.assert_warning(&["made elsewhere", "their-users"]);
}
