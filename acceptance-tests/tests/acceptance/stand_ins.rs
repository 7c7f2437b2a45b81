//! The sandbox by itself: other tests mean little unless it is as awkward as the real thing.

use acceptance_tests::*;
use sandbox::proxy::Fault;
use sandbox::stand_ins::hypershift::{PRIVATE_LINK_STEPS, release, step};
use sandbox::{Api, status_code};

fn create_cluster(test: &Test) {
    let route = |service| json!({"service": service, "servicePublishingStrategy": {"type": "Route"}});
    let services = ["APIServer", "Ignition", "Konnectivity", "OAuthServer"].map(route);
    let release = json!({"image": RELEASE_IMAGE});
    test.create(SECRET, "pull", json!({"stringData": {".dockerconfigjson": pull_secret("a")}}));
    let cluster = json!({
        "release": release,
        "pullSecret": {"name": "pull"},
        "platform": {"type": "KubeVirt", "kubevirt": {"baseDomainPassthrough": true}},
        "services": services,
    });
    test.create(HOSTED_CLUSTER, "hc", json!({"spec": cluster}));
    let pool = json!({
        "clusterName": "hc",
        "release": release,
        "replicas": 2,
        "nodeDrainTimeout": "90m",
        "management": {"upgradeType": "Replace"},
        "platform": {"type": "KubeVirt", "kubevirt": {"compute": {"memory": "8192Mi"}, "rootVolume": {}}},
    });
    test.create(NODE_POOL, "hc", json!({"spec": pool}));
}

fn has_completed(cluster: &Value, version: &str) -> bool {
    let top = &cluster["status"]["version"]["history"][0];
    top["state"] == "Completed" && top["version"] == version
}

#[test]
fn a_hosted_cluster_installs_upgrades_and_goes() {
    let test = Test::new(Cli::Terraform);
    let (cluster_script, pool_script) = (test.script(HOSTED_CLUSTER, "hc"), test.script(NODE_POOL, "hc"));
    pool_script.hold(step::MACHINES);
    create_cluster(&test);
    let cluster = test.wait_for(HOSTED_CLUSTER, "hc", |it| it.is_true("Available"));
    assert_eq!(cluster.text("/status/version/history/0/state"), "Partial", "a rollout needs workers");
    assert_eq!(cluster.text("/status/version/history/0/image"), release::pinned(RELEASE_IMAGE).unwrap());
    assert_eq!(cluster.text("/spec/dns/baseDomain"), "apps.sandbox.test");

    pool_script.release(step::MACHINES);
    test.wait_for(HOSTED_CLUSTER, "hc", |it| has_completed(it, "4.18.28"));
    let pool = test.get(NODE_POOL, "hc");
    assert_eq!(pool.text("/spec/platform/kubevirt/compute/memory"), "8Gi");
    assert_eq!(pool.text("/spec/nodeDrainTimeout"), "1h30m0s");
    let kubeconfig = String::from_utf8(test.get(SECRET, "hc-admin-kubeconfig").secret_data("kubeconfig")).unwrap();
    assert!(!Api::connect(&kubeconfig).unwrap().list(NAMESPACE, "").unwrap().is_empty());

    cluster_script.hold(step::UPGRADE);
    let upgrade = json!({"spec": {"release": {"image": RELEASE_IMAGE.replace("4.18.28", "4.19.1")}}});
    let generation = test.patch(HOSTED_CLUSTER, "hc", upgrade.clone()).generation();
    test.patch(NODE_POOL, "hc", upgrade);
    let is_current = |it: &Value| it.condition("Available").unwrap()["observedGeneration"] == generation;
    assert!(has_completed(&test.wait_for(HOSTED_CLUSTER, "hc", is_current), "4.18.28"), "the old entry stays on top");
    test.wait_for(NODE_POOL, "hc", |it| !it.is_true("ValidReleaseImage"));
    cluster_script.release(step::UPGRADE);
    test.wait_for(HOSTED_CLUSTER, "hc", |it| has_completed(it, "4.19.1"));
    test.wait_for(NODE_POOL, "hc", |it| it.text("/status/version") == "4.19.1");

    test.delete(HOSTED_CLUSTER, "hc");
    test.wait_until_gone(HOSTED_CLUSTER, "hc");
    assert!(!test.exists(NODE_POOL, "hc") && !test.exists(NAMESPACE, &format!("{}-hc", test.namespace)));
    eventually("owned Secrets are collected", || test.names(SECRET) == ["pull"]);
}

#[test]
#[ignore = "needs upstream/golden"]
fn a_private_azure_cluster_gets_its_private_link_in_steps() {
    let objects = upstream_objects("golden/azure-private.yaml");
    let test = Test::new(Cli::Terraform);
    let [_, _, summary, endpoint, dns] = PRIVATE_LINK_STEPS;
    let operator = test.script(HOSTED_CLUSTER, "demo");
    operator.fail(endpoint, "PrivateEndpointCreationFailed", "no permission");
    for mut object in objects.into_iter().filter(|object| object.key().kind != NAMESPACE) {
        object["metadata"]["namespace"] = json!(test.namespace);
        test.sandbox().create(&object).unwrap();
    }
    let cluster = test.wait_for(HOSTED_CLUSTER, "demo", |it| it.is_true(summary));
    assert!(!cluster.is_true(dns) && !has_completed(&cluster, "4.20.0"), "nodes join through the link");
    assert_eq!(cluster.condition(endpoint).unwrap()["message"], "no permission");
    test.wait_for(NODE_POOL, "demo", |it| it.text("/spec/platform/azure/image/azureMarketplace/offer") == "aro4");
    operator.release(endpoint);
    test.wait_for(HOSTED_CLUSTER, "demo", |it| PRIVATE_LINK_STEPS.iter().all(|condition| it.is_true(condition)));
}

#[test]
fn metallb_counts_addresses_and_denies_bad_pools() {
    let test = Test::new(Cli::Terraform);
    let pool =
        |range: &str| json!({"spec": {"addresses": [format!("{}.{range}", test.subnet)], "avoidBuggyIPs": true}});
    test.create(IP_ADDRESS_POOL, "first", pool("0/24"));
    test.wait_for(IP_ADDRESS_POOL, "first", |it| it.number("/status/availableIPv4") == 254);
    for (namespace, range, denial) in [
        (&*test.namespace, "8/30", "overlaps with already defined CIDR"),
        (&*test.namespace, "8", "invalid CIDR"),
        ("default", "8/30", "must be created in metallb-system"),
    ] {
        let error = test.sandbox().create(&IP_ADDRESS_POOL.key(namespace, "second").object(pool(range))).unwrap_err();
        assert!(format!("{error:#}").contains(denial), "{error:#}");
    }
}

#[test]
fn the_proxy_injects_faults_and_records_requests() {
    let test = Test::new(Cli::Terraform);
    let proxy = test.proxy();
    let api = Api::connect(&proxy.access().kubeconfig()).unwrap();
    let create = |name| api.create(&test.key(CONFIG_MAP, name).object(json!({})));
    for fault in [Fault::Refuse, Fault::DropReply, Fault::Status(429)] {
        proxy.inject(fault, 1, |request| request.is_write());
    }
    create("refused").unwrap_err();
    create("unanswered").unwrap_err();
    assert_eq!(status_code(&create("throttled").unwrap_err()), Some(429));
    proxy.go_away().unwrap();
    create("away").unwrap_err();
    proxy.come_back().unwrap();
    create("back").unwrap();
    assert_eq!(test.names(CONFIG_MAP), ["back", "unanswered"]);
    assert_eq!(proxy.requests().iter().map(|it| it.status).collect::<Vec<_>>(), [None, None, Some(429), Some(201)]);
}
