//! The manifests that are added to the installer's own.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use engine::text_type;
use engine::values::{clean_text, find};
use schema::{Diagnostic, Diagnostics, Step};
use serde_json::{Value as Json, json};

use crate::upi::site::Site;
use crate::upi::values::is_word;

/// The installer takes files with these prefixes for its own, and rewrites them.
const INSTALLER_PREFIXES: [&str; 2] = ["99_openshift-machineconfig_", "99_openshift-cluster-api_"];

/// The contents of files, by name.
pub type Manifests = BTreeMap<ManifestName, String>;

text_type!(
    /// The name of a file that the installer reads as a manifest.
    ManifestName,
    |text| {
        let has_extension = [".yaml", ".yml", ".json"].iter().any(|extension| text.ends_with(extension));
        if !has_extension || text.starts_with('.') || text.len() > 200 || !is_word(text, "_.-") {
            Err("expected a file name of letters, digits and _.- that ends in .yaml, .yml or .json".to_owned())
        } else if let Some(prefix) = INSTALLER_PREFIXES.iter().find(|prefix| text.starts_with(**prefix)) {
            Err(format!("the installer keeps the names that start with {prefix} for itself"))
        } else {
            Ok(text.to_owned())
        }
    }
);

pub fn are_objects(manifests: &Manifests) -> Diagnostics {
    let problems = manifests.iter().filter_map(|(name, text)| Some((name, check_objects(text).err()?)));
    problems.map(|(name, problem)| Diagnostic::invalid(problem).at(Step::Key(name.to_string()))).collect()
}

fn check_objects(text: &str) -> Result<(), String> {
    let text = clean_text(text).map_err(|why| format!("{why}."))?;
    let objects: Vec<Json> = serde_saphyr::from_str_multiple(&text).map_err(|_| "is neither YAML nor JSON.")?;
    let is_object = |object: &Json| find(object, "apiVersion").is_string() && find(object, "kind").is_string();
    if objects.is_empty() || !objects.iter().all(is_object) {
        Err("must be a Kubernetes object, with `apiVersion` and `kind`. Pass the file's contents.".to_owned())
    } else if objects.iter().any(|object| find(object, "kind") == "Secret") {
        Err("is a Secret, and `manifests` is stored in the state. Create the Secret once the cluster runs.".to_owned())
    } else {
        Ok(())
    }
}

/// The user's manifests, and those for chrony. A file of the user's replaces a generated file of the same name.
pub fn all(site: &Site, given: &Manifests) -> BTreeMap<String, String> {
    let roles = ["master", "worker"].into_iter().filter(|_| !site.ntp_servers.is_empty());
    let generated = roles.map(|role| (format!("99-{role}-chrony.yaml"), format!("{:#}\n", chrony(site, role))));
    let given = given.iter().map(|(name, text)| (name.to_string(), clean_text(text).unwrap_or_else(|_| text.clone())));
    generated.chain(given).collect()
}

/// The MachineConfig that gives the nodes of one role the site's time servers.
fn chrony(site: &Site, role: &str) -> Json {
    let servers: String = site.ntp_servers.iter().map(|server| format!("server {server} iburst\n")).collect();
    let settings = format!("{servers}driftfile /var/lib/chrony/drift\nmakestep 1.0 3\nrtcsync\n");
    let source = format!("data:text/plain;charset=utf-8;base64,{}", BASE64_STANDARD.encode(settings));
    let file =
        json!({ "path": "/etc/chrony.conf", "mode": 0o644, "overwrite": true, "contents": { "source": source } });
    json!({
        "apiVersion": "machineconfiguration.openshift.io/v1",
        "kind": "MachineConfig",
        "metadata": { "name": format!("99-{role}-chrony"), "labels": { "machineconfiguration.openshift.io/role": role } },
        "spec": { "config": { "ignition": { "version": "3.2.0" }, "storage": { "files": [file] } } },
    })
}
