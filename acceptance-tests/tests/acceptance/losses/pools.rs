//! A pool's nodes go only if the plan said so.

use acceptance_tests::*;

use super::*;
use crate::hcl::{CLUSTER, WORKERS};
use crate::production::upgrades::standalone_pool;

const PROTECTED: &str = "deletion_protection = true\n";

fn pool(label: &str, settings: &str) -> String {
    format!("node_pool {label:?} {{\n{settings}\n}}\n")
}

fn size(test: &Test, name: &str) -> i64 {
    test.get(NODE_POOL, name).number("/spec/replicas")
}

fn a_removal_is_announced_and_protection_refuses_it(cli: Cli) {
    let test = Test::new(cli);
    let scaling = pool("gpu", "autoscaling {\n min = 1\n max = 9\n}");
    test.config(cluster(&[PROTECTED, &scaling, &pool("empty", "")].concat())).apply();
    test.patch_status(NODE_POOL, "hc-gpu", json!({"replicas": 4}));
    let relabelled = scaling.replace("gpu", "accelerated");
    for pools in ["", &relabelled] {
        let refusal = test.config(cluster(&[PROTECTED, pools].concat())).plan_fails();
        refusal.assert_error(&["Deletion protection", "hc-gpu, with 4 nodes"]);
    }
    // Lifting the protection takes an apply of its own.
    test.config(cluster("")).plan_fails().assert_error(&["Deletion protection"]);

    let plan = test.config(cluster(&scaling)).plan();
    assert!(plan.warnings().is_empty(), "an empty pool is no loss");
    test.apply_with(&[plan.file()]);
    let plan = test.config(cluster("")).plan();
    plan.assert_warning(&["deletes", "hc-gpu, with"]);
    test.apply_with(&[plan.file()]);
    assert_eq!(test.names(NODE_POOL), [""; 0]);
}

fn a_pool_keeps_its_nodes_under_a_new_label_and_once_detached(cli: Cli) {
    let test = Test::new(cli);
    let with = |more: &str| test.config(cluster(&[PROTECTED, WORKERS, more].concat()));
    with(&pool("gpu", "replicas = 3\nupgrade_type = \"InPlace\"\nkubevirt { memory = \"8Gi\" }")).apply();
    let identity = || {
        let pool = test.get(NODE_POOL, "hc-gpu");
        (pool.uid().to_owned(), pool.generation())
    };
    let original = identity();
    let plan = with(&pool("big", "name = \"hc-gpu\"\nkubevirt { memory = \"8192Mi\" }")).plan();
    assert!(plan.warnings().is_empty());
    test.apply_with(&[plan.file()]);
    assert_eq!(identity(), original);

    let detached = "detached_pools = [\"hc-gpu\"]\n";
    with(&(pool("big", "") + detached)).plan_fails().assert_error(&["hc-gpu is in `detached_pools` too"]);
    let plan = with(detached).plan();
    assert!(plan.warnings().is_empty());
    test.apply_with(&[plan.file()]);
    assert!(!test.get(NODE_POOL, "hc-gpu")["metadata"].to_string().contains("terraform-provider-hcp/owner"));
    with("labels = { team = \"a\" }").apply();
    assert_eq!(identity(), original);
}

fn a_size_that_is_left_out_deletes_no_node(cli: Cli) {
    let test = Test::new(cli);
    let unmanaged = standalone_pool("4.18.28").replace("= 1", "= 2\nlifecycle { ignore_changes = [replicas] }");
    let with = |settings: &str| test.config(cluster(&pool("default", settings)) + &unmanaged);
    with("replicas = 3").apply();
    with("").plan().assert_empty();
    test.patch(NODE_POOL, "hc", json!({"spec": {"replicas": 5}}));
    with("auto_repair = true").apply_with(&["-refresh=false"]);
    assert_eq!(size(&test, "hc"), 5);

    for name in ["hc", "team"] {
        test.patch(NODE_POOL, name, json!({"spec": {"replicas": null, "autoScaling": {"min": 4, "max": 4}}}));
        test.wait_for(NODE_POOL, name, |pool| pool.number("/status/replicas") == 4);
    }
    test.apply();
    assert_eq!([size(&test, "hc"), size(&test, "team")], [4, 4]);
    with("replicas = 0").plan().assert_warning(&["deletes nodes", "has 4 nodes, and will keep 0"]);
}

fn a_standalone_pool_is_not_replaced_unannounced_or_against_its_protection(cli: Cli) {
    let test = Test::new(cli);
    let with =
        |more: &str| test.config(cluster("") + &standalone_pool("4.18.28").replace("= 1", &format!("= 2\n{more}")));
    let in_place = "upgrade_type = \"InPlace\"";
    with("").apply();
    with(in_place).plan().assert_warning(&["Replacing", "team, with 2 nodes"]);
    with(PROTECTED).apply();
    with(&[PROTECTED, in_place].concat()).plan_fails().assert_error(&["Deletion protection", "hcp_node_pool"]);
}

fn a_resumed_create_prunes_no_pool_unannounced(cli: Cli) {
    let test = Test::new(cli);
    // On a loaded machine, the create may time out before it has made the pools.
    while test.names(NODE_POOL).len() < 2 {
        leave_tainted(&test, &[PROTECTED, WORKERS, &pool("gpu", "replicas = 3")].concat());
    }
    test.config(cluster(&[PROTECTED, WORKERS].concat()));
    test.apply_fails().assert_error(&["Deletion protection", "hc-gpu, with 3 nodes"]);
    assert!(test.is_tainted(CLUSTER) && test.exists(NODE_POOL, "hc-gpu"));

    let plan = test.config(cluster(&pool("default", ""))).plan();
    plan.assert_warning(&["deletes", "hc-gpu, with 3 nodes"]);
    test.apply_with(&[plan.file()]);
    assert_eq!((test.names(NODE_POOL), size(&test, "hc")), (vec!["hc".to_owned()], 2));
}

on_both_clis!(
    a_removal_is_announced_and_protection_refuses_it,
    a_pool_keeps_its_nodes_under_a_new_label_and_once_detached,
    a_size_that_is_left_out_deletes_no_node,
    a_standalone_pool_is_not_replaced_unannounced_or_against_its_protection,
    a_resumed_create_prunes_no_pool_unannounced,
);
