//! What exists, as the servers tell it. The state and the provider are not asked.

use std::collections::{BTreeMap, BTreeSet};

use acceptance_tests::azure::Simulator;
use acceptance_tests::*;
use sandbox::{Kind, kinds};

use super::trap::general_name;

const MARK: &str = "terraform-provider-hcp/";
pub const ATTEMPT: &str = "terraform-provider-hcp/attempt";
pub const OWNER: &str = "terraform-provider-hcp/owner";

pub struct Inventory {
    namespace: String,
    /// The password that the installer made, which a second run of it would change.
    installation: Option<String>,
    pub objects: Vec<Value>,
    pub azure: BTreeMap<String, Value>,
}

/// The kind that a request's path names, and its namespace. The provider never deletes a namespace or a
/// certificate request, so those are left out.
pub fn collection(path: &str) -> Option<(Kind, String)> {
    let namespace = path.split_once("/namespaces/").and_then(|(_, rest)| rest.split('/').next()).unwrap_or_default();
    let kind = kinds::ALL.iter().find(|kind| {
        ![NAMESPACE, CERTIFICATE_SIGNING_REQUEST].contains(kind) && path.starts_with(&kind.path(namespace))
    })?;
    Some((*kind, namespace.into()))
}

impl Inventory {
    pub fn take(test: &Test, collections: &BTreeSet<(Kind, String)>, azure: Option<&Simulator>) -> Self {
        // An uninstalled operator may have taken its CRD with it.
        let list = |(kind, namespace): &(Kind, String)| match test.sandbox().list(*kind, namespace) {
            Err(error) if sandbox::status_code(&error) == Some(404) => Vec::new(),
            listed => listed.unwrap(),
        };
        Self {
            namespace: test.namespace.clone(),
            installation: std::fs::read_to_string(test.path("install/auth/kubeadmin-password")).ok(),
            objects: collections.iter().flat_map(list).collect(),
            azure: azure.map(|azure| azure.snapshot().0).unwrap_or_default(),
        }
    }

    /// The Kubernetes objects that the provider has marked.
    pub fn marked(&self) -> impl Iterator<Item = &Value> {
        self.objects.iter().filter(|object| !marks(object).is_empty())
    }

    /// One line for each thing that the provider made, which is the same in any run that ends well. A duplicate, a
    /// spare password and a flag that was never cleared all show.
    pub fn outline(&self) -> Vec<String> {
        let objects = self.marked().map(|object| {
            let flags: Vec<_> = marks(object).into_iter().filter(|mark| *mark != ATTEMPT).collect();
            format!("{} {flags:?}", object.key())
        });
        let azure = self.azure.iter().map(|(id, body)| {
            let is_flagged = body["tags"].to_string().contains("unfinished");
            format!("{id} flagged={is_flagged} passwords={}", body.items("/passwordCredentials").len())
        });
        self.sorted(objects.chain(azure))
    }

    /// One line for everything that exists, with the settings that the provider may have changed on others' objects.
    pub fn remains(&self) -> Vec<String> {
        let objects = self.objects.iter().map(|it| format!("{} {:?} {}", it.key(), marks(it), it["spec"]));
        self.sorted(objects.chain(self.azure.iter().map(|(id, body)| format!("{id} {}", body["tags"]))))
    }

    /// What would differ if a thing had been made anew, by its name. Parts whose main object never came to exist are
    /// left out: nothing has used them.
    pub fn identities(&self) -> BTreeMap<String, Value> {
        let is_used = |part: &&Value| {
            if part["kind"] == OPERATOR_GROUP.name {
                return self
                    .objects
                    .iter()
                    .any(|it| it["kind"] == SUBSCRIPTION.name && it.namespace() == part.namespace());
            }
            let (kind, name) = part.annotation(OWNER).split_once(' ').unwrap_or_default();
            let is_owner = |it: &Value| it["kind"] == kind && name.ends_with(it.name());
            kinds::ALL.iter().all(|it| it.name != kind) || self.objects.iter().any(is_owner)
        };
        let objects = self.marked().filter(is_used).map(|it| (it.key().to_string(), json!([it.uid(), keys_in(it)])));
        let azure = self.azure.iter().map(|(id, body)| (id.clone(), body["properties"]["principalId"].clone()));
        objects.chain(azure).chain(self.installation.clone().map(|it| ("the installation".into(), it.into()))).collect()
    }

    /// The generated keys, in base64.
    pub fn keys(&self) -> Vec<&str> {
        self.marked().flat_map(keys_in).collect()
    }

    fn sorted(&self, lines: impl Iterator<Item = String>) -> Vec<String> {
        let mut lines: Vec<_> = lines.map(|line| general_name(&line, &self.namespace)).collect();
        lines.sort();
        lines
    }
}

fn marks(object: &Value) -> Vec<&str> {
    let annotations = object["metadata"]["annotations"].as_object().into_iter().flatten();
    annotations.map(|(name, _)| name.as_str()).filter(|name| name.starts_with(MARK)).collect()
}

fn keys_in(object: &Value) -> Vec<&str> {
    object["data"]["key"].as_str().filter(|_| object["kind"] == "Secret").into_iter().collect()
}
