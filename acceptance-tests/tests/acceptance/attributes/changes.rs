//! Every attribute is set, changed and removed, or else the plan shows that it cannot be.

use std::collections::BTreeSet;

use acceptance_tests::*;
use schema::Presence;

use super::catalogue::{self, Attribute, CLUSTER, POOL};
use super::live::Live;
use super::reviewed;
use super::samples::{NAMES, NEWEST_RELEASE};
use super::scenarios::{self, PLATFORMS, STAGES, Subject};

fn every_attribute_of_a_cluster_changes_in_place_or_is_refused(cli: Cli) {
    let test = prepared(cli);
    let subjects = scenarios::subjects(CLUSTER, &test.namespace);
    pass_through_stages(&test, &subjects, |test| {
        let errors = test.plan_fails().errors();
        let refusals = errors.iter().map(|error| {
            assert!(error.mentions(&["needs a replacement", "cannot change in place"]), "not a refusal: {error:?}");
            format!("{} {}", error.address, error.detail.split(':').next().unwrap().replace("[\"default\"]", ""))
        });
        refusals.collect()
    });
}

fn every_attribute_of_a_pool_changes_in_place_or_replaces_it(cli: Cli) {
    let test = prepared(cli);
    let hosts = PLATFORMS.map(|platform| scenarios::bare_cluster(platform, &test.namespace));
    let owner = test.sibling();
    configure(owner.config(""), &hosts, |host| {
        let mut config = host.first_config();
        config.merge(&json!({"release_image": NEWEST_RELEASE}));
        config
    });
    owner.apply();
    pass_through_stages(&test, &scenarios::subjects(POOL, &test.namespace), |test| {
        let plan = test.plan();
        let causes = plan.json().items("/resource_changes").iter().flat_map(|change| {
            change.items("/change/replace_paths").iter().map(|steps| {
                let steps: Vec<_> = steps.items("").iter().map(|step| step.text("")).collect();
                format!("{} {}", change.text("/address"), steps.join("."))
            })
        });
        causes.collect()
    });
}

on_both_clis!(
    every_attribute_of_a_cluster_changes_in_place_or_is_refused,
    every_attribute_of_a_pool_changes_in_place_or_replaces_it,
);

#[test]
fn the_scenarios_set_change_and_remove_every_attribute() {
    let mut gaps = Vec::new();
    for resource in [CLUSTER, POOL] {
        let subjects = scenarios::subjects(resource, "clusters");
        for attribute in catalogue::attributes(resource) {
            let holders = subjects.iter().filter(|it| it.attributes.iter().any(|own| own.path == attribute.path));
            let moves: BTreeSet<_> = holders.flat_map(|subject| moves(subject, &attribute)).collect();
            let stays = attribute.field().presence == Presence::Required
                || attribute.field().behaviour.identity
                || attribute.is_tied();
            let needed: &[_] = match (reviewed::covers(&attribute), stays) {
                (true, _) => &["set"],
                (false, true) => &["set", "changed"],
                (false, false) => &["set", "added", "changed", "removed"],
            };
            let missing = needed.iter().filter(|it| !moves.contains(*it));
            gaps.extend(missing.map(|missing| format!("{resource}: {} is never {missing}", attribute.path)));
        }
    }
    assert!(gaps.is_empty(), "{}", gaps.join("\n"));
}

fn moves(subject: &Subject, attribute: &Attribute) -> Vec<&'static str> {
    let values: Vec<_> = (0..STAGES).map(|stage| subject.wanted(attribute, stage)).collect();
    let moves = values.windows(2).filter_map(|pair| match pair {
        [None, Some(_)] => Some("added"),
        [Some(_), None] => Some("removed"),
        [before, after] if before != after => Some("changed"),
        _ => None,
    });
    moves.chain(values[0].as_ref().map(|_| "set")).collect()
}

/// A test with the objects that the samples refer to.
pub fn prepared(cli: Cli) -> Test {
    let test = Test::new(cli);
    let keys = format!("{}-keys", test.namespace);
    test.create(NAMESPACE, &keys, json!({}));
    for (namespace, name) in [&test.namespace, &keys].into_iter().flat_map(|it| NAMES.map(|name| (it, name))) {
        let secret = json!({"stringData": {"key": name, ".dockerconfigjson": "{}"}});
        test.sandbox().create(&SECRET.key(namespace, name).object(secret)).unwrap();
        test.sandbox()
            .create(&CONFIG_MAP.key(namespace, name).object(json!({"data": {"ca-bundle.crt": name}})))
            .unwrap();
    }
    test.config("");
    test
}

pub fn configure(test: &Test, subjects: &[Subject], config_of: impl Fn(&Subject) -> Value) {
    let mut resources = Value::Null;
    for subject in subjects {
        resources[subject.scenario.resource][&subject.name] = config_of(subject);
    }
    test.write("subjects.tf.json", format!("{:#}", json!({"resource": resources})));
}

/// `forced` plans, and gives each attribute that forces a replacement, after its resource's address.
fn pass_through_stages(test: &Test, subjects: &[Subject], forced: impl Fn(&Test) -> BTreeSet<String>) {
    let uids = || {
        let objects = [HOSTED_CLUSTER, NODE_POOL].map(|kind| test.sandbox().list(kind, &test.namespace).unwrap());
        objects.concat().iter().map(|object| object.uid().to_owned()).collect::<Vec<_>>()
    };
    apply(test, subjects, 0);
    let created = uids();
    for stage in 1..STAGES {
        // These two have every immutable attribute added, changed or removed.
        if stage == 1 || stage == STAGES - 1 {
            let expected: BTreeSet<_> = subjects.iter().flat_map(|it| impossible(test, it, stage)).collect();
            // Without `allow_replace` and the like.
            let counts = |it: &Attribute| it.is_immutable() || !it.field().behaviour.local;
            configure(test, subjects, |subject| {
                let mut config = subject.config(|it| subject.wanted(it, stage).filter(|_| counts(it)));
                // A pool of another platform with the block of this one would not pass validation.
                if config["platform"].as_str().is_some_and(|platform| platform != subject.scenario.platform) {
                    config.merge(&json!({subject.scenario.platform.to_lowercase(): null}));
                }
                config
            });
            let missed: Vec<_> = expected.difference(&forced(test)).cloned().collect();
            assert!(missed.is_empty(), "at stage {stage}, the plan lets these through:\n{}", missed.join("\n"));
        }
        apply(test, subjects, stage);
        assert_eq!(uids(), created, "stage {stage} replaced an object");
    }
}

fn impossible(test: &Test, subject: &Subject, stage: usize) -> Vec<String> {
    let state = test.state(&subject.address());
    let differs = |attribute: &&Attribute| match subject.wanted(attribute, stage) {
        Some(wanted) => wanted != *attribute.get(&state),
        None => subject.wanted(attribute, 0).is_some() && !attribute.is_kept(),
    };
    // Outside Azure this one reaches no object, so nothing stands against changing it.
    let counts =
        |it: &&Attribute| it.is_immutable() && (it.path != "cluster_subnet_id" || subject.scenario.platform == "Azure");
    let changed = subject.attributes.iter().filter(counts).filter(differs);
    changed.map(|attribute| format!("{} {}", subject.address(), attribute.reported_path())).collect()
}

fn apply(test: &Test, subjects: &[Subject], stage: usize) {
    // A protected pool would refuse the replacements that the next stage plans.
    let protects_pool = |attribute: &Attribute| attribute.resource == POOL && attribute.path == "deletion_protection";
    let config_of =
        |subject: &Subject| subject.config(|it| subject.permitted(it, stage).filter(|_| !protects_pool(it)));
    configure(test, subjects, config_of);
    test.apply();
    let mut faults = Vec::new();
    for subject in subjects {
        let (live, config) = (Live::new(test, subject), config_of(subject));
        for attribute in &subject.attributes {
            let fault = live.check(attribute, &config).err();
            faults.extend(fault.map(|fault| format!("{} {}: {fault}", subject.address(), attribute.path)));
        }
    }
    assert!(faults.is_empty(), "after stage {stage}:\n{}", faults.join("\n"));
}
