use acceptance_tests::*;
use sandbox::stand_ins::dpf;

use super::{POOL_NAMESPACE, dpf_key, dpu_cluster, provision_by_hand, provisioner, with_dpf};

fn mistakes_that_the_crd_would_store_fail_validation(cli: Cli) {
    let cases: [(&str, &[&str], &str); 9] = [
        ("release_image", &["release_image = \"registry.example.test/release:latest\""], "tag latest"),
        ("release_image", &["release_image = \"registry.example.test/release:4.22.7-aarch64\""], "-arm64"),
        ("base_domain", &["base_domain = \"lab.k8s\""], "letters"),
        ("virtual_ip", &["virtual_ip = \"2001:db8::1\""], "IPv4"),
        ("name", &[&format!("name = \"{}\"", "a".repeat(60))], "too long"),
        (
            "pull_secret_name",
            &["name = \"x\"", "pull_secret_wo = null", "pull_secret_name = \"x-pull-secret\""],
            "stall",
        ),
        ("dpu_cluster", &["namespace = \"dpf-operator-system\"", "dpu_cluster { name = \"a\" }"], "own namespace"),
        ("machine_cidrs", &["networking { machine_cidrs = [\"10.132.8.0/24\"] }"], "10.132.0.0/14"),
        ("virtual_ip", &["control_plane_availability = \"HighlyAvailable\""], "is required"),
    ];
    let resources =
        cases.iter().enumerate().map(|(index, (_, settings, _))| provisioner(&format!("case{index}"), settings));
    let outcome = Test::offline(cli).config(resources.collect::<String>()).plan_fails();
    for (attribute, _, cause) in cases {
        outcome.assert_error(&[&format!("{attribute}: "), cause]);
    }
}

fn what_would_stall_the_operator_is_refused_before_any_write(cli: Cli) {
    let test = with_dpf(cli);
    provision_by_hand(&test, "first");
    test.create(SECRET, "taken-ssh-key", json!({}));
    test.create(SECRET, "broken", json!({"stringData": {".dockerconfigjson": format!("{{{SECRET_MARKER}")}}));
    let used = json!({"spec": {"type": "static", "kubeconfig": "old-admin-kubeconfig"}});
    test.sandbox().create(&dpf_key(&test, DPU_CLUSTER, "renamed").object(used)).unwrap();
    let pool = json!({"spec": {"addresses": [format!("{}.192/28", test.subnet)]}});
    test.sandbox().create(&IP_ADDRESS_POOL.key(POOL_NAMESPACE, &test.namespace).object(pool)).unwrap();
    let first = "dpu_cluster {\nname = \"first\"\nnamespace = \"${local.namespace}-dpf\"\n}";
    let cases: [(&str, &[&str], &str, &[&str]); 7] = [
        ("taken", &[], "name: ", &["taken-ssh-key", "exists already"]),
        ("broken", &["pull_secret_wo = null", "pull_secret_name = \"broken\""], "pull_secret_name", &["JSON"]),
        ("renamed", &[], "dpu_cluster.name", &["old-admin-kubeconfig", "spec.kubeconfig"]),
        ("second", &[first], "dpu_cluster.name", &["/first uses", "fail both"]),
        ("balanced", &["virtual_ip = \"${local.subnet}.200\""], "virtual_ip", &["IPAddressPool", "disable_metallb"]),
        ("early", &["dpu_deployment { name = \"absent\" }"], "dpu_deployment", &["absent", "does not exist"]),
        ("placed", &["control_plane { node_selector = { rack = local.namespace } }"], "control_plane", &["no node"]),
    ];
    let secrets = test.names(SECRET);
    let outcome =
        test.config(String::from_iter(cases.map(|(name, settings, ..)| provisioner(name, settings)))).apply_fails();
    for (_, _, attribute, words) in cases {
        outcome.assert_error(&[words, &[attribute]].concat());
    }
    assert_eq!((test.names(DPF_PROVISIONER), test.names(SECRET)), (vec!["first".into()], secrets));

    test.config(dpu_cluster("first")).import("dpf_cluster.first", &format!("{}-dpf/first", test.namespace));
    test.destroy_fails().assert_error(&["in use", "/first uses it"]);
}

fn a_failure_ends_the_wait_early_and_the_next_apply_resumes(cli: Cli) {
    let test = with_dpf(cli);
    // The operator names its pool as the provisioner, whatever the namespace.
    let name = &*test.namespace;
    let operator = test.script(DPF_PROVISIONER, name);
    operator.fail(dpf::step::IMAGE, "VersionNotFound", "no tag 4.18.28");
    let order = format!("depends_on = [dpf_cluster.{name}]");
    let settings = [&*order, "wait_for = \"services\"", "virtual_ip = \"${local.subnet}.200\""];
    test.config(dpu_cluster(name) + &provisioner(name, &settings));
    test.apply_fails().assert_error(&["BlueFieldOCPLayerImageFound=False", "no tag 4.18.28", "machine_os_url"]);
    let first = test.get(DPF_PROVISIONER, name);

    let (sandbox, service) = (test.sandbox(), dpf_key(&test, DPU_SERVICE, "ovn"));
    let ipam = dpf_key(&test, DPU_SERVICE_IPAM, "vtep");
    let scripts = [&service, &ipam].map(|key| sandbox.script(key.clone()));
    for script in &scripts {
        script.hold(dpf::step::RECONCILE);
    }
    sandbox.create(&ipam.object(json!({"spec": {}}))).unwrap();
    operator.release(dpf::step::IMAGE);
    let mut run = test.start_apply();
    let attempt = "terraform-provider-hcp/attempt";
    let is_resumed = |it: &Value| it.annotation(attempt) != first.annotation(attempt);
    run.until("the wait is resumed", || {
        is_resumed(&test.get(DPF_PROVISIONER, name)) && scripts[0].has_reached(dpf::step::RECONCILE)
    });
    for script in scripts {
        run.assert_runs_for(std::time::Duration::from_millis(400));
        script.release(dpf::step::RECONCILE);
    }
    test.finish_apply(run);
    assert_eq!(test.get(DPF_PROVISIONER, name).uid(), first.uid());
    assert!(sandbox.get(&IP_ADDRESS_POOL.key(POOL_NAMESPACE, name)).unwrap().is_some());
}

on_both_clis!(
    mistakes_that_the_crd_would_store_fail_validation,
    what_would_stall_the_operator_is_refused_before_any_write,
    a_failure_ends_the_wait_early_and_the_next_apply_resumes,
);
