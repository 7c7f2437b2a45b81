//! Adding and removing the workers of a running cluster.

use acceptance_tests::*;
use sandbox::stand_ins::upi::{installation, kubelet};

use super::numbered;

fn config(workers: &[(&'static str, u8)], more: &str) -> String {
    let mut hosts = vec![("cp-1", "control-plane", 11)];
    hosts.extend(workers.iter().map(|&(name, number)| (name, "worker", number)));
    let inventory = numbered("127.0.10", "phase = \"installed\"\ninstall_disk = \"/dev/sda\"", &hosts);
    format!(
        "{inventory}resource \"upi_cluster\" \"okd\" {{\nprovider = hcp\ninventory = upi_inventory.okd.inventory\n\
         settle_time = \"1ms\"\n}}\n{more}"
    )
}

fn a_worker_is_added_beside_one_that_is_down_and_with_the_clusters_current_media(cli: Cli) {
    let test = Test::on(cli, Sandbox::bare().unwrap());
    let sandbox = test.sandbox();
    sandbox.install(&kubelet::STAND_IN).unwrap();
    installation::complete(sandbox).unwrap();
    kubelet::register(sandbox, "cp-1").unwrap();
    kubelet::register(sandbox, "w1").unwrap();
    test.config(config(&[("w1", 21)], "")).apply();

    let media = "data \"upi_worker_media\" \"okd\" {\nprovider = hcp\ninventory = upi_inventory.okd.inventory\n\
                 base_url = \"http://127.0.10.9:8080\"\n}";
    test.config(config(&[("w1", 21)], media)).plan_fails().assert_error(&["worker-user-data-managed does not exist"]);
    let pointer = json!({"ignition": {
        "version": "3.5.0",
        "config": {"merge": [{"source": "https://api-int.okd.example.test:22623/config/worker"}]},
        "security": {"tls": {"certificateAuthorities": [{"source": "data:,ca"}]}},
    }});
    let mut user_data = pointer.clone();
    user_data["passwd"] = json!({"users": [{"name": "core", "passwordHash": sandbox::SECRET_MARKER}]});
    let formats = json!({"iso": {"disk": {"location": "https://new.test/iso"}}, "pxe": {"rootfs": {"location": "https://new.test/rootfs"}}});
    let stream = json!({"architectures": {"x86_64": {"artifacts": {"metal": {"formats": formats}}}}});
    for object in [
        SECRET
            .key("openshift-machine-api", "worker-user-data-managed")
            .object(json!({"stringData": {"userData": user_data.to_string()}})),
        CONFIG_MAP
            .key("openshift-machine-config-operator", "coreos-bootimages")
            .object(json!({"data": {"stream": stream.to_string()}})),
    ] {
        sandbox.create_if_absent(&NAMESPACE.key("", object.namespace()).object(json!({}))).unwrap();
        sandbox.create(&object).unwrap();
    }

    let down = json!({"conditions": [{"type": "Ready", "status": "Unknown", "reason": "NodeStatusUnknown"}]});
    sandbox.patch_status(&NODE.key("", "w1"), &down).unwrap();
    kubelet::boot(sandbox, "w2", "127.0.10.22").unwrap();
    test.config(config(&[("w1", 21), ("w2", 22)], media)).apply().assert_warning(&["not Ready", "w1: Ready=Unknown"]);
    let media = test.state("data.upi_worker_media.okd");
    assert_eq!(serde_json::from_str::<Value>(media.text("/ignition")).unwrap(), pointer);
    assert_eq!(
        [media.text("/iso_url"), media.text("/rootfs_url")],
        ["https://new.test/iso", "https://new.test/rootfs"]
    );
    assert!(media.text("/install_commands/w2").contains(media.text("/ignition_hash")));

    test.config(config(&[("w2", 22)], "")).apply().assert_warning(&["stay in the cluster", "w1", "oc adm drain"]);
    assert!(test.exists(NODE, "w1"));
}

on_both_clis!(a_worker_is_added_beside_one_that_is_down_and_with_the_clusters_current_media);
