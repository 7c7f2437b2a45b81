//! Digests of inputs, which tell whether the inputs have changed without storing them. They are taken from states and
//! plans, which hold no write-only input, so no digest covers a secret.

use std::collections::BTreeMap;

use schema::{Block, Value};
use uuid::Uuid;

pub fn digest(value: &Value) -> String {
    Uuid::new_v5(&Uuid::NAMESPACE_OID, value.to_json().to_string().as_bytes()).to_string()
}

/// One digest of all inputs. Inputs that differ only in spelling have the same digest.
pub fn digest_of_inputs(block: &Block, inputs: &Value) -> String {
    let meanings = block.inputs().map(|field| (field.name.to_owned(), field.canonical(inputs.get(field.name))));
    digest(&meanings.filter(|(_, meaning)| !meaning.is_null()).collect())
}

/// A digest of each input that is known, by the input's name.
pub fn digests_by_field(block: &Block, inputs: &Value) -> BTreeMap<String, String> {
    let known = block.inputs().filter(|field| inputs.get(field.name).is_known());
    known.map(|field| (field.name.to_owned(), digest(&field.canonical(inputs.get(field.name))))).collect()
}
