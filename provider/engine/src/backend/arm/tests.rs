//! Whose each object of a bundle is, and the order in which parts are worked on.

use std::sync::Mutex;

use schema::{Diagnostic, Importable, Text};
use serde_json::{Value as Json, json};

use super::bundle::Bundle;
use super::marks::{self, ATTEMPT, UNFINISHED};
use super::order::concurrently;
use super::{Inventory, Part};
use crate::azure::kind::{PUBLIC_IP, ROLE_ASSIGNMENT, SECURITY_GROUP, SUBNET, VIRTUAL_NETWORK, group};
use crate::azure::{Account, Key, Object};
use crate::values::Guid;
use crate::{Ownership, Pending, Progress};

const OURS: Option<&str> = Some("infra-1");
/// Another resource of the same type.
const SIBLING: Option<&str> = Some("infra-2");
const OTHER_TYPE: Option<&str> = Some("iam-3");

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Creating,
    Created,
    Imported,
}
use Origin::{Created, Creating, Imported};

fn guid(digit: char) -> Guid {
    Guid::parse(&digit.to_string().repeat(32)).unwrap()
}

fn resource_group() -> Key {
    group(&guid('1'), "group")
}

fn address() -> Key {
    PUBLIC_IP.under(&resource_group().id, "address")
}

fn network() -> Key {
    VIRTUAL_NETWORK.under(&resource_group().id, "network")
}

fn subnet() -> Key {
    SUBNET.under(&network().id, "subnet")
}

fn wanted(key: Key) -> Part {
    Part::new(key, json!({}))
}

fn grant(principal: Option<char>) -> Part {
    Part::grant(&resource_group().id, "reader", principal.map(guid).as_ref(), "the principal")
}

/// The assignment that `grant` makes, under another name.
fn renamed_grant(principal: char) -> Part {
    Part::new(ROLE_ASSIGNMENT.under(&resource_group().id, "other-name"), grant(Some(principal)).body)
}

fn bundle(origin: Origin, parts: Vec<Part>) -> Bundle {
    let attempt = (origin != Imported).then(|| "attempt".to_owned());
    Bundle {
        main: address(),
        parts,
        owner: OURS.unwrap().to_owned(),
        tags: marks::Tags::new(),
        ownership: Ownership {
            attempt,
            pending: (origin == Creating).then_some(Pending::Create),
            ..Ownership::default()
        },
        importable: Importable { resource_type: "infra", id: address().id.to_string() },
    }
}

/// The object of `part`, marked as made by `owner`.
fn made(part: &Part, owner: Option<&str>) -> (Key, Object) {
    let mut body = part.body.clone();
    crate::values::put(&mut body, "", json!({ "id": part.key.id, "name": part.key.id.name() }));
    owner.into_iter().for_each(|owner| marks::set_owner(part.key.kind, &mut body, owner));
    (part.key.clone(), Object::new(body))
}

fn inventory(objects: impl IntoIterator<Item = (Key, Object)>) -> Inventory {
    let mut live = Inventory::new(Account { subscription: guid('1'), tenant: guid('1'), cloud: "" });
    objects.into_iter().for_each(|(key, object)| live.record(&key, Some(object)));
    live
}

#[test]
fn an_object_is_foreign_unless_we_marked_or_imported_it() {
    let exclusive = || wanted(resource_group()).exclusive();
    #[rustfmt::skip]
    let cases = [
        ("it bears our mark", Created, wanted(address()), OURS, false, false),
        ("it bears another's mark", Created, wanted(address()), SIBLING, true, true),
        ("somebody made it by hand", Created, wanted(address()), None, true, true),
        ("an import takes what nobody has marked", Imported, wanted(address()), None, false, false),
        ("an import does not take another's", Imported, wanted(address()), SIBLING, true, true),
        ("an import does not take an object only to delete it", Imported, Part::unwanted(address()), None, true, true),
        ("an import shares the user's group, and never owns it", Imported, wanted(resource_group()), None, true, false),
        ("a subnet takes no mark, so its network decides", Created, wanted(subnet()), None, false, false),
        ("anybody's role assignment will do", Created, grant(Some('2')), None, true, false),
        ("a sibling's group of the same derived name is a collision", Creating, exclusive(), SIBLING, true, true),
        ("another type's group is there to be shared", Creating, exclusive(), OTHER_TYPE, true, false),
        ("a collision is refused only at create", Created, exclusive(), SIBLING, true, false),
    ];
    for (reason, origin, part, owner, is_foreign, is_in_the_way) in cases {
        let (bundle, (_, found)) = (bundle(origin, vec![part.clone()]), made(&part, owner));
        assert_eq!(
            (bundle.is_foreign(&part, &found), bundle.is_taken(&part, &found)),
            (is_foreign, is_in_the_way),
            "{reason}"
        );
    }
}

#[test]
fn only_our_own_objects_are_ever_deleted() {
    let (ip, net, sub, our_group) = (wanted(address()), wanted(network()), wanted(subnet()), wanted(resource_group()));
    let (old_grant, upstreams) = (renamed_grant('3'), grant(Some('2')).known_upstream_as("other-name".into()));
    let users_network = Part::referenced(network());
    #[rustfmt::skip]
    let cases = [
        ("a marked part is ours", Created, vec![&ip], vec![made(&ip, OURS)], vec!["address"]),
        ("a missing part is not listed", Created, vec![&ip], vec![], vec![]),
        ("another's object of the same name is not", Created, vec![&ip], vec![made(&ip, SIBLING)], vec![]),
        ("a group has rules of its own", Created, vec![&our_group], vec![made(&our_group, OURS)], vec![]),
        ("a subnet goes with our network", Created, vec![&net, &sub], vec![made(&net, OURS), made(&sub, None)], vec!["network", "subnet"]),
        ("and stays with another's", Created, vec![&net, &sub], vec![made(&net, SIBLING), made(&sub, None)], vec![]),
        ("our subnet may be in the user's network", Imported, vec![&users_network, &sub], vec![made(&net, None), made(&sub, None)], vec!["subnet"]),
        ("an earlier principal's assignment is found by its mark", Created, vec![], vec![made(&old_grant, OURS)], vec!["other-name"]),
        ("an import takes the upstream tool's assignment", Imported, vec![&upstreams], vec![made(&old_grant, None)], vec!["other-name"]),
        ("a create does not", Created, vec![&upstreams], vec![made(&old_grant, None)], vec![]),
    ];
    for (reason, origin, parts, objects, expected) in cases {
        let own = bundle(origin, parts.into_iter().cloned().collect()).own(&inventory(objects));
        assert_eq!(Vec::from_iter(own.iter().map(|part| part.key.id.name())), expected, "{reason}");
    }
}

#[test]
fn an_object_is_needed_while_any_part_may_use_it() {
    #[rustfmt::skip]
    let cases = [
        ("it is wanted", wanted(address()), wanted(address()), true),
        ("it is no longer wanted", Part::unwanted(address()), wanted(address()), false),
        ("it is no longer listed", wanted(network()), wanted(address()), false),
        ("the user now names it as their own", Part::referenced(address()), wanted(address()), true),
        ("it is wanted, though its body is not known yet", Part::undetermined(address()), wanted(address()), true),
        ("it grants the wanted role under another name", grant(Some('2')), renamed_grant('2'), true),
        ("it grants the role to an earlier principal", grant(Some('2')), renamed_grant('3'), false),
        ("no assignment goes while the principal is unknown", grant(None), renamed_grant('3'), true),
    ];
    for (reason, part, existing, expected) in cases {
        let live = inventory([made(&existing, OURS)]);
        assert_eq!(bundle(Created, vec![part]).needs(&existing.key, &live), expected, "{reason}");
    }
}

#[test]
fn the_marks_are_read_from_the_main_part_or_else_from_its_parent() {
    use Progress::{Finished, Held, Unfinished};
    let flag_of = |name: &str| format!("{UNFINISHED}_{name}");
    #[rustfmt::skip]
    let cases = [
        ("a finished create leaves only its ID", address(), json!({ ATTEMPT: "a" }), (Some("a"), Finished, false)),
        ("a running or killed create leaves the flag", address(), json!({ ATTEMPT: "a", UNFINISHED: "true" }), (Some("a"), Unfinished, false)),
        ("a failed create is held", address(), json!({ ATTEMPT: "a", UNFINISHED: "true_held" }), (Some("a"), Held, false)),
        ("a claim does not change the owner", address(), json!({ ATTEMPT: "a_claimed_by_b", UNFINISHED: "true" }), (Some("a"), Unfinished, false)),
        ("an object that could be marked and is not was made by hand", address(), json!({}), (None, Finished, false)),
        ("a subnet's flag is on its network, and holds the ID", subnet(), json!({ flag_of("subnet"): "a_held" }), (Some("a"), Held, false)),
        ("another subnet's flag does not count", subnet(), json!({ flag_of("other"): "a", ATTEMPT: "b" }), (None, Finished, true)),
    ];
    for (reason, main, tags, expected) in cases {
        let bundle = Bundle { main, ..bundle(Created, vec![Part::referenced(network())]) };
        let tagged = Object::new(json!({ "tags": tags }));
        let live = inventory([(address(), tagged.clone()), (network(), tagged), made(&wanted(subnet()), None)]);
        let marks = bundle.marks(&live).unwrap();
        assert_eq!((marks.attempt.as_deref(), marks.progress, marks.unmarked), expected, "{reason}");
        assert!(bundle.marks(&inventory([])).is_none());
    }
}

#[tokio::test]
async fn a_part_waits_for_what_it_needs_and_a_failure_starts_nothing_more() {
    let rules = SECURITY_GROUP.under(&resource_group().id, "rules");
    // Azure respells IDs, so the reference is in another letter case.
    let guarded_subnet = Part::new(subnet(), json!({ "properties": [{ "id": rules.id.to_uppercase() }] }));
    let parts = [guarded_subnet, wanted(network()), wanted(rules), wanted(resource_group())];
    for (reason, failing, expected) in [
        ("a parent and a referenced part come first", "", vec!["group", "network", "rules", "subnet"]),
        ("nothing is made in a group that failed", "group", vec!["group"]),
        ("a failed part stops what refers to it, and running work ends", "rules", vec!["group", "network", "rules"]),
    ] {
        let (finished, mut live) = (Mutex::new(Vec::new()), inventory([]));
        let work = async |part: &Part, _| {
            let name = part.key.id.name();
            finished.lock().unwrap().push(name.to_owned());
            if name == failing { Err(Diagnostic::invalid(name)) } else { Ok(Some(Object::new(Json::Null))) }
        };
        let outcome = concurrently(parts.iter().collect(), Part::depends_on, &mut live, work).await;
        assert_eq!(outcome.err().map(|error| error.detail).unwrap_or_default(), failing, "{reason}");
        let mut finished = finished.into_inner().unwrap();
        // The network and the rules run concurrently, in either order.
        finished.get_mut(1..3).into_iter().for_each(<[String]>::sort);
        assert_eq!(finished, expected, "{reason}");
        assert_eq!(live.all().count(), expected.len() - usize::from(!failing.is_empty()), "{reason}");
    }
}
