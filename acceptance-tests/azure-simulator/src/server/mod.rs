//! Takes a request from the socket, through faults, latency and the log, to its service.

mod faults;
mod listener;
mod log;
mod tls;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use faults::{Fault, Injection, Match};
pub use listener::serve;
pub use log::Exchange;
pub use tls::Certificates;

use crate::message::{Reply, Request, Service};
use crate::world::World;
use crate::{arm, blob, graph, login};
use faults::Effect;

pub struct Cloud {
    world: Mutex<World>,
    injections: Mutex<Vec<Injection>>,
    log: Mutex<Vec<Exchange>>,
    pub certificates: Certificates,
}

/// A test that fails while it holds a lock must still be able to read the log.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Cloud {
    pub fn new(world: World, certificates: Certificates) -> Self {
        Self { world: Mutex::new(world), injections: Mutex::default(), log: Mutex::default(), certificates }
    }

    /// The world as of now: operations that are due end before anyone looks.
    pub fn world(&self) -> MutexGuard<'_, World> {
        let mut world = lock(&self.world);
        arm::settle(&mut world);
        world
    }

    pub fn injections(&self) -> MutexGuard<'_, Vec<Injection>> {
        lock(&self.injections)
    }

    pub fn log(&self) -> MutexGuard<'_, Vec<Exchange>> {
        lock(&self.log)
    }

    /// `None` means that the connection closes without a reply.
    async fn exchange(self: Arc<Self>, mut request: Request) -> Option<Reply> {
        let mut exchange = Exchange::begin(&request);
        // Every injection counts the request, even when an earlier one takes it.
        let due: Vec<_> = self.injections().iter().filter(|injection| injection.count(&exchange)).cloned().collect();
        exchange.injected = !due.is_empty();
        let position = {
            let mut log = self.log();
            log.push(exchange);
            log.len() - 1
        };
        let reply = match due.first() {
            Some(injection) => self.answer_with_fault(&mut request, injection).await,
            None => Some(self.answer(&request).await),
        };
        self.log()[position].end(reply.as_ref());
        reply
    }

    async fn answer_with_fault(&self, request: &mut Request, injection: &Injection) -> Option<Reply> {
        let fault = injection.fault();
        let real = if fault.after_effect { Some(self.answer(request).await) } else { None };
        injection.record_hit();
        match &fault.effect {
            Effect::Disconnect => return None,
            Effect::Refuse(refusal) => return Some(refusal.clone().into_reply(request)),
            Effect::Answer(reply) => return Some(reply.clone()),
            Effect::Hold => injection.lifted().await,
            Effect::Doom(doom) => request.doom = Some(doom.clone()),
        }
        match real {
            Some(reply) => Some(reply),
            None => Some(self.answer(request).await),
        }
    }

    async fn answer(&self, request: &Request) -> Reply {
        let (admitted, settings) = {
            let mut world = self.world();
            (arm::admit(&mut world, request), world.settings.clone())
        };
        if !settings.latency.is_zero() {
            tokio::time::sleep(settings.latency).await;
        }
        let outcome = admitted.and_then(|claim| {
            let world = &mut *self.world();
            world.admission.release(claim);
            match request.service {
                Service::Login => login::handle(world, request),
                Service::Arm => arm::handle(world, request),
                Service::Blob => blob::handle(world, request),
                Service::Graph => graph::handle(world, request),
            }
        });
        let outcome = match (outcome, &settings.azurite) {
            (Ok(reply), Some(azurite)) => blob::mirror(azurite, &self.certificates, request).await.map(|()| reply),
            (outcome, _) => outcome,
        };
        outcome.unwrap_or_else(|refusal| refusal.into_reply(request))
    }
}
