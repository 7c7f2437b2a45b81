//! Azure Resource Manager. What all types share is written here once; `kinds` holds the table of what differs.

mod address;
mod admission;
pub mod kinds;
mod lists;
mod namespaces;
mod operations;
mod rendering;
mod resources;
mod store;
mod tags;

use serde_json::json;

pub use address::Address;
pub use admission::{Admission, admit};
pub use operations::{Operation, polled, settle};
pub use rendering::render;
pub use resources::write;
pub use store::{Resource, Store};

use crate::login;
use crate::message::{Outcome, Refusal, Reply, Request, Service, refuse};
use crate::settings::{OTHER_SUBSCRIPTION_ID, SUBSCRIPTION_ID};
use crate::world::World;
use kinds::{roles, storage};

pub fn handle(world: &mut World, request: &Request) -> Outcome {
    let segments = request.segments();
    if segments == ["metadata", "endpoints"] {
        return Ok(metadata(world));
    }
    let caller = login::authenticate(world, request)?;
    if request.query("api-version").is_none() {
        return refuse(400, "MissingApiVersionParameter", "The api-version query parameter is required.");
    }
    roles::authorize(world, &caller, request)?;
    let reply = route(world, request, &segments)?;
    Ok(rendering::respell(world, request, reply))
}

fn route(world: &mut World, request: &Request, segments: &[String]) -> Outcome {
    let lower: Vec<_> = segments.iter().map(|segment| segment.to_lowercase()).collect();
    let lower: Vec<_> = lower.iter().map(String::as_str).collect();
    let without_last = |count: usize| format!("/{}", segments[..segments.len() - count].join("/"));
    let method = request.method.as_str();
    let below_subscription = match lower.as_slice() {
        ["subscriptions", SUBSCRIPTION_ID | OTHER_SUBSCRIPTION_ID, rest @ ..] => rest,
        ["subscriptions", other, ..] => {
            return refuse(404, "SubscriptionNotFound", format!("The subscription '{other}' could not be found."));
        }
        _ => return refuse(404, "MissingSubscription", "The request did not have a subscription."),
    };
    if let ("GET", Some((view, id))) = (method, operations::polled(segments)) {
        return operations::poll(world, view, id);
    }
    match (method, below_subscription) {
        ("GET", ["providers"]) => Ok(namespaces::list(world)),
        ("GET", ["providers", namespace]) => namespaces::get(world, namespace),
        ("POST", ["providers", namespace, "register"]) => namespaces::register(world, namespace),
        ("GET", ["resources"] | ["resourcegroups", _, "resources"]) => {
            lists::contents(world, request, &without_last(1))
        }
        ("POST", ["providers", "microsoft.storage", "checknameavailability"]) => storage::check_name(world, request),
        ("POST", [.., "storageaccounts", _, "listkeys"]) => storage::list_keys(world, &without_last(1)),
        ("GET" | "PATCH", [.., "providers", "microsoft.resources", "tags", "default"]) => {
            tags::at_scope(world, request, &without_last(4))
        }
        _ => {
            let address = Address::from_segments(segments).ok_or_else(|| unsupported(request))?;
            match (method, address.name.is_empty()) {
                ("GET", true) => lists::collection(world, request, &address),
                ("GET", false) => resources::get(world, &address),
                ("HEAD", false) => resources::get(world, &address).map(|_| Reply::empty(204)),
                ("PUT", false) => resources::put(world, request, &address),
                ("PATCH", false) if address.kind.patchable => resources::patch(world, request, &address),
                ("DELETE", false) => resources::delete(world, request, &address),
                _ => Err(unsupported(request)),
            }
        }
    }
}

fn unsupported(request: &Request) -> Refusal {
    Refusal::new(405, "MethodNotAllowed", format!("{} is not supported on {}.", request.method, request.url.path()))
}

/// How azurerm, and the provider, find a cloud's endpoints.
fn metadata(world: &World) -> Reply {
    let arm = world.origin(Service::Arm);
    let cloud = json!({
        "name": "Simulator",
        "resourceManager": format!("{arm}/"),
        "microsoftGraphResourceId": format!("{}/", world.origin(Service::Graph)),
        "authentication": {
            "loginEndpoint": world.origin(Service::Login), "audiences": [format!("{arm}/")],
            "tenant": "common", "identityProvider": "AAD",
        },
        "suffixes": {"storage": "storage.invalid", "keyVaultDns": "vault.invalid"},
    });
    Reply::json(200, &cloud)
}
