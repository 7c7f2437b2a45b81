//! What is decided when a request arrives: throttling, and the lock on an identity's credentials.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use super::{Address, kinds};
use crate::message::{Refusal, Request, Service, refuse};
use crate::settings::Rate;
use crate::world::World;

#[derive(Default)]
pub struct Admission {
    buckets: HashMap<&'static str, (f64, Instant)>,
    /// Identities with a credential being written.
    busy_identities: HashSet<String>,
}

/// Lasts while a request is in flight.
pub struct Claim(Option<String>);

pub fn admit(world: &mut World, request: &Request) -> Result<Claim, Refusal> {
    if request.service != Service::Arm {
        return Ok(Claim(None));
    }
    let written = Address::parse(request.url.path()).filter(|_| !request.is_read());
    if let Some(limits) = world.settings.throttling {
        match request.method.as_str() {
            "GET" | "HEAD" => world.admission.take("reads", limits.reads)?,
            "DELETE" => world.admission.take("deletes", limits.writes)?,
            _ => world.admission.take("writes", limits.writes)?,
        }
        if written.as_ref().is_some_and(|address| address.is(&kinds::IDENTITY)) {
            world.admission.take("identity writes", limits.identity_writes)?;
        }
    }
    let credential = written.filter(|address| world.settings.conflicts && address.is(&kinds::CREDENTIAL));
    let identity = credential.map(|address| address.parent.to_lowercase());
    if identity.clone().is_some_and(|identity| !world.admission.busy_identities.insert(identity)) {
        let code = "ConcurrentFederatedIdentityCredentialsWritesForSingleManagedIdentity";
        return refuse(409, code, "Credentials under the same managed identity must be written one at a time.");
    }
    Ok(Claim(identity))
}

impl Admission {
    pub fn release(&mut self, claim: Claim) {
        if let Claim(Some(identity)) = claim {
            self.busy_identities.remove(&identity);
        }
    }

    fn take(&mut self, bucket: &'static str, rate: Rate) -> Result<(), Refusal> {
        let (tokens, refilled) = self.buckets.entry(bucket).or_insert((rate.burst, Instant::now()));
        *tokens = rate.burst.min(*tokens + refilled.elapsed().as_secs_f64() * rate.per_second);
        *refilled = Instant::now();
        if *tokens >= 1.0 {
            *tokens -= 1.0;
            return Ok(());
        }
        // `Retry-After` is whole seconds; a bucket that refills in milliseconds says 0, to keep tests quick.
        let wait = (1.0 - *tokens) / rate.per_second;
        let retry_after = Some(if rate.per_second > 25.0 { 0 } else { wait.ceil() as u64 });
        Err(Refusal { retry_after, ..Refusal::new(429, "TooManyRequests", format!("Too many {bucket}.")) })
    }
}
