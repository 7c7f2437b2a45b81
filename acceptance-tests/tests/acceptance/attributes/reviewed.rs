//! The changes that no flag in the schema describes, because they are refused only from some values to others.

use acceptance_tests::*;

use super::catalogue::{Attribute, CLUSTER};
use super::changes::{configure, prepared};
use super::samples::vault_key;
use super::scenarios::{self, Subject};

/// The subject as it is created, a merge patch of its configuration, the attribute refused, and words of the reason.
fn refusals() -> [(&'static str, Value, &'static str, &'static str); 9] {
    let azure = |patch| json!({"azure": patch});
    let kms = json!({"kms": {"client_id": "33333333-3333-3333-3333-333333333333"}});
    let no_key = json!({"encryption_key_id": null, "previous_encryption_key_id": null});
    let other_vault = vault_key(2).replace("demo", "other");
    [
        ("azure0-growing", azure(json!({"endpoint_access": null})), ACCESS, "from PublicAndPrivate to Public"),
        ("azure1-growing", azure(json!({"endpoint_access": "Private"})), ACCESS, "from Public to Private"),
        ("azure0-growing", azure(json!({"encryption_key_id": vault_key(1), "identities": kms})), KEY, "added"),
        ("azure1-growing", azure(no_key), KEY, "removed"),
        ("azure1-growing", azure(json!({"encryption_key_id": vault_key(3)})), KEY, "previous_encryption_key_id"),
        ("azure1-growing", azure(json!({"encryption_key_id": other_vault})), KEY, "same vault"),
        ("kubevirt1-shrinking", json!({"kubevirt": {"infra_kubeconfig_secret_name": "second"}}), SECRET_NAME, "first"),
        ("agent0-growing", json!({"agent": null, "kubevirt": {}}), "kubevirt", "allow_replace"),
        ("agent0-growing", json!({"agent": {"api_address": "192.0.2.1"}}), ADDRESS, "allow_replace"),
    ]
}

const ACCESS: &str = "azure.endpoint_access";
const KEY: &str = "azure.encryption_key_id";
const SECRET_NAME: &str = "kubevirt.infra_kubeconfig_secret_name";
const ADDRESS: &str = "agent.api_address";

/// Whether this file shows which of the attribute's changes are refused.
pub fn covers(attribute: &Attribute) -> bool {
    refusals().iter().any(|(_, _, path, _)| *path == attribute.path)
}

fn changes_that_would_break_a_cluster_are_refused(cli: Cli) {
    let test = prepared(cli);
    let refusals = refusals();
    let cluster_for = |(index, (name, ..)): (usize, &(&str, Value, &str, &str))| {
        let mut subjects = scenarios::subjects(CLUSTER, &test.namespace).into_iter();
        let mut subject = subjects.find(|subject| subject.name == *name).unwrap();
        subject.name = format!("case{index}");
        subject
    };
    let subjects: Vec<_> = refusals.iter().enumerate().map(cluster_for).collect();
    configure(&test, &subjects, Subject::first_config);
    test.apply();

    let cases = || subjects.iter().zip(&refusals);
    configure(&test, &subjects, |subject| {
        let mut config = subject.first_config();
        cases().filter(|(own, _)| own.name == subject.name).for_each(|(_, (_, patch, ..))| config.merge(patch));
        config
    });
    let plan = test.plan_fails();
    for (subject, (_, patch, path, reason)) in cases() {
        let is_refusal =
            |it: &Diagnostic| it.address == subject.address() && it.mentions(&[&format!("{path}:"), reason]);
        assert!(plan.errors().iter().any(is_refusal), "{patch} is not refused at {path}: {plan}");
    }
}

on_both_clis!(changes_that_would_break_a_cluster_are_refused);
