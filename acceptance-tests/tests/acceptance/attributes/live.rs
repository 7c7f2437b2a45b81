//! Where each attribute shows in the cluster, and what must be there.

use std::cell::RefCell;
use std::collections::HashMap;

use acceptance_tests::*;
use engine::values::find;
use sandbox::Key;

use super::catalogue::{Attribute, CLUSTER, POOL};
use super::places;
use super::samples::{self, NAMES};
use super::scenarios::Subject;

/// Attributes whose place gets a value from the provider or the operator when they are left out.
const FILLED_IN: [&str; 7] = [
    "base_domain",
    "pull_secret_name",
    "release_image",
    "azure.allowed_subscriptions",
    "azure.image",
    "azure.subnet_id",
    "azure.vm_size",
];

/// A subject's objects and its state, as they are now.
pub struct Live<'a> {
    test: &'a Test,
    subject: &'a Subject,
    pub state: Value,
    objects: RefCell<HashMap<Key, Value>>,
}

impl<'a> Live<'a> {
    pub fn new(test: &'a Test, subject: &'a Subject) -> Self {
        Self { test, subject, state: test.state(&subject.address()), objects: RefCell::default() }
    }

    /// Checks that the state and the objects hold what `config` says of an attribute.
    pub fn check(&self, attribute: &Attribute, config: &Value) -> Result<(), String> {
        let (field, given) = (attribute.field(), attribute.get(config));
        let stored = if field.is_write_only() { &Value::Null } else { given };
        if !given.is_null() && attribute.get(&self.state) != stored {
            return Err(format!("the state has {}, not {stored}", attribute.get(&self.state)));
        }
        if let Some((text, traces)) = self.traces(attribute) {
            let expected = samples::of(attribute, self.subject).map(|sample| sample == *given);
            let found = traces.each_ref().map(|trace| text.contains(trace));
            return (found == expected).then_some(()).ok_or(format!("given {given}, the cluster has {text}"));
        }
        let found = match places::of(attribute) {
            Some(place) => self.read(attribute, &place.path),
            None if is_in_no_object(attribute) => attribute.get(&self.state).clone(),
            None => return Err("it has no `at` path: say where it shows".into()),
        };
        let holds = match given {
            Value::Null => self.is_as_if_left_out(attribute, config, &found),
            _ => found == *given || (found.is_null() && *given == ""),
        };
        holds.then_some(()).ok_or(format!("given {given}, the cluster has {found}"))
    }

    fn is_as_if_left_out(&self, attribute: &Attribute, config: &Value, found: &Value) -> bool {
        let mut enclosing = attribute.lineage().take(attribute.chain.len() - 1);
        let is_orphan = enclosing.any(|it| it.link().can_be_absent() && it.get(config).is_null());
        let at_first = self.subject.wanted(attribute, 0).filter(|_| attribute.is_kept());
        let default = attribute.field().default.to_json();
        let is_sample = samples::of(attribute, self.subject).contains(found);
        match at_first {
            Some(kept) => *found == kept,
            None if attribute.field().behaviour.computed || attribute.field().behaviour.sticky => {
                found == attribute.get(&self.state) || (*found == 0 && attribute.get(&self.state).is_null())
            }
            None if !default.is_null() && !is_orphan => *found == default,
            // Its alternative writes the same field.
            None if attribute.link().alternative().is_some() => !is_sample,
            None => found.is_null() || (attribute.is_among(&FILLED_IN) && !is_sample),
        }
    }

    /// For an attribute that is transformed on its way: the text that it ends up in, and what each sample leaves there.
    fn traces(&self, attribute: &Attribute) -> Option<(String, [String; 2])> {
        let main = self.main_object(attribute);
        let at = |path| find(&main, path).to_string();
        let referred = |kind, path| self.object(kind, find(&main, path).as_str().unwrap_or_default());
        let secret = |path, entry| String::from_utf8(referred(SECRET, path).secret_data(entry)).unwrap();
        let as_given = || samples::of(attribute, self.subject).map(|it| it.as_str().unwrap().to_owned());
        let names = NAMES.map(String::from);
        let key = |member: &str, versions: [u8; 2]| {
            let key = &find(&main, "spec.secretEncryption.kms.azure")[member];
            (key.to_string(), versions.map(|version| format!("version{version}")))
        };
        Some(match attribute.path.as_str() {
            "pull_secret_wo" => (secret("spec.pullSecret.name", ".dockerconfigjson"), as_given()),
            "ssh_public_key" => (secret("spec.sshKey.name", "id_rsa.pub"), as_given()),
            "additional_trust_bundle" => {
                (referred(CONFIG_MAP, "spec.additionalTrustBundle.name").text("/data/ca-bundle.crt").into(), as_given())
            }
            "kubevirt.infra_kubeconfig_wo" => {
                (secret("spec.platform.kubevirt.credentials.infraKubeConfigSecret.name", "kubeconfig"), as_given())
            }
            "proxy.trusted_ca" => (
                referred(CONFIG_MAP, "spec.configuration.proxy.trustedCA.name").text("/data/ca-bundle.crt").into(),
                as_given(),
            ),
            "proxy.no_proxy" => (at("spec.configuration.proxy.noProxy"), names),
            "azure.signing_key_secret" => (secret("spec.serviceAccountSigningKey.name", "key"), names),
            "azure.encryption_key_id" => key("activeKey", [2, 3]),
            "azure.previous_encryption_key_id" => key("backupKey", [1, 2]),
            "external_dns_domain" => (at("spec.services"), as_given().map(|domain| format!(".{domain}\""))),
            "extra_spec" | "node_pool.extra_spec" => (at("spec.updateService") + &at("spec.tuningConfig"), names),
            "name" => (main.name().into(), as_given()),
            "namespace" => (main.namespace().into(), as_given()),
            _ => return None,
        })
    }

    /// What the object holds at `path`, in the shape of the attribute.
    fn read(&self, attribute: &Attribute, path: &str) -> Value {
        let main = self.main_object(attribute);
        let (path, wrapper) = path.split_once('[').unwrap_or((path, ""));
        let found = match (find(&main, path), wrapper.split_once("].")) {
            (Value::Array(items), Some(("", member))) => items.iter().map(|item| item[member].clone()).collect(),
            (Value::Array(items), Some((key, member))) => {
                items.iter().map(|item| (item[key].as_str().unwrap_or_default(), item[member].clone())).collect()
            }
            // The provider's and the operator's own labels and annotations all have a prefix.
            (Value::Object(entries), _) if path.starts_with("metadata.") => {
                entries.clone().into_iter().filter(|(key, _)| !key.contains('/')).collect()
            }
            (found, _) => found.clone(),
        };
        if [json!(""), json!({})].contains(&found) { Value::Null } else { found }
    }

    fn main_object(&self, attribute: &Attribute) -> Value {
        match self.subject.scenario.resource {
            CLUSTER if attribute.path.starts_with("node_pool.") => {
                self.object(NODE_POOL, self.state.text("/node_pool/default/name"))
            }
            POOL => self.object(NODE_POOL, &self.subject.name),
            _ => self.object(HOSTED_CLUSTER, &self.subject.name),
        }
    }

    fn object(&self, kind: Kind, name: &str) -> Value {
        let fetch = || if name.is_empty() { Value::Null } else { self.test.get(kind, name) };
        self.objects.borrow_mut().entry(self.test.key(kind, name)).or_insert_with(fetch).clone()
    }
}

/// Such an attribute directs the provider, or is carried for the sake of another resource.
fn is_in_no_object(attribute: &Attribute) -> bool {
    attribute.field().behaviour.local || ["principal_id", "resource_id"].contains(&attribute.field().name)
}
