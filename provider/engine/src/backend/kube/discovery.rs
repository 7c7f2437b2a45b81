//! Importing and listing objects that exist already.

use schema::{Diagnostic, Draft, ErrorKind, Result, Schema, Text, Typed, Value};

use super::{KubeResource, Metadata};
use crate::kubernetes::{Key, Kind, Object, Query, Snapshot, mapping};
use crate::values::{DnsLabel, Labels, NamespacedName, ObjectName, find};
use crate::{Context, ImportSource, Imported, Reading};

/// Which objects to list.
#[derive(Debug, Schema)]
pub struct Selection {
    /// List only the objects in this namespace. By default, all namespaces.
    namespace: Option<DnsLabel>,
    /// List only the objects that have all of these labels.
    labels: Labels,
}

impl Selection {
    pub fn query(&self, kind: Kind) -> Query {
        let query = self.labels.iter().fold(kind.all(), |query, (key, value)| query.labelled(key, value));
        self.namespace.iter().fold(query, |query, namespace| query.within(namespace))
    }
}

pub async fn import<R: KubeResource>(source: &ImportSource, cx: &Context) -> Result<Imported<R>> {
    let (type_name, kind) = (R::TYPE.name, R::MAIN.kind);
    let main = match source {
        ImportSource::Id(id) => fetch(kind, id, cx).await?,
        ImportSource::Identity(identity) => fetch(kind, &R::MAIN.key(identity).id(), cx).await?,
        ImportSource::Manifest(manifest) if find(manifest, "kind") == kind.name => Object::new(kind, manifest.clone()),
        ImportSource::Manifest(_) => {
            return Err(source.refusal(format!("{type_name} can take over only a manifest of kind {}.", kind.name)));
        }
    };
    (R::MAIN.check_importable)(&main).map_err(|why| source.refusal(why))?;
    let imported = describe::<R>(&main);
    // A resource with a fixed name or namespace can manage only one object. Importing any other would leave the state
    // pointing at the wrong object.
    let managed = R::MAIN.key(imported.inputs.value());
    if managed == main.key { Ok(imported) } else { Err(source.refusal(format!("{type_name} manages only {managed}."))) }
}

async fn fetch(kind: Kind, id: &str, cx: &Context) -> Result<Object> {
    let key = parse_id(kind, id.trim()).map_err(|why| {
        Diagnostic::error("Invalid import ID", format!("{id:?} is not valid: {why}.")).of_kind(ErrorKind::Invalid)
    })?;
    cx.kubernetes()?.get(&key).await?.ok_or_else(|| {
        Diagnostic::error("Cannot import", format!("{key} does not exist.")).of_kind(ErrorKind::Conflict)
    })
}

fn parse_id(kind: Kind, id: &str) -> Result<Key, String> {
    if kind.namespaced {
        NamespacedName::parse(id).map(|id| kind.key(&id.namespace, &id.name))
    } else {
        ObjectName::parse(id).map(|name| kind.named(&name))
    }
}

pub async fn list<R: KubeResource>(config: &Value, cx: &Context) -> Result<Vec<Imported<R>>> {
    let objects = cx.kubernetes()?.list(&Selection::decode(config)?.query(R::MAIN.kind)).await?;
    Ok(objects.iter().map(describe).collect())
}

fn describe<R: KubeResource>(main: &Object) -> Imported<R> {
    let names = [("name", "metadata.name"), ("namespace", "metadata.namespace")].into_iter();
    let names = names.filter(|(name, _)| R::block().field(name).is_some());
    let mut inputs = Draft::<R>::new(names.map(|(name, path)| (name.to_owned(), main.at(path).into())).collect());
    mapping::read(&mut inputs, main.json());
    let mut inputs = Value::from(inputs);
    Metadata::import(&mut inputs, main, R::MAIN.operator_keys);
    let mut reading = Reading::new(Draft::new(inputs), true);
    R::read(&mut reading, None, main, &Snapshot::from_iter([main.clone()]));
    Imported { id: main.key.id(), inputs: reading.inputs }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::kubernetes::{NAMESPACE, SECRET};
    use properties::runner;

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
