//! A sandbox whose API server keeps an audit log of what the workspaces write.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::sync::{Arc, LazyLock, Mutex};

use acceptance_tests::*;
use sandbox::{Options, TokenUser, stand_ins};
use tempfile::TempDir;

use super::judge::PRECIOUS_KINDS;
use super::step::Who;

/// The hub that histories start on, and the one that some move to. Each starts on first use.
pub struct Hubs {
    pub first: LazyLock<Hub>,
    pub second: LazyLock<Hub>,
}

impl Default for Hubs {
    fn default() -> Self {
        Self { first: LazyLock::new(Hub::start), second: LazyLock::new(Hub::start) }
    }
}

pub struct Hub {
    pub sandbox: Arc<Sandbox>,
    log: Mutex<AuditLog>,
    _folder: TempDir,
}

impl Hub {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (policy, log) = (folder.path().join("policy.json"), folder.path().join("audit.log"));
        fs::write(&policy, audit_policy().to_string()).unwrap();
        fs::write(&log, "").unwrap();
        let user =
            |who: Who| TokenUser { name: who.user().into(), groups: vec!["system:masters".into()], token: token(who) };
        let flags = vec![
            format!("--audit-policy-file={}", policy.display()),
            format!("--audit-log-path={}", log.display()),
            "--audit-log-mode=blocking-strict".into(),
            // In megabytes. The log must never be rotated.
            "--audit-log-maxsize=100000".into(),
        ];
        let options = Options { token_users: Who::BOTH.map(user).into(), flags, ..Options::default() };
        let sandbox = Sandbox::start(&options).unwrap();
        stand_ins::STANDARD.iter().for_each(|stand_in| sandbox.install(stand_in).unwrap());
        let file = BufReader::new(File::open(log).unwrap());
        let log = Mutex::new(AuditLog { file, line: Vec::new(), namespaces: HashMap::new() });
        Self { sandbox: Arc::new(sandbox), log, _folder: folder }
    }

    /// The audit events of the writes in `namespace` since the last call, in the order of their arrival.
    pub fn take_writes(&self, namespace: &str) -> Vec<Value> {
        let mut writes = Vec::new();
        eventually("every write has been answered", || {
            let mut log = self.log.lock().unwrap();
            log.catch_up();
            let requests = log.namespaces.entry(namespace.into()).or_default();
            writes.append(&mut requests.answered);
            requests.unanswered.is_empty()
        });
        writes.retain(|event| !is_dry_run(event));
        writes.retain_mut(|event| match event.number("/responseStatus/code") {
            200..300 => true,
            400..499 => false,
            _ => self.look_up_outcome(event),
        });
        writes.sort_by(|one, other| one.text("/requestReceivedTimestamp").cmp(other.text("/requestReceivedTimestamp")));
        writes
    }

    /// A request whose client hangs up is logged as failed, and may still take effect. This gives its event the reply
    /// that the object's present state implies, and says whether there is one.
    fn look_up_outcome(&self, event: &mut Value) -> bool {
        let kind = PRECIOUS_KINDS.into_iter().find(|kind| kind.plural == event.text("/objectRef/resource")).unwrap();
        let name = event["objectRef"]["name"].as_str().unwrap_or(event["requestObject"].name());
        let object = self.sandbox.get(&kind.key(event.text("/objectRef/namespace"), name)).unwrap();
        let deleted = json!({"kind": "Status", "details": {"uid": event.text("/requestObject/preconditions/uid")}});
        event["responseObject"] = match (event["verb"] == "delete", object) {
            (true, None) => deleted,
            (true, Some(object)) if !object.is_terminating() => return false,
            (_, Some(object)) => object,
            (false, None) => return false,
        };
        true
    }

    /// The precious objects in `namespace`, and the Services, which may depend on one.
    pub fn objects(&self, namespace: &str) -> Vec<Value> {
        let kinds = PRECIOUS_KINDS.into_iter().chain([SERVICE]);
        kinds.flat_map(|kind| self.sandbox.list(kind, namespace).unwrap()).collect()
    }
}

pub fn token(who: Who) -> String {
    format!("token-of-{}", who.user())
}

fn audit_policy() -> Value {
    let resources = PRECIOUS_KINDS.map(|kind| {
        let group = kind.api_version.rsplit_once('/').map_or("", |(group, _)| group);
        json!({"group": group, "resources": [kind.plural]})
    });
    let rule = json!({
        "level": "RequestResponse",
        "users": Who::BOTH.map(Who::user),
        "verbs": ["create", "update", "patch", "delete", "deletecollection"],
        "resources": resources,
    });
    json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitManagedFields": true, "rules": [rule]})
}

fn is_dry_run(event: &Value) -> bool {
    event.text("/requestURI").contains("dryRun=") || !event.items("/requestObject/dryRun").is_empty()
}

struct AuditLog {
    file: BufReader<File>,
    /// The start of a line that the server is still writing.
    line: Vec<u8>,
    namespaces: HashMap<String, Requests>,
}

/// The server logs a request before it acts, and again when it has answered, which may be after the client has gone.
#[derive(Default)]
struct Requests {
    unanswered: HashSet<String>,
    answered: Vec<Value>,
}

impl AuditLog {
    fn catch_up(&mut self) {
        while self.file.read_until(b'\n', &mut self.line).unwrap() > 0 && self.line.ends_with(b"\n") {
            let event: Value = serde_json::from_slice(&std::mem::take(&mut self.line)).unwrap();
            let requests = self.namespaces.entry(event.text("/objectRef/namespace").into()).or_default();
            if event["stage"] == "RequestReceived" {
                requests.unanswered.insert(event.text("/auditID").into());
            } else {
                requests.unanswered.remove(event.text("/auditID"));
                requests.answered.push(event);
            }
        }
    }
}
