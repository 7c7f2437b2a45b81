//! The configuration, and the CLI's commands on it.

use std::env;
use std::thread::sleep;
use std::time::Duration;

use acceptance_tests::{PROVIDER_SOURCE, Workspace, json};
use anyhow::{Result, ensure};
use nix::sys::signal::Signal;

use crate::interruptions::Interruptions;
use crate::recording::Recording;
use crate::settings::{CORES, MEMORY, NODES_AT_FIRST, NODES_WHEN_SCALED, ROOT_DISK, Settings};
use crate::{heading, show};

const APPLY: &[&str] = &["apply", "-auto-approve"];
/// Fails if the plan has changes.
const PLAN_AGAIN: &[&str] = &["plan", "-detailed-exitcode"];
const DESTROY: &[&str] = &["destroy", "-auto-approve"];

pub struct Steps<'a> {
    settings: &'a Settings,
    workspace: Workspace,
}

impl<'a> Steps<'a> {
    /// Writes and validates the configuration, which contacts no server.
    pub fn prepare(settings: &'a Settings) -> Result<Self> {
        let workspace = Workspace::new(settings.cli);
        // Credential plugins and proxies need the user's variables. The CLI's own could redirect it to another state.
        for (name, value) in env::vars_os() {
            if let Some(name) = name.to_str().filter(|name| !name.starts_with("TF_")) {
                workspace.env(name, value);
            }
        }
        workspace.env("TF_VAR_pull_secret", settings.pull_secret.to_string());
        workspace.write("provider.tf", provider_hcl(settings));
        workspace.write("main.tf", cluster_hcl(settings, NODES_AT_FIRST));
        for command in ["init", "validate"] {
            let outcome = workspace.run(&[command, "-no-color"]);
            ensure!(outcome.succeeded(), "`{} {command}` failed:\n{}", settings.cli.program(), outcome.stderr);
        }
        Ok(Self { settings, workspace })
    }

    pub fn create_and_scale(&self, recording: &Recording, interruptions: &Interruptions) -> Result<()> {
        let steps = [
            ("create", NODES_AT_FIRST, APPLY),
            ("plan-after-create", NODES_AT_FIRST, PLAN_AGAIN),
            ("scale", NODES_WHEN_SCALED, APPLY),
            ("plan-after-scale", NODES_WHEN_SCALED, PLAN_AGAIN),
        ];
        steps.into_iter().try_for_each(|(step, nodes, command)| {
            self.workspace.write("main.tf", cluster_hcl(self.settings, nodes));
            self.run(step, command, recording, || interruptions.end_the_test())
        })
    }

    pub fn destroy(&self, recording: &Recording, interruptions: &Interruptions) -> Result<()> {
        self.run("destroy", DESTROY, recording, || interruptions.end_the_cleaning())
    }

    /// The CLI has a process group of its own and writes to files, so only `must_stop` stops it, whatever befalls the terminal.
    fn run(&self, step: &str, command: &[&str], recording: &Recording, must_stop: impl Fn() -> bool) -> Result<()> {
        ensure!(!must_stop(), "the run was interrupted before the step {step}");
        heading(&format!("{step}: {} {}", self.settings.cli.program(), command.join(" ")));
        recording.note_step(step, &self.workspace.read("main.tf"));
        let mut cli = self.workspace.start(&[command, &["-no-color"]].concat());
        let (mut lines_shown, mut is_interrupted) = (0, false);
        let mut show_new_lines = |output: String| {
            let whole_lines = output.split_inclusive('\n').filter(|line| line.ends_with('\n'));
            lines_shown += whole_lines.skip(lines_shown).map(show).count();
        };
        while cli.is_running() {
            if must_stop() && !is_interrupted {
                is_interrupted = true;
                cli.signal(Signal::SIGINT);
            }
            show_new_lines(cli.stdout());
            sleep(Duration::from_millis(100));
        }
        let outcome = cli.finish();
        show_new_lines(outcome.stdout.clone());
        show(&outcome.stderr);
        recording.note_return(step, outcome.exit_code);
        ensure!(!is_interrupted, "the step {step} was interrupted");
        ensure!(outcome.succeeded(), "the step {step} failed");
        Ok(())
    }
}

/// A string of HCL, in which nothing is a template.
fn quoted(text: &str) -> String {
    json!(text).to_string().replace("${", "$${").replace("%{", "%%{")
}

fn provider_hcl(settings: &Settings) -> String {
    let (path, context) = (quoted(&settings.kubeconfig_path.to_string_lossy()), quoted(&settings.context));
    format!(
        r#"terraform {{
  required_providers {{
    hcp = {{ source = "{PROVIDER_SOURCE}" }}
  }}
}}

provider "hcp" {{
  kubernetes {{
    config_path    = {path}
    config_context = {context}
  }}
}}

variable "pull_secret" {{
  type      = string
  ephemeral = true
}}
"#
    )
}

fn cluster_hcl(settings: &Settings, nodes: u32) -> String {
    let (name, namespace, release_image) =
        (&settings.cluster_name, &settings.namespace, quoted(&settings.release_image));
    let storage_class = settings.storage_class.as_deref().map_or("null".to_owned(), quoted);
    format!(
        r#"resource "hcp_hosted_cluster" "live" {{
  name                       = "{name}"
  namespace                  = "{namespace}"
  release_image              = {release_image}
  pull_secret_wo             = var.pull_secret
  control_plane_availability = "SingleReplica"

  etcd {{ storage_class = {storage_class} }}
  kubevirt {{}}

  node_pool "default" {{
    replicas = {nodes}
    kubevirt {{
      cores  = {CORES}
      memory = "{MEMORY}"
      root_volume {{
        size          = "{ROOT_DISK}"
        storage_class = {storage_class}
      }}
    }}
  }}
}}
"#
    )
}
