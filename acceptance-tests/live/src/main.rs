//! `make test-live`: takes one small cluster through its life on the user's own hub, and records what the operator wrote.
//!
//! `docs/guides/live-test.md` is its manual.

mod hub;
mod interruptions;
mod recording;
mod redaction;
mod settings;
mod steps;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};

use hub::Hub;
use interruptions::Interruptions;
use recording::Recording;
use settings::{CORES, MEMORY, NODES_AT_FIRST, NODES_WHEN_SCALED, ROOT_DISK, Settings};
use steps::Steps;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            show(&format!("\nerror: {error:#}\n"));
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let settings = Settings::from_environment()?;
    let steps = Steps::prepare(&settings)?;
    if !is_agreed(&settings)? {
        bail!("the answer was not \"yes\", so nothing was sent to the server");
    }

    let interruptions = Interruptions::catch()?;
    let hub = Hub::new(&settings);
    let recording = Recording::start(&settings, &hub)?;
    let tested = hub.create_namespace().and_then(|()| steps.create_and_scale(&recording, &interruptions));
    if let Err(error) = &tested {
        heading(&format!("Cleaning up, because {error:#}. A second Ctrl-C would stop that too."));
    }
    let destroyed = steps.destroy(&recording, &interruptions);
    let cleaned = hub.remove_namespace(&interruptions);
    let saved = recording.finish(cleaned.is_ok());
    if saved.is_ok() {
        heading(&format!("What the operator wrote is in {}", settings.recording.display()));
    }

    let errors = [tested, destroyed, saved, cleaned].into_iter().filter_map(Result::err);
    let errors = Vec::from_iter(errors.map(|error| format!("{error:#}")));
    if !errors.is_empty() {
        bail!(errors.join("\nerror: "));
    }
    heading("Passed. The cluster and its namespace are gone.");
    Ok(())
}

fn is_agreed(settings: &Settings) -> Result<bool> {
    let Settings { server, context, namespace, cluster_name, release_image, .. } = settings;
    show(&format!(
        "This creates a hosted cluster with {cli}, plans again, adds a node, and destroys the cluster.

  Server:     {server} (context {context})
  Namespace:  {namespace}, which is new. HyperShift adds {namespace}-{cluster_name}.
  Cluster:    {cluster_name}. The multicluster engine imports it under that name, and detaches it at the end.
  Release:    {release_image}
  Size:       a single-replica control plane with one load balancer address, and {NODES_AT_FIRST} then {NODES_WHEN_SCALED} KubeVirt
              machines, each with {CORES} cores, {MEMORY} of memory and a {ROOT_DISK} disk
  Recording:  {recording}

Both namespaces are removed at the end, also after a failure or Ctrl-C. Nothing else is changed.
Type \"yes\" to go on: ",
        cli = settings.cli.program(),
        recording = settings.recording.display(),
    ));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(answer.trim() == "yes")
}

fn heading(text: &str) {
    show(&format!("\n==> {text}\n"));
}

/// Unlike `print!`, this does not panic when the terminal or a pipe has gone, which must not stop the cleaning up.
fn show(text: &str) {
    let mut output = io::stdout();
    let _ = output.write_all(text.as_bytes()).and_then(|()| output.flush());
}
