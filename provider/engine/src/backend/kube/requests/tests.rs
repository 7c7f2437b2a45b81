use schema::ErrorKind;

use super::marks::{ATTEMPT, MADE_BY, OWNER, PROVISIONAL};
use super::*;
use crate::Pending;
use crate::kubernetes::{CONFIG_MAP, SECRET};

const OURS: &str = "ConfigMap test/main";

fn key(name: &str) -> Key {
    SECRET.key("test", name)
}

fn main_object() -> Desired {
    Desired::new(Role::Main, CONFIG_MAP.key("test", "main"), json!({}))
}

fn part(data: Json) -> Desired {
    Desired::new(Role::Support, key("part"), json!({ "data": data }))
}

fn generated() -> Desired {
    Desired::generated_secret(key("part"), || Ok(json!({ "key": "new" })))
}

/// These parts, and a main object.
fn objects(parts: impl IntoIterator<Item = Desired>) -> Objects {
    Objects {
        owner: OURS.to_owned(),
        items: parts.into_iter().chain([main_object()]).collect(),
        creates_namespace: false,
    }
}

fn existing(key: Key, mut json: Json) -> Object {
    put(&mut json, "metadata", json!({ "name": key.name, "namespace": key.namespace }));
    Object::new(key.kind, json)
}

/// The live part, with these annotations and this data.
fn live_part(annotations: Json, data: Json) -> Option<Object> {
    Some(existing(key("part"), json!({ "metadata": { "annotations": annotations }, "data": data })))
}

fn our_part(data: Json) -> Option<Object> {
    live_part(json!({ OWNER: OURS, MADE_BY: "first" }), data)
}

fn created() -> Ownership {
    Ownership { attempt: Some("ours".into()), ..Ownership::default() }
}

/// The method and the body of each request for the part, or the kind of the error.
type Sent = Result<Vec<(&'static str, Json)>, ErrorKind>;

fn sent(wanted: Desired, before: Option<&Objects>, live: &Snapshot, ownership: &Ownership) -> Sent {
    let wanted = objects([wanted]);
    let requests = wanted.requests(before, &json!({}), live, ownership).map_err(|error| error.kind)?;
    let of_parts = requests.into_iter().filter(|(role, _)| *role != Role::Main);
    let described = of_parts.map(|(_, request)| match request {
        Request::Create(_, body) => ("POST", body),
        Request::Patch(_, patch) | Request::Edit { after: patch, .. } => ("PATCH", patch),
    });
    Ok(described.collect())
}

fn post(annotations: Json, data: Json) -> Sent {
    Ok(vec![("POST", json!({ "metadata": { "annotations": annotations }, "data": data }))])
}

fn patch_at(path: &str, value: Json) -> Sent {
    Ok(vec![("PATCH", path.rsplit('.').fold(value, |inner, step| json!({ step: inner })))])
}

#[test]
fn a_create_marks_its_parts_and_takes_none_from_others() {
    let creating = Ownership { pending: Some(Pending::Create), ..created() };
    let provisional = || json!({ OWNER: OURS, MADE_BY: "ours", PROVISIONAL: "true" });
    let (data, main_exists, before_main) = (|| json!({ "a": "1" }), true, false);
    #[rustfmt::skip]
    let cases = [
        ("a part is provisional until the main object exists", part(data()), None, before_main, post(provisional(), data())),
        ("and then loses that mark", part(data()), live_part(provisional(), data()), main_exists, patch_at("metadata.annotations", json!({ PROVISIONAL: null }))),
        ("a key is generated", generated(), None, before_main, post(provisional(), json!({ "key": "new" }))),
        ("a leftover key is taken over, and keeps its data", generated(), our_part(data()), main_exists, patch_at("metadata.annotations", json!({ MADE_BY: "ours" }))),
        ("the user's Secret of the same name is left alone", part(data()), live_part(json!({}), data()), before_main, Err(ErrorKind::Conflict)),
        ("so is another resource's part", part(data()), live_part(json!({ OWNER: "other" }), data()), before_main, Err(ErrorKind::Conflict)),
        ("a copy needs its source", Desired::copied_secret(key("part"), key("absent")), None, before_main, Err(ErrorKind::Conflict)),
    ];
    for (reason, wanted, found, has_main, expected) in cases {
        let live = found.into_iter().chain(has_main.then(|| existing(main_object().key, json!({})))).collect();
        assert_eq!(sent(wanted, None, &live, &creating), expected, "{reason}");
    }
}

#[test]
fn an_update_sends_only_what_differs_and_is_ours() {
    let (one, two) = (|| json!({ "a": "1" }), || json!({ "a": "2" }));
    let (created, imported) = (created(), Ownership::default());
    let copy = || Desired::copied_secret(key("part"), key("source"));
    let terminating = json!({ "metadata": { "deletionTimestamp": "now", "annotations": { OWNER: OURS } } });
    let (nothing, unmark) = (|| Ok(Vec::new()), json!({ OWNER: null, MADE_BY: null }));
    #[rustfmt::skip]
    let cases = [
        ("an unchanged part needs no request", &created, part(one()), part(one()), our_part(one()), nothing()),
        ("a change leaves the record of who made the part", &created, part(one()), part(two()), our_part(one()), patch_at("data", two())),
        ("a dropped entry goes, and another's entry stays", &created, part(json!({ "a": "1", "b": "1" })), part(one()), our_part(json!({ "a": "1", "b": "1", "c": "1" })), patch_at("data", json!({ "b": null }))),
        ("a missing part is made again", &created, part(one()), part(one()), None, post(json!({ OWNER: OURS, MADE_BY: "ours" }), one())),
        ("a lost key is not", &created, generated(), generated(), None, nothing()),
        ("a copy follows its source, and loses what that lacks", &created, copy(), copy(), our_part(json!({ "a": "1", "b": "1" })), patch_at("data", json!({ "a": "2", "b": null }))),
        ("a part that is being deleted is not patched", &created, part(one()), part(two()), Some(existing(key("part"), terminating)), Err(ErrorKind::Conflict)),
        ("an import takes over an unmarked part", &imported, part(one()), part(one()), live_part(json!({}), one()), patch_at("metadata.annotations", json!({ OWNER: OURS }))),
        ("but not another resource's main object", &imported, part(one()), part(one()), live_part(json!({ ATTEMPT: "theirs" }), one()), Err(ErrorKind::Conflict)),
        ("a referenced object is never written", &created, part(one()), Desired::referenced(key("part")), our_part(two()), nothing()),
        ("a detached part loses our marks", &created, part(one()), Desired::detached(key("part")), our_part(one()), patch_at("metadata.annotations", unmark)),
        ("another's object keeps its marks", &created, part(one()), Desired::detached(key("part")), live_part(json!({ OWNER: "other" }), one()), nothing()),
    ];
    for (reason, ownership, before, wanted, found, expected) in cases {
        let others = [existing(main_object().key, json!({})), existing(key("source"), json!({ "data": two() }))];
        let live = found.into_iter().chain(others).collect();
        assert_eq!(sent(wanted, Some(&objects([before])), &live, ownership), expected, "{reason}");
    }
}

#[test]
fn a_part_is_obsolete_only_if_it_is_ours_and_no_longer_listed() {
    let (ours, unmarked) = (|| our_part(json!({})), || live_part(json!({}), json!({})));
    let (listed, unwanted) = (|| Some(part(json!({}))), || Some(Desired::unwanted(key("part"))));
    let (created, imported) = (false, true);
    #[rustfmt::skip]
    let cases = [
        ("it is still wanted", created, listed(), listed(), ours(), 0),
        ("the new version drops it", created, listed(), None, ours(), 1),
        ("both versions lead to it, and it is deleted once", created, listed(), unwanted(), ours(), 1),
        ("an unfinished run left it", created, None, unwanted(), ours(), 1),
        ("it is gone already", created, listed(), None, None, 0),
        ("the user now names it as their own", created, listed(), Some(Desired::referenced(key("part"))), ours(), 0),
        ("it is let go", created, listed(), Some(Desired::detached(key("part"))), ours(), 0),
        ("somebody has put their own object in its place", created, listed(), None, unmarked(), 0),
        ("an import owned it without a mark", imported, listed(), None, unmarked(), 1),
        ("an import never listed it", imported, unwanted(), unwanted(), unmarked(), 0),
        ("a generated key may still be needed to decrypt", created, Some(generated()), unwanted(), ours(), 0),
    ];
    for (reason, is_imported, before, wanted, found, expected) in cases {
        let obsolete = objects(wanted).obsolete(Some(&objects(before)), &found.into_iter().collect(), is_imported);
        assert_eq!(obsolete.len(), expected, "{reason}");
    }
}
