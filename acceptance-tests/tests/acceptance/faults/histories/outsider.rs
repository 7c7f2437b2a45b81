//! Somebody with `oc` and a backup tool, who knows nothing of the workspaces.

use acceptance_tests::*;
use sandbox::Kind;

use super::judge::cluster_name_of;
use super::settings::NAME;
use super::step::Portion;

/// The kinds that a cluster consists of, in the order in which a restore brings them back.
const CLUSTER_KINDS: [Kind; 3] = [SECRET, HOSTED_CLUSTER, NODE_POOL];

pub struct Outsider<'a> {
    pub hub: &'a Sandbox,
    pub namespace: String,
    /// The objects of the last backup that have not been restored.
    backup: Vec<Value>,
}

impl<'a> Outsider<'a> {
    pub fn new(hub: &'a Sandbox, namespace: &str) -> Self {
        Self { hub, namespace: namespace.into(), backup: Vec::new() }
    }

    pub fn make_namesake(&mut self) {
        if self.find(HOSTED_CLUSTER, NAME).is_none() {
            self.backup.clear();
            let content = json!({".dockerconfigjson": pull_secret("outsider")});
            self.make(SECRET, &format!("{NAME}-pull-secret"), json!({"stringData": content}));
            self.make_cluster(NAME);
            self.add_pool();
        }
    }

    pub fn share_pull_secret(&self) {
        if self.find(SECRET, &format!("{NAME}-pull-secret")).is_some() {
            self.make_cluster("neighbour");
        }
    }

    pub fn add_pool(&self) {
        let root_volume = json!({"type": "Persistent", "persistent": {"size": "32Gi"}});
        let machines = json!({"compute": {"cores": 2, "memory": "8Gi"}, "rootVolume": root_volume});
        let spec = json!({
            "clusterName": NAME,
            "release": {"image": RELEASE_IMAGE},
            "replicas": 12,
            "management": {"upgradeType": "Replace"},
            "platform": {"type": "KubeVirt", "kubevirt": machines},
        });
        if self.find(HOSTED_CLUSTER, NAME).is_some() {
            self.make(NODE_POOL, &format!("{NAME}-gpu"), json!({"spec": spec}));
        }
    }

    pub fn use_address(&self) {
        self.make(SERVICE, "shop", json!({"spec": {"type": "LoadBalancer", "ports": [{"port": 443}]}}));
    }

    /// Does nothing unless the cluster exists, so that an earlier backup is kept.
    pub fn back_up(&mut self) -> bool {
        let exists = self.find(HOSTED_CLUSTER, NAME).is_some_and(|cluster| !cluster.is_terminating());
        if exists {
            self.backup =
                CLUSTER_KINDS.iter().flat_map(|&kind| self.hub.list(kind, &self.namespace).unwrap()).collect();
            self.backup.retain(|object| cluster_name_of(object) == Some(NAME));
        }
        exists
    }

    pub fn lose(&mut self, portion: Portion) {
        if !self.back_up() {
            return;
        }
        let (lost, kept): (Vec<_>, Vec<_>) = self.backup.iter().partition(|object| is_in(portion, object));
        // A second owner keeps the garbage collector away while the cluster goes.
        self.make(CONFIG_MAP, "keeper", json!({}));
        let keeper = self.find(CONFIG_MAP, "keeper").unwrap().owner_reference();
        let set_owners = |owners: Value| {
            let patch = json!({"metadata": {"ownerReferences": owners}});
            kept.iter().for_each(|object| drop(self.hub.patch(&object.key(), &patch).unwrap()));
        };
        set_owners(json!([keeper]));
        for object in lost.iter().rev() {
            self.hub.delete(&object.key()).unwrap();
            eventually("the object is gone", || self.hub.get(&object.key()).unwrap().is_none());
        }
        set_owners(Value::Null);
    }

    /// Creates what is absent, and returns the old and the new UID of each object. Nothing is restored into a cluster
    /// that has taken the name since the backup.
    pub fn restore(&mut self, portion: Portion) -> Vec<(String, String)> {
        let awaits_cluster = self.backup.iter().any(|object| object.key().kind == HOSTED_CLUSTER);
        if awaits_cluster && self.find(HOSTED_CLUSTER, NAME).is_some() {
            self.backup.clear();
        }
        let due: Vec<_> = self.backup.extract_if(.., |object| is_in(portion, object)).collect();
        let absent = due.iter().filter(|object| self.hub.get(&object.key()).unwrap().is_none());
        let restore = |old: &Value| {
            let metadata = json!({"labels": old["metadata"]["labels"], "annotations": old["metadata"]["annotations"]});
            let content = json!({"metadata": metadata, "spec": old["spec"], "type": old["type"], "data": old["data"]});
            (old.uid().into(), self.hub.create(&old.key().object(content)).unwrap().uid().into())
        };
        absent.map(restore).collect()
    }

    /// A cluster with the settings that `hcp create cluster kubevirt` gives it.
    fn make_cluster(&self, name: &str) {
        let key = format!("{name}-etcd-encryption-key");
        self.make(SECRET, &key, json!({"stringData": {"key": "the key of the outsider's cluster"}}));
        let publish = |service, by| json!({"service": service, "servicePublishingStrategy": {"type": by}});
        let routes = ["Ignition", "Konnectivity", "OAuthServer"].map(|service| publish(service, "Route"));
        let storage = json!({"type": "PersistentVolume", "persistentVolume": {"size": "8Gi"}});
        let spec = json!({
            "release": {"image": RELEASE_IMAGE},
            "pullSecret": {"name": format!("{NAME}-pull-secret")},
            "secretEncryption": {"type": "aescbc", "aescbc": {"activeKey": {"name": key}}},
            "platform": {"type": "KubeVirt", "kubevirt": {"baseDomainPassthrough": true}},
            "controllerAvailabilityPolicy": "HighlyAvailable",
            "etcd": {"managementType": "Managed", "managed": {"storage": storage}},
            "networking": {
                "networkType": "OVNKubernetes",
                "clusterNetwork": [{"cidr": "10.132.0.0/14"}],
                "serviceNetwork": [{"cidr": "172.31.0.0/16"}],
            },
            "services": ([&[publish("APIServer", "LoadBalancer")], &routes[..]].concat()),
        });
        self.make(HOSTED_CLUSTER, name, json!({"spec": spec}));
    }

    fn find(&self, kind: Kind, name: &str) -> Option<Value> {
        self.hub.get(&kind.key(&self.namespace, name)).unwrap()
    }

    fn make(&self, kind: Kind, name: &str, content: Value) {
        self.hub.create_if_absent(&kind.key(&self.namespace, name).object(content)).unwrap();
    }
}

fn is_in(portion: Portion, object: &Value) -> bool {
    match portion {
        Portion::Whole => true,
        Portion::ClusterAndPools => object.key().kind != SECRET,
        Portion::Secrets => object.key().kind == SECRET,
    }
}
