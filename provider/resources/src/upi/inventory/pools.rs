//! Konvoy's objects. Each pool of hosts is one PreprovisionedInventory, and the control plane's pool is the main object.

use std::collections::{BTreeMap, BTreeSet};

use engine::kubernetes::{Key, Kind, Object, Query, SECRET, Snapshot, mapping, patch};
use engine::messages::abridged;
use engine::values::{find, put};
use engine::{Context, Desired, Objects, Role};
use schema::{Diagnostic, Result, Text, Typed, Value};
use serde_json::{Value as Json, json};

use super::hosts::{CONTROL_PLANE_POOL, DEFAULT_WORKER_POOL, Hosts};
use super::konvoy::{Konvoy, usual_secret};
use crate::upi::values::HostAddress;

const INVENTORY: Kind =
    Kind::new("infrastructure.cluster.konvoy.d2iq.io/v1alpha1", "PreprovisionedInventory", "preprovisionedinventories")
        .supplied_by("Konvoy's bootstrap or management cluster, and OpenShift does not serve it");

const CLUSTER_LABEL: &str = "cluster.x-k8s.io/cluster-name";
const MOVE_LABEL: &str = "clusterctl.cluster.x-k8s.io/move";

pub struct Pools<'a> {
    cluster_name: &'a str,
    konvoy: Konvoy,
    hosts: &'a Hosts,
    /// Whether the inventory has a `konvoy` block, and so describes a cluster that Konvoy will create.
    is_for_konvoy: bool,
}

pub fn main_key(namespace: &str, cluster_name: &str) -> Key {
    INVENTORY.key(namespace, &format!("{cluster_name}-{CONTROL_PLANE_POOL}"))
}

/// A cluster's pools, in every namespace.
pub fn all_of(cluster_name: &str) -> Query {
    INVENTORY.all().labelled(CLUSTER_LABEL, cluster_name)
}

impl<'a> Pools<'a> {
    /// Without a `konvoy` block, the pools are rendered with the block's defaults.
    pub fn new(cluster_name: &'a str, konvoy: Option<&Konvoy>, hosts: &'a Hosts) -> Result<Self> {
        let is_for_konvoy = konvoy.is_some();
        let konvoy = konvoy.cloned().map_or_else(|| Konvoy::decode(&Value::object()), Ok)?;
        Ok(Self { cluster_name, konvoy, hosts, is_for_konvoy })
    }

    pub fn main(&self) -> Key {
        main_key(&self.konvoy.namespace, self.cluster_name)
    }

    /// The Secret with the key by which Konvoy logs in to the hosts.
    pub fn ssh_secret(&self) -> Key {
        let name = self.konvoy.ssh_private_key_secret_name.as_ref();
        SECRET.key(&self.konvoy.namespace, &name.map_or_else(|| usual_secret(self.cluster_name), ToString::to_string))
    }

    pub fn id(&self) -> String {
        format!("{}/{}", self.konvoy.namespace, self.cluster_name)
    }

    pub fn query(&self) -> Query {
        all_of(self.cluster_name).within(&self.konvoy.namespace)
    }

    pub fn to_yaml(&self) -> Result<String> {
        let documents = self.wanted(&Snapshot::default()).into_iter().map(|Desired { key, mut body, .. }| {
            let names =
                json!({ "apiVersion": key.kind.api_version, "kind": key.kind.name, "metadata": { "name": key.name } });
            put(&mut body, "", names);
            serde_saphyr::to_string(&body).map(|document| format!("---\n{document}"))
        });
        documents
            .collect::<Result<_, _>>()
            .map_err(|error| Diagnostic::error("Cannot render a file", error.to_string()))
    }

    /// The objects to write: the pools that have hosts, and as unwanted objects the cluster's other pools. An unwanted
    /// pool is deleted only if this resource made it.
    pub fn objects(&self, live: &Snapshot) -> Objects {
        let mut items = self.wanted(live);
        let wanted: BTreeSet<_> = items.iter().map(|item| item.key.clone()).collect();
        let others = live.all(INVENTORY).filter(|pool| !wanted.contains(&pool.key));
        items.extend(others.map(|pool| Desired::unwanted(pool.key.clone())));
        Objects { owner: self.main().to_string(), items, creates_namespace: false }
    }

    /// The labels and annotations that `next` no longer sets, on each of its objects, so that the write removes them.
    /// The write finds every other change by comparing with the live objects.
    pub fn dropped_by(&self, next: &Self, live: &Snapshot) -> Objects {
        let (mut dropped, kept) = (self.konvoy.metadata.clone(), &next.konvoy.metadata);
        dropped.labels.retain(|key, _| !kept.labels.contains_key(key));
        dropped.annotations.retain(|key, _| !kept.annotations.contains_key(key));
        let mut objects = next.objects(live);
        objects.items.iter_mut().for_each(|item| item.body = mapping::render(&dropped));
        objects
    }

    /// How the live objects differ from the wanted objects.
    pub fn drift(&self, live: &Snapshot) -> Vec<String> {
        let objects = self.objects(live);
        let mut drift = Vec::new();
        for item in &objects.items {
            let Some(pool) = live.get(&item.key) else {
                drift.push(format!("{} is missing.", item.key));
                continue;
            };
            if let Some(repair) = patch::difference(&Json::Null, &item.body, pool.json()) {
                let differs = |path: &&str| !find(&repair, path).is_null();
                let paths = ["metadata", "spec.hosts", "spec.sshConfig"].into_iter().filter(differs);
                drift.push(format!("{} differs in {}.", item.key, Vec::from_iter(paths).join(" and ")));
            }
        }
        drift.extend(self.strays(live).iter().map(|pool| format!("{} has no host in this inventory.", pool.key)));
        drift
    }

    /// The pools that this resource made and no longer wants. A write deletes them.
    pub fn strays<'l>(&self, live: &'l Snapshot) -> Vec<&'l Object> {
        let objects = self.objects(live);
        let is_unwanted =
            |pool: &&Object| objects.items.iter().any(|it| it.key == pool.key && it.role == Role::Unwanted);
        objects.own_parts(live, false).into_iter().filter(is_unwanted).collect()
    }

    /// The pools of every cluster in the namespace.
    pub async fn neighbours(&self, cx: &Context) -> Result<Snapshot> {
        let pools = cx.kubernetes()?.list_for_check(&INVENTORY.all().within(&self.konvoy.namespace)).await?;
        Ok(pools.into_iter().flatten().collect())
    }

    /// If another cluster's pool already has the name of a wanted pool, the error's text. For example, the pool `b-c`
    /// of the cluster `a` and the pool `c` of the cluster `a-b` are both named `a-b-c`.
    pub fn collision(&self, live: &Snapshot) -> Option<String> {
        self.wanted(live).into_iter().find_map(|Desired { key, .. }| {
            let conflicting = live.get(&key)?.label(CLUSTER_LABEL).filter(|cluster| *cluster != self.cluster_name)?;
            Some(format!(
                "{key} is a pool of the cluster {conflicting}. Choose another name for the pool or the cluster."
            ))
        })
    }

    /// The addresses that the live pools list and that no host of the inventory has. A write removes them.
    pub fn leaving(&self, live: &Snapshot) -> Vec<String> {
        let known: BTreeSet<_> = self.hosts.values().map(|host| host.address.to_string()).collect();
        let pools = self.wanted(live).into_iter().filter_map(|item| live.get(&item.key));
        pools.flat_map(listed).filter(|address| !known.contains(address)).collect()
    }

    fn wanted(&self, live: &Snapshot) -> Vec<Desired> {
        let mut pools = BTreeMap::from([(CONTROL_PLANE_POOL, Vec::new())]);
        for (pool, host) in self.hosts.values().filter_map(|host| Some((host.pool()?, host))) {
            pools.entry(pool).or_default().push(host.address.to_string());
        }
        // Konvoy's manifests refer to a worker pool even in a cluster that has no workers.
        if self.is_for_konvoy && pools.len() == 1 {
            pools.insert(DEFAULT_WORKER_POOL, Vec::new());
        }
        let (namespace, secret) = (&self.konvoy.namespace, self.ssh_secret().name);
        let pools = pools.into_iter().map(|(pool, mut addresses)| {
            let key = INVENTORY.key(namespace, &format!("{}-{pool}", self.cluster_name));
            // Konvoy may use only the first hosts of a list, so the live order is kept and new hosts go last.
            let places: BTreeMap<_, _> = live.get(&key).into_iter().flat_map(listed).zip(0..).collect();
            addresses.sort_by_key(|address| places.get(address).copied().unwrap_or(usize::MAX));
            let role = if pool == CONTROL_PLANE_POOL { Role::Main } else { Role::Follower };
            // The API server may store an empty list as no list. Writing it again would look like endless drift.
            let stays_empty =
                addresses.is_empty() && live.get(&key).is_some_and(|it| it.items("spec.hosts").is_empty());
            let hosts = addresses.iter().map(|address| json!({ "address": address })).collect();
            Desired::new(role, key, mapping::render(&self.konvoy))
                .with("metadata.labels", json!({ CLUSTER_LABEL: self.cluster_name, MOVE_LABEL: "" }))
                .with("spec.hosts", if stays_empty { Json::Null } else { hosts })
                .with("spec.sshConfig.privateKeyRef", json!({ "name": secret, "namespace": namespace }))
        });
        pools.collect()
    }
}

/// How a plan names a pool that it deletes. A pool without hosts is no loss.
pub fn as_loss(pool: &Object) -> Option<String> {
    let hosts = abridged(listed(pool), ", ");
    (!hosts.is_empty()).then(|| format!("{}, which lists {hosts}", pool.key))
}

fn listed(pool: &Object) -> impl Iterator<Item = String> {
    let addresses = pool.items("spec.hosts").iter().filter_map(|host| host.get("address")?.as_str());
    addresses.map(|text| HostAddress::parse(text).map_or_else(|_| text.to_owned(), |address| address.to_string()))
}
