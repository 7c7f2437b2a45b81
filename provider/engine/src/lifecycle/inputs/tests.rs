use std::collections::BTreeMap;

use schema::{Schema, Value};
use serde_json::{Value as Json, json};

use super::*;
use crate::values::Quantity;

#[derive(Schema)]
#[schema(at_most_one_of(size, size_name))]
struct Thing {
    size: Option<Quantity>,
    size_name: Option<String>,
    #[schema(default = false)]
    repair: bool,
    labels: BTreeMap<String, String>,
    #[schema(block)]
    disk: Disk,
    #[schema(block)]
    part: BTreeMap<String, Disk>,
}

#[derive(Schema)]
struct Disk {
    #[schema(immutable, default = "8Gi")]
    size: Quantity,
    #[schema(default = 2)]
    copies: u32,
}

fn value(json: Json) -> Value {
    Value::from(&json)
}

const EVERYTHING: &str = "*";

fn plan(config: Json, prior: Json, unconfigured: &[&str]) -> (Json, Inherited) {
    let paths = unconfigured.iter().filter(|path| **path != EVERYTHING).map(ToString::to_string).collect();
    let (prior, unconfigured) = (value(prior), Unconfigured { everything: unconfigured.contains(&EVERYTHING), paths });
    let existing = Existing { stated: &prior, effective: &prior, unconfigured: &unconfigured };
    let (planned, inherited) = propose(Thing::block(), &value(config), existing);
    (planned.to_json(), inherited)
}

fn refresh(prior: Json, seen: Json) -> (Json, Vec<String>) {
    let (state, drift) = refresh_inputs(Thing::block(), &value(prior), &value(seen), Scope::Managed(&Inherited::new()));
    (state.to_json(), drift)
}

#[test]
fn a_removed_attribute_goes_and_a_respelled_one_stays() {
    let (planned, inherited) = plan(json!({ "size": "1024Mi" }), json!({ "size": "1Gi", "repair": true }), &[]);
    assert_eq!((&planned["size"], &planned["repair"], inherited.len()), (&json!("1Gi"), &json!(false), 0));
}

#[test]
fn what_an_import_found_is_kept_until_the_configuration_says_otherwise() {
    let found =
        json!({ "size_name": "large", "repair": true, "disk": { "size": "8Gi", "copies": 3 }, "part": { "a": {} } });
    let (planned, inherited) = plan(json!({ "size": "1Gi" }), found, &[EVERYTHING]);
    assert_eq!((&planned["repair"], &planned["size_name"], &planned["disk"]), (&json!(true), &Json::Null, &Json::Null));
    assert_eq!(Vec::from_iter(inherited.keys()), ["disk.copies", "part[\"a\"]", "repair"]);
    let effective = overlay(Thing::block(), &value(planned), &inherited).to_json();
    assert_eq!((&effective["disk"]["copies"], &effective["part"]), (&json!(3), &json!({ "a": {} })));
}

#[test]
fn the_default_of_an_immutable_attribute_applies_at_create_only() {
    let prior = json!({ "disk": { "size": "16Gi", "copies": 2 } });
    assert_eq!(plan(json!({ "disk": {} }), Json::Null, &[]).0["disk"]["size"], "8Gi");
    assert_eq!(plan(json!({ "disk": {} }), prior.clone(), &[]).0["disk"]["size"], "16Gi");
    assert_eq!(plan(json!({}), prior, &[]).1["disk.size"], "\"16Gi\"");
}

#[test]
fn what_others_add_is_not_drift_but_a_change_to_a_default_is() {
    let seen = json!({ "size_name": "theirs", "labels": { "ours": "2", "theirs": "1" }, "disk": { "copies": 5 } });
    let (state, drift) = refresh(json!({ "labels": { "ours": "1" } }), seen);
    assert_eq!((&state["size_name"], &state["labels"], drift.len()), (&Json::Null, &json!({ "ours": "2" }), 0));
    assert_eq!(state["disk"], json!({ "size": null, "copies": 5 }));
    assert_eq!(refresh(json!({}), json!({ "disk": { "size": "8192Mi" } })).0["disk"], Json::Null);
}

#[test]
fn an_invalid_live_value_stays_out_of_the_state_and_is_named() {
    let (state, drift) = refresh(json!({ "size": "1Gi" }), json!({ "size": "banana" }));
    assert_eq!(state["size"], "1Gi");
    assert!(drift[0].starts_with("size: \"banana\" is not valid"), "{drift:?}");
}

#[test]
fn a_half_made_update_claims_both_versions() {
    let prior = value(json!({ "size": "1Gi", "part": { "old": {} } }));
    let planned = value(json!({ "size": "2Gi", "labels": { "new": "1" }, "part": { "new": {} } }));
    let both = union(Thing::block(), &prior, &planned).to_json();
    assert_eq!((&both["size"], &both["labels"]), (&json!("1Gi"), &json!({ "new": "1" })));
    assert_eq!(both["part"], json!({ "old": {}, "new": {} }));
}

#[test]
fn an_unknown_immutable_input_matches_anything() {
    let prior = Immutables::of(Thing::block(), &value(json!({})));
    let mut next = value(json!({ "disk": { "size": "9Gi" } }));
    assert!(!prior.matches(&Immutables::of(Thing::block(), &next).fingerprint()));
    next.set("disk", Value::Unknown);
    let next = Immutables::of(Thing::block(), &next);
    assert!(prior.matches(&next.fingerprint()) && !prior.changes(&next)[0].to.is_known());
}
