//! Resource Manager: reads, lists, and writes that return once their long-running operation has ended.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use http::Method;
use serde_json::{Value as Json, json};
use tokio::time::sleep;

use super::client::{Authority, Call, if_present};
use super::cloud::Service;
use super::kind::{GROUP, ROLE_ASSIGNMENT};
use super::polling::Goal;
use super::{Azure, AzureError, Key, Kind, Object, Result};
use crate::operation::backoff;
use crate::values::ArmId;

/// What a PUT expects to find. Without a precondition, a PUT would overwrite whatever somebody else has just written.
pub enum Precondition<'a> {
    Absent,
    Unchanged(&'a Object),
}

impl Azure {
    pub async fn get(&self, key: &Key) -> Result<Option<Object>> {
        self.read(&self.call_on(Method::GET, key, "read").await?).await
    }

    /// The objects of one kind under `parent`; `None` if that does not exist.
    pub async fn list(&self, kind: &Kind, parent: &ArmId) -> Result<Option<Vec<Object>>> {
        let (path, action) = (format!("{parent}/{}", kind.path), format!("list each {} of {parent}", kind.noun));
        let mut call = self.call(Method::GET, &path, kind.version, action).await?;
        if *kind == ROLE_ASSIGNMENT {
            call.url.query_pairs_mut().append_pair("$filter", "atScope()");
        }
        self.pages(call, "nextLink").await
    }

    pub async fn put(&self, key: &Key, body: Json, expected: Precondition<'_>) -> Result<Object> {
        let (verb, header) = match expected {
            Precondition::Absent => ("create", key.kind.exclusive_create.then_some(("if-none-match", "*"))),
            Precondition::Unchanged(object) => ("update", object.at("etag").as_str().map(|etag| ("if-match", etag))),
        };
        let former_etag = header.filter(|(name, _)| *name == "if-match").map(|(_, etag)| etag);
        let headers = header.map(|(name, value)| (name, value.to_owned())).into_iter().collect();
        let call = Call { headers, body: Some(body), ..self.call_on(Method::PUT, key, verb).await? };
        self.write(key, former_etag, call).await
    }

    pub async fn patch(&self, key: &Key, body: Json) -> Result<Object> {
        self.write(key, None, Call { body: Some(body), ..self.call_on(Method::PATCH, key, "update").await? }).await
    }

    /// Returns once the object is gone.
    pub async fn delete(&self, key: &Key) -> Result<()> {
        if_present(self.perform(key, Goal::Deleted, &self.call_on(Method::DELETE, key, "delete").await?).await)
            .map(drop)
    }

    /// Sets these tags, and leaves the others and the rest of the object as they are.
    pub async fn merge_tags(&self, key: &Key, tags: &BTreeMap<String, String>) -> Result<()> {
        self.edit_tags(key, "Merge", tags, Goal::Tagged(tags)).await
    }

    /// Like [`Self::merge_tags`], but it does not queue behind this run's other writes to the object or its children,
    /// which may be throttled for a long time.
    pub async fn merge_tags_out_of_turn(&self, key: &Key, tags: &BTreeMap<String, String>) -> Result<()> {
        self.perform_now(key, Goal::Tagged(tags), &self.tag_call(key, "Merge", tags).await?).await.map(drop)
    }

    pub async fn remove_tags(&self, key: &Key, tags: &BTreeMap<String, String>) -> Result<()> {
        self.edit_tags(key, "Delete", tags, Goal::Untagged(tags)).await
    }

    /// Waits until no operation is running on the object, whether it succeeds or fails. Returns the object, or `None`
    /// if the operation deleted it.
    pub async fn wait_until_provisioned(&self, key: &Key, mut found: Option<Object>) -> Result<Option<Object>> {
        let mut delays = backoff();
        while found.as_ref().is_some_and(Object::is_busy) {
            self.operation.waiting_for(format!("An operation on the {key} is still running."));
            sleep(delays.next().unwrap_or_default()).await;
            found = self.get(key).await?;
        }
        Ok(found)
    }

    /// Calls an action, such as `listKeys`.
    pub(super) async fn invoke(&self, key: &Key, name: &str) -> Result<Object> {
        let (path, action) = (format!("{}/{name}", key.id), format!("call {name} on the {key}"));
        let call = self.call(Method::POST, &path, key.kind.version, action).await?;
        Object::from_reply(self.send(&call).await?.body, &call.action)
    }

    async fn edit_tags(
        &self,
        key: &Key,
        operation: &str,
        tags: &BTreeMap<String, String>,
        goal: Goal<'_>,
    ) -> Result<()> {
        if tags.is_empty() {
            return Ok(());
        }
        self.perform(key, goal, &self.tag_call(key, operation, tags).await?).await.map(drop)
    }

    async fn tag_call(&self, key: &Key, operation: &str, tags: &BTreeMap<String, String>) -> Result<Call> {
        let path = format!("{}/providers/Microsoft.Resources/tags/default", key.id);
        let call = self.call(Method::PATCH, &path, GROUP.version, format!("tag the {key}")).await?;
        let body = Some(json!({ "operation": operation, "properties": { "tags": tags } }));
        Ok(Call { body, ..call })
    }

    /// Sends a PUT or a PATCH, and returns the finished object. The reply's body is used if there is one, because a
    /// read may not see a new object yet.
    async fn write(&self, key: &Key, former_etag: Option<&str>, call: Call) -> Result<Object> {
        let written = match self.perform(key, Goal::Written { former_etag }, &call).await? {
            Some(body) if body.is_object() => body,
            _ => self.send(&Call { just_made: true, ..self.call_on(Method::GET, key, "read").await? }).await?.body,
        };
        let written = self.wait_until_provisioned(key, Some(Object::from_reply(written, &call.action)?)).await?;
        let failed = || AzureError::malformed(&call.action, "it failed to provision; its activity log says why");
        written.filter(|object| !object.has_failed()).ok_or_else(failed)
    }

    /// Makes a change, after this run's earlier changes to the same object. Returns the reply's body, or `None` if the
    /// reply began a long-running operation, which has then been waited for.
    async fn perform(&self, key: &Key, goal: Goal<'_>, call: &Call) -> Result<Option<Json>> {
        let unit = if key.kind.serial { key.parent() } else { key.id.clone() };
        let _turn = self.connection.lock("write", &unit).write_owned().await;
        self.perform_now(key, goal, call).await
    }

    async fn perform_now(&self, key: &Key, goal: Goal<'_>, call: &Call) -> Result<Option<Json>> {
        let registered = AtomicBool::new(false);
        let attempt = || async {
            match self.exchange(call).await {
                Err(error) if error.is_unregistered() && !registered.swap(true, Ordering::Relaxed) => {
                    self.register(&key.id).await.and(Err(error))
                }
                reply => self.await_operation(key, goal, call, reply?).await,
            }
        };
        self.operation.retry(attempt).await
    }

    /// Registers the service that `id` belongs to, as the upstream tools do. A subscription refuses writes to a service
    /// until it has been registered.
    async fn register(&self, id: &ArmId) -> Result<()> {
        let namespace = id.part("providers").unwrap_or_default();
        let path = format!("/subscriptions/{}/providers/{namespace}/register", id.subscription());
        let action = format!("register {namespace} in the subscription");
        self.send(&self.call(Method::POST, &path, GROUP.version, action).await?).await.map(drop)
    }

    async fn call_on(&self, method: Method, key: &Key, verb: &str) -> Result<Call> {
        self.call(method, &key.id, key.kind.version, format!("{verb} the {key}")).await
    }

    async fn call(&self, method: Method, path: &str, version: &str, action: String) -> Result<Call> {
        let mut url = self.cloud().await?.arm.clone();
        url.set_path(path);
        url.query_pairs_mut().append_pair("api-version", version);
        Ok(Call::new(Authority::Token(Service::Arm), method, url, action))
    }
}
