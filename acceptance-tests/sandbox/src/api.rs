//! A blocking client for objects held as JSON.

use anyhow::{Context, Result};
use http::Method;
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};

use crate::{Key, Kind, Object, runtime};

const JSON: &str = "application/json";
const MERGE_PATCH: &str = "application/merge-patch+json";

/// The HTTP status with which the API server refused a request.
pub fn status_code(error: &anyhow::Error) -> Option<u16> {
    match error.downcast_ref() {
        Some(kube::Error::Api(status)) => Some(status.code),
        _ => None,
    }
}

/// Turns one expected refusal into `None`.
fn unless<T>(code: u16, result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if status_code(&error) == Some(code) => Ok(None),
        other => other.map(Some),
    }
}

/// One user's connection to an API server. Its writes go under the field manager `sandbox`.
#[derive(Clone)]
pub struct Api {
    pub(crate) client: kube::Client,
}

impl From<kube::Client> for Api {
    fn from(client: kube::Client) -> Self {
        Self { client }
    }
}

impl Api {
    /// Connects as the current context of a kubeconfig, given as text.
    pub fn connect(kubeconfig: &str) -> Result<Self> {
        runtime().block_on(async {
            let kubeconfig = Kubeconfig::from_yaml(kubeconfig)?;
            let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
            config.proxy_url = None;
            config.default_retry = false;
            Ok(Self { client: config.try_into()? })
        })
    }

    pub fn get(&self, key: &Key) -> Result<Option<Value>> {
        unless(404, self.request(Method::GET, &key.path(), &Value::Null))
    }

    /// The objects in `namespace`, or in all namespaces if that is empty.
    pub fn list(&self, kind: Kind, namespace: &str) -> Result<Vec<Value>> {
        let mut items = self.request(Method::GET, &kind.path(namespace), &Value::Null)?.items("/items").to_vec();
        // Lists of built-in kinds leave these out of their items.
        let type_fields = json!({"apiVersion": kind.api_version, "kind": kind.name});
        items.iter_mut().for_each(|item| item.merge(&type_fields));
        Ok(items)
    }

    pub fn create(&self, object: &Value) -> Result<Value> {
        self.request(Method::POST, &object.key().kind.path(object.namespace()), object)
    }

    pub fn create_if_absent(&self, object: &Value) -> Result<()> {
        unless(409, self.create(object)).map(drop)
    }

    /// What the server would store for `object`, under strict validation.
    pub fn dry_run(&self, object: &Value) -> Result<Value> {
        let path = object.key().kind.path(object.namespace());
        self.request(Method::POST, &format!("{path}?dryRun=All&fieldValidation=Strict"), object)
    }

    /// Fails with 409 if the object has changed since it was read.
    pub fn replace(&self, object: &Value) -> Result<Value> {
        self.request(Method::PUT, &object.key().path(), object)
    }

    /// Sends a JSON merge patch.
    pub fn patch(&self, key: &Key, patch: &Value) -> Result<Value> {
        self.request(Method::PATCH, &key.path(), patch)
    }

    /// Merges `status` into the object's status.
    pub fn patch_status(&self, key: &Key, status: &Value) -> Result<Value> {
        self.request(Method::PATCH, &format!("{}/status", key.path()), &json!({"status": status}))
    }

    /// Starts a deletion and does not wait for finalizers. An absent object is no error.
    pub fn delete(&self, key: &Key) -> Result<()> {
        unless(404, self.request(Method::DELETE, &key.path(), &Value::Null)).map(drop)
    }

    /// Any other request, such as one to a subresource. A null `body` is none; a PATCH is a merge patch.
    pub fn request(&self, method: Method, path: &str, body: &Value) -> Result<Value> {
        let content_type = if method == Method::PATCH { MERGE_PATCH } else { JSON };
        let body = if body.is_null() { Vec::new() } else { serde_json::to_vec(body)? };
        Ok(serde_json::from_str(&self.send(method, path, content_type, body)?)?)
    }

    pub(crate) fn send(&self, method: Method, path: &str, content_type: &str, body: Vec<u8>) -> Result<String> {
        let request = http::Request::builder()
            .method(&method)
            .uri(path)
            .header(http::header::CONTENT_TYPE, content_type)
            .header(http::header::USER_AGENT, "sandbox")
            .body(body)?;
        runtime().block_on(self.client.request_text(request)).with_context(|| format!("{method} {path}"))
    }
}
