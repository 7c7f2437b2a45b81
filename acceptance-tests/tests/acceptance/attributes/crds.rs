//! The schemas agree with upstream's CRDs. These tests need no server.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use acceptance_tests::*;
use engine::values::put;
use regex::Regex;
use sandbox::kinds::Origin;
use schema::{Diagnostics, Primitive, Type};
use tfplugin::{Call, Stored};

use super::catalogue::{self, Attribute, CLUSTER, POOL, PROVIDER};
use super::places::{self, Place};
use super::reviewed;
use super::scenarios::{self, PLATFORMS};

/// The schema of a kind's objects. Every CRD leaves `metadata` to the API server.
fn schema_of(kind: Kind) -> Value {
    let crd = upstream_objects(&format!("crds/{}.yaml", kind.plural)).remove(0);
    let version = crd.items("/spec/versions").iter().find(|version| version["name"] == kind.version());
    let mut schema = version.expect("the CRD has our version")["schema"]["openAPIV3Schema"].clone();
    let (text, map) = (json!({"type": "string"}), json!({"additionalProperties": {"type": "string"}}));
    schema["properties"]["metadata"]["properties"] = json!({"name": text, "labels": map, "annotations": map});
    schema
}

/// The part of a schema at a dotted path; null if there is none.
fn descend<'a>(schema: &'a Value, path: &str) -> &'a Value {
    path.split_terminator('.').fold(schema, |part, step| match part.get("items") {
        Some(item) if step.parse::<usize>().is_ok() => item,
        _ => part["properties"].get(step).unwrap_or(&part["additionalProperties"]),
    })
}

#[test]
#[ignore = "needs upstream/crds"]
fn every_mapped_field_is_in_the_crd_with_its_type_and_choices() {
    let (mut schemas, mut faults, mut checked) = (HashMap::new(), Vec::new(), 0);
    let resources = PROVIDER.resources.keys().filter(|resource| places::main_kind(resource).is_some());
    for field in resources.flat_map(|resource| catalogue::fields(resource)) {
        let fault = match places::of(&field) {
            Some(Place { kind, path }) if kind.origin != Origin::BuiltIn => {
                checked += 1;
                check_field(&field, schemas.entry(kind).or_insert_with(|| schema_of(kind)), &path).err()
            }
            None if field.field().behaviour.at.is_some() => Some("add its block to PLACED_BY_CODE".into()),
            _ => None,
        };
        faults.extend(fault.map(|fault| format!("{} {}: {fault}", field.resource, field.path)));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(checked > 100, "only {checked} fields have an `at` path");
}

fn check_field(attribute: &Attribute, schema: &Value, path: &str) -> Result<(), String> {
    let (start, wrapper) = path.split_once('[').unwrap_or((path, ""));
    let place = descend(schema, start);
    let fit = match (wrapper.split_once("]."), &attribute.field().ty) {
        (Some(("", member)), Type::List(item) | Type::Set(item)) => fits(item, descend(&place["items"], member)),
        (Some((key, member)), Type::Map(key_type, item)) => {
            fits(&Type::Scalar(*key_type), descend(&place["items"], key))
                .and(fits(item, descend(&place["items"], member)))
        }
        (Some(_), _) => Err("the path does not suit the attribute's type".into()),
        // The API has this list as one text, with commas.
        (None, ty) if attribute.path == "proxy.no_proxy" => fits(ty.innermost(), place),
        (None, ty) if ty.body().is_some() => fits(ty.innermost(), place),
        (None, ty) => fits(ty, place),
    };
    fit.map_err(|fault| format!("at {path}, {fault}"))
}

fn fits(ty: &Type, schema: &Value) -> Result<(), String> {
    let scalar = match ty {
        _ if schema.is_null() => return Err("the CRD has nothing".into()),
        _ if schema["x-kubernetes-preserve-unknown-fields"] == true => return Ok(()),
        Type::List(item) | Type::Set(item) => return fits(item, &schema["items"]),
        Type::Map(_, item) => return fits(item, &schema["additionalProperties"]),
        Type::Object(_) => return Ok(()),
        Type::Scalar(scalar) => scalar,
    };
    let types: &[_] = match scalar.primitive {
        Primitive::String => &["string", ""],
        Primitive::Number => &["integer", "number", ""],
        Primitive::Bool => &["boolean"],
    };
    if !types.contains(&schema.text("/type")) {
        return Err(format!("the CRD's type is {}", schema["type"]));
    }
    let allowed = schema.items("/enum");
    let stray = scalar.choices.iter().find(|choice| !allowed.is_empty() && !allowed.contains(&json!(choice)));
    stray.map_or(Ok(()), |choice| Err(format!("the CRD allows {}, and not {choice}", schema["enum"])))
}

/// The paths under `spec` that a rule compares with their old value, less those of other platforms.
fn frozen_paths(schema: &Value) -> BTreeSet<String> {
    fn collect(schema: &Value, path: &str, comparison: &Regex, found: &mut BTreeSet<String>) {
        for rule in schema.items("/x-kubernetes-validations") {
            let members = comparison.captures_iter(rule.text("/rule")).map(|captures| captures[1].to_owned());
            found.extend(members.map(|member| format!("{path}{member}")));
        }
        for (name, member) in schema["properties"].as_object().into_iter().flatten() {
            let is_ours = name == "type" || PLATFORMS.iter().any(|platform| platform.eq_ignore_ascii_case(name));
            if path != "spec.platform" || is_ours {
                collect(member, &format!("{path}.{name}"), comparison, found);
            }
        }
        schema.get("items").into_iter().for_each(|item| collect(item, &format!("{path}.0"), comparison, found));
    }
    let mut found = BTreeSet::new();
    collect(descend(schema, "spec"), "spec", &Regex::new(r"\bself([.\w]*) == oldSelf\b").unwrap(), &mut found);
    found
}

#[test]
#[ignore = "needs upstream/crds"]
fn what_the_crds_hold_immutable_no_plan_lets_change() {
    let (clusters, pools) = (schema_of(HOSTED_CLUSTER), schema_of(NODE_POOL));
    let mut faults = Vec::new();
    for (resource, block, schema) in [(CLUSTER, "", &clusters), (CLUSTER, "node_pool.", &pools), (POOL, "", &pools)] {
        let mut attributes = catalogue::attributes(resource);
        attributes.retain(|it| it.path.starts_with("node_pool.") != block.is_empty());
        let extra_spec = attributes.iter().find(|it| it.short_path() == "extra_spec").unwrap();
        let frozen = frozen_paths(schema);
        assert!(frozen.contains("spec.platform.type"), "the rules were not understood: {frozen:?}");
        assert!(!refuses_change(extra_spec, "spec.unruled"), "{resource} refuses any extra_spec");
        for path in frozen {
            let overlaps = |own: String| {
                let (own, path) = (format!("{}.", own.split('[').next().unwrap()), format!("{path}."));
                own.starts_with(&path) || path.starts_with(&own)
            };
            let setters = attributes.iter().filter(|it| places::of(it).is_some_and(|place| overlaps(place.path)));
            let free = setters.filter(|it| !it.is_immutable() && !reviewed::covers(it));
            let free = free.chain((!refuses_change(extra_spec, &path)).then_some(extra_spec));
            faults.extend(free.map(|attribute| format!("{resource}: {} can change {path}", attribute.path)));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Whether `extra_spec` is refused the path outright, or else a change to it. The provider is not configured.
fn refuses_change(extra_spec: &Attribute, path: &str) -> bool {
    let resource = extra_spec.resource;
    let handler = &PROVIDER.resources[resource];
    let base = scenarios::subjects(resource, "clusters").into_iter().find(|it| it.name.ends_with("growing")).unwrap();
    let [before, after] = ["before", "after"].map(|value| {
        let (mut object, mut config) = (json!({}), base.first_config());
        put(&mut object, path, json!(value));
        extra_spec.set(&mut config, json!(object["spec"].to_string()));
        schema::Value::from(&config)
    });
    let call = Call::new(Arc::new((PROVIDER.configure)(schema::Value::Unknown)), Default::default());
    let plan = |prior, config| sandbox::runtime().block_on(handler.plan(&call, prior, config));
    let mut found: Diagnostics = handler.schema().validate(&before);
    if !found.has_errors() {
        let mut state = plan(Stored::default(), before).unwrap().stored.state.without_unknowns();
        state.set("ownership", &json!({"attempt": "made"}));
        found.add(plan(Stored { state, private: Vec::new() }, after).err());
        found.add(call.reported());
    }
    found.has_errors() && found.into_iter().any(|it| it.path.to_string().ends_with("extra_spec"))
}
