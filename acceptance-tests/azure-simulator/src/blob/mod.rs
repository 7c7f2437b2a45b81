//! The blob service: block blobs, in containers that ARM made.

mod azurite;
mod shared_key;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;

pub use azurite::mirror;

use crate::arm::Resource;
use crate::arm::kinds::{CONTAINER, roles, storage};
use crate::login;
use crate::message::{Outcome, Refusal, Reply, Request, Service, refuse, segments};
use crate::world::{World, guid};

#[derive(Clone, Debug)]
pub struct Blob {
    pub content: Bytes,
    pub content_type: String,
    pub etag: String,
}

impl Blob {
    pub(crate) fn new(content: Bytes, content_type: &str) -> Self {
        Self { content, content_type: content_type.into(), etag: format!("\"0x{}\"", guid()[..8].to_uppercase()) }
    }

    fn checksum(&self) -> String {
        BASE64_STANDARD.encode(md5::compute(&self.content).0)
    }

    fn described(&self, reply: Reply) -> Reply {
        reply.header("etag", &self.etag).header("content-md5", self.checksum())
    }
}

/// What `/{account}/{container}/{name}` points at.
pub struct Location<'a> {
    account: &'a Resource,
    container: Option<&'a Resource>,
    pub container_id: String,
    pub name: String,
}

pub fn locate<'a>(world: &'a World, path: &str) -> Result<Location<'a>, Refusal> {
    let segments = segments(path);
    let [account, container, name @ ..] = segments.as_slice() else {
        return refuse(400, "InvalidUri", "The URI does not name a container.");
    };
    let Some(account) = storage::account_named(world, account) else {
        return refuse(404, "ResourceNotFound", "The specified account does not exist.");
    };
    let container_id = format!("{}/blobServices/default/containers/{container}", account.address.id);
    let container = world.store.get(&container_id).filter(|found| found.address.is(&CONTAINER));
    Ok(Location { account, container, container_id, name: name.join("/") })
}

impl<'a> Location<'a> {
    pub fn blob(&self) -> Option<&'a Blob> {
        self.container?.blobs.get(&self.name)
    }

    fn check_public(&self) -> Result<(), Refusal> {
        if !storage::allows_public_access(self.account) {
            return refuse(409, "PublicAccessNotPermitted", "Public access is not permitted on this storage account.");
        }
        match self.container {
            Some(container) if container.body["properties"]["publicAccess"] != "None" => Ok(()),
            _ => refuse(404, "ResourceNotFound", "The specified resource does not exist."),
        }
    }
}

/// What anyone on the internet would get from a URL.
pub fn read_anonymously<'a>(world: &'a World, url: &str) -> Option<&'a Blob> {
    let location = locate(world, url.strip_prefix(world.origin(Service::Blob))?).ok()?;
    location.check_public().ok().and(location.blob())
}

pub fn handle(world: &mut World, request: &Request) -> Outcome {
    let location = locate(world, request.url.path())?;
    authorize(world, request, &location)?;
    if location.container.is_none() {
        return refuse(404, "ContainerNotFound", "The specified container does not exist.");
    }
    if location.name.is_empty() || request.query("comp").is_some() {
        return refuse(400, "UnsupportedQueryParameter", "The simulator only reads, writes and deletes whole blobs.");
    }
    let current = location.blob();
    let stale = |wanted| current.is_none_or(|blob| wanted != "*" && wanted != blob.etag);
    if request.header("if-match").is_some_and(stale) {
        return refuse(412, "ConditionNotMet", "The condition specified using HTTP conditional headers is not met.");
    }
    let (reply, new) = match (request.method.as_str(), current) {
        ("PUT", Some(_)) if request.header("if-none-match") == Some("*") => {
            return refuse(409, "BlobAlreadyExists", "The specified blob already exists.");
        }
        ("PUT", _) => uploaded(request).map(|blob| (blob.described(Reply::empty(201)), Some(blob)))?,
        (_, None) => return refuse(404, "BlobNotFound", "The specified blob does not exist."),
        ("GET" | "HEAD", Some(blob)) => {
            return Ok(blob.described(Reply::content(200, &blob.content_type, blob.content.clone())));
        }
        ("DELETE", _) => (Reply::empty(202), None),
        _ => return refuse(405, "UnsupportedHttpVerb", "The resource doesn't support the specified HTTP verb."),
    };
    replace(world, request.url.path(), new).map(|()| reply)
}

/// Writes a blob, or with `None` deletes it.
pub fn replace(world: &mut World, path: &str, blob: Option<Blob>) -> Result<(), Refusal> {
    let Location { container_id, name, .. } = locate(world, path)?;
    let Some(container) = world.store.get_mut(&container_id) else {
        return refuse(404, "ContainerNotFound", "The specified container does not exist.");
    };
    match blob {
        Some(blob) => container.blobs.insert(name, blob),
        None => container.blobs.remove(&name),
    };
    Ok(())
}

fn uploaded(request: &Request) -> Result<Blob, Refusal> {
    if request.header("x-ms-blob-type") != Some("BlockBlob") {
        return refuse(400, "MissingRequiredHeader", "The header x-ms-blob-type must be BlockBlob.");
    }
    let media = request.header("x-ms-blob-content-type").or(request.header("content-type"));
    let blob = Blob::new(request.body.clone(), media.unwrap_or("application/octet-stream"));
    if request.header("content-md5").is_some_and(|sent| sent != blob.checksum()) {
        return refuse(400, "Md5Mismatch", "The MD5 value in the request does not match the content.");
    }
    Ok(blob)
}

fn authorize(world: &World, request: &Request, location: &Location) -> Result<(), Refusal> {
    if request.header("authorization").is_none() {
        let message = "Server failed to authenticate the request.";
        return if request.is_read() {
            location.check_public()
        } else {
            refuse(401, "NoAuthenticationInformation", message)
        };
    }
    if request.header("x-ms-version").is_none() {
        return refuse(400, "MissingRequiredHeader", "The header x-ms-version is required.");
    }
    if request.bearer().is_some() {
        if roles::may_use_blobs(world, &login::authenticate(world, request)?, &location.container_id) {
            return Ok(());
        }
        return refuse(403, "AuthorizationPermissionMismatch", "This request is not authorized with this permission.");
    }
    if location.account.body["properties"]["allowSharedKeyAccess"] == false {
        let message = "Key based authentication is not permitted on this storage account.";
        return refuse(403, "KeyBasedAuthenticationNotPermitted", message);
    }
    shared_key::verify(request, &location.account.address.name, &storage::keys(world, location.account))
}
