//! Entra ID's client credentials flow, and the check of its tokens by the other services.

mod assertions;
mod jwt;
pub mod pipelines;

use std::collections::HashMap;

use aws_lc_rs::hmac;
use serde_json::json;

use crate::message::{Outcome, Refusal, Reply, Request, Service, refuse, text};
use crate::world::{World, guid};
use jwt::Jwt;

pub const TENANT_ID: &str = "7e4a47d0-0000-4000-8000-00000000000c";
/// The application that tests sign in as. It has the runbook's rights: all of ARM, and no blob data.
pub const CLIENT_ID: &str = "c11e471d-0000-4000-8000-00000000000d";
pub const CLIENT_SECRET: &str = "simulated~client+secret";
/// The object ID of that application's service principal.
pub const PRINCIPAL_ID: &str = "0b1ec71d-0000-4000-8000-00000000000e";

pub struct Keys {
    access_tokens: hmac::Key,
    pipeline_tokens: hmac::Key,
    /// The DER certificates of the tests' application.
    pub certificates: Vec<Vec<u8>>,
}

impl Keys {
    pub fn generate() -> Self {
        let key = || hmac::Key::new(hmac::HMAC_SHA256, guid().as_bytes());
        Self { access_tokens: key(), pipeline_tokens: key(), certificates: Vec::new() }
    }
}

pub fn handle(world: &World, request: &Request) -> Outcome {
    let segments = request.segments();
    let segments: Vec<_> = segments.iter().map(String::as_str).collect();
    match (request.method.as_str(), segments.as_slice()) {
        ("GET", ["github", "token"]) => pipelines::github(world, request),
        ("POST", ["azure-devops", "oidctoken"]) => pipelines::azure_devops(world, request),
        ("POST", [tenant, "oauth2", "v2.0", "token"]) if tenant.eq_ignore_ascii_case(TENANT_ID) => {
            grant(world, request)
        }
        ("POST", [tenant, "oauth2", "v2.0", "token"]) => {
            refuse(400, "invalid_request", format!("AADSTS90002: Tenant '{tenant}' not found."))
        }
        _ => refuse(404, "not_found", "No such endpoint."),
    }
}

fn grant(world: &World, request: &Request) -> Outcome {
    let form: HashMap<_, _> = url::form_urlencoded::parse(&request.body).collect();
    let field = |name: &str| form.get(name).map_or("", AsRef::as_ref);
    if field("grant_type") != "client_credentials" {
        return refuse(400, "unsupported_grant_type", "AADSTS70003: The grant type is not supported.");
    }
    let client = field("client_id").to_lowercase();
    let Some(principal) = principal_of(world, &client) else {
        let message = format!("AADSTS700016: Application with identifier '{client}' was not found in the directory.");
        return refuse(400, "unauthorized_client", message);
    };
    let secret = field("client_secret");
    if field("client_assertion_type") == "urn:ietf:params:oauth:client-assertion-type:jwt-bearer" {
        assertions::verify(world, request, &client, field("client_assertion"))?;
    } else if (client.as_str(), secret) != (CLIENT_ID, CLIENT_SECRET) && !world.directory.accepts(&client, secret) {
        return refuse(401, "invalid_client", "AADSTS7000215: Invalid client secret provided.");
    }
    let resource = field("scope").strip_suffix("/.default").map(|resource| resource.trim_end_matches('/'));
    let mut services = [Service::Arm, Service::Graph, Service::Blob].into_iter();
    let Some(service) = services.find(|service| Some(audience(world, *service)) == resource) else {
        return refuse(400, "invalid_scope", format!("AADSTS70011: The scope '{}' is not valid.", field("scope")));
    };
    let lifetime = world.settings.token_lifetime.as_secs();
    let token = access_token(world, service, &client, &principal);
    let body =
        json!({"token_type": "Bearer", "expires_in": lifetime, "ext_expires_in": lifetime, "access_token": token});
    Ok(Reply::json(200, &body))
}

fn principal_of(world: &World, client: &str) -> Option<String> {
    if client == CLIENT_ID {
        return Some(PRINCIPAL_ID.into());
    }
    let identity = world.store.identity("clientId", client).map(|identity| &identity.body["properties"]["principalId"]);
    let application = world.directory.service_principal("appId", client).map(|principal| &principal.body["id"]);
    identity.or(application).map(|id| text(id).to_owned())
}

fn audience(world: &World, service: Service) -> &str {
    if service == Service::Blob { "https://storage.azure.com" } else { world.origin(service) }
}

pub fn access_token(world: &World, service: Service, client: &str, principal: &str) -> String {
    let claims = json!({
        "aud": audience(world, service), "iss": format!("https://sts.windows.net/{TENANT_ID}/"),
        "appid": client, "oid": principal, "sub": principal, "tid": TENANT_ID, "idtyp": "app",
    });
    Jwt::issue(&world.keys.access_tokens, claims, world.settings.token_lifetime)
}

/// The object ID of the caller, if its token is genuine, current and meant for the service that it was sent to.
pub fn authenticate(world: &World, request: &Request) -> Result<String, Refusal> {
    let token = request.bearer().and_then(Jwt::parse).filter(|token| token.is_signed_by(&world.keys.access_tokens));
    let (arm_code, message) = match token {
        None => ("InvalidAuthenticationToken", "The access token is missing or invalid."),
        Some(token) if token.has_expired() => ("ExpiredAuthenticationToken", "The access token has expired."),
        Some(token) if token.is_for(audience(world, request.service)) => return Ok(text(&token.claims["oid"]).into()),
        Some(_) => ("InvalidAuthenticationTokenAudience", "The access token is for the wrong audience."),
    };
    let code = match request.service {
        Service::Blob => "InvalidAuthenticationInfo",
        Service::Graph => "InvalidAuthenticationToken",
        Service::Arm | Service::Login => arm_code,
    };
    refuse(401, code, message)
}
