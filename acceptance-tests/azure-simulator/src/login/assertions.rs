//! Client assertions: signed with a certificate, by a pipeline, or by a cluster that an identity trusts.

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use aws_lc_rs::signature::{RSA_PKCS1_2048_8192_SHA256, RSA_PSS_2048_8192_SHA256};
use aws_lc_rs::signature::{RsaPublicKeyComponents, UnparsedPublicKey};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64_URL;
use serde_json::Value;

use super::CLIENT_ID;
use super::jwt::Jwt;
use super::pipelines::EXCHANGE_AUDIENCE;
use crate::blob;
use crate::message::{Refusal, Request, items, same, text};
use crate::world::World;

const NO_MATCH: &str = "AADSTS70021: No matching federated identity record found for presented assertion.";
const BAD_SIGNATURE: &str = "AADSTS700027: The client assertion failed signature validation.";

pub fn verify(world: &World, request: &Request, client: &str, assertion: &str) -> Result<(), Refusal> {
    let verdict = match Jwt::parse(assertion) {
        None => Err("AADSTS50027: The JWT token is invalid or malformed."),
        Some(token) if token.has_expired() => Err("AADSTS700024: Client assertion is not within its valid time range."),
        Some(token) if client != CLIENT_ID => from_cluster(world, client, &token),
        Some(token) if same(&token.claims["iss"], client) => from_certificate(world, request, &token),
        Some(token) if !token.is_signed_by(&world.keys.pipeline_tokens) => Err(BAD_SIGNATURE),
        Some(token) => token.is_for(EXCHANGE_AUDIENCE).then_some(()).ok_or(NO_MATCH),
    };
    verdict.map_err(|message| Refusal::new(401, "invalid_client", message))
}

fn from_certificate(world: &World, request: &Request, token: &Jwt) -> Result<(), &'static str> {
    if !token.is_for(request.url.as_str()) || !same(&token.claims["sub"], CLIENT_ID) {
        return Err("AADSTS700023: The client assertion's audience or subject does not match the request.");
    }
    let is_named = |der: &&Vec<u8>| {
        [("x5t", &SHA1_FOR_LEGACY_USE_ONLY), ("x5t#S256", &SHA256)].into_iter().any(|(member, algorithm)| {
            text(&token.header[member]).trim_end_matches('=') == BASE64_URL.encode(digest(algorithm, der))
        })
    };
    let unknown =
        "AADSTS700027: The certificate that signed the client assertion is not registered on the application.";
    let der = world.keys.certificates.iter().find(is_named).ok_or(unknown)?;
    let (_, certificate) = x509_parser::parse_x509_certificate(der).map_err(|_| unknown)?;
    let algorithm = match text(&token.header["alg"]) {
        "RS256" => &RSA_PKCS1_2048_8192_SHA256,
        "PS256" => &RSA_PSS_2048_8192_SHA256,
        _ => return Err(BAD_SIGNATURE),
    };
    let key = UnparsedPublicKey::new(algorithm, &certificate.public_key().subject_public_key.data);
    key.verify(&token.signed, &token.signature).map_err(|_| BAD_SIGNATURE)
}

/// Workload identity: a credential must match exactly, and the issuer must publish the key in a simulated container.
fn from_cluster(world: &World, client: &str, token: &Jwt) -> Result<(), &'static str> {
    let identity = world.store.identity("clientId", client).ok_or(NO_MATCH)?;
    let trusted = world.store.below(&identity.address.id).any(|credential| {
        let trusts = &credential.body["properties"];
        world.has_replicated(credential.birth)
            && trusts["issuer"] == token.claims["iss"]
            && trusts["subject"] == token.claims["sub"]
            && token.is_for(text(&trusts["audiences"][0]))
    });
    if !trusted {
        return Err(NO_MATCH);
    }
    let key = published_key(world, token).ok_or("AADSTS50166: The issuer does not publish the assertion's key.")?;
    key.verify(&RSA_PKCS1_2048_8192_SHA256, &token.signed, &token.signature).map_err(|_| BAD_SIGNATURE)
}

fn published_key(world: &World, token: &Jwt) -> Option<RsaPublicKeyComponents<Vec<u8>>> {
    let fetch = |url: &str| serde_json::from_slice::<Value>(&blob::read_anonymously(world, url)?.content).ok();
    let issuer = text(&token.claims["iss"]);
    let discovery = fetch(&format!("{issuer}/.well-known/openid-configuration")).filter(|it| it["issuer"] == issuer)?;
    let keys = fetch(text(&discovery["jwks_uri"]))?;
    let key = items(&keys["keys"]).iter().find(|key| key["kid"] == token.header["kid"])?;
    let number = |name| BASE64_URL.decode(text(&key[name])).ok();
    Some(RsaPublicKeyComponents { n: number("n")?, e: number("e")? })
}
