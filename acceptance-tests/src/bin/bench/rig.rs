//! The servers that the contenders of one comparison share.

use acceptance_tests::{Cli, Sandbox, Workspace, pull_secret};
use anyhow::Result;
use sandbox::proxy::Proxy;

use crate::measure::{self, Measurement};
use crate::options::Options;

pub struct Rig<'a> {
    pub options: &'a Options,
    pub sandbox: Sandbox,
    /// Every contender goes through it, to be counted and delayed. The stand-ins do not.
    pub proxy: Proxy,
}

impl<'a> Rig<'a> {
    pub fn start(options: &'a Options) -> Result<Self> {
        let sandbox = Sandbox::standard()?;
        Ok(Self { options, proxy: Proxy::start(&sandbox)?, sandbox })
    }

    /// A workspace for a configuration whose `variable` says how many things it makes.
    pub fn workspace(&self, cli: Cli, hcl: &str, variable: &str, count: usize) -> Workspace {
        let workspace = Workspace::new(cli);
        workspace.write("main.tf", hcl);
        workspace.env("KUBE_CONFIG_PATH", workspace.write("kubeconfig", self.proxy.access().kubeconfig()));
        workspace.env(&format!("TF_VAR_{variable}"), count.to_string()).env("TF_VAR_pull_secret", pull_secret("bench"));
        workspace
    }

    pub fn apply_and_destroy(&self, cli: Cli, hcl: &str, variable: &str, count: usize) -> Result<Measurement> {
        measure::configuration(&self.workspace(cli, hcl, variable, count), &|| self.proxy.take_requests().len())
    }

    /// The heading of a table about `subject`.
    pub fn title(&self, subject: &str, cli: Cli) -> String {
        format!("{subject}, {}, {} ms added to each request", cli.program(), self.options.latency.as_millis())
    }
}
