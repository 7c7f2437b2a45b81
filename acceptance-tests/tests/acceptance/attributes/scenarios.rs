//! Which attributes go together in one resource, and the stages that it passes through.

use acceptance_tests::{Value, json};
use schema::Presence;

use super::catalogue::{self, Attribute, CLUSTER, Link, POOL};
use super::samples::{self, DIAGNOSTICS_URI};

/// A resource with every attribute that its platform has, but for those that rule one another out.
pub struct Scenario {
    pub resource: &'static str,
    pub platform: &'static str,
    /// Which of two alternatives, such as `replicas` and `autoscaling`, it starts with.
    alternative: usize,
    pub omitted: &'static [&'static str],
    /// Optional attributes that it always has.
    pinned: &'static [&'static str],
}

const fn scenario(
    resource: &'static str,
    platform: &'static str,
    alternative: usize,
    omitted: &'static [&'static str],
    pinned: &'static [&'static str],
) -> Scenario {
    Scenario { resource, platform, alternative, omitted, pinned }
}

impl Scenario {
    /// The attributes that its platform has, including those that it omits.
    pub fn attributes_of_platform(&self) -> Vec<Attribute> {
        let foreign = |link: &Link| is_platform(link) && !link.field.name.eq_ignore_ascii_case(self.platform);
        catalogue::attributes(self.resource).into_iter().filter(|it| !it.chain.iter().any(foreign)).collect()
    }
}

const KEY: &str = "azure.encryption_key_id";
const KMS: &str = "azure.identities.kms";
const OPERATOR_IDENTITY: &str = "azure.identities.control_plane_operator.client_id";
const BUNDLE: &str = "additional_trust_bundle";
const DOMAIN: &str = "external_dns_domain";
const MTU: &str = "networking.mtu";

const PRIVATE_OMITS: &[&str] = &[BUNDLE, MTU, "infra_id", "base_domain", KEY, KMS, "azure.previous_encryption_key_id"];
const PUBLIC_OMITS: &[&str] = &[
    BUNDLE,
    MTU,
    "infra_id",
    "base_domain",
    "azure.endpoint_access",
    "azure.nat_subnet_id",
    "azure.allowed_subscriptions",
    DIAGNOSTICS_URI,
];

pub static SCENARIOS: [Scenario; 9] = [
    scenario(CLUSTER, "KubeVirt", 0, &["additional_trust_bundle_name", "networking.type", DOMAIN], &[]),
    scenario(CLUSTER, "KubeVirt", 1, &[BUNDLE, MTU, DOMAIN], &[]),
    scenario(CLUSTER, "Azure", 0, PRIVATE_OMITS, &["azure.endpoint_access", OPERATOR_IDENTITY]),
    scenario(CLUSTER, "Azure", 1, PUBLIC_OMITS, &[KEY, "azure.identities.kms.client_id", OPERATOR_IDENTITY]),
    scenario(CLUSTER, "Agent", 0, &[BUNDLE, MTU, DOMAIN], &["agent.api_address"]),
    scenario(POOL, "KubeVirt", 0, &[], &[]),
    scenario(POOL, "Azure", 0, &[], &[]),
    scenario(POOL, "Azure", 1, &[DIAGNOSTICS_URI], &[]),
    scenario(POOL, "Agent", 1, &[], &[]),
];

pub const PLATFORMS: [&str; 3] = ["KubeVirt", "Azure", "Agent"];

/// Optional attributes without which the rest of their block is invalid.
const ANCHORS: [&str; 2] = ["control_plane.toleration.key", DIAGNOSTICS_URI];

#[derive(Clone, Copy)]
enum Extent {
    /// What the resource cannot do without.
    Bare,
    /// Also the optional blocks, each with only what it cannot do without.
    Trimmed,
    Full,
}

#[derive(Clone, Copy)]
struct Stage {
    extent: Extent,
    sample: usize,
    /// Whether it has passed to the other of each two alternatives.
    swapped: bool,
}

pub const STAGES: usize = 4;

const fn stage(extent: Extent, sample: usize, swapped: bool) -> Stage {
    Stage { extent, sample, swapped }
}

/// Created with everything, which then changes, and goes.
const SHRINKING: [Stage; STAGES] = [
    stage(Extent::Full, 0, false),
    stage(Extent::Full, 1, false),
    stage(Extent::Trimmed, 1, false),
    stage(Extent::Bare, 1, false),
];

/// Created with nothing. Everything then comes, passes to its alternative, and goes.
const GROWING: [Stage; STAGES] = [
    stage(Extent::Bare, 0, false),
    stage(Extent::Full, 0, false),
    stage(Extent::Full, 0, true),
    stage(Extent::Bare, 0, true),
];

/// One resource of a test.
pub struct Subject {
    pub scenario: &'static Scenario,
    pub name: String,
    pub namespace: String,
    pub attributes: Vec<Attribute>,
    stages: [Stage; STAGES],
}

/// Two for each of the resource's scenarios.
pub fn subjects(resource: &str, namespace: &str) -> Vec<Subject> {
    let scenarios = SCENARIOS.iter().filter(|scenario| scenario.resource == resource);
    let courses = |scenario| [("shrinking", SHRINKING), ("growing", GROWING)].map(|it| scenario_with(scenario, it));
    scenarios.flat_map(courses).map(|subject| Subject { namespace: namespace.into(), ..subject }).collect()
}

fn scenario_with(scenario: &'static Scenario, (course, stages): (&str, [Stage; STAGES])) -> Subject {
    let mut attributes = scenario.attributes_of_platform();
    attributes.retain(|it| !it.is_among(scenario.omitted));
    let name = format!("{}{}-{course}", scenario.platform.to_lowercase(), scenario.alternative);
    Subject { scenario, name, namespace: String::new(), attributes, stages }
}

/// A cluster that has the least that it can, by the name of its platform.
pub fn bare_cluster(platform: &str, namespace: &str) -> Subject {
    let scenario = SCENARIOS.iter().find(|it| it.platform == platform).unwrap();
    Subject { name: platform.to_lowercase(), namespace: namespace.into(), ..scenario_with(scenario, ("", GROWING)) }
}

fn is_platform(link: &Link) -> bool {
    link.field.block && PLATFORMS.iter().any(|platform| platform.eq_ignore_ascii_case(link.field.name))
}

impl Subject {
    pub fn address(&self) -> String {
        format!("{}.{}", self.scenario.resource, self.name)
    }

    /// The sample that a stage asks for, whether or not the attribute can change.
    pub fn wanted(&self, attribute: &Attribute, stage: usize) -> Option<Value> {
        let Stage { extent, sample, swapped } = self.stages[stage];
        let chosen = self.scenario.alternative ^ usize::from(swapped && !attribute.is_tied());
        let alternatives = || attribute.chain.iter().filter(|it| !is_platform(it)).filter_map(|it| it.alternative());
        let is_required = |link: &Link| {
            link.field.presence == Presence::Required
                || is_platform(link)
                || link.alternative().is_some_and(|(_, required)| required)
        };
        let is_pinned = attribute.path == "namespace" || attribute.is_among(self.scenario.pinned);
        let is_present = match extent {
            Extent::Bare => attribute.chain.iter().all(is_required),
            Extent::Trimmed => is_required(&attribute.link()) || attribute.is_among(&ANCHORS),
            Extent::Full => true,
        };
        let is_wanted = (is_pinned || is_present) && alternatives().all(|(position, _)| position == chosen);
        is_wanted.then(|| samples::of(attribute, self)[sample].clone())
    }

    /// As much of that as can happen in place.
    pub fn permitted(&self, attribute: &Attribute, stage: usize) -> Option<Value> {
        let (at_first, wanted) = (self.wanted(attribute, 0), self.wanted(attribute, stage));
        if attribute.is_immutable() {
            at_first.filter(|_| wanted.is_some() || !attribute.is_kept())
        } else if attribute.is_tied() {
            at_first.map(|_| samples::of(attribute, self)[self.stages[stage].sample].clone())
        } else {
            wanted
        }
    }

    /// The resource's body, in the JSON syntax.
    pub fn config(&self, value_of: impl Fn(&Attribute) -> Option<Value>) -> Value {
        let mut config = match self.scenario.resource {
            CLUSTER => json!({self.scenario.platform.to_lowercase(): {}, "node_pool": {"default": {}}}),
            _ => json!({}),
        };
        for attribute in &self.attributes {
            value_of(attribute).into_iter().for_each(|value| attribute.set(&mut config, value));
        }
        config
    }

    pub fn first_config(&self) -> Value {
        self.config(|attribute| self.wanted(attribute, 0))
    }
}
