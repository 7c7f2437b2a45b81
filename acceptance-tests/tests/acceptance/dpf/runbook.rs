use acceptance_tests::*;
use sandbox::paths;
use sandbox::stand_ins::{OPENSHIFT, dpf};

use super::{SSH_KEY, import, provisioner};

/// Helm installs an empty chart. When its namespace appears, the sandbox supplies what the real one holds.
fn the_example_takes_a_bare_cluster_to_dpu_services_and_back(cli: Cli) {
    let test = Test::on(cli, Sandbox::bare().unwrap());
    let sandbox = test.sandbox();
    OPENSHIFT.iter().for_each(|it| sandbox.install(it).unwrap());
    test.require_provider("helm").copy_configuration(&paths::repository().join("examples/dpf"));
    test.write("chart/Chart.yaml", "apiVersion: v2\nname: empty\nversion: 1.0.0\n");
    let variables = json!({
        "kubeconfig": test.path("kubeconfig"), "pull_secret_file": test.write("pull-secret.txt", pull_secret("file") + "\n"),
        "ssh_public_key": SSH_KEY, "base_domain": "example.test", "virtual_ip": "192.0.2.200", "disks": ["/dev/sdb"],
        "chart": {"reference": test.path("chart"), "version": "1.0.0"},
    });
    test.write("terraform.tfvars.json", variables.to_string());

    let mut run = test.start_apply();
    run.until("Helm installs the chart", || test.exists(NAMESPACE, "dpf-hcp-provisioner-system"));
    sandbox.install(&dpf::OPERATOR).unwrap();
    sandbox.create(&DPU_DEPLOYMENT.key(dpf::NAMESPACE_OF_OPERATOR, "dpudeployment").object(dpf::deployment())).unwrap();
    sandbox.install(&dpf::CHART).unwrap();
    let outcome = test.finish_apply(run);
    assert!(outcome.warnings().is_empty(), "{outcome}");

    let get = |kind: sandbox::Kind, namespace, name| sandbox.get(&kind.key(namespace, name)).unwrap();
    let live = get(DPF_PROVISIONER, "clusters", "dpf-hosted").unwrap();
    assert_eq!((live.text("/status/phase"), live.text("/spec/virtualIP")), ("Ready", "192.0.2.200"));
    let dpu_cluster = get(DPU_CLUSTER, dpf::NAMESPACE_OF_OPERATOR, "dpf-hosted").unwrap();
    assert_eq!(
        dpu_cluster["spec"],
        json!({"type": "static", "maxNodes": 10, "kubeconfig": test.output("kubeconfig_secret_name")})
    );
    assert!(get(DPU_SERVICE, dpf::NAMESPACE_OF_OPERATOR, "hbn").unwrap().is_true("ApplicationsReconciled"));
    let config = test.get(DPF_PROVISIONER_CONFIG, "default");
    assert_eq!(config.text("/spec/blueFieldOCPLayerRepo"), "registry.example.test/bluefield-ocp-layer");

    let api = SERVICE.key("clusters-dpf-hosted", "kube-apiserver");
    sandbox.create(&api.object(json!({"spec": {"type": "LoadBalancer", "ports": [{"port": 6443}]}}))).unwrap();
    eventually("the API has the virtual IP", || {
        sandbox.get(&api).unwrap().unwrap().text("/status/loadBalancer/ingress/0/ip") == "192.0.2.200"
    });

    let settings = "resource \"dpf_provisioner_config\" \"this\" { provider = hcp }\n";
    test.sibling().config(import("dpf_provisioner_config.this", "default") + settings).apply();
    assert_eq!(test.get(DPF_PROVISIONER_CONFIG, "default")["spec"], config["spec"]);

    // With the operator's own pools, a second provisioner would stall. Without the Config, everything would.
    let second = test.sibling();
    second.config(provisioner("second", &["virtual_ip = \"192.0.2.201\""]));
    test.patch(DPF_PROVISIONER_CONFIG, "default", json!({"spec": {"disableMetalLB": false}}));
    second.apply_fails().assert_error_at("virtual_ip", &["openshift-operators", "disable_metallb"]);
    test.delete(DPF_PROVISIONER_CONFIG, "default");
    second.apply_fails().assert_error(&["operator is idle", "DPFHCPProvisionerConfig"]);
    test.destroy_fails().assert_error(&["would hang", "DPFHCPProvisionerConfig"]);
    test.create(DPF_PROVISIONER_CONFIG, "default", json!({"spec": config["spec"]}));
    test.destroy();
    for kind in [DPF_PROVISIONER, HOSTED_CLUSTER, DPU_CLUSTER, IP_ADDRESS_POOL, METALLB, SUBSCRIPTION] {
        assert_eq!(sandbox.list(kind, "").unwrap(), [Value::Null; 0]);
    }
    eventually("no Secret is left", || sandbox.list(SECRET, "clusters").unwrap().is_empty());
}

on_both_clis!(the_example_takes_a_bare_cluster_to_dpu_services_and_back);
