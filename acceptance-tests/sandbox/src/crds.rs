//! Installs CRDs: upstream's where they are at hand, schemaless ones otherwise.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use http::Method;
use serde_json::{Value, json};

use crate::kinds::{CRD, Kind, Origin, SCHEMALESS};
use crate::{Api, Key};

/// Creates the kind's CRD and returns once its objects are served.
pub fn install(api: &Api, kind: Kind) -> Result<()> {
    let key = CRD.key("", &format!("{}.{}", kind.plural, kind.group()));
    api.send(Method::POST, &CRD.path(""), "application/yaml", definition(kind, &key)?)?;
    let started = Instant::now();
    while let Err(error) = api.list(kind, "") {
        ensure!(started.elapsed() < Duration::from_secs(60), "{key} is not served: {error:#}");
        sleep(Duration::from_millis(20));
    }
    // The API server holds each create for two seconds while a CRD is under five seconds old, so backdate it.
    let condition = |name, reason| json!({"type": name, "status": "True", "reason": reason, "lastTransitionTime": "2020-01-01T00:00:00Z"});
    let conditions = [condition("NamesAccepted", "NoConflicts"), condition("Established", "InitialNamesAccepted")];
    api.patch_status(&key, &json!({"conditions": conditions})).map(drop)
}

fn definition(kind: Kind, key: &Key) -> Result<Vec<u8>> {
    #[expect(clippy::disallowed_methods, reason = "the sandbox also works in a fresh clone")]
    let folder = upstream_files::optional("crds");
    let Some(folder) = folder.filter(|_| !SCHEMALESS.contains(&kind)) else {
        return Ok(serde_json::to_vec(&key.object(schemaless(kind)))?);
    };
    let file = folder.join(format!("{}.yaml", kind.plural));
    std::fs::read(&file).with_context(|| {
        format!("reading {}: run `make upstream`, or list {} in `kinds::SCHEMALESS`", file.display(), kind.name)
    })
}

fn schemaless(kind: Kind) -> Value {
    json!({"spec": {
        "group": kind.group(),
        "scope": format!("{:?}", kind.scope),
        "names": {"kind": kind.name, "plural": kind.plural},
        "versions": [{
            "name": kind.version(),
            "served": true,
            "storage": true,
            "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
            "subresources": if kind.origin == Origin::Custom { json!({"status": {}}) } else { json!({}) },
        }],
    }})
}
