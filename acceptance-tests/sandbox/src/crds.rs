//! Installs CRDs: upstream's where they are at hand, schemaless ones otherwise.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use http::Method;
use serde_json::{Value, json};

use crate::kinds::{CRD, Kind, Origin};
use crate::{Api, Key, paths};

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
    if let Some(folder) = paths::upstream().map(|upstream| upstream.join("crds")) {
        ensure!(folder.is_dir(), "HCP_UPSTREAM_DIR is set, but {} is not a folder", folder.display());
        let file = folder.join(format!("{}.yaml", kind.plural));
        if file.exists() {
            return Ok(std::fs::read(file)?);
        }
    }
    Ok(serde_json::to_vec(&key.object(schemaless(kind)))?)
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
