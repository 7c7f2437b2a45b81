//! What counts as drift, how it shows, and that apply repairs it.

use acceptance_tests::*;

use crate::hcl::{CLUSTER, POOL, cluster, named_pool, pool};

fn an_outside_edit_of_a_pool_shows_as_that_attribute_and_is_undone(cli: Cli) {
    let test = Test::new(cli);
    test.config(pool("")).apply();
    let (ours, theirs) = (json!([format!("{}.0/28", test.subnet)]), json!([format!("{}.64/28", test.subnet)]));
    test.patch(IP_ADDRESS_POOL, "api", json!({"metadata": {"labels": {"audited": "yes"}}}));
    test.plan().assert_empty();

    let uid = test.patch(IP_ADDRESS_POOL, "api", json!({"spec": {"addresses": theirs}})).uid().to_owned();
    let plan = test.plan();
    assert_eq!(plan.changed(POOL), ["addresses"]);
    assert_eq!((&plan.change(POOL)["before"]["addresses"], &plan.change(POOL)["after"]["addresses"]), (&theirs, &ours));
    test.apply();
    let repaired = test.get(IP_ADDRESS_POOL, "api");
    assert_eq!((repaired.uid(), &repaired["spec"]["addresses"], repaired.label("audited")), (&*uid, &ours, "yes"));

    test.patch(IP_ADDRESS_POOL, "api", json!({"spec": {"autoAssign": false}}));
    assert_eq!(test.plan().changed(POOL), ["auto_assign"]);
    test.delete(IP_ADDRESS_POOL, "api");
    test.apply();
    assert_eq!(test.get(IP_ADDRESS_POOL, "api")["spec"]["addresses"], ours);
}

fn outside_edits_of_a_cluster_and_its_pools_show_and_are_undone(cli: Cli) {
    let test = Test::new(cli);
    let settings = r#"
        labels = { team = "a" }
        control_plane { node_selector = { role = "infra" } }
        node_pool "default" { replicas = 2 }
        node_pool "extra" { replicas = 1 }"#;
    test.config(cluster(settings)).apply();
    let edit = json!({"metadata": {"labels": {"team": "b"}}, "spec": {"nodeSelector": {"role": "any"}}});
    test.patch(HOSTED_CLUSTER, "hc", edit);
    test.patch(NODE_POOL, "hc", json!({"spec": {"replicas": 5}}));
    assert_eq!(
        test.plan().changed(CLUSTER),
        ["control_plane.node_selector.role", "labels.team", "node_pool.default.replicas"]
    );

    test.delete(NODE_POOL, "hc-extra");
    test.delete(SECRET, "hc-pull-secret");
    test.wait_until_gone(NODE_POOL, "hc-extra");
    assert_eq!(test.plan().actions(), [format!("update {CLUSTER}")]);
    test.apply();
    let repaired = test.get(HOSTED_CLUSTER, "hc");
    assert_eq!((repaired.label("team"), repaired.text("/spec/nodeSelector/role")), ("a", "infra"));
    assert_eq!(["hc", "hc-extra"].map(|name| test.get(NODE_POOL, name).number("/status/replicas")), [2, 1]);
    assert!(test.exists(SECRET, "hc-pull-secret"));
}

fn another_spelling_is_no_drift_but_another_value_is(cli: Cli) {
    let test = Test::new(cli);
    let settings = r#"
        etcd { storage_size = "16384Mi" }
        node_pool "default" {
          replicas      = 1
          drain_timeout = "90m"
          kubevirt {
            memory = "8192Mi"
            root_volume { size = "0.125Ti" }
          }
        }"#;
    let addresses = r#"["${local.subnet}.0 - ${local.subnet}.15", "${local.subnet}.99"]"#;
    test.config(cluster(settings) + &named_pool("api", addresses, "")).apply();
    let (stored, state) = (test.get(NODE_POOL, "hc"), test.state(CLUSTER));
    assert_eq!(
        ["/spec/platform/kubevirt/compute/memory", "/spec/nodeDrainTimeout"].map(|it| stored.text(it)),
        ["8Gi", "1h30m0s"]
    );
    assert_eq!(
        ["/kubevirt/memory", "/drain_timeout"].map(|it| state["node_pool"]["default"].text(it)),
        ["8192Mi", "90m"]
    );
    // The CRD compares this immutable size as text, so any other spelling would block the operator's own writes.
    assert_eq!(test.get(HOSTED_CLUSTER, "hc").text("/spec/etcd/managed/storage/persistentVolume/size"), "16Gi");

    let subnet = &test.subnet;
    let respelt = [format!("{subnet}.7/28"), format!("{subnet}.99-{subnet}.99")];
    test.patch(IP_ADDRESS_POOL, "api", json!({"spec": {"addresses": respelt}}));
    test.plan().assert_empty();

    let edit = json!({"nodeDrainTimeout": "91m", "platform": {"kubevirt": {"compute": {"memory": "9Gi"}}}});
    test.patch(NODE_POOL, "hc", json!({"spec": edit}));
    assert_eq!(test.plan().changed(CLUSTER), ["node_pool.default.drain_timeout", "node_pool.default.kubevirt.memory"]);
    test.apply();
    assert_eq!(test.get(NODE_POOL, "hc").text("/spec/platform/kubevirt/compute/memory"), "8Gi");
}

fn a_pool_is_advertised_unless_that_is_turned_off(cli: Cli) {
    let test = Test::new(cli);
    let advertised = || test.find(L2_ADVERTISEMENT, "api").map(|it| it["spec"]["ipAddressPools"].clone());
    test.config(pool("")).apply();
    assert_eq!(advertised(), Some(json!(["api"])));

    test.delete(L2_ADVERTISEMENT, "api");
    assert_eq!(test.plan().actions(), [format!("update {POOL}")]);
    test.apply();
    assert_eq!(advertised(), Some(json!(["api"])));

    // Pointed elsewhere, it leaves this pool unannounced. With no list, it announces every pool.
    for pools in [json!(["other"]), json!(null)] {
        test.patch(L2_ADVERTISEMENT, "api", json!({"spec": {"ipAddressPools": pools}}));
        test.apply();
        assert_eq!(advertised(), Some(json!(["api"])));
    }

    test.config(pool("advertise = []")).apply();
    assert_eq!(advertised(), None);
    test.config(pool("")).apply();
    test.destroy();
    assert!(advertised().is_none() && !test.exists(IP_ADDRESS_POOL, "api"));
}

fn a_whole_number_with_a_fraction_is_no_drift(cli: Cli) {
    let test = Test::new(cli);
    test.config(cluster("extra_spec = \"autoscaling: { maxNodesTotal: 5.0, maxPodGracePeriod: 6e2 }\"")).apply();
    let scaling = &test.get(HOSTED_CLUSTER, "hc")["spec"]["autoscaling"];
    assert_eq!([&scaling["maxNodesTotal"], &scaling["maxPodGracePeriod"]], [5, 600]);
    test.patch(HOSTED_CLUSTER, "hc", json!({"spec": {"autoscaling": {"maxNodesTotal": 6}}}));
    assert_eq!(test.plan().changed(CLUSTER), ["extra_spec"]);
}

on_both_clis!(
    a_whole_number_with_a_fraction_is_no_drift,
    an_outside_edit_of_a_pool_shows_as_that_attribute_and_is_undone,
    outside_edits_of_a_cluster_and_its_pools_show_and_are_undone,
    another_spelling_is_no_drift_but_another_value_is,
    a_pool_is_advertised_unless_that_is_turned_off,
);
