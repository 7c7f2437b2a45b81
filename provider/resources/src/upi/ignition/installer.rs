//! Runs the user's `openshift-install`.

use std::fmt::Display;
use std::fs;
use std::path::Path;
use std::process::Stdio;

use engine::Context;
use engine::environment::expand_home;
use engine::redact::Redactor;
use engine::values::put;
use jiff::Timestamp;
use schema::{Diagnostic, ErrorKind, Result};
use serde_json::Value as Json;
use tokio::process::Command;

use super::directory::{self, CERTIFICATE_LIFETIME, Directory, IGNITION_FILES, KUBECONFIG, Receipt};
use super::{Ignition, manifests};
use crate::upi::boot_images::Stream;
use crate::upi::files::{INSTALL_CONFIG, Secrets};

const SCHEDULER: &str = "manifests/cluster-scheduler-02-config.yml";
const EXTRA_MANIFESTS: &str = "openshift";
const LINES_QUOTED: usize = 20;

/// Makes a new cluster's files in `directory`.
pub async fn generate(ignition: &Ignition, directory: &Directory, cx: &Context) -> Result<Receipt> {
    let started = Timestamp::from_second(Timestamp::now().as_second());
    let expires_at = started.and_then(|now| now.checked_add(CERTIFICATE_LIFETIME)).map_err(failed("read the clock"))?;
    let (install_config, schedulable) = (ignition.install_config()?, ignition.inventory.control_plane_schedulable);
    let stream = Stream::parse(&run(ignition, ["coreos", "print-stream-json"], None, cx).await?);

    let workshop = directory.workshop().map_err(failed(format!("write to {directory}")))?;
    let folder = workshop.path();
    fs::write(folder.join(INSTALL_CONFIG), &install_config).map_err(failed(format!("write to {directory}")))?;
    run(ignition, ["create", "manifests"], Some(folder), cx).await?;
    set_schedulable(&folder.join(SCHEDULER), schedulable)
        .map_err(failed(format!("edit the installer's {SCHEDULER}")))?;
    let manifests = manifests::all(&ignition.inventory, &ignition.manifests);
    manifests.iter().try_for_each(|(name, text)| add_manifest(folder, name, text))?;
    run(ignition, ["create", "ignition-configs"], Some(folder), cx).await?;

    let read = |name: &str| fs::read(folder.join(name)).map_err(failed(format!("read the installer's {name}")));
    read(KUBECONFIG)?;
    let hashes = IGNITION_FILES.map(|name| Ok((name.to_owned(), directory::hash(&read(&format!("{name}.ign"))?))));
    let settings = directory::fingerprint(&install_config, schedulable);
    let receipt = Receipt {
        settings,
        hashes: hashes.into_iter().collect::<Result<_>>()?,
        expires_at,
        iso_urls: stream.iso_urls(),
        pxe_images: stream.pxe_images(ignition.inventory.architecture()),
        manifests: Some(directory::manifests_hash(&manifests)),
    };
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

fn add_manifest(folder: &Path, name: &str, text: &str) -> Result<()> {
    if [folder.join("manifests"), folder.join(EXTRA_MANIFESTS)].iter().any(|it| it.join(name).exists()) {
        let detail = format!("the installer has a manifest {name} of its own. Choose another name.");
        return Err(Diagnostic::invalid(detail).at(Ignition::MANIFESTS));
    }
    let write = fs::create_dir_all(folder.join(EXTRA_MANIFESTS))
        .and_then(|()| fs::write(folder.join(EXTRA_MANIFESTS).join(name), text));
    write.map_err(failed(format!("add the manifest {name}")))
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
    let Secrets { pull_secret, proxy_credentials } = ignition.secrets();
    let proxy_credentials = proxy_credentials.into_iter().flat_map(|it| [it.to_string(), it.encoded()]);
    let redactor = Redactor::new(proxy_credentials.chain(pull_secret.map(ToString::to_string)));
    let log = redactor.redact(&String::from_utf8_lossy(&output.stderr));
    let mut last: Vec<_> = log.lines().rev().take(LINES_QUOTED).collect();
    last.reverse();
    let detail = format!("{title} ended with {}, and nothing was kept:\n  {}", output.status, last.join("\n  "));
    Err(Diagnostic::error("The installer failed", detail).of_kind(ErrorKind::NeedsAttention))
}
