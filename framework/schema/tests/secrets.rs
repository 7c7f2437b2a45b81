//! What follows from the type `Secret`, whatever the field is called and wherever it is.

use std::collections::BTreeMap;

use schema::{Draft, Schema, Secret, Value};
use serde_json::json;

#[derive(Debug, Schema)]
struct Router {
    token: Option<Secret>,
    public_wo: Option<String>,
    attribute: Option<Login>,
    #[schema(block)]
    single: Option<Login>,
    #[schema(block)]
    absent: Option<Login>,
    #[schema(block)]
    repeated: Vec<Login>,
    #[schema(block)]
    labelled: BTreeMap<String, Login>,
}

#[derive(Debug, Schema)]
struct Login {
    user: String,
    password: Option<Secret>,
}

fn configuration() -> Value {
    let login = |user: &str| json!({ "user": user, "password": format!("hunter2-{user}") });
    Value::from(&json!({
        "token": "hunter2",
        "public_wo": "shown",
        "attribute": login("a"),
        "single": login("b"),
        "absent": null,
        "repeated": [login("c"), login("d")],
        "labelled": { "first": login("e"), "second": login("f") },
    }))
}

#[test]
fn the_type_makes_an_attribute_write_only_and_the_name_does_not() {
    let write_only = Router::block().fields.iter().filter(|field| field.is_write_only());
    assert_eq!(write_only.map(|field| field.name).collect::<Vec<_>>(), ["token", "attribute"]);
}

#[test]
fn secrets_leave_every_sort_of_block_and_come_back_to_their_own() {
    let mut state = Router::block().without_secrets(&configuration());
    let text = state.to_json().to_string();
    assert!(!text.contains("hunter2") && text.contains("shown") && text.contains(r#""user":"f""#), "{text}");
    Router::block().copy_secrets(&configuration(), &mut state);
    assert_eq!(state.to_json(), configuration().to_json());
    for placeholder in [Value::Null, Value::Unknown] {
        assert_eq!(Router::block().without_secrets(&placeholder), placeholder);
    }
}

#[test]
fn debug_output_holds_no_secret() {
    let draft = Draft::<Router>::new(configuration());
    let printed = format!("{:?} {draft:#?} {:?}", configuration(), draft.complete().unwrap());
    assert!(!printed.contains("hunter2") && printed.contains("password"), "{printed}");
}
