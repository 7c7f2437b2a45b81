//! What the engine and the hub have in common.

use std::collections::BTreeMap;

use engine::Readiness;
use engine::kubernetes::{Object, mapping};
use engine::values::{Labels, find, put};
use schema::{Choice, Draft, Schema, Value};
use serde_json::{Value as Json, json};

use super::super::checks::with_conditions;

pub const COMPONENTS: &str = "spec.overrides.components";

#[derive(Clone, Debug, Schema)]
pub struct Settings {
    /// `High` runs two replicas of each component, and `Basic` one. The operator's default is `High`.
    #[schema(at = "spec.availabilityConfig")]
    availability: Option<Availability>,
    /// The labels of the nodes that run the components.
    #[schema(at = "spec.nodeSelector")]
    node_selector: Labels,
    /// Components to turn on or off, by name. The rest are left as the operator has them. A `cluster-api` component
    /// needs `hypershift = false`, and turns `hypershift-local-hosting` off as well.
    #[schema(at = "spec.overrides.components[name].enabled", check = are_compatible)]
    pub components: BTreeMap<String, bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
enum Availability {
    High,
    Basic,
}

#[derive(Debug, Schema)]
pub struct Release {
    /// The version that is running.
    #[schema(at = "status.currentVersion")]
    version: Option<String>,
}

const LOCAL_HOSTING: &str = "hypershift-local-hosting";

/// The name of a Cluster API component that is turned on, if any is. Such a component and HyperShift would install the
/// same CRDs.
fn cluster_api_component(components: &BTreeMap<String, bool>) -> Option<&String> {
    components.iter().find(|(name, on)| **on && name.starts_with("cluster-api")).map(|(name, _)| name)
}

fn are_compatible(components: &BTreeMap<String, bool>) -> Result<(), String> {
    let Some(name) = cluster_api_component(components) else { return Ok(()) };
    if components.get("hypershift") != Some(&false) {
        Err(format!("{name} cannot be on together with hypershift. Set `hypershift = false` too."))
    } else if components.get(LOCAL_HOSTING) == Some(&true) {
        Err(format!("{name} cannot be on together with {LOCAL_HOSTING}. Set that to false, or leave it out."))
    } else {
        Ok(())
    }
}

impl Settings {
    pub fn turns_off(&self, component: &str) -> bool {
        self.components.get(component) == Some(&false)
    }

    /// Renders the object of `resource`, which has these settings. It always has a spec, even an empty one, because the
    /// operators expect that.
    pub fn render(&self, resource: &impl Schema) -> Json {
        let mut object = mapping::render(resource);
        put(&mut object, "spec", json!({}));
        // Local hosting is on by default, and the engine's webhook counts it as HyperShift.
        if cluster_api_component(&self.components).is_some() && !self.components.contains_key(LOCAL_HOSTING) {
            let listed = find(&object, COMPONENTS).as_array().into_iter().flatten().cloned();
            let components = listed.chain([json!({ "name": LOCAL_HOSTING, "enabled": false })]).collect();
            put(&mut object, COMPONENTS, components);
        }
        object
    }

    /// Reads the components that `prior` sets, and none in an import. The operator writes every component into the
    /// spec, and the others are not ours to manage.
    pub fn own_components(prior: Option<&Self>, main: &Object) -> Draft<Self> {
        let names = prior.into_iter().flat_map(|prior| prior.components.keys());
        let ours = names.filter_map(|name| Some((name.clone(), Value::Bool(is_enabled(main, name)?))));
        let mut seen = Draft::default();
        seen.set_raw(Self::COMPONENTS, ours.collect::<Value>());
        seen
    }
}

pub fn is_enabled(main: &Object, component: &str) -> Option<bool> {
    let entry = main.items(COMPONENTS).iter().find(|entry| find(entry, "name") == component)?;
    find(entry, "enabled").as_bool()
}

/// Ready once the phase is `goal` and the running version is the desired version. The phase `Error` does not end the
/// wait, because the operator works it out afresh on each pass and it often clears.
pub fn phase_readiness(main: &Object, goal: &str) -> Readiness {
    let phase = main.text("status.phase").unwrap_or("not seen by the operator yet");
    let news = with_conditions(format!("{} is {phase}.", main.key), main);
    match phase {
        _ if phase == goal && main.at("status.currentVersion") == main.at("status.desiredVersion") => Readiness::Ready,
        "Paused" => Readiness::Failed(format!("{news}\nRemove its pause annotation.")),
        "UpdatingBlocked" => Readiness::Failed(format!("{news}\nRemove what blocks the upgrade.")),
        _ => Readiness::Pending(news),
    }
}
