//! Validating admission webhooks, which the API server calls over TLS.

use std::sync::{Arc, Mutex};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use http_body_util::BodyExt;
use serde_json::{Value, json};

use crate::https::{self, Server, json_response};
use crate::kinds::{CONFIG_MAP, VALIDATING_WEBHOOKS};
use crate::pki::SERVER_NAMES;
use crate::{Cluster, Kind, Object};

const PROBE: &str = "probe.sandbox.test";

/// A request for admission.
pub struct Review {
    /// `CREATE`, `UPDATE` or `DELETE`.
    pub operation: String,
    /// The object as it would be stored, or for a deletion as it is.
    pub object: Value,
    /// Null for a create.
    pub old_object: Value,
    pub dry_run: bool,
    /// Who asks, as `username` and `groups`.
    pub user: Value,
}

/// An error is the text of a denial.
pub type Verdict = Result<(), String>;

type Validate = Arc<dyn Fn(&Cluster, &Review) -> Verdict + Send + Sync>;

/// Describes a webhook with failure policy `Fail`, which [`Cluster::register`] puts into effect.
pub struct Webhook {
    name: String,
    kinds: Vec<Kind>,
    operations: Vec<&'static str>,
    namespace: Option<String>,
    validate: Validate,
}

impl Webhook {
    /// A webhook for creates and updates. `name` is a domain of three or more labels, and shows in denials.
    pub fn new(
        name: &str,
        kinds: &[Kind],
        validate: impl Fn(&Cluster, &Review) -> Verdict + Send + Sync + 'static,
    ) -> Self {
        let operations = vec!["CREATE", "UPDATE"];
        Self { name: name.into(), kinds: kinds.into(), operations, namespace: None, validate: Arc::new(validate) }
    }

    pub fn operations(self, operations: &[&'static str]) -> Self {
        Self { operations: operations.into(), ..self }
    }

    /// Keeps the webhook out of the way of other tests on a shared sandbox.
    pub fn only_in(self, namespace: &str) -> Self {
        Self { namespace: Some(namespace.into()), ..self }
    }
}

#[derive(Default)]
struct Servers(Mutex<Vec<Arc<Server>>>);

impl Cluster {
    /// Returns once the API server calls the webhook, which it does for as long as the sandbox runs.
    /// The server that is returned can be sent away, to play a webhook whose pod is not up.
    pub fn register(&self, webhook: Webhook) -> Result<Arc<Server>> {
        let (cluster, validate) = (self.clone(), Arc::clone(&webhook.validate));
        let server = Arc::new(Server::start(&self.authority().server(&SERVER_NAMES)?, move |request| {
            answer(request, cluster.clone(), Arc::clone(&validate))
        })?);
        self.state::<Servers>().0.lock().unwrap().push(Arc::clone(&server));

        let id = format!("{}-{}", webhook.name, server.port());
        let entry = |name: &str, kinds: &[Kind], operations: &[&str]| {
            let rule = |kind: &Kind| json!({"apiGroups": [kind.group()], "apiVersions": [kind.version()], "resources": [kind.plural], "operations": operations});
            json!({
                "name": name,
                "admissionReviewVersions": ["v1"],
                "sideEffects": "None",
                "failurePolicy": "Fail",
                "rules": kinds.iter().map(rule).collect::<Vec<_>>(),
                "clientConfig": {
                    "url": format!("https://127.0.0.1:{}/{name}", server.port()),
                    "caBundle": BASE64_STANDARD.encode(self.authority().certificate()),
                },
            })
        };
        let mut main = entry(&webhook.name, &webhook.kinds, &webhook.operations);
        if let Some(namespace) = &webhook.namespace {
            main["namespaceSelector"] = json!({"matchLabels": {"kubernetes.io/metadata.name": namespace}});
        }
        // The API server loads a configuration whole, so once the probe is denied the main entry is in effect too.
        let labels = json!({PROBE: server.port().to_string()});
        let mut probe = entry(PROBE, &[CONFIG_MAP], &["CREATE"]);
        probe["objectSelector"] = json!({"matchLabels": labels});
        self.create(&VALIDATING_WEBHOOKS.key("", &id).object(json!({"webhooks": [main, probe]})))?;

        let started = Instant::now();
        while self.dry_run(&CONFIG_MAP.key("default", PROBE).object(json!({"metadata": {"labels": labels}}))).is_ok() {
            ensure!(started.elapsed() < Duration::from_secs(60), "the API server does not call {}", webhook.name);
            sleep(Duration::from_millis(10));
        }
        Ok(server)
    }
}

async fn answer(request: https::Request, cluster: Cluster, validate: Validate) -> Result<https::Response> {
    let is_probe = request.uri().path().ends_with(PROBE);
    let body: Value = serde_json::from_slice(&request.into_body().collect().await?.to_bytes())?;
    let request = &body["request"];
    let review = Review {
        operation: request.text("/operation").into(),
        object: request[if request["object"].is_null() { "oldObject" } else { "object" }].clone(),
        old_object: request["oldObject"].clone(),
        dry_run: request["dryRun"] == true,
        user: request["userInfo"].clone(),
    };
    let verdict = if is_probe {
        Err("in effect".into())
    } else {
        tokio::task::spawn_blocking(move || validate(&cluster, &review)).await?
    };
    let mut response = json!({"uid": request["uid"], "allowed": verdict.is_ok()});
    if let Err(message) = verdict {
        response["status"] = json!({"code": 403, "reason": "Forbidden", "message": message});
    }
    json_response(200, &json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}))
}
