//! Requests to the API server, each retried as far as its operation allows.

use std::sync::Arc;

use futures::future::try_join_all;
use http::Method;
use serde_json::{Value as Json, json};

use super::transport::Call;
use super::{ApiError, Connection, Key, NAMESPACE, Object, Query, Result, SECRET, Snapshot};
use crate::operation::Operation;
use crate::values::{find, put};

/// Without strict validation, an older CRD drops the fields that it lacks, silently.
const WRITE_OPTIONS: &str = "fieldValidation=Strict&fieldManager=terraform-provider-hcp";
pub(super) const DRY_RUN: &str = "&dryRun=All";

/// Whether the API server stores what it is sent, or only says whether it would.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Store,
    DryRun,
}

impl Effect {
    fn path(self, path: &str) -> String {
        format!("{path}?{WRITE_OPTIONS}{}", if self == Self::DryRun { DRY_RUN } else { "" })
    }
}

/// A cluster, as one operation uses it.
#[derive(Clone)]
pub struct Cluster {
    pub connection: Arc<Connection>,
    pub operation: Operation,
    /// Whether the requests serve checks that can be skipped, as in a plan. [`Self::list_for_check`] then answers from
    /// the run's cache, and waits only briefly for the server.
    pub best_effort: bool,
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

    /// The objects that match; `None` if the user may not see them.
    pub(super) async fn list_if_permitted(&self, query: &Query) -> Result<Option<Vec<Object>>> {
        let cluster = Self { operation: self.operation.without_double_checks(), ..self.clone() };
        match cluster.list(query).await {
            Err(error) if error.code() == Some(403) => Ok(None),
            other => other.map(Some),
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

    /// Creates the object from `body`, which needs no kind or name. A missing CRD is waited for.
    pub async fn create(&self, key: &Key, body: &Json) -> Result<Object> {
        self.send_create(key, body, Effect::Store).await
    }

    /// [`Self::create`], or its dry run.
    pub async fn send_create(&self, key: &Key, body: &Json, effect: Effect) -> Result<Object> {
        let mut body = body.clone();
        let metadata = json!({ "name": key.name, "namespace": key.namespace });
        put(&mut body, "", json!({ "apiVersion": key.kind.api_version, "kind": key.kind.name, "metadata": metadata }));
        let path = effect.path(&key.kind.collection_path(key.namespace.as_deref()));
        let call =
            Call { method: Method::POST, path, kind: key.kind, action: format!("create {key}"), body: Some(&body) };
        self.write(call, None).await
    }

    /// Creates the namespace unless it exists.
    pub async fn ensure_namespace(&self, name: &str) -> Result<()> {
        match self.create(&NAMESPACE.named(name), &json!({})).await {
            Err(error) if error.code() != Some(409) => Err(error),
            _ => Ok(()),
        }
    }

    /// Merges `patch` into the object. It fails if the object has been replaced by another of the same name.
    pub async fn patch(&self, object: &Object, patch: Json) -> Result<Object> {
        self.send_patch(object, patch, Effect::Store).await
    }

    /// [`Self::patch`], or its dry run.
    pub async fn send_patch(&self, object: &Object, mut patch: Json, effect: Effect) -> Result<Object> {
        put(&mut patch, "metadata.uid", object.uid().into());
        let key = &object.key;
        let (path, action) = (effect.path(&key.path()), format!("update {key}"));
        self.write(Call { method: Method::PATCH, path, kind: key.kind, action, body: Some(&patch) }, Some(object)).await
    }

    /// Sends the patch that `patch_for` works out from the object. If the patch names a `resourceVersion` that is out
    /// of date, it reads the object again and works out a new patch.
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
        let path = Effect::Store.path(&format!("{}/{subresource}", key.path()));
        let action = format!("write the {subresource} of {key}");
        self.write(Call { method: Method::PUT, path, kind: key.kind, action, body: Some(body) }, None).await
    }

    /// Asks for the deletion of the object, but not of a newer object of the same name. Returns the object as the
    /// server last saw it, or `None` if it is gone already.
    pub async fn delete(&self, object: &Object) -> Result<Option<Object>> {
        let key = &object.key;
        // Background propagation deletes the objects that this object owns only after its finalizers have run. The
        // finalizers may need those objects.
        let options = json!({ "propagationPolicy": "Background", "preconditions": { "uid": object.uid() } });
        let action = format!("delete {key}");
        let call = Call { method: Method::DELETE, path: key.path(), kind: key.kind, action, body: Some(&options) };
        match self.send_if_present(&call).await {
            Err(ApiError::Refused(refusal)) if refusal.code == 409 && refusal.message.contains("UID") => Ok(None),
            reply => {
                Ok(reply?.filter(|reply| find(reply, "kind") != "Status").map(|reply| Object::new(key.kind, reply)))
            }
        }
    }

    /// What tells this cluster from any other: the UID of `kube-system`, if that may be read, and its address.
    pub async fn identity(&self) -> Result<String> {
        let look = || async {
            let url = self.connection.link().await?.url.clone();
            // The answer is kept for the whole run, so it must not come from a read that gives up early.
            let cluster = Self { best_effort: false, ..self.clone() };
            let found = cluster.list_if_permitted(&NAMESPACE.named("kube-system").into()).await?;
            Ok(match found.unwrap_or_default().first() {
                Some(namespace) => format!("{} at {url}", namespace.uid().unwrap_or_default()),
                None => format!("at {url}"),
            })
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

    /// `live` is the object that the call changes, if there is one.
    async fn write(&self, call: Call<'_>, live: Option<&Object>) -> Result<Object> {
        let reply = self.send_write(&call, live).await;
        let objections = reply.as_ref().err().map(ApiError::objections).unwrap_or_default();
        let unknown = objections.iter().filter(|objection| objection.is_unknown_field());
        let dispensable: Vec<_> = unknown.filter(|it| call.kind.dispensable_fields.contains(&&*it.field)).collect();
        if dispensable.is_empty() {
            return reply;
        }
        let mut body = call.body.cloned().unwrap_or_default();
        dispensable.iter().for_each(|objection| put(&mut body, &objection.field, Json::Null));
        self.send_write(&Call { body: Some(&body), ..call }, live).await
    }

    async fn send_write(&self, call: &Call<'_>, live: Option<&Object>) -> Result<Object> {
        let attempt = || async {
            let mut reply = self.send(call).await;
            // A refusal may quote the Secret's old content, and the entries that a patch does not mention.
            if let (Err(ApiError::Refused(refusal)), Some(secret)) = (&mut reply, live.filter(|_| call.kind == SECRET))
            {
                refusal.redact(secret.json());
            }
            reply
        };
        self.operation.retry(attempt).await.map(|json| Object::new(call.kind, json))
    }
}
