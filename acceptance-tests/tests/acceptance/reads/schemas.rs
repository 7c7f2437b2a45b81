//! What upstream says that objects hold: CRDs, the API server's OpenAPI, Microsoft's descriptions, and recordings.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};

use acceptance_tests::*;
use http::Method;
use regex::Regex;

use super::flow::ANY_STEP;
use super::source::KindName;

/// A part of a JSON schema, with the document in which its `$ref`s are looked up.
#[derive(Clone, Copy)]
pub struct Schema {
    part: &'static Value,
    document: &'static Value,
}

impl Schema {
    fn whole(document: Value) -> Self {
        let document = Box::leak(Box::new(document));
        Self { part: document, document }
    }

    fn with(self, part: &'static Value) -> Self {
        Self { part, ..self }
    }

    pub fn address(self) -> *const Value {
        self.part
    }

    /// This schema, and those that it refers to or is composed of.
    fn constituents(self) -> Vec<Self> {
        let referred = self.part["$ref"].as_str().and_then(|target| self.document.pointer(&target[1..]));
        let composed = ["/allOf", "/anyOf", "/oneOf"].into_iter().flat_map(|keyword| self.part.items(keyword));
        let others = referred.into_iter().chain(composed).flat_map(|part| self.with(part).constituents());
        others.chain([self]).collect()
    }

    fn parts(self, select: impl Fn(&'static Value) -> Vec<&'static Value>) -> Vec<Self> {
        let parts = self.constituents().into_iter().flat_map(|schema| select(schema.part));
        parts.filter(|part| part.is_object()).map(|part| self.with(part)).collect()
    }

    /// The field of that name, or every field for [`ANY_STEP`].
    pub fn field(self, name: &str) -> Vec<Self> {
        self.parts(|part| match part["properties"].as_object() {
            Some(fields) if name == ANY_STEP => fields.values().collect(),
            _ => vec![&part["properties"][name]],
        })
    }

    /// The items of a list, or the values of a map.
    pub fn entries(self) -> Vec<Self> {
        self.parts(|part| vec![&part["items"], &part["additionalProperties"]])
    }

    /// Where one step of a dotted path leads.
    pub fn step(self, step: &str) -> Vec<Self> {
        let is_index = step == ANY_STEP || step.parse::<usize>().is_ok();
        let entries = self.parts(|part| vec![&part[if is_index { "items" } else { "additionalProperties" }]]);
        [self.field(step), entries].concat()
    }
}

/// The schemas of the built-in kinds, by name, as the sandbox's API server publishes them.
static BUILT_IN: LazyLock<HashMap<String, Schema>> = LazyLock::new(|| {
    let get = |path: &str| shared_sandbox().request(Method::GET, path, &Value::Null).unwrap();
    let built_in_group = Regex::new(r"^apis$|^(api|apis/\w+|apis/[\w.]+\.k8s\.io)/v1$").unwrap();
    let mut schemas = HashMap::new();
    for group in get("/openapi/v3")["paths"].as_object().unwrap().keys().filter(|path| built_in_group.is_match(path)) {
        let document = Schema::whole(get(&format!("/openapi/v3/{group}")));
        for (name, schema) in document.part["components"]["schemas"].as_object().unwrap() {
            schemas.insert(name.rsplit('.').next().unwrap().to_owned(), document.with(schema));
        }
    }
    schemas
});

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// Each version of a kind in the CRD of upstream's main branch, and in those of its releases.
fn crd_versions(kind: &KindName) -> &'static [Value] {
    static PARSED: Mutex<BTreeMap<KindName, &[Value]>> = Mutex::new(BTreeMap::new());
    let parse = || {
        let folders =
            [upstream_files::path("crds")].into_iter().chain(files_in(&upstream_files::path("crds/releases")));
        let files = folders.map(|folder| folder.join(format!("{}.yaml", kind.plural))).filter(|file| file.exists());
        let crds = files.flat_map(|file| upstream_objects(file.to_str().unwrap()));
        &*Vec::from_iter(crds.flat_map(|crd| crd.items("/spec/versions").to_vec())).leak()
    };
    PARSED.lock().unwrap().entry(kind.clone()).or_insert_with(parse)
}

/// What any object holds whatever its kind, since a CRD leaves `metadata` to the API server.
pub fn of_any_kind() -> Vec<Schema> {
    let fields = ["apiVersion", "kind"].map(|name| (name.to_owned(), json!({})));
    let mut document = BUILT_IN["Namespace"].document.clone();
    document["properties"] = Value::from_iter(fields);
    document["properties"]["metadata"] = BUILT_IN["Namespace"].part["properties"]["metadata"].clone();
    vec![Schema::whole(document)]
}

/// What the API server sends besides objects: refusals, and the documents of discovery.
pub fn of_replies() -> Vec<Schema> {
    ["Status", "APIGroup", "APIResourceList"].map(|name| BUILT_IN[name]).into()
}

/// Empty for a kind whose CRD is not at hand.
pub fn of_kind(kind: &KindName) -> Vec<Schema> {
    let versions = crd_versions(kind);
    if versions.is_empty() {
        return Vec::from_iter(BUILT_IN.get(&kind.name).copied());
    }
    versions.iter().map(|version| Schema { part: &version["schema"]["openAPIV3Schema"], document: version }).collect()
}

/// The replies of Azure's Resource Manager, and the types of Microsoft Graph that the provider uses.
pub fn of_azure() -> Vec<Schema> {
    let files =
        files_in(&upstream_files::path("azure-specs/wire")).filter(|file| file.extension() == Some("json".as_ref()));
    let descriptions = files.map(|file| Schema::whole(serde_json::from_slice(&fs::read(file).unwrap()).unwrap()));
    let replies = descriptions.flat_map(|description| {
        description.part.items("/operations").iter().map(move |operation| description.with(&operation["response"]))
    });

    let metadata = upstream_files::text("azure-specs/graph/cleanMetadata.xml");
    let property = Regex::new(r#"<Property Name="(\w+)""#).unwrap();
    let graph_types = ["application", "servicePrincipal", "passwordCredential"].map(|name| {
        let (_, from_start) = metadata.split_once(&format!("Type Name=\"{name}\"")).unwrap();
        let (definition, _) = from_start.split_once("Type>").unwrap();
        let fields = property.captures_iter(definition).map(|found| (found[1].to_owned(), json!({})));
        Schema::whole(json!({"properties": Value::from_iter(fields)}))
    });
    replies.chain(graph_types).collect()
}

/// The conditions that a kind's CRDs show in a column, or allow by an enumeration.
pub fn conditions_in_crds(kind: &KindName) -> BTreeSet<String> {
    static SELECTOR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"conditions\[\?\(@\.type\s*==\s*["'](\w+)"#).unwrap());
    let mut names = BTreeSet::new();
    for version in crd_versions(kind) {
        let columns = version.items("/additionalPrinterColumns").iter();
        names.extend(columns.filter_map(|column| Some(SELECTOR.captures(column.text("/jsonPath"))?[1].to_owned())));
        let allowed = "/schema/openAPIV3Schema/properties/status/properties/conditions/items/properties/type/enum";
        names.extend(version.items(allowed).iter().map(|name| name.text("").to_owned()));
    }
    names
}

/// Each kind and condition that a real operator wrote in a recording.
pub fn conditions_in_recordings() -> BTreeSet<(String, String)> {
    let folders = files_in(&upstream_files::path("recordings")).filter(|folder| folder.is_dir());
    let files = folders.flat_map(|folder| files_in(&folder)).filter(|file| file.extension() == Some("jsonl".as_ref()));
    let mut found = BTreeSet::new();
    for file in files {
        for line in fs::read_to_string(file).unwrap().lines() {
            let object = serde_json::from_str::<Value>(line).unwrap()["object"].take();
            let names = object.items("/status/conditions").iter().map(|condition| condition.text("/type"));
            found.extend(names.map(|name| (object.text("/kind").to_owned(), name.to_owned())));
        }
    }
    found
}
