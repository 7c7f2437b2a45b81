//! Runs the user's `openshift-install`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::path::Path;
use std::process::Stdio;

use engine::Context;
use engine::environment::expand_home;
use engine::redact::Redactor;
use engine::values::{find, put};
use jiff::Timestamp;
use schema::{Diagnostic, ErrorKind, Result};
use serde_json::Value as Json;
use tokio::process::Command;

use super::Ignition;
use super::directory::{self, CERTIFICATE_LIFETIME, Directory, IGNITION_FILES, KUBECONFIG, Receipt};
use crate::upi::files::INSTALL_CONFIG;

const SCHEDULER: &str = "manifests/cluster-scheduler-02-config.yml";
const LINES_QUOTED: usize = 20;

/// Makes a new cluster's files in `directory`.
pub async fn generate(ignition: &Ignition, directory: &Directory, cx: &Context) -> Result<Receipt> {
    let started = Timestamp::from_second(Timestamp::now().as_second());
    let expires_at = started.and_then(|now| now.checked_add(CERTIFICATE_LIFETIME)).map_err(failed("read the clock"))?;
    let (install_config, schedulable) = (ignition.install_config()?, ignition.inventory.control_plane_schedulable);
    let iso_urls = iso_urls(&run(ignition, ["coreos", "print-stream-json"], None, cx).await?);

    let workshop = directory.workshop().map_err(failed(format!("write to {directory}")))?;
    let folder = workshop.path();
    fs::write(folder.join(INSTALL_CONFIG), &install_config).map_err(failed(format!("write to {directory}")))?;
    run(ignition, ["create", "manifests"], Some(folder), cx).await?;
    set_schedulable(&folder.join(SCHEDULER), schedulable)
        .map_err(failed(format!("edit the installer's {SCHEDULER}")))?;
    run(ignition, ["create", "ignition-configs"], Some(folder), cx).await?;

    let read = |name: &str| fs::read(folder.join(name)).map_err(failed(format!("read the installer's {name}")));
    read(KUBECONFIG)?;
    let hashes = IGNITION_FILES.map(|name| Ok((name.to_owned(), directory::hash(&read(&format!("{name}.ign"))?))));
    let settings = directory::fingerprint(&install_config, schedulable);
    let receipt = Receipt { settings, hashes: hashes.into_iter().collect::<Result<_>>()?, expires_at, iso_urls };
    directory.receive(folder, &receipt).map_err(failed(format!("move the files into {directory}")))?;
    Ok(receipt)
}

fn failed<E: Display>(action: impl Display) -> impl FnOnce(E) -> Diagnostic {
    move |error| Diagnostic::error("Cannot make the Ignition files", format!("Cannot {action}: {error}."))
}

/// Sets `mastersSchedulable`. The installer always writes true, because `install-config.yaml` declares no workers.
fn set_schedulable(path: &Path, schedulable: bool) -> Result<(), Box<dyn std::error::Error>> {
    let mut scheduler: Json = serde_saphyr::from_str(&fs::read_to_string(path)?)?;
    put(&mut scheduler, "spec.mastersSchedulable", schedulable.into());
    Ok(fs::write(path, serde_saphyr::to_string(&scheduler)?)?)
}

fn iso_urls(stream: &[u8]) -> BTreeMap<String, String> {
    let stream: Json = serde_json::from_slice(stream).unwrap_or_default();
    let architectures = find(&stream, "architectures").as_object().into_iter().flatten();
    let urls = architectures.filter_map(|(name, images)| {
        Some((name.clone(), find(images, "artifacts.metal.formats.iso.disk.location").as_str()?.to_owned()))
    });
    urls.collect()
}

/// Runs the installer, and returns its standard output. It is killed if the apply is interrupted or runs out of time.
async fn run(ignition: &Ignition, words: [&str; 2], folder: Option<&Path>, cx: &Context) -> Result<Vec<u8>> {
    let title = format!("`{} {}`", ignition.installer, words.join(" "));
    cx.operation.waiting_for(format!("{title} is running."));
    let mut command = Command::new(expand_home(&ignition.installer));
    command.args(words).stdin(Stdio::null()).kill_on_drop(true);
    if let Some(folder) = folder {
        command.arg("--dir").arg(folder);
    }
    let output = command.output().await.map_err(|error| {
        let detail =
            format!("cannot run {title}: {error}. Put your release's installer in PATH, or give its path here.");
        Diagnostic::error("Cannot run the installer", detail).of_kind(ErrorKind::Invalid).at(Ignition::INSTALLER)
    })?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    // The installer quotes the values that it refuses, and those may be secret.
    let redactor = Redactor::new(ignition.pull_secret_wo.iter().map(|secret| secret.expose().to_string()));
    let log = redactor.redact(&String::from_utf8_lossy(&output.stderr));
    let mut last: Vec<_> = log.lines().rev().take(LINES_QUOTED).collect();
    last.reverse();
    let detail = format!("{title} ended with {}, and nothing was kept:\n  {}", output.status, last.join("\n  "));
    Err(Diagnostic::error("The installer failed", detail).of_kind(ErrorKind::NeedsAttention))
}
