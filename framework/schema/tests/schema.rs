//! `#[derive(Schema)]` as a provider's author uses it.

use std::collections::{BTreeMap, BTreeSet};

use schema::{Choice, Draft, Presence, Schema, Secret, Typed, Value};
use serde_json::json;

/// A team of
/// workers.
#[derive(Debug, PartialEq, Schema)]
#[schema(exactly_one_of(token_wo, token_name))]
struct Team {
    /// Its name.
    #[schema(identity, max = 8)]
    name: String,
    /// When it works.
    #[schema(default = ["day"])]
    shifts: BTreeSet<Shift>,
    token_wo: Option<Secret<std::net::IpAddr>>,
    token_name: Option<String>,
    #[schema(block)]
    size: Size,
    #[schema(block)]
    squad: BTreeMap<String, Size>,
}

#[derive(Debug, PartialEq, Schema)]
struct Size {
    #[schema(default = 1, check = not_above(max))]
    min: u8,
    #[schema(default = 3)]
    max: u8,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Choice)]
enum Shift {
    #[schema(rename = "day")]
    Day,
    Night,
}

fn not_above(min: &u8, max: &u8) -> Result<(), String> {
    if min > max { Err(format!("must not exceed {max}.")) } else { Ok(()) }
}

fn team(more: serde_json::Value) -> Value {
    let mut config = Value::from(&json!({ "name": "a", "token_name": "t" }));
    config.extend(Value::from(&more));
    config
}

fn problems(config: &Value) -> Vec<String> {
    Team::block().validate(config).into_iter().map(|problem| problem.message()).collect()
}

#[test]
fn the_struct_gives_the_schema_and_its_docs() {
    let block = Team::block();
    let field = |name| block.field(name).unwrap();
    assert_eq!(block.doc, "A team of workers.");
    assert_eq!(field("name").presence, Presence::Required);
    assert!(field("name").behaviour.immutable && field("token_wo").is_write_only() && field("squad").block);
    assert_eq!(field("shifts").description(), "When it works. Values: `day`, `Night`. Default: `[\"day\"]`.");
}

#[test]
fn what_is_left_out_decodes_to_its_default() {
    let decoded = Team::decode(&team(json!({}))).unwrap();
    assert_eq!((&decoded.shifts, &decoded.size), (&[Shift::Day].into(), &Size { min: 1, max: 3 }));
    assert_eq!(Team::decode(&decoded.encode()).unwrap(), decoded);
}

#[test]
fn every_mistake_is_reported_at_its_attribute() {
    let config = team(
        json!({ "name": "much too long", "shifts": ["noon"], "squad": { "b": { "min": 5 }, "c": { "max": 1.5 } } }),
    );
    assert_eq!(
        problems(&config),
        [
            "name: must have at most 8 character(s), not 13.",
            "shifts: \"noon\" is not valid: expected one of day, Night.",
            "squad[\"b\"].min: must not exceed 3.",
            "squad[\"c\"].max: must be a whole number from 0 to 255.",
        ]
    );
}

#[test]
fn a_check_waits_until_its_inputs_are_known() {
    let mut config = team(json!({ "size": { "min": 5 } }));
    config.entry("size").set("max", Value::Unknown);
    config.set("token_wo", Value::Unknown);
    assert_eq!(problems(&config), [""; 0]);
    let draft = Draft::<Team>::new(config);
    assert_eq!((draft.part(Team::SIZE).get(Size::MIN), draft.part(Team::SIZE).get(Size::MAX)), (Some(5), None));
    assert!(draft.complete().is_err());
}

#[test]
fn alternatives_exclude_each_other_and_a_bad_secret_is_not_quoted() {
    assert_eq!(problems(&team(json!({ "token_name": null }))), ["Set one of `token_wo`, `token_name`."]);
    assert_eq!(
        problems(&team(json!({ "token_wo": "hunter2" }))),
        [
            "token_wo: the value is not valid: expected an IPv4 or IPv6 address.",
            "token_name: `token_wo` and `token_name` cannot both be set. Remove one.",
        ]
    );
}

#[test]
fn values_compare_by_meaning() {
    let shifts = Team::block().field("shifts").unwrap();
    assert!(shifts.same(&["night", "DAY"].into(), &["day", "Night"].into()));
    assert!(shifts.same(&Value::Null, &["day"].into()));
    assert!(!shifts.same(&Value::Null, &Value::List(Vec::new())));
    assert!(!shifts.same(&Value::Unknown, &Value::Unknown));
}
