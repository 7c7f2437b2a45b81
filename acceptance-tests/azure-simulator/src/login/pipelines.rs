//! The endpoints from which GitHub Actions and Azure DevOps jobs get federated tokens.

use std::time::Duration;

use serde_json::json;

use super::jwt::Jwt;
use crate::message::{Outcome, Refusal, Reply, Request, refuse};
use crate::world::World;

pub const EXCHANGE_AUDIENCE: &str = "api://AzureADTokenExchange";
pub const JOB_TOKEN: &str = "simulated-job-token";
pub const SERVICE_CONNECTION_ID: &str = "5e411ce0-0000-4000-8000-00000000000f";

/// A token from an issuer that the tests' application trusts.
pub fn federated_token(world: &World, audience: &str, lifetime: Duration) -> String {
    let claims = json!({"iss": "https://pipeline.invalid", "sub": "pipeline", "aud": audience});
    Jwt::issue(&world.keys.pipeline_tokens, claims, lifetime)
}

pub(super) fn github(world: &World, request: &Request) -> Outcome {
    check_job(request)?;
    let audience = request.query("audience").unwrap_or_else(|| "the repository's owner".into());
    Ok(Reply::json(200, &json!({"value": federated_token(world, &audience, world.settings.token_lifetime)})))
}

pub(super) fn azure_devops(world: &World, request: &Request) -> Outcome {
    check_job(request)?;
    if request.query("serviceConnectionId").as_deref() != Some(SERVICE_CONNECTION_ID) {
        return refuse(404, "not_found", "No service connection found with that identifier.");
    }
    let token = federated_token(world, EXCHANGE_AUDIENCE, world.settings.token_lifetime);
    Ok(Reply::json(200, &json!({"oidcToken": token})))
}

fn check_job(request: &Request) -> Result<(), Refusal> {
    if request.bearer() != Some(JOB_TOKEN) {
        return refuse(401, "unauthorized", "The job's token is missing or wrong.");
    }
    match request.query("api-version") {
        Some(_) => Ok(()),
        None => refuse(400, "invalid_request", "No api-version was supplied."),
    }
}
