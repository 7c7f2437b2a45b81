//! An input that the user gives either as a value or as the name of an existing Secret.

use schema::{Draft, FieldRef, Schema};
use serde_json::{Value as Json, json};

use super::{Desired, Role};
use crate::kubernetes::{Key, SECRET, Snapshot};
use crate::values::ObjectName;

/// A pair of attributes such as `pull_secret_wo` and `pull_secret_name`. A value goes into a Secret of the resource's
/// own. A name refers to a Secret of the user's, in the same namespace.
pub struct SecretInput {
    /// The Secret that is made from the value.
    own: Desired,
    has_value: bool,
    is_optional: bool,
    named: Option<Key>,
}

impl SecretInput {
    /// A write-only value, to be stored as `entry` of the Secret `own`. It is `None` outside a plan or an apply.
    pub fn write_only(own: Key, entry: &str, value: Option<&str>) -> Self {
        Self::new(Desired::write_only_secret(own, entry, value), value.is_some())
    }

    /// A value that the state may hold, such as a public key.
    pub fn public(own: Key, entry: &str, value: Option<&str>) -> Self {
        match value {
            Some(value) => Self::new(Desired::secret(own, entry, value), true),
            None => Self::new(Desired::new(Role::Support, own, json!({})), false),
        }
    }

    /// The same for a value that goes into a ConfigMap, such as CA certificates.
    pub fn config_map(own: Key, entry: &str, value: Option<&str>) -> Self {
        let body = value.map_or(json!({}), |value| json!({ "data": { entry: value } }));
        Self::new(Desired::new(Role::Support, own, body), value.is_some())
    }

    fn new(own: Desired, has_value: bool) -> Self {
        Self { own, has_value, is_optional: false, named: None }
    }

    /// Adds the attribute that names an existing Secret. If it is set, no Secret is made.
    #[must_use]
    pub fn or_named(self, name: Option<&ObjectName>) -> Self {
        Self { named: name.map(|name| self.own.key.beside(self.own.key.kind, name)), ..self }
    }

    /// Says that the user may give neither a value nor a name, and that there is then no Secret. Otherwise a missing
    /// value is taken for a write-only one that is not at hand.
    #[must_use]
    pub fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }

    /// Merges more into the Secret that is made from the value, at a dotted path.
    #[must_use]
    pub fn with(self, path: &str, value: Json) -> Self {
        Self { own: self.own.with(path, value), ..self }
    }

    /// The Secret that is made if a value is given.
    pub fn own_key(&self) -> &Key {
        &self.own.key
    }

    /// The Secret that the user has named.
    pub fn named_key(&self) -> Option<&Key> {
        self.named.as_ref()
    }

    /// The name by which the main object refers to the Secret; `None` if there is no Secret.
    pub fn name(&self) -> Option<&str> {
        self.named.as_ref().or(self.is_made().then_some(&self.own.key)).map(|key| key.name.as_str())
    }

    /// Whether the user has named the very Secret that a value would go into. It is then the user's, and is not deleted.
    pub fn is_handed_over(&self) -> bool {
        self.named.as_ref() == Some(&self.own.key)
    }

    /// The resource's own Secret as one of its parts: written, or handed over. `None` if it is not in use.
    pub fn part(self) -> Option<Desired> {
        if self.is_handed_over() { Some(Desired::referenced(self.own.key)) } else { self.is_made().then_some(self.own) }
    }

    /// [`Self::part`], where a Secret that is not in use is looked for and deleted. An optional write-only input needs
    /// this, because no state shows whether it was ever set.
    pub fn part_or_unwanted(self) -> Desired {
        let own = self.own.key.clone();
        self.part().unwrap_or_else(|| Desired::unwanted(own))
    }

    /// Corrects the attribute `name`, which has been read from the main object. That object names our own Secret
    /// when a value was given, and the attribute must then stay unset.
    pub fn read_name<S: Schema>(&self, seen: &mut Draft<S>, name: FieldRef<S, Option<ObjectName>>) {
        if seen.get(name).flatten().is_some_and(|name| self.is_own_name(&name)) {
            seen.set(name, None);
        }
    }

    /// Whether a name in the main object stands for the value, as opposed to a Secret that the user has named.
    pub fn is_own_name(&self, name: &str) -> bool {
        self.named.is_none() && name == self.own.key.name
    }

    /// An entry of our own Secret or ConfigMap, to read back a value that the state may hold.
    pub fn stored(&self, entry: &str, live: &Snapshot) -> Option<String> {
        let own = live.get(&self.own.key)?;
        if own.key.kind == SECRET {
            own.secret_text(entry)
        } else {
            own.at("data").get(entry)?.as_str().map(str::to_owned)
        }
    }

    fn is_made(&self) -> bool {
        self.named.is_none() && (self.has_value || !self.is_optional)
    }
}

#[cfg(test)]
mod tests {
    use schema::Text;

    use super::*;

    #[derive(Schema)]
    struct Inputs {
        secret_name: Option<ObjectName>,
    }

    fn input(value: Option<&str>, name: Option<&str>) -> SecretInput {
        let name = name.map(|name| ObjectName::parse(name).unwrap());
        SecretInput::write_only(SECRET.key("clusters", "own"), "password", value).or_named(name.as_ref())
    }

    #[test]
    fn the_value_and_the_name_decide_the_reference_and_the_part() {
        for (why, input, name, role, is_compared) in [
            ("a value is written", input(Some("x"), None), Some("own"), Role::Support, true),
            ("a refresh has no write-only value", input(None, None), Some("own"), Role::Support, false),
            ("an optional value is written", input(Some("x"), None).optional(), Some("own"), Role::Support, true),
            ("nothing is given", input(None, None).optional(), None, Role::Unwanted, false),
            ("another Secret is named", input(None, Some("theirs")), Some("theirs"), Role::Unwanted, false),
            ("our Secret is handed over", input(None, Some("own")), Some("own"), Role::Referenced, false),
        ] {
            assert_eq!(input.name(), name, "{why}");
            let part = input.part_or_unwanted();
            assert_eq!((part.key.name.as_str(), part.role, part.write_only), ("own", role, is_compared), "{why}");
        }
    }

    #[test]
    fn our_own_name_is_read_back_only_if_the_user_gave_a_name() {
        for (configured, live, expected) in
            [(None, "own", None), (None, "theirs", Some("theirs")), (Some("own"), "own", Some("own"))]
        {
            let mut seen = Draft::<Inputs>::default();
            seen.set_raw(Inputs::SECRET_NAME, live);
            input(None, configured).read_name(&mut seen, Inputs::SECRET_NAME);
            assert_eq!(seen.complete().unwrap().secret_name.as_deref(), expected, "{configured:?} and {live}");
        }
    }
}
