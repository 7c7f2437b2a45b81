//! `make bench`: times the provider beside its peers, in one run, and prints Markdown tables.
//!
//! A comparison is a module that sets up servers, has [`measure`] run each contender, and hands the rows to [`report`].

mod azure_iam;
mod bare_api;
mod existing;
mod hosted_clusters;
mod measure;
mod memory;
mod options;
mod pools;
mod report;
mod rig;

use anyhow::{Context, Result};
use sandbox::paths;

use crate::options::Comparison;

fn main() -> Result<()> {
    let options = options::Options::parse(std::env::args().skip(1))?;
    println!("Provider: {}", options.provider.display());
    println!("Requests are for plan / apply / no-op plan / destroy. Memory is the peak of the largest process.");
    println!("Times are the median of {} run(s), and leave out the operators' own provisioning.", options.runs);
    options.comparisons.iter().try_for_each(|comparison| match comparison {
        Comparison::HostedClusters => hosted_clusters::compare(&options),
        Comparison::Pools => pools::compare(&options),
        Comparison::Existing => existing::compare(&options),
        Comparison::AzureIam => azure_iam::compare(&options),
    })
}

fn upstream_file(name: &str) -> Result<Option<String>> {
    let read = |folder: std::path::PathBuf| {
        std::fs::read_to_string(folder.join(name)).with_context(|| format!("reading {name}"))
    };
    paths::upstream().map(read).transpose()
}
