//! The LVM Storage operator, on a make-believe node. It makes StorageClasses, and provisions no volumes.

use anyhow::Result;
use serde_json::{Value, json};

use super::olm;
use crate::kinds::{LVM_CLUSTER, PERSISTENT_VOLUME_CLAIM, STORAGE_CLASS};
use crate::{Cluster, Context, Event, Key, Object, Review, StandIn, Step, Verdict, Webhook};

pub const STAND_IN: StandIn = StandIn { name: "LVM Storage", kinds: &[LVM_CLUSTER], start };
pub const PACKAGE: &str = "lvms-operator";

/// The step at which the volume groups are made. Held, the status goes stale. Failed, the node reports why.
pub const VOLUME_GROUPS: &str = "volume-groups";

pub const DEFAULT_MARK: &str = "storageclass.kubernetes.io/is-default-class";
const FINALIZER: &str = "lvmcluster.topolvm.io";
const CLASSES: &str = "/spec/storage/deviceClasses";

fn start(cluster: &Cluster) -> Result<()> {
    let all = |cluster: &Cluster, _: &Event| cluster.cached_where(|key, _| key.kind == LVM_CLUSTER);
    let controller = olm::controller(PACKAGE, LVM_CLUSTER, reconcile);
    cluster.run(controller.watching(STORAGE_CLASS, all).watching(PERSISTENT_VOLUME_CLAIM, all))?;
    cluster.register(Webhook::new("vlvmcluster.kb.io", &[LVM_CLUSTER], validate)).map(drop)
}

fn validate(cluster: &Cluster, Review { object, old_object, .. }: &Review) -> Verdict {
    if let Some(home) = olm::namespace_of(cluster, PACKAGE).filter(|home| home != object.namespace()) {
        return Err(format!("creating LVMCluster is only supported within namespace {home:?}"));
    }
    if let Some(other) = cluster.cached_list(LVM_CLUSTER, "").iter().find(|other| other.key() != object.key()) {
        return Err(format!("duplicate LVMClusters are not allowed: {} exists", other.name()));
    }
    let fixed = ["/nodeSelector", "/thinPoolConfig/name", "/thinPoolConfig/sizePercent", "/thinPoolConfig/chunkSize"];
    // Without OLM, this plays the newest release.
    let only_grows = olm::version_of(cluster, PACKAGE).is_some_and(|version| version.as_str() < "4.21");
    for old in old_object.items(CLASSES) {
        let Some(new) = object.items(CLASSES).iter().find(|new| new["name"] == old["name"]) else {
            if only_grows {
                return Err("device classes can not be removed from the LVMCluster once added".into());
            }
            if old["default"] == true {
                return Err("the default device class cannot be removed".into());
            }
            continue;
        };
        let mut fixed = fixed.iter().chain(&["/deviceSelector/forceWipeDevicesAndDestroyAllData"]);
        if let Some(path) = fixed.find(|path| old.pointer(path) != new.pointer(path)) {
            return Err(format!("{path} of a device class cannot be changed"));
        }
        for list in ["/deviceSelector/paths", "/deviceSelector/optionalPaths"].into_iter().filter(|_| only_grows) {
            let (old, new) = (old.items(list), new.items(list));
            if old.is_empty() && !new.is_empty() {
                return Err("device paths can not be added after a device class has been initialized".into());
            }
            if old.iter().any(|disk| !new.contains(disk)) {
                return Err("devices can not be removed from the LVMCluster once added".into());
            }
        }
        if old["deviceSelector"].is_null() != new["deviceSelector"].is_null() {
            return Err("device paths can be neither introduced nor all removed".into());
        }
    }
    Ok(())
}

fn storage_class(class: &Value) -> Key {
    STORAGE_CLASS.key("", &format!("lvms-{}", class.text("/name")))
}

fn reconcile(context: &Context, mut lvm: Value) -> Result<()> {
    let classes = lvm.items(CLASSES).to_vec();
    if lvm.is_terminating() {
        return tear_down(context, lvm, &classes);
    }
    lvm.add_to_metadata("finalizers", json!(FINALIZER));
    context.save(&mut lvm)?;
    let (state, reason) = match context.step(VOLUME_GROUPS) {
        Step::Wait => return Ok(()),
        Step::Fail(failure) => ("Failed", Some(failure.message)),
        Step::Go => ("Ready", None),
    };
    classes.iter().try_for_each(|class| keep_storage_class(context, class))?;
    let status = |class: &Value| {
        let paths = class.pointer("/deviceSelector/paths").cloned().unwrap_or(json!(["/dev/sdb"]));
        let mut node = json!({"node": "worker-0", "name": class["name"], "status": state, "deviceDiscoveryPolicy": "Preconfigured"});
        node.merge(&json!({"reason": reason, "devices": reason.is_none().then_some(paths)}));
        json!({"name": class["name"], "nodeStatus": [node]})
    };
    let statuses: Vec<_> = classes.iter().map(status).collect();
    lvm["status"]
        .merge(&json!({"state": state, "ready": reason.is_none().then_some(true), "deviceClassStatuses": statuses}));
    context.save_status(&mut lvm)
}

/// The default mark is forced on every pass: it is taken whenever no other class has it.
fn keep_storage_class(context: &Context, class: &Value) -> Result<()> {
    let key = storage_class(class);
    let is_rival = |other: &Value| other.name() != key.name && other.annotation(DEFAULT_MARK) == "true";
    let is_default = class["default"] == true && !context.cached_list(STORAGE_CLASS, "").iter().any(|it| is_rival(it));
    let mark = json!({"metadata": {"annotations": {DEFAULT_MARK: is_default.to_string()}}});
    match context.cached(&key) {
        Some(stored) if stored.annotation(DEFAULT_MARK) == is_default.to_string() => Ok(()),
        Some(_) => context.patch(&key, &mark).map(drop),
        None => {
            let mut object = key.object(mark);
            let mode = class.pointer("/storageClassOptions/volumeBindingMode");
            object.merge(&json!({
                "provisioner": "topolvm.io",
                "parameters": {"topolvm.io/device-class": class["name"], "csi.storage.k8s.io/fstype": class["fstype"]},
                "volumeBindingMode": mode.unwrap_or(&json!("WaitForFirstConsumer")),
                "allowVolumeExpansion": true,
            }));
            context.create_if_absent(&object)
        }
    }
}

/// Only the claims of its own StorageClasses hold it up.
fn tear_down(context: &Context, mut lvm: Value, classes: &[Value]) -> Result<()> {
    let own: Vec<_> = classes.iter().map(storage_class).collect();
    let claims = context.cached_list(PERSISTENT_VOLUME_CLAIM, "");
    if claims.iter().any(|claim| own.iter().any(|class| class.name == claim.text("/spec/storageClassName"))) {
        return Ok(());
    }
    own.iter().try_for_each(|class| context.delete(class))?;
    lvm.remove_finalizer(FINALIZER);
    context.save(&mut lvm)
}
