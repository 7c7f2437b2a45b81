//! The registration of resource providers.

use std::time::Instant;

use serde_json::{Value, json};

use crate::message::{Outcome, Refusal, Reply, refuse};
use crate::world::World;

const NAMESPACES: [&str; 6] = [
    "Microsoft.Authorization",
    "Microsoft.Compute",
    "Microsoft.ManagedIdentity",
    "Microsoft.Network",
    "Microsoft.Resources",
    "Microsoft.Storage",
];

pub fn list(world: &World) -> Reply {
    Reply::json(200, &json!({"value": NAMESPACES.map(|namespace| describe(world, namespace))}))
}

pub fn get(world: &World, namespace: &str) -> Outcome {
    match NAMESPACES.iter().find(|known| known.eq_ignore_ascii_case(namespace)) {
        Some(known) => Ok(Reply::json(200, &describe(world, known))),
        None => refuse(404, "InvalidResourceNamespace", format!("The resource namespace '{namespace}' is invalid.")),
    }
}

pub fn register(world: &mut World, namespace: &str) -> Outcome {
    world.registrations.entry(namespace.to_lowercase()).or_insert_with(Instant::now);
    get(world, namespace)
}

pub fn check_registered(world: &World, namespace: &str) -> Result<(), Refusal> {
    if state(world, namespace) == "Registered" {
        return Ok(());
    }
    let message = format!("The subscription is not registered to use namespace '{namespace}'.");
    Err(Refusal::new(409, "MissingSubscriptionRegistration", message).detail("MissingSubscriptionRegistration"))
}

fn describe(world: &World, namespace: &str) -> Value {
    json!({"namespace": namespace, "registrationState": state(world, namespace), "resourceTypes": []})
}

fn state(world: &World, namespace: &str) -> &'static str {
    let needed = world.settings.unregistered_namespaces.iter().any(|other| other.eq_ignore_ascii_case(namespace));
    match world.registrations.get(&namespace.to_lowercase()) {
        None if needed => "NotRegistered",
        Some(asked) if needed && asked.elapsed() < world.settings.slow_operation_time => "Registering",
        _ => "Registered",
    }
}
