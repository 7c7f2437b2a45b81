//! The machine configuration and the tuning of a pool's nodes.
//!
//! Each document that is given inline goes into a ConfigMap of its own, whose name ends in a digest of the content. A new
//! content therefore changes the NodePool's spec, and so the pool's status shows whether its rollout is done.

use aws_lc_rs::digest::{SHA256, digest};
use engine::kubernetes::{CONFIG_MAP, Key, Object, Snapshot};
use engine::values::{Document, ObjectName, find, put};
use engine::{Desired, Role};
use schema::{Diagnostic, Draft, Schema, Text};
use serde_json::{Value as Json, json};

/// The most ConfigMaps that a NodePool can name in either of its lists.
const MAX_REFERENCES: usize = 10;
const DIGEST_LENGTH: usize = 10;

const MACHINE_KINDS: &[&str] = &[
    "MachineConfig",
    "KubeletConfig",
    "ContainerRuntimeConfig",
    "ImageContentSourcePolicy",
    "ImageDigestMirrorSet",
    "ClusterImagePolicy",
];
const TUNING_KINDS: &[&str] = &["Tuned", "PerformanceProfile"];

#[derive(Clone, Debug, Schema)]
#[schema(check = NodeConfig::check)]
pub struct NodeConfig {
    /// The names of ConfigMaps, in the pool's namespace, that hold machine configuration as `config`. A change replaces
    /// or reboots every node.
    #[schema(max = 10, at = "spec.config[].name")]
    config_maps: Vec<ObjectName>,
    /// Settings of the kubelet in YAML or JSON, such as `maxPods: 500`. A change replaces or reboots every node.
    kubelet_config: Option<Document>,
    /// Whole objects in YAML or JSON, each a MachineConfig, ContainerRuntimeConfig, KubeletConfig,
    /// ImageDigestMirrorSet, ImageContentSourcePolicy or ClusterImagePolicy. They are in the state, so put one that
    /// holds a secret in `config_maps`. A change replaces or reboots every node.
    #[schema(max = 10, check = |documents: &Vec<Document>| are_of_kinds(documents, MACHINE_KINDS))]
    machine_configs: Vec<Document>,
    /// Whole objects in YAML or JSON: any number of Tuned, and at most one PerformanceProfile. A change to the profile,
    /// or to a Tuned with boot arguments, replaces or reboots every node, and may do so after the apply has returned.
    #[schema(max = 10, check = |documents: &Vec<Document>| are_of_kinds(documents, TUNING_KINDS))]
    tuning_configs: Vec<Document>,
}

/// One of the three attributes that hold documents.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sort {
    Kubelet,
    Machine,
    Tuning,
}

impl Sort {
    const ALL: [Self; 3] = [Self::Kubelet, Self::Machine, Self::Tuning];

    /// What the names of its ConfigMaps start with.
    fn prefix(self, pool: &str) -> String {
        match self {
            Self::Kubelet => format!("{pool}-kubelet-"),
            Self::Machine => format!("{pool}-machine-"),
            Self::Tuning => format!("{pool}-tuning-"),
        }
    }

    /// The entry of the ConfigMap. The operator takes a ConfigMap without it for an empty one.
    fn entry(self) -> &'static str {
        if self == Self::Tuning { "tuning" } else { "config" }
    }

    fn is_own_name(self, pool: &str, name: &str) -> bool {
        let is_digest = |rest: &str| rest.len() == DIGEST_LENGTH && rest.bytes().all(|c| c.is_ascii_hexdigit());
        name.strip_prefix(&self.prefix(pool)).is_some_and(is_digest)
    }

    /// The ConfigMaps of this sort that a live NodePool names.
    fn in_use(self, pool: &Object) -> impl Iterator<Item = Key> {
        let references = if self == Self::Tuning { pool.items("spec.tuningConfig") } else { pool.items("spec.config") };
        let names = references.iter().filter_map(|reference| find(reference, "name").as_str());
        names.filter(move |name| self.is_own_name(&pool.key.name, name)).map(|name| pool.key.beside(CONFIG_MAP, name))
    }
}

fn kind_of(document: &Document) -> &str {
    document.0.get("kind").and_then(Json::as_str).unwrap_or_default()
}

fn are_of_kinds(documents: &[Document], kinds: &[&str]) -> Result<(), String> {
    for (position, document) in documents.iter().enumerate() {
        let is_named = !find(document.0.get("metadata").unwrap_or(&Json::Null), "name").is_null();
        let problem = if !kinds.contains(&kind_of(document)) {
            format!("must have one of these kinds: {}", kinds.join(", "))
        } else if !is_named || !document.0.contains_key("apiVersion") {
            "needs an `apiVersion` and a `metadata.name`".to_owned()
        } else if documents.iter().take(position).any(|earlier| earlier == document) {
            "repeats an earlier one".to_owned()
        } else {
            continue;
        };
        return Err(format!("document {} {problem}.", position + 1));
    }
    Ok(())
}

impl NodeConfig {
    fn check(config: &Draft<Self>) -> Option<Diagnostic> {
        let config = config.complete().ok()?;
        let count =
            |documents: &[Document], kind| documents.iter().filter(|document| kind_of(document) == kind).count();
        let (has_kubelet, profiles) =
            (config.kubelet_config.is_some(), count(&config.tuning_configs, "PerformanceProfile"));
        let (attribute, detail) = if config.kubelet_config.as_ref().is_some_and(|it| it.0.contains_key("spec")) {
            (
                Self::KUBELET_CONFIG.name(),
                "takes the kubelet's own settings. Put a whole KubeletConfig in `machine_configs`.",
            )
        } else if usize::from(has_kubelet) + count(&config.machine_configs, "KubeletConfig") + profiles > 1 {
            let attribute = if profiles > 0 { Self::TUNING_CONFIGS } else { Self::MACHINE_CONFIGS };
            (
                attribute.name(),
                "a pool can have only one of `kubelet_config`, a KubeletConfig and a PerformanceProfile.",
            )
        } else if config.config_maps.len() + config.machine_configs.len() + usize::from(has_kubelet) > MAX_REFERENCES {
            (
                Self::MACHINE_CONFIGS.name(),
                "can have at most 10 entries together with `config_maps` and `kubelet_config`.",
            )
        } else {
            return None;
        };
        Some(Diagnostic::invalid(detail).at(attribute))
    }

    /// The whole objects of one sort.
    fn objects(&self, sort: Sort) -> Vec<Json> {
        let kubelet = |settings: &Document| {
            let (api_version, metadata) = ("machineconfiguration.openshift.io/v1", json!({ "name": "kubelet-config" }));
            json!({ "apiVersion": api_version, "kind": "KubeletConfig", "metadata": metadata, "spec": { "kubeletConfig": settings.0 } })
        };
        match sort {
            Sort::Kubelet => self.kubelet_config.iter().map(kubelet).collect(),
            Sort::Machine => self.machine_configs.iter().map(|document| json!(document.0)).collect(),
            Sort::Tuning => self.tuning_configs.iter().map(|document| json!(document.0)).collect(),
        }
    }

    fn sorts_in_use(&self) -> impl Iterator<Item = Sort> {
        Sort::ALL.into_iter().filter(|sort| !self.objects(*sort).is_empty())
    }

    /// The name and the content of each ConfigMap of one sort.
    fn inline(&self, sort: Sort, pool: &str) -> Vec<(String, String)> {
        let named = self.objects(sort).into_iter().map(|object| {
            let content = format!("{object:#}\n");
            let bytes = digest(&SHA256, content.as_bytes());
            let hex = bytes.as_ref().iter().take(DIGEST_LENGTH / 2).map(|byte| format!("{byte:02x}"));
            (sort.prefix(pool) + &Vec::from_iter(hex).concat(), content)
        });
        named.collect()
    }

    /// Whether a name in the NodePool's `config` stands for an inline document, and not for an entry of `config_maps`.
    fn is_inline(&self, pool: &str, name: &str) -> bool {
        self.sorts_in_use().any(|sort| sort.is_own_name(pool, name))
    }

    /// The names in each of the two lists of the NodePool `pool`, by the list's path.
    fn references(&self, pool: &str) -> [(&'static str, Vec<String>); 2] {
        let inline = |sort| self.inline(sort, pool).into_iter().map(|(name, _)| name);
        let named = self.config_maps.iter().filter(|name| !self.is_inline(pool, name)).map(ToString::to_string);
        [
            ("spec.config", named.chain(inline(Sort::Kubelet)).chain(inline(Sort::Machine)).collect()),
            ("spec.tuningConfig", inline(Sort::Tuning).collect()),
        ]
    }

    /// Adds the references to the NodePool `object`, whose name is `pool`.
    pub fn render(&self, object: &mut Json, pool: &str) {
        for (path, names) in self.references(pool).into_iter().filter(|(_, names)| !names.is_empty()) {
            put(object, path, names.into_iter().map(|name| json!({ "name": name })).collect());
        }
    }

    /// The lists of the NodePool `pool` that a change to `next` writes, each with the names that either version has in it.
    pub(super) fn rewritten_lists(&self, next: &Self, pool: &str) -> Vec<(&'static str, Vec<String>)> {
        let lists = self.references(pool).into_iter().zip(next.references(pool));
        lists.filter(|(old, new)| old != new).map(|((path, old), (_, new))| (path, [old, new].concat())).collect()
    }

    /// The ConfigMaps to write. Others that the live pool names are from an unfinished update, and are to go,
    /// unless `config_maps` or `extra_spec` names them, as after an import.
    pub(super) fn parts(&self, pool: &Key, extra_spec: Option<&Document>, live: &Snapshot) -> Vec<Desired> {
        let tuning = extra_spec.and_then(|extra| extra.0.get("tuningConfig")?.as_array()).into_iter().flatten();
        let named = tuning.filter_map(|it| find(it, "name").as_str()).chain(self.config_maps.iter().map(|it| &**it));
        let named = named.filter(|name| Sort::ALL.iter().any(|sort| sort.is_own_name(&pool.name, name)));
        let mut parts: Vec<_> = named.map(|name| Desired::referenced(pool.beside(CONFIG_MAP, name))).collect();
        for sort in self.sorts_in_use() {
            for (name, content) in self.inline(sort, &pool.name) {
                let body = json!({ "data": { sort.entry(): content } });
                parts.retain(|part| part.key.name != name);
                parts.push(Desired::new(Role::Support, pool.beside(CONFIG_MAP, &name), body));
            }
            let in_use = live.get(pool).into_iter().flat_map(|pool| sort.in_use(pool));
            let others: Vec<_> = in_use.filter(|key| parts.iter().all(|part| part.key != *key)).collect();
            parts.extend(others.into_iter().map(Desired::unwanted));
        }
        parts
    }

    /// A pool that is detached keeps the ConfigMaps that were made for it.
    pub fn detached_parts(pool: &Key, live: &Snapshot) -> Vec<Desired> {
        let in_use =
            live.get(pool).into_iter().flat_map(|pool| Sort::ALL.into_iter().flat_map(|sort| sort.in_use(pool)));
        in_use.map(Desired::detached).collect()
    }

    /// Reads the documents of the sorts that `self` has. The ConfigMaps of any other sort count as named by the user.
    pub(super) fn read(&self, mut seen: Draft<Self>, pool: &Object, live: &Snapshot) -> Draft<Self> {
        if let Some(mut names) = seen.get(Self::CONFIG_MAPS) {
            // An import has listed the inline documents' ConfigMaps here. `render` ignores those entries, so they stay.
            names.retain(|name| !self.is_inline(&pool.key.name, name));
            if self.config_maps.iter().filter(|name| !self.is_inline(&pool.key.name, name)).eq(&names) {
                names.clone_from(&self.config_maps);
            }
            seen.set(Self::CONFIG_MAPS, names);
        }
        for sort in self.sorts_in_use() {
            let content = |key| Document::parse(live.get(&key)?.at("data").get(sort.entry())?.as_str()?).ok();
            let mut documents = sort.in_use(pool).filter_map(content);
            match sort {
                Sort::Kubelet => {
                    let settings =
                        |document: Document| document.0.get("spec")?.get("kubeletConfig")?.as_object().cloned();
                    seen.set(Self::KUBELET_CONFIG, documents.find_map(settings).map(Document));
                }
                Sort::Machine => seen.set(Self::MACHINE_CONFIGS, documents.collect()),
                Sort::Tuning => seen.set(Self::TUNING_CONFIGS, documents.collect()),
            }
        }
        seen
    }

    /// The attributes whose change to `next` rolls the nodes. The order of a list does not, and neither does tuning that
    /// takes effect on a running node.
    pub(super) fn causes_of_rollout(&self, next: &Draft<Self>) -> Vec<&'static str> {
        fn differ<T: PartialEq>(old: &[T], new: Option<Vec<T>>) -> bool {
            new.is_some_and(|new| old.iter().any(|it| !new.contains(it)) || new.iter().any(|it| !old.contains(it)))
        }
        let needing_a_reboot = |mut documents: Vec<Document>| {
            documents.retain(|it| kind_of(it) == "PerformanceProfile" || it.to_string().contains("[bootloader]"));
            documents
        };
        let tuning = needing_a_reboot(self.tuning_configs.clone());
        let causes = [
            (Self::CONFIG_MAPS.name(), differ(&self.config_maps, next.get(Self::CONFIG_MAPS))),
            (Self::KUBELET_CONFIG.name(), next.get(Self::KUBELET_CONFIG).is_some_and(|it| it != self.kubelet_config)),
            (Self::MACHINE_CONFIGS.name(), differ(&self.machine_configs, next.get(Self::MACHINE_CONFIGS))),
            (Self::TUNING_CONFIGS.name(), differ(&tuning, next.get(Self::TUNING_CONFIGS).map(needing_a_reboot))),
        ];
        causes.into_iter().filter_map(|(attribute, changes)| changes.then_some(attribute)).collect()
    }
}
