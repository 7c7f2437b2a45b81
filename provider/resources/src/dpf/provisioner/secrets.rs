//! The two Secrets that a provisioner reads, and the copies that the operator makes of them, once, for the cluster.

use engine::kubernetes::{Key, Object, SECRET, Snapshot};
use engine::values::{DnsLabel, ObjectName, PullSecret, SshPublicKey, put};
use engine::{Context, Desired, KubeResource, Role, SecretInput};
use schema::{Diagnostic, Diagnostics, Draft, FieldRef, Result, Text};
use serde_json::{Value as Json, json};

use super::Provisioner;

struct Credential {
    /// The attribute that names an existing Secret.
    attribute: FieldRef<Provisioner, Option<ObjectName>>,
    /// Where the provisioner names it.
    reference: &'static str,
    entry: &'static str,
    /// What follows the provisioner's name in that of the copy.
    suffix: &'static str,
    /// The attribute that gives the value, for an entry of the provisioner's own Secret.
    inline: fn(&Provisioner, Key, &str) -> SecretInput,
    check: fn(&str) -> Result<(), String>,
}

const PULL_SECRET: Credential = Credential {
    attribute: Provisioner::PULL_SECRET_NAME,
    reference: "spec.pullSecretRef.name",
    entry: ".dockerconfigjson",
    suffix: "pull-secret",
    inline: |it, own, entry| SecretInput::write_only(own, entry, it.pull_secret_wo.as_ref().map(|it| &**it.expose())),
    check: |text| PullSecret::parse(text).map(drop),
};
const SSH_KEY: Credential = Credential {
    attribute: Provisioner::SSH_KEY_SECRET_NAME,
    reference: "spec.sshKeySecretRef.name",
    entry: "id_rsa.pub",
    suffix: "ssh-key",
    inline: |it, own, entry| SecretInput::public(own, entry, it.ssh_public_key.as_deref()),
    check: |text| SshPublicKey::parse(text).map(drop),
};
const CREDENTIALS: [Credential; 2] = [PULL_SECRET, SSH_KEY];

/// What follows the provisioner's name in the names of all Secrets that are made for its cluster.
const RESERVED: [&str; 5] = ["pull-secret", "ssh-key", "etcd-encryption-key", "admin-kubeconfig", "kubeadmin-password"];

impl Credential {
    fn named(&self, provisioner: &Provisioner) -> Option<Key> {
        self.input(provisioner).named_key().cloned()
    }

    fn input(&self, provisioner: &Provisioner) -> SecretInput {
        let input = (self.inline)(provisioner, self.own(&provisioner.key()), self.entry);
        input.or_named(Draft::from(provisioner).get(self.attribute).flatten().as_ref())
    }

    /// The Secret that is made when the value is given inline.
    fn own(&self, provisioner: &Key) -> Key {
        provisioner.beside(SECRET, &format!("{}-{}-source", provisioner.name, self.suffix))
    }

    fn source(&self, provisioner: &Provisioner) -> Key {
        self.named(provisioner).unwrap_or_else(|| self.own(&provisioner.key()))
    }

    fn copy(&self, provisioner: &Provisioner) -> Key {
        provisioner.key().beside(SECRET, &format!("{}-{}", provisioner.name, self.suffix))
    }
}

pub fn spares_the_copies(secret: &Option<ObjectName>, name: &DnsLabel) -> Result<(), String> {
    match secret {
        Some(secret) if RESERVED.iter().any(|suffix| **secret == format!("{name}-{suffix}")) => Err(format!(
            "the operator makes a Secret named {secret} itself, and would stall without a word. Choose another name."
        )),
        _ => Ok(()),
    }
}

pub fn render(provisioner: &Provisioner, document: &mut Json) {
    CREDENTIALS.iter().for_each(|it| put(document, it.reference, it.source(provisioner).name.into()));
}

pub fn sources(provisioner: &Provisioner) -> Vec<Desired> {
    let inputs = CREDENTIALS.iter().map(|credential| credential.input(provisioner));
    inputs.filter_map(|input| input.named_key().cloned().map(Desired::referenced).or_else(|| input.part())).collect()
}

pub fn copy_keys(provisioner: &Provisioner) -> [Key; 2] {
    CREDENTIALS.map(|credential| credential.copy(provisioner))
}

/// The copies that exist. They are kept equal to their sources, but are the operator's to create and delete.
pub fn copies(provisioner: &Provisioner, live: &Snapshot) -> Vec<Desired> {
    let existing = CREDENTIALS.iter().filter(|it| provisioner.made(&it.copy(provisioner), live).is_some());
    let copies = existing.map(|credential| {
        let mut copy = Desired::copied_secret(credential.copy(provisioner), credential.source(provisioner));
        copy.role = Role::Shared;
        copy
    });
    copies.collect()
}

/// Whether writing `provisioner` gives either of the operator's copies a new value.
pub fn copies_will_change(provisioner: &Provisioner, live: &Snapshot) -> bool {
    CREDENTIALS.iter().zip(sources(provisioner)).any(|(credential, source)| {
        let entry = |secret: &Json| secret.get("data")?.get(credential.entry).cloned();
        let stored = |key| live.get(key).and_then(|secret| entry(secret.json()));
        let copy = credential.copy(provisioner);
        let values = entry(&source.body).or_else(|| stored(&source.key)).zip(stored(&copy));
        values.is_some_and(|(wanted, present)| wanted != present)
    })
}

pub fn read(seen: &mut Draft<Provisioner>, prior: Option<&Provisioner>, main: &Object, live: &Snapshot) {
    for credential in CREDENTIALS {
        let imported = || SecretInput::public(credential.own(&main.key), credential.entry, None);
        prior.map_or_else(imported, |prior| credential.input(prior)).read_name(seen, credential.attribute);
    }
    if let Some(secret) =
        live.get(&SSH_KEY.own(&main.key)).filter(|_| prior.is_some_and(|it| SSH_KEY.named(it).is_none()))
    {
        seen.set_raw(Provisioner::SSH_PUBLIC_KEY, &json!(secret.secret_text(SSH_KEY.entry)));
    }
}

/// The operator looks only for the entry. If that is not JSON, its copy is refused, and it stalls without a word.
pub async fn check_named(provisioner: &Provisioner, cx: &Context) -> Result<Diagnostics> {
    let mut found = Diagnostics::default();
    for credential in CREDENTIALS {
        let Some(key) = credential.named(provisioner) else { continue };
        let Some(secrets) = cx.kubernetes()?.list_for_check(&key.clone().into()).await? else { continue };
        let problem = match secrets.first().map(|secret| secret.secret_text(credential.entry)) {
            None => Some("does not exist".to_owned()),
            Some(None) => Some(format!("has no `{}`", credential.entry)),
            Some(Some(text)) => (credential.check)(&text).err().map(|why| format!("cannot be used: {why}")),
        };
        let problem: Option<Diagnostic> =
            problem.map(|why| cx.error_at_apply("Unusable Secret", format!("{key} {why}.")));
        found.add(problem.map(|problem| problem.at(credential.attribute)));
    }
    Ok(found)
}
