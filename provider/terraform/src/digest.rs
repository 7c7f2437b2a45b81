//! Telling whether inputs are the same as before, without keeping them. A state or a plan holds no write-only input,
//! so no digest covers a secret.

use std::collections::BTreeMap;

use schema::{Block, Value};
use uuid::Uuid;

pub fn digest(value: &Value) -> String {
    Uuid::new_v5(&Uuid::NAMESPACE_OID, value.to_json().to_string().as_bytes()).to_string()
}

/// The digest of the meaning of all of the inputs.
pub fn digest_of_inputs(block: &Block, inputs: &Value) -> String {
    let meanings = block.inputs().map(|field| (field.name.to_owned(), field.canonical(inputs.get(field.name))));
    digest(&meanings.filter(|(_, meaning)| !meaning.is_null()).collect())
}

/// The digest of the meaning of each input that is known.
pub fn digests_by_field(block: &Block, inputs: &Value) -> BTreeMap<String, String> {
    let known = block.inputs().filter(|field| inputs.get(field.name).is_known());
    known.map(|field| (field.name.to_owned(), digest(&field.canonical(inputs.get(field.name))))).collect()
}
