//! `upi_image_registry`.

use std::sync::{Mutex, PoisonError};

use acceptance_tests::*;
use sandbox::stand_ins::upi::registry::{self, DEFAULT_CLAIM, OWN_NAMESPACE, ROLLOUT};

const ADDRESS: &str = "upi_image_registry.okd";

fn config(settings: &str) -> String {
    format!("resource \"upi_image_registry\" \"okd\" {{\nprovider = hcp\n{settings}\n}}")
}

fn the_registry_has_one_storage_and_outlives_its_resource(cli: Cli) {
    // A cluster has one registry.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let test = Test::new(cli);
    test.sandbox().install(&registry::STAND_IN).unwrap();
    test.delete(IMAGE_REGISTRY_CONFIG, "cluster");
    test.sandbox().create(&registry::initial_config()).unwrap();
    let spec = || test.get(IMAGE_REGISTRY_CONFIG, "cluster")["spec"].take();
    let edit = |spec: Value| test.patch(IMAGE_REGISTRY_CONFIG, "cluster", json!({"spec": spec}));
    let on_claim = json!({"managementState": "Managed", "pvc": {"claim": DEFAULT_CLAIM}});
    let operator = test.script(IMAGE_REGISTRY_CONFIG, "cluster");

    test.config(config("storage = \"emptyDir\"")).apply();
    assert_eq!((&spec()["managementState"], &spec()["storage"]), (&json!("Managed"), &json!({"emptyDir": {}})));

    operator.hold(ROLLOUT);
    let unbound = test.config(config("storage = \"pvc\"\ntimeouts { update = \"2s\" }")).apply_fails();
    unbound.assert_error(&["0 of 1 pods ready", "image-registry-storage is not bound", "default StorageClass"]);
    operator.release(ROLLOUT);
    test.config(config("storage = \"pvc\"")).apply();
    assert_eq!(spec()["storage"], on_claim);

    edit(json!({"managementState": "Unmanaged", "storage": {"emptyDir": {}}}));
    let repair = test.plan();
    assert_eq!(repair.changed(ADDRESS), ["management_state", "storage"]);
    test.apply_with(&[repair.file()]);
    test.destroy();
    assert_eq!((&spec()["managementState"], &spec()["storage"]), (&json!("Managed"), &on_claim));

    test.import(ADDRESS, "cluster");
    test.config(config("storage = \"emptyDir\"")).apply().assert_warning(&["Images are not moved"]);
    assert_eq!(spec()["storage"], json!({"managementState": "Managed", "emptyDir": {}}));
    assert!(test.sandbox().get(&PERSISTENT_VOLUME_CLAIM.key(OWN_NAMESPACE, DEFAULT_CLAIM)).unwrap().is_some());

    // The operator retries a claim that it cannot use, and calls that progress.
    let on_block = format!("storage = \"pvc\"\nclaim = {:?}\ntimeouts {{ update = \"1m\" }}", test.namespace);
    test.config(config(&on_block)).apply_fails().assert_error(&["needs attention", "not found", "must exist"]);
    let block = json!({"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "100Gi"}}}});
    test.sandbox().create(&PERSISTENT_VOLUME_CLAIM.key(OWN_NAMESPACE, &test.namespace).object(block)).unwrap();
    test.wait_for(IMAGE_REGISTRY_CONFIG, "cluster", |it| it["status"].to_string().contains("ReadWriteOnce"));
    test.apply_fails().assert_error(&["needs attention", "with RollingUpdate rollout strategy", "Recreate"]);
    test.config(config(&format!("{on_block}\nrollout_strategy = \"Recreate\""))).apply();

    edit(json!({"storage": {"pvc": null, "s3": {"bucket": "images"}}}));
    test.apply_fails().assert_error_at("storage", &["keeps its images in s3"]);
}

on_both_clis!(the_registry_has_one_storage_and_outlives_its_resource);
