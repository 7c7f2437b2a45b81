//! Requests to the API server, each retried as far as its operation allows.

use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use http::{Method, Request, header};
use serde_json::{Value as Json, json};
use tfplugin::Diagnostic;
use tokio::time::timeout;

use super::error::Refusal;
use super::mapping::{find, put};
use super::{ApiError, Connection, Key, Kind, NAMESPACE, Object, Query, SECRET, Snapshot};
use crate::operation::{Operation, Retry};

/// The API server gives up on a request after a minute.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(70);
/// How long a plan waits for a cluster that it can do without.
const PLAN_TIMEOUT: Duration = Duration::from_secs(3);
const USER_AGENT: &str = concat!("terraform-provider-hcp/", env!("CARGO_PKG_VERSION"));
/// Without strict validation, an older CRD drops the fields that it lacks, silently.
const WRITE_OPTIONS: &str = "fieldValidation=Strict&fieldManager=terraform-provider-hcp";

type Result<T> = std::result::Result<T, ApiError>;

/// A cluster, as one operation uses it.
#[derive(Clone)]
pub struct Cluster {
    pub connection: Arc<Connection>,
    pub operation: Operation,
    /// Whether this is for a plan, whose surveys are shared and brief.
    pub planning: bool,
}

struct Call<'a> {
    method: Method,
    path: String,
    kind: Kind,
    /// For errors: `create Secret a/b`.
    action: String,
    body: Option<&'a Json>,
}

impl Cluster {
    /// The object, or `None` if the API server says that neither it nor its CRD exists.
    pub async fn get(&self, key: &Key) -> Result<Option<Object>> {
        let call =
            Call { method: Method::GET, path: key.path(), kind: key.kind, action: format!("read {key}"), body: None };
        Ok(self.send_if_present(&call).await?.map(|json| Object::new(key.kind, json)))
    }

    /// The objects that match; none if their CRD does not exist.
    pub async fn list(&self, query: &Query) -> Result<Vec<Object>> {
        match query.key() {
            Some(key) => Ok(self.get(&key).await?.into_iter().collect()),
            None => Ok(self.list_versioned(query).await?.map(|(objects, _)| objects).unwrap_or_default()),
        }
    }

    /// The answers to all of `queries`, fetched at once.
    pub async fn snapshot(&self, queries: &[Query]) -> Result<Snapshot> {
        let mut snapshot = Snapshot::default();
        queries.iter().filter_map(Query::key).for_each(|key| snapshot.mark_absent(key));
        let answers = try_join_all(queries.iter().map(|query| self.list(query))).await?;
        snapshot.update(answers.into_iter().flatten().collect());
        Ok(snapshot)
    }

    /// A list for a check that can be skipped: `None` if the user may not see it. All plans of a run share one answer.
    pub async fn survey(&self, query: &Query) -> Result<Option<Vec<Object>>> {
        let permitted = async || match self.list(query).await {
            Err(error) if error.code() == Some(403) => Ok(None),
            other => other.map(Some),
        };
        if !self.planning {
            return permitted().await;
        }
        let brief = || async { timeout(PLAN_TIMEOUT, permitted()).await.unwrap_or_else(|_| Err(self.silence())) };
        self.connection.survey(query).get_or_init(brief).await.clone()
    }

    /// Creates the object from `body`, which needs no kind or name. A missing CRD is waited for.
    pub async fn create(&self, key: &Key, body: &Json) -> Result<Object> {
        let mut body = body.clone();
        let metadata = json!({ "name": key.name, "namespace": key.namespace });
        put(&mut body, "", json!({ "apiVersion": key.kind.api_version, "kind": key.kind.name, "metadata": metadata }));
        let path = key.kind.collection_path(key.namespace.as_deref());
        self.write(Method::POST, &path, format!("create {key}"), key.kind, &body).await
    }

    /// Creates the namespace unless it exists.
    pub async fn ensure_namespace(&self, name: &str) -> Result<()> {
        match self.create(&NAMESPACE.named(name), &json!({})).await {
            Err(error) if error.code() != Some(409) => Err(error),
            _ => Ok(()),
        }
    }

    /// Merges `patch` into this very object: it fails if another has taken the name.
    pub async fn patch(&self, object: &Object, mut patch: Json) -> Result<Object> {
        put(&mut patch, "metadata.uid", object.uid().into());
        let key = &object.key;
        self.write(Method::PATCH, &key.path(), format!("update {key}"), key.kind, &patch).await
    }

    /// Sends the patch that `patch_for` gives for the object, and starts over if that names a version that has passed.
    pub async fn edit(&self, object: &Object, patch_for: impl Fn(&Json) -> Option<Json>) -> Result<Object> {
        let mut latest = object.clone();
        while let Some(patch) = patch_for(latest.json()) {
            match self.patch(&latest, patch).await {
                Err(error) if error.code() == Some(409) => {
                    let is_newer = |found: &Object| found.uid() == object.uid() && found.json() != latest.json();
                    latest = self.get(&object.key).await?.filter(is_newer).ok_or(error)?;
                }
                reply => return reply,
            }
        }
        Ok(latest)
    }

    /// Replaces a subresource, such as `approval`.
    pub async fn replace_subresource(&self, key: &Key, subresource: &str, body: &Json) -> Result<Object> {
        let path = format!("{}/{subresource}", key.path());
        self.write(Method::PUT, &path, format!("write the {subresource} of {key}"), key.kind, body).await
    }

    /// Asks for the deletion of this very object. `true` means that it is gone already.
    pub async fn delete(&self, object: &Object) -> Result<bool> {
        let key = &object.key;
        // In the background, so that what the object owns outlasts its finalizers, which may need it.
        let options = json!({ "propagationPolicy": "Background", "preconditions": { "uid": object.uid() } });
        let action = format!("delete {key}");
        let call = Call { method: Method::DELETE, path: key.path(), kind: key.kind, action, body: Some(&options) };
        match self.send_if_present(&call).await {
            Err(ApiError::Refused(refusal)) if refusal.code == 409 && refusal.message.contains("UID") => Ok(true),
            reply => Ok(reply?.is_none_or(|reply| find(&reply, "kind") == "Status")),
        }
    }

    /// Whether the kind's CRD is installed and serves its version.
    pub async fn serves(&self, kind: Kind) -> Result<bool> {
        self.operation.retry(|| self.discover(kind)).await
    }

    /// What tells this cluster from any other: the UID of `kube-system`, if that may be read, and its address.
    pub async fn identity(&self) -> Result<String> {
        let look = || async {
            let url = self.connection.link().await?.url.clone();
            match self.get(&NAMESPACE.named("kube-system")).await {
                Ok(Some(namespace)) => Ok(format!("{} at {url}", namespace.uid().unwrap_or_default())),
                Err(error) if error.code() != Some(403) => Err(error),
                _ => Ok(format!("at {url}")),
            }
        };
        self.connection.identity.get_or_try_init(look).await.cloned()
    }

    /// The library's client, for protocols other than plain requests.
    pub async fn client(&self) -> Result<kube::Client> {
        Ok(self.connection.link().await?.client.clone())
    }

    /// The objects, and the version from which to watch them.
    pub(super) async fn list_versioned(&self, query: &Query) -> Result<Option<(Vec<Object>, String)>> {
        let (kind, action) = (query.kind, format!("list {}", query.kind.plural));
        let call = Call { method: Method::GET, path: query.path(&[]), kind, action, body: None };
        Ok(self.send_if_present(&call).await?.map(|mut list| {
            let version = find(&list, "metadata.resourceVersion").as_str().unwrap_or_default().to_owned();
            let items = list.get_mut("items").and_then(Json::as_array_mut).map(std::mem::take).unwrap_or_default();
            (items.into_iter().map(|item| Object::new(kind, item)).collect(), version)
        }))
    }

    async fn write(&self, method: Method, path: &str, action: String, kind: Kind, body: &Json) -> Result<Object> {
        let call = Call { method, path: format!("{path}?{WRITE_OPTIONS}"), kind, action, body: Some(body) };
        self.operation.retry(|| self.send(&call)).await.map(|json| Object::new(kind, json))
    }

    async fn send_if_present(&self, call: &Call<'_>) -> Result<Option<Json>> {
        let attempt = || async {
            match self.send(call).await {
                Err(ApiError::NotServed(_)) => Ok(None),
                Err(error) if error.is_missing(call.kind) => Ok(None),
                reply => reply.map(Some),
            }
        };
        self.operation.retry(attempt).await
    }

    /// One attempt, in the kind's older version if the cluster has only that.
    async fn send(&self, call: &Call<'_>) -> Result<Json> {
        let (reply, kind) = (self.send_exactly(call).await, call.kind);
        let (Err(ApiError::NotServed(_)), Some(api_version)) = (&reply, kind.older_version) else { return reply };
        let mut body = call.body.cloned();
        if let Some(stated) = body.as_mut().and_then(|body| body.get_mut("apiVersion")) {
            *stated = api_version.into();
        }
        let (method, action) = (call.method.clone(), call.action.clone());
        let path = call.path.replacen(kind.api_version, api_version, 1);
        self.send_exactly(&Call { method, path, kind: Kind { api_version, ..kind }, action, body: body.as_ref() }).await
    }

    /// A bare 404 may come from a proxy, so it means "no such CRD" only if discovery agrees.
    async fn send_exactly(&self, call: &Call<'_>) -> Result<Json> {
        let reply = self.exchange(call).await;
        if call.method != Method::GET {
            self.connection.forget_surveys(call.kind);
        }
        match reply {
            Err(ApiError::Refused(refusal)) if refusal.is_unexplained_404() && !self.discover(call.kind).await? => {
                Err(ApiError::NotServed(call.kind))
            }
            reply => reply,
        }
    }

    /// Objects that are served only in a version that the provider does not know still exist, so that is an error.
    async fn discover(&self, kind: Kind) -> Result<bool> {
        let read = async |path: String, member: &str| {
            let action = "discover the cluster's APIs".into();
            let call = Call { method: Method::GET, path, kind, action, body: None };
            let list = self.exchange(&call).await?.get_mut(member).and_then(Json::as_array_mut).map(std::mem::take);
            list.ok_or_else(|| self.unreachable("The server does not answer as a Kubernetes API server does."))
        };
        let Some(group) = kind.group() else { return Ok(true) };
        let groups = read("/apis".to_owned(), "groups").await?;
        let listed = groups.iter().find(|it| find(it, "name") == group).and_then(|it| find(it, "versions").as_array());
        let versions: Vec<_> =
            listed.into_iter().flatten().filter_map(|it| find(it, "groupVersion").as_str()).collect();
        let mut serving = Vec::new();
        for version in versions {
            let resources = match read(format!("/apis/{version}"), "resources").await {
                // A group is listed from the moment that its first CRD is created, and answers once that is established.
                Err(error) if error.code() == Some(404) => {
                    let message = format!("The cluster lists {version}, and does not serve it yet.");
                    return Err(ApiError::Unreachable { message, retry: Retry::WithBackoff });
                }
                resources => resources?,
            };
            serving.extend(resources.iter().any(|served| find(served, "name") == kind.plural).then_some(version));
        }
        if serving.is_empty() || serving.iter().any(|it| *it == kind.api_version || Some(*it) == kind.older_version) {
            return Ok(serving.contains(&kind.api_version));
        }
        let (name, wanted, serving) = (kind.name, kind.api_version, serving.join(", "));
        let detail =
            format!("The cluster serves {name} as {serving}, and this release of the provider needs {wanted}.");
        Err(ApiError::Settings(Diagnostic::error("Unsupported API version", detail)))
    }

    async fn exchange(&self, call: &Call<'_>) -> Result<Json> {
        let link = self.connection.link().await?;
        let media = if call.method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
        let exchange = async {
            let request = request(call.method.clone(), &call.path).header(header::CONTENT_TYPE, media);
            let request = request.body(call.body.map(Json::to_string).unwrap_or_default().into_bytes().into());
            let reply = link.client.send(request.map_err(kube::Error::HttpError)?).await?;
            Ok::<_, kube::Error>((reply.status(), reply.into_body().collect_bytes().await?))
        };
        let reply = timeout(REQUEST_TIMEOUT, exchange).await.map_err(|_| self.silence())?;
        let (code, body) =
            reply.map_err(|error| ApiError::transport(&error, self.connection.retry_when_unreachable()))?;
        self.connection.note_answer();
        tracing::debug!("{} {} {code}", call.method, call.path);
        let json = serde_json::from_slice::<Json>(&body).unwrap_or_default();
        if code.is_success() {
            return if json.is_object() { Ok(json) } else { Err(self.unreachable("The server's reply is not JSON.")) };
        }
        if code == http::StatusCode::UNAUTHORIZED {
            self.connection.discard(&link).await;
        }
        let message = find(&json, "message").as_str().or(code.canonical_reason()).unwrap_or_default().to_owned();
        let mut refusal = Refusal { action: call.action.clone(), code: code.as_u16(), status: json, message };
        if let Some(secret) = call.body.filter(|_| call.kind == SECRET) {
            refusal.redact(secret);
        }
        Err(ApiError::Refused(Box::new(refusal)))
    }

    fn silence(&self) -> ApiError {
        ApiError::Unreachable {
            message: "The API server does not answer.".to_owned(),
            retry: self.connection.retry_when_unreachable(),
        }
    }

    fn unreachable(&self, message: &str) -> ApiError {
        ApiError::Unreachable { message: message.to_owned(), retry: Retry::For(Duration::from_secs(5)) }
    }
}

pub(super) fn request(method: Method, path: &str) -> http::request::Builder {
    Request::builder()
        .method(method)
        .uri(path)
        .header(header::USER_AGENT, USER_AGENT)
        .header(header::ACCEPT, "application/json")
}
