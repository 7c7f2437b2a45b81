//! A resource's attributes, as its schema lists them.

use std::sync::LazyLock;

use acceptance_tests::{Value, json};
use schema::{Block, Field, Presence, Type};
use terraform_provider_hcp::Run;
use tfplugin::Provider;

pub const CLUSTER: &str = "hcp_hosted_cluster";
pub const POOL: &str = "hcp_node_pool";

pub static PROVIDER: LazyLock<Provider<Run>> = LazyLock::new(terraform_provider_hcp::provider);

/// Objects whose members mean something only together.
const TAKEN_WHOLE: [&str; 1] = ["signing_key_secret"];

/// Settings that mostly exclude one another, so that a few scenarios cannot hold them all. The tests in
/// `production::settings` and `production::pools` set and change them, and `releases` sends them to every release.
const TESTED_APART: [&str; 8] = [
    "publishing",
    "identity_provider",
    "api_certificate",
    "max_surge",
    "max_unavailable",
    "kubelet_config",
    "machine_configs",
    "tuning_configs",
];

/// A field, after the blocks and objects that enclose it.
#[derive(Clone)]
pub struct Attribute {
    pub resource: &'static str,
    /// Their names, as in `node_pool.taint.key`.
    pub path: String,
    pub chain: Vec<Link>,
}

#[derive(Clone, Copy)]
pub struct Link {
    pub field: &'static Field,
    pub parent: &'static Block,
}

/// Every field of a resource, each enclosing one before its members.
pub fn fields(resource: &'static str) -> Vec<Attribute> {
    fn within(resource: &'static str, parent: &'static Block, outer: &[Link]) -> Vec<Attribute> {
        let with_members = |field: &'static Field| {
            let chain = [outer, &[Link { field, parent }]].concat();
            let members = members(field).map(|body| within(resource, body, &chain));
            [Attribute::new(resource, chain)].into_iter().chain(members.into_iter().flatten())
        };
        // `node_pools` repeats `node_pool`.
        parent.fields.iter().filter(|field| field.name != "node_pools").flat_map(with_members).collect()
    }
    within(resource, PROVIDER.resources[resource].schema(), &[])
}

/// The fields to which the scenarios give values.
pub fn attributes(resource: &'static str) -> Vec<Attribute> {
    let mut fields = fields(resource);
    fields.retain(|it| it.chain[0].field.presence != Presence::Output && members(it.field()).is_none());
    fields.retain(|it| !it.is_among(&TESTED_APART));
    fields
}

fn members(field: &Field) -> Option<&'static Block> {
    field.ty.body().filter(|_| !TAKEN_WHOLE.contains(&field.name))
}

impl Link {
    pub fn is_repeated(self) -> bool {
        matches!(self.field.ty, Type::List(_) | Type::Set(_)) && self.field.ty.body().is_some()
    }

    /// Whether leaving it out takes its members' defaults away too.
    pub fn can_be_absent(self) -> bool {
        self.is_repeated() || self.field.nullable
    }

    /// Its place among the fields that exclude it, and whether one of them is required.
    pub fn alternative(self) -> Option<(usize, bool)> {
        let position = |names: &[&str]| names.iter().position(|name| *name == self.field.name);
        self.parent.alternatives.iter().find_map(|group| Some((position(group.names)?, group.required)))
    }

    /// Of a single block, `immutable` fixes only the presence.
    fn fixes_members(self) -> bool {
        self.field.behaviour.immutable && self.field.single_block().is_none()
    }

    /// The steps to it in a configuration. The tests give each sort of block once, and label it `default`.
    fn steps(self) -> Vec<&'static str> {
        let item = self.is_repeated().then_some("0").or(self.field.labelled_block().map(|_| "default"));
        [self.field.name].into_iter().chain(item).collect()
    }
}

impl Attribute {
    fn new(resource: &'static str, chain: Vec<Link>) -> Self {
        Self { resource, path: chain.iter().map(|link| link.field.name).collect::<Vec<_>>().join("."), chain }
    }

    /// The fields that enclose it, outermost first, and then itself.
    pub fn lineage(&self) -> impl Iterator<Item = Self> {
        (1..=self.chain.len()).map(|end| Self::new(self.resource, self.chain[..end].to_vec()))
    }

    pub fn link(&self) -> Link {
        self.chain[self.chain.len() - 1]
    }

    pub fn field(&self) -> &'static Field {
        self.link().field
    }

    /// The path less `node_pool.`, so that one row of a table serves both that block and `hcp_node_pool`.
    pub fn short_path(&self) -> &str {
        self.path.strip_prefix("node_pool.").unwrap_or(&self.path)
    }

    /// Whether it, or what encloses it, has one of these short paths.
    pub fn is_among(&self, paths: &[&str]) -> bool {
        paths.iter().any(|path| format!("{}.", self.short_path()).starts_with(&format!("{path}.")))
    }

    pub fn is_immutable(&self) -> bool {
        self.chain.iter().any(|link| link.fixes_members())
    }

    /// Whether the value that it has stays when the configuration drops it.
    pub fn is_kept(&self) -> bool {
        let field = self.field();
        field.behaviour.computed || (field.behaviour.immutable && !field.default.is_null())
    }

    /// Whether it can be given only beside an immutable attribute, and so can neither come nor go.
    pub fn is_tied(&self) -> bool {
        let Link { field, parent } = self.link();
        field.requires.iter().any(|name| parent.field(name).is_some_and(|other| other.behaviour.immutable))
    }

    /// How the provider names it when it cannot change. Repeated blocks count as one value.
    pub fn reported_path(&self) -> String {
        self.lineage().find(|it| it.link().is_repeated()).unwrap_or(self.clone()).path
    }

    /// Its value in a configuration or a state.
    pub fn get<'a>(&self, document: &'a Value) -> &'a Value {
        let steps = self.chain.iter().flat_map(|link| link.steps());
        steps.fold(document, |part, step| if step == "0" { &part[0] } else { &part[step] })
    }

    pub fn set(&self, config: &mut Value, value: Value) {
        let steps = self.chain.iter().flat_map(|link| link.steps());
        *steps.fold(config, |part, step| match step {
            "0" if part.is_null() => {
                *part = json!([{}]);
                &mut part[0]
            }
            "0" => &mut part[0],
            _ => &mut part[step],
        }) = value;
    }
}
