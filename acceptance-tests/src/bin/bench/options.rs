//! The command line.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use acceptance_tests::Cli;
use anyhow::{Context, Result, bail, ensure};

const USAGE: &str = "\
options:
  --only clusters        run one comparison: clusters, existing, pools or azure
  --clusters 1,50        how many hosted clusters to make
  --pools 200            how many MetalLB pools to make
  --latency-ms 0         the delay added to each Kubernetes request
  --cli terraform,tofu   the CLIs to run
  --runs 1               how often to repeat each measurement
  --peers true           false leaves out the peer providers, which take most of the time
  --provider PATH        the provider; by default the one beside this program";

pub enum Comparison {
    HostedClusters,
    Existing,
    Pools,
    AzureIam,
}

pub struct Options {
    pub comparisons: Vec<Comparison>,
    pub clusters: Vec<usize>,
    pub pools: Vec<usize>,
    pub latency: Duration,
    pub clis: Vec<Cli>,
    pub runs: usize,
    pub peers: bool,
    pub provider: PathBuf,
}

impl Options {
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Self> {
        let mut options = Self {
            comparisons: vec![
                Comparison::HostedClusters,
                Comparison::Existing,
                Comparison::Pools,
                Comparison::AzureIam,
            ],
            clusters: vec![1, 50],
            pools: vec![200],
            latency: Duration::ZERO,
            clis: Cli::BOTH.into(),
            runs: 1,
            peers: true,
            provider: std::env::current_exe()?.with_file_name("terraform-provider-hcp"),
        };
        while let Some(name) = arguments.next() {
            let value = arguments.next().unwrap_or_default();
            options.set(&name, &value).with_context(|| format!("cannot use `{name} {value}`\n\n{USAGE}"))?;
        }
        Ok(options)
    }

    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        match name {
            "--only" => {
                self.comparisons = match value {
                    "clusters" => vec![Comparison::HostedClusters],
                    "existing" => vec![Comparison::Existing],
                    "pools" => vec![Comparison::Pools],
                    "azure" => vec![Comparison::AzureIam],
                    _ => bail!("there is no such comparison"),
                }
            }
            "--clusters" => self.clusters = list(value)?,
            "--pools" => self.pools = list(value)?,
            "--latency-ms" => self.latency = Duration::from_millis(value.parse()?),
            "--cli" => self.clis = list(value)?,
            "--runs" => self.runs = value.parse()?,
            "--peers" => self.peers = value.parse()?,
            "--provider" => self.provider = std::fs::canonicalize(value)?,
            _ => bail!("there is no such option"),
        }
        ensure!(self.runs > 0 && !self.clusters.contains(&0) && !self.pools.contains(&0), "the least is 1");
        Ok(())
    }
}

fn list<T: FromStr<Err: Into<anyhow::Error>>>(text: &str) -> Result<Vec<T>> {
    text.split(',').map(|item| item.parse().map_err(Into::into)).collect()
}
