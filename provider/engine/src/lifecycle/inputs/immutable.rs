//! The inputs that cannot change in place.

use std::collections::BTreeMap;

use schema::{Block, Diagnostic, ErrorKind, Path, Step, Type, Value};
use serde_json::Value as Json;

/// The immutable inputs of one version of a resource, by path, each in its canonical spelling.
#[derive(Debug, Default)]
pub struct Immutables(BTreeMap<String, (Path, Value)>);

/// An immutable input that differs between two versions of a resource.
#[derive(Debug)]
pub struct Change {
    pub path: Path,
    pub from: Value,
    /// The new value. If it is unknown, it may turn out to equal `from`.
    pub to: Value,
}

impl Change {
    /// Whether the input is inside a labelled block, such as a node pool. Such a change never replaces the whole
    /// resource, because the user can replace the block alone by giving it a new label.
    pub fn is_in_labelled_block(&self) -> bool {
        is_in_labelled_block(&self.path)
    }

    /// The error that refuses this change. `detail` follows the attribute's name.
    pub fn refusal(&self, detail: String) -> Diagnostic {
        Diagnostic::error("This change needs a replacement", detail).of_kind(ErrorKind::Guarded).at(self.path.clone())
    }
}

fn is_in_labelled_block(path: &Path) -> bool {
    path.steps().iter().any(|step| matches!(step, Step::Key(_)))
}

impl Immutables {
    pub fn of(block: &Block, inputs: &Value) -> Self {
        let mut found = Self::default();
        found.collect(block, inputs, &Path::default());
        found
    }

    fn collect(&mut self, block: &Block, inputs: &Value, path: &Path) {
        for field in block.inputs().filter(|field| field.block || field.behaviour.immutable) {
            let (value, path) = (inputs.get(field.name), path.join(field.name));
            // For a block, `immutable` means only that the block cannot be added or removed. Each attribute inside the
            // block has its own flag.
            let fixed = if let Some(body) = field.single_block() {
                if !(field.nullable && value.is_null()) {
                    self.collect(body, value, &path);
                }
                if matches!(value, Value::Map(_)) { Value::object() } else { value.clone() }
            } else if let Some(body) = field.labelled_block() {
                value.entries().for_each(|(label, block)| self.collect(body, block, &path.key(label)));
                continue;
            } else if let Type::Object(body) = field.ty
                && !field.nullable
            {
                // An object is recorded member by member, so that an error can name the member that differs.
                for member in &body.fields {
                    let path = path.join(member.name);
                    self.0.insert(path.to_string(), (path, member.canonical(value.get(member.name))));
                }
                continue;
            } else {
                field.canonical(value)
            };
            if field.behaviour.immutable {
                self.0.insert(path.to_string(), (path, fixed));
            }
        }
    }

    /// The inputs whose value in `next` is different or unknown.
    pub fn changes(&self, next: &Self) -> Vec<Change> {
        let changes = next.0.iter().filter_map(|(name, (path, to))| {
            let (_, from) = self.0.get(name).filter(|(_, from)| from != to)?;
            Some(Change { path: path.clone(), from: from.clone(), to: to.clone() })
        });
        changes.collect()
    }

    /// The values in a form that can be stored, for a later call to [`Self::matches`]. Unknown values and the inputs of
    /// labelled blocks are left out.
    pub fn fingerprint(&self) -> BTreeMap<String, Json> {
        let own = self.0.iter().filter(|(_, (path, value))| value.is_known() && !is_in_labelled_block(path));
        own.map(|(name, (_, value))| (name.clone(), value.to_json())).collect()
    }

    /// Whether these inputs agree with `fingerprint`. An input that only one side has counts as agreeing.
    pub fn matches(&self, fingerprint: &BTreeMap<String, Json>) -> bool {
        self.fingerprint().iter().all(|(name, value)| fingerprint.get(name).is_none_or(|other| other == value))
    }
}
