//! The command line.

use std::str::FromStr;
use std::time::Duration;

use acceptance_tests::Cli;
use anyhow::{Context, Result, bail, ensure};

const USAGE: &str = "\
options:
  --only clusters,waits  the comparisons to run, of clusters, waits, existing, pools, azure, stacks and inventories
  --clusters 1,50        how many hosted clusters to make
  --pools 200            how many MetalLB pools to make
  --copies 1,50          how many further copies of its resources each stack gets
  --hosts 10,2000        how many hosts an inventory has
  --latency-ms 0         the delay added to each Kubernetes request
  --cli terraform,tofu   the CLIs to run
  --runs 1               how often to repeat each measurement
  --peers true           false leaves out the peer providers, which take most of the time";

type Comparison = fn(&Options) -> Result<()>;

const COMPARISONS: [(&str, Comparison); 7] = [
    ("clusters", crate::hosted_clusters::compare),
    ("waits", crate::waits::compare),
    ("existing", crate::existing::compare),
    ("pools", crate::pools::compare),
    ("azure", crate::azure_iam::compare),
    ("stacks", crate::stacks::compare),
    ("inventories", crate::inventories::compare),
];

pub struct Options {
    pub comparisons: Vec<Comparison>,
    pub clusters: Vec<usize>,
    pub pools: Vec<usize>,
    pub copies: Vec<usize>,
    pub hosts: Vec<usize>,
    pub latency: Duration,
    pub clis: Vec<Cli>,
    pub runs: usize,
    pub peers: bool,
}

impl Options {
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Self> {
        let mut options = Self {
            comparisons: COMPARISONS.map(|(_, comparison)| comparison).into(),
            clusters: vec![1, 50],
            pools: vec![200],
            copies: vec![1, 50],
            hosts: vec![10, 2000],
            latency: Duration::ZERO,
            clis: Cli::BOTH.into(),
            runs: 1,
            peers: true,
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
                let named = |name| COMPARISONS.iter().find(|it| it.0 == name).map(|it| it.1);
                self.comparisons =
                    value.split(',').map(named).collect::<Option<_>>().context("there is no such comparison")?;
            }
            "--clusters" => self.clusters = list(value)?,
            "--pools" => self.pools = list(value)?,
            "--copies" => self.copies = list(value)?,
            "--hosts" => self.hosts = list(value)?,
            "--latency-ms" => self.latency = Duration::from_millis(value.parse()?),
            "--cli" => self.clis = list(value)?,
            "--runs" => self.runs = value.parse()?,
            "--peers" => self.peers = value.parse()?,
            _ => bail!("there is no such option"),
        }
        let counts = [&self.clusters, &self.pools, &self.copies, &self.hosts];
        ensure!(self.runs > 0 && counts.iter().all(|counts| !counts.contains(&0)), "the least is 1");
        Ok(())
    }
}

fn list<T: FromStr<Err: Into<anyhow::Error>>>(text: &str) -> Result<Vec<T>> {
    text.split(',').map(|item| item.parse().map_err(Into::into)).collect()
}
