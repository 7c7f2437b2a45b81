//! Long-running operations, in each of the shapes that Azure's services give them.

use std::time::{Duration, Instant};

use serde_json::json;

use super::kinds::{self, Completion};
use super::{Address, render};
use crate::message::{Doom, Outcome, Refusal, Reply, Request, Service, refuse};
use crate::world::{World, guid};

pub struct Operation {
    id: String,
    address: Address,
    completion: Completion,
    api_version: String,
    due: Instant,
    ending: Ending,
    ended: bool,
}

#[derive(Clone)]
pub enum Ending {
    /// The resource is already stored, and becomes `Succeeded`, or `Failed` if doomed.
    Provisioned(Option<Doom>),
    /// The resource is stored, and is `Succeeded` from the start.
    AlreadyProvisioned,
    Deleted,
    /// Nothing changes.
    Rejected(Doom),
}

/// The two URLs that can be polled.
#[derive(Clone, Copy)]
pub enum View {
    /// `Azure-AsyncOperation`: the outcome is in the body.
    Status,
    /// `Location`: the outcome is the HTTP status.
    Result,
}

impl View {
    fn segment(self) -> &'static str {
        match self {
            Self::Status => "operationStatuses",
            Self::Result => "operationResults",
        }
    }
}

/// The view and the operation that a path names, if it is a polling URL.
pub fn polled(segments: &[String]) -> Option<(View, &str)> {
    let [.., view, id] = segments else { return None };
    [View::Status, View::Result].into_iter().find(|known| known.segment() == view).map(|view| (view, id.as_str()))
}

/// `status` is what a network PUT answers, with the resource as its body.
pub fn start(
    world: &mut World,
    request: &Request,
    address: &Address,
    completion: Completion,
    ending: Ending,
    status: u16,
) -> Reply {
    match ending {
        Ending::Provisioned(_) if completion == Completion::Storage => set_state(world, address, "Creating"),
        Ending::Provisioned(_) => set_state(world, address, "Updating"),
        Ending::Deleted if !address.is(&kinds::PUBLIC_ZONE) => set_state(world, address, "Deleting"),
        _ => {}
    }
    let operation = Operation {
        id: if completion == Completion::PrivateDns { format!("{}==", guid()) } else { guid() },
        address: address.clone(),
        completion,
        api_version: request.query("api-version").unwrap_or_default(),
        due: Instant::now() + duration(world, completion),
        ending,
        ended: false,
    };
    let mut reply = match completion {
        _ if request.method == "DELETE" => Reply::empty(202),
        Completion::Network => {
            let resource = world.store.get(&address.id).map(|resource| render(world, resource));
            Reply::json(status, &resource.unwrap_or(json!({"properties": {"provisioningState": "Updating"}})))
        }
        Completion::PrivateDns => Reply::json(202, &json!({})),
        Completion::Tags => Reply::empty(202),
        _ => Reply::content(202, "text/plain; charset=utf-8", ""),
    };
    if !matches!(completion, Completion::Storage | Completion::Group | Completion::Tags) {
        reply = reply.header("azure-asyncoperation", operation.url(world, View::Status));
    }
    if reply.status == 202 {
        reply = reply.header("location", operation.url(world, View::Result));
    }
    world.operations.push(operation);
    reply.header("retry-after", duration(world, completion).as_secs())
}

fn duration(world: &World, completion: Completion) -> Duration {
    if completion == Completion::Network { world.settings.operation_time } else { world.settings.slow_operation_time }
}

fn set_state(world: &mut World, address: &Address, state: &str) {
    if let Some(resource) = world.store.get_mut(&address.id) {
        resource.body["properties"]["provisioningState"] = state.into();
        world.store.touch(address);
    }
}

/// Ends the operations that are due.
pub fn settle(world: &mut World) {
    let mut operations = std::mem::take(&mut world.operations);
    for operation in operations.iter_mut().filter(|operation| !operation.ended && operation.due <= Instant::now()) {
        operation.ended = true;
        let address = &operation.address;
        match operation.ending {
            Ending::Provisioned(None) => set_state(world, address, "Succeeded"),
            Ending::Provisioned(Some(_)) => set_state(world, address, "Failed"),
            Ending::Deleted => match kinds::check_nothing_outside_needs(world, address) {
                Ok(()) => world.store.bury(address),
                Err(refusal) => {
                    set_state(world, address, "Succeeded");
                    operation.ending = Ending::Rejected(Doom::Failed(refusal));
                }
            },
            Ending::AlreadyProvisioned | Ending::Rejected(_) => {}
        }
    }
    world.operations = operations;
}

/// Refuses a write while another runs on the same resource, or on the same virtual network.
pub fn check_idle(world: &World, address: &Address) -> Result<(), Refusal> {
    let clashes = |other: &&Operation| !other.ended && other.address.unit().eq_ignore_ascii_case(address.unit());
    let Some(running) = world.operations.iter().find(clashes).filter(|_| world.settings.conflicts) else {
        return Ok(());
    };
    if address.is(&kinds::VIRTUAL_NETWORK) && running.address.is(&kinds::SUBNET) {
        let refusal = Refusal::new(429, "RetryableError", "An operation on a subnet is updating the network.");
        return Err(refusal.detail("RetryableErrorDueToAnotherOperation"));
    }
    let (code, message) = match running.completion {
        Completion::Network => ("AnotherOperationInProgress", "Another operation on this resource is in progress."),
        Completion::Storage => {
            ("StorageAccountOperationInProgress", "An operation on this account requires exclusive access.")
        }
        Completion::PrivateDns => ("Conflict", "Another operation is pending for the requested object."),
        _ => return Ok(()),
    };
    refuse(409, code, message)
}

pub fn poll(world: &World, view: View, id: &str) -> Outcome {
    let Some(operation) = world.operations.iter().find(|operation| operation.id == id) else {
        return refuse(404, "NotFound", format!("Operation '{id}' was not found."));
    };
    if !operation.ended {
        let running = json!({"status": "InProgress"});
        let reply = match view {
            View::Status if operation.completion == Completion::Network => Reply::json(200, &running),
            View::Status => Reply::json(202, &running)
                .header("azure-asyncoperation", operation.url(world, View::Status))
                .header("location", operation.url(world, View::Result)),
            View::Result => Reply::empty(202).header("location", operation.url(world, view)),
        };
        return Ok(reply.header("retry-after", duration(world, operation.completion).as_secs()));
    }
    let failure = match &operation.ending {
        Ending::Provisioned(None) | Ending::AlreadyProvisioned | Ending::Deleted => None,
        Ending::Provisioned(Some(doom)) | Ending::Rejected(doom) => Some(match doom {
            Doom::Failed(refusal) => ("Failed", refusal.clone()),
            Doom::Canceled => {
                let refusal = Refusal::new(409, "Canceled", "The operation was canceled and superseded by another.");
                ("Canceled", refusal.detail("CanceledAndSupersededDueToAnotherOperation"))
            }
        }),
    };
    match (view, failure) {
        (View::Status, None) => Ok(Reply::json(200, &json!({"status": "Succeeded"}))),
        (View::Status, Some((status, why))) => {
            Ok(Reply::json(200, &json!({"status": status, "error": why.error_object()})))
        }
        (View::Result, Some((_, why))) if operation.address.is(&kinds::GROUP) => {
            Ok(Reply::json(why.status, &json!({"Error": {"Code": why.code, "Message": why.message, "Details": null}})))
        }
        (View::Result, Some((_, why))) => Err(why),
        (View::Result, None) => Ok(match world.store.get(&operation.address.id) {
            Some(resource) => Reply::json(200, &render(world, resource)),
            None => Reply::empty(200),
        }),
    }
}

impl Operation {
    fn url(&self, world: &World, view: View) -> String {
        let Self { id, address, api_version, .. } = self;
        let service = format!("subscriptions/{}/providers/{}", address.subscription, address.namespace());
        format!("{}/{service}/{}/{id}?api-version={api_version}", world.origin(Service::Arm), view.segment())
    }
}
