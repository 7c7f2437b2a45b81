//! Ways in for objects that exist already: import, `terraform query`, and `moved` from `kubernetes_manifest`.

use serde_json::Value as Json;
use tfplugin::{Diagnostic, Draft, ImportKey, Result, Schema, Text, Typed, Value};

use super::KubeResource;
use crate::kubernetes::{Key, Kind, Object, Query, Snapshot, mapping};
use crate::lifecycle::{Context, Imported};
use crate::values::{DnsLabel, Labels, NamespacedName, ObjectName, find};

/// Which objects to list.
#[derive(Debug, Schema)]
pub struct Selection {
    /// Only those in this namespace. By default, all namespaces.
    namespace: Option<DnsLabel>,
    /// Only those that have all of these labels.
    labels: Labels,
}

impl Selection {
    pub fn query(&self, kind: Kind) -> Query {
        let query = self.labels.iter().fold(kind.all(), |query, (key, value)| query.labelled(key, value));
        self.namespace.iter().fold(query, |query, namespace| query.within(namespace))
    }
}

/// The key that the attributes `namespace` and `name` give, or the resource's constants in their place.
pub fn key_of<R: KubeResource>(inputs: &Value) -> Key {
    let attribute = |name| R::block().field(name).and_then(|field| field.or_default(inputs.get(name)).as_str());
    R::KIND.key(attribute("namespace").unwrap_or(R::NAMESPACE), attribute("name").unwrap_or(R::NAME))
}

pub async fn import<R: KubeResource>(key: ImportKey, cx: &Context<'_>) -> Result<Imported<R>> {
    let id = match key {
        ImportKey::Id(id) => id,
        ImportKey::Identity(identity) => key_of::<R>(&identity).id(),
    };
    let key = parse_id(R::KIND, id.trim())
        .map_err(|why| Diagnostic::error("Invalid import ID", format!("{id:?} is not valid: {why}.")))?;
    let missing = || Diagnostic::error("Cannot import", format!("{key} does not exist."));
    let imported = take_over::<R>(&cx.kubernetes()?.get(&key).await?.ok_or_else(missing)?, "Cannot import")?;
    let expected = key_of::<R>(imported.inputs.value());
    if expected == key {
        Ok(imported)
    } else {
        Err(Diagnostic::error("Cannot import", format!("{} manages only {expected}.", R::TYPE)))
    }
}

fn parse_id(kind: Kind, id: &str) -> Result<Key, String> {
    if kind.namespaced {
        NamespacedName::parse(id).map(|id| kind.key(&id.namespace, &id.name))
    } else {
        ObjectName::parse(id).map(|name| kind.named(&name))
    }
}

pub async fn list<R: KubeResource>(config: &Value, cx: &Context<'_>) -> Result<Vec<Imported<R>>> {
    let objects = cx.kubernetes()?.list(&Selection::decode(config)?.query(R::KIND)).await?;
    Ok(objects.iter().map(describe).collect())
}

/// The CLI asks for this before it configures the provider, so it works from the old state alone.
pub fn from_manifest<R: KubeResource>(source_type: &str, source: &Json) -> Result<Imported<R>> {
    // Dynamic attributes are stored with their types. An imported manifest has only `object`.
    let documents = ["object.value", "manifest.value"].map(|path| find(source, path));
    let document = documents.into_iter().find(|document| find(document, "kind") == R::KIND.name);
    match document.filter(|_| source_type == "kubernetes_manifest") {
        Some(document) => take_over(&Object::new(R::KIND, document.clone()), "Cannot move"),
        None => {
            let detail = format!("{} can take over only a kubernetes_manifest of kind {}.", R::TYPE, R::KIND.name);
            Err(Diagnostic::error("Cannot move", detail))
        }
    }
}

fn take_over<R: KubeResource>(main: &Object, summary: &str) -> Result<Imported<R>> {
    R::check_importable(main).map_err(|why| Diagnostic::error(summary, why))?;
    Ok(describe(main))
}

fn describe<R: KubeResource>(main: &Object) -> Imported<R> {
    let names = [("name", "metadata.name"), ("namespace", "metadata.namespace")].into_iter();
    let names = names.filter(|(name, _)| R::block().field(name).is_some());
    let mut inputs = Draft::new(names.map(|(name, path)| (name.to_owned(), main.at(path).into())).collect());
    mapping::read(&mut inputs, main.json());
    R::read_rest(&mut inputs, None, main, &Snapshot::from_iter([main.clone()]));
    Imported { id: main.key.id(), inputs }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::kubernetes::{NAMESPACE, SECRET};
    use crate::values::properties::runner;

    #[test]
    fn an_import_id_names_one_object_and_parses_back_to_it() {
        let property = |(id, kind): (String, Kind)| {
            if let Ok(key) = parse_id(kind, &id) {
                let is_one_step =
                    |name: &String| !name.is_empty() && !name.starts_with('.') && !name.contains(['/', '?', '%']);
                prop_assert!(key.namespace.iter().chain([&key.name]).all(is_one_step));
                prop_assert_eq!(key.namespace.is_some(), kind.namespaced);
                prop_assert!(parse_id(kind, &key.id()) == Ok(key));
            }
            Ok(())
        };
        let ids = prop_oneof![any::<String>(), "[a-b.]{0,3}(/[a-bA.?%-]{0,3}){0,2}"];
        runner().run(&(ids, prop::sample::select(vec![NAMESPACE, SECRET])), property).unwrap();
    }
}
