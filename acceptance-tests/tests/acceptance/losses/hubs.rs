//! Nothing goes that a hosted cluster of another state depends on.

use acceptance_tests::azure::management_cluster;
use acceptance_tests::*;
use sandbox::paths;
use sandbox::stand_ins::{OPENSHIFT, ingress};

use super::*;
use crate::hcl::{WORKERS, named_cluster, pool};

/// The types of the resources whose destroy the plan warns of.
fn warned_of(test: &Test) -> Vec<String> {
    let warnings = test.plan_with(&["-destroy"]).warnings();
    let subjects = warnings.iter().filter_map(|it| it.detail.strip_prefix("Destroying ")?.split(' ').next());
    let mut types: Vec<_> = subjects.map(str::to_owned).collect();
    types.sort();
    types
}

fn a_hub_stays_whole_under_the_cluster_of_another_state(cli: Cli) {
    let hub = Test::on(cli, Sandbox::with(OPENSHIFT).unwrap());
    hub.copy_configuration(&paths::repository().join("examples/kubevirt-all-in-one"));
    hub.env("TF_VAR_kubeconfig", hub.path("kubeconfig"))
        .env("TF_VAR_disks", r#"["/dev/sdb"]"#)
        .env("TF_VAR_api_addresses", r#"["192.0.2.205-192.0.2.215"]"#);
    hub.apply();
    assert!(hub.plan_with(&["-destroy"]).warnings().is_empty(), "the hub's own cluster goes first");
    let of_the_hub = || Vec::from_iter(hub.addresses().into_iter().filter(|it| it.starts_with("module.hosting.")));
    let whole = of_the_hub();
    assert!(whole.len() > 10, "{whole:?}");

    let tenant = hub.sibling();
    // The hub's own cluster has this name, in another namespace.
    tenant.config(named_cluster("hc1", "")).apply_fails().assert_error_at("name", &["would share", "*.apps.hc1"]);
    tenant.config(cluster(WORKERS)).apply();
    let suppliers = [
        "hcp_ingress_policy",
        "hcp_lvm_cluster",
        "hcp_multicluster_hub",
        "hcp_storage_class",
        "hcp_virtualization",
        "metallb_instance",
        "metallb_pool",
    ];
    assert_eq!(warned_of(&hub), suppliers);
    hub.destroy_fails().assert_error(&["in use", &format!("{}/hc, which needs it", hub.namespace)]);
    assert_eq!(of_the_hub(), whole);
    let controller = hub.sandbox().get(&ingress::default_controller()).unwrap().unwrap();
    assert_eq!(controller.text("/spec/routeAdmission/wildcardPolicy"), "WildcardsAllowed");
    tenant.destroy();

    // Without its Subscription, an operator still runs, and making it anew would uninstall it.
    let subscriptions = hub.sandbox().list(SUBSCRIPTION, "openshift-lvm-storage").unwrap();
    hub.sandbox().delete(&subscriptions[0].key()).unwrap();
    hub.apply_fails().assert_error(&["in use", "LVMCluster"]);
    assert_eq!(hub.sandbox().list(CLUSTER_SERVICE_VERSION, "openshift-lvm-storage").unwrap().len(), 1);
    hub.destroy();
}

fn the_settings_and_the_routers_of_a_hub_stay_too(cli: Cli) {
    let hub = Test::on(cli, management_cluster());
    hub.create(SECRET, "dns", json!({"stringData": {"credentials": "{}"}}));
    let settings = |more: &str| {
        format!(
            r#"
            resource "hcp_hypershift_config" "this" {{
              namespace = local.namespace
              external_dns {{
                domain_filter      = "hcp.example.com"
                credentials_secret = {{ namespace = local.namespace, name = "dns" }}
              }}
              {more}
            }}
            resource "metallb_bgp_peer" "rack" {{
              provider     = hcp
              name         = "rack"
              namespace    = local.namespace
              my_asn       = 64512
              peer_asn     = 64513
              peer_address = "192.0.2.1"
              {more}
            }}"#
        ) + &pool(&format!("advertise = [\"bgp\"]\n{more}"))
    };
    hub.config(settings("")).apply();
    let tenant = hub.sibling();
    tenant.config(cluster("")).apply();
    let api = SERVICE.key(&format!("{}-hc", hub.namespace), "kube-apiserver");
    hub.sandbox().create(&api.object(json!({"spec": {"type": "LoadBalancer", "ports": [{"port": 6443}]}}))).unwrap();
    let address = json!({"loadBalancer": {"ingress": [{"ip": format!("{}.1", hub.subnet)}]}});
    hub.sandbox().patch_status(&api, &address).unwrap();

    assert_eq!(warned_of(&hub), ["hcp_hypershift_config", "metallb_bgp_peer", "metallb_pool"]);
    assert_eq!(hub.destroy_fails().errors().len(), 3);
    // What is made again at once is no loss.
    hub.apply_with(&["-replace=hcp_hypershift_config.this", "-replace=metallb_bgp_peer.rack"]);

    hub.config(settings("force_destroy = true")).apply();
    hub.destroy().assert_warning(&["would break", "`force_destroy` is on"]);
}

fn the_default_class_stays_for_the_workloads_of_a_cluster(cli: Cli) {
    let hub = Test::on(cli, management_cluster());
    let class = "resource \"hcp_storage_class\" \"fast\" {\n name = \"fast\"\n storage_provisioner = \"a.test/b\"\n default = true\n}";
    hub.config(class).apply();
    hub.create(STORAGE_CLASS, "slow", json!({"provisioner": "a.test/b"}));
    hub.sibling().config(cluster("etcd { storage_class = \"slow\" }")).apply();
    hub.destroy_fails().assert_error(&["/hc, which needs it for the volumes of its workloads"]);
}

on_both_clis!(
    the_default_class_stays_for_the_workloads_of_a_cluster,
    a_hub_stays_whole_under_the_cluster_of_another_state,
    the_settings_and_the_routers_of_a_hub_stay_too
);
