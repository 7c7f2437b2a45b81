//! `make bench`: times the provider beside its peers, in one run, and prints Markdown tables.
//!
//! A comparison is a module that sets up servers, has [`measure`] run each contender, and hands the rows to [`report`].

mod azure_iam;
mod bare_api;
mod existing;
mod hosted_clusters;
mod inventories;
mod measure;
mod options;
mod pools;
mod report;
mod rig;
mod stacks;
mod usage;
mod waits;

use anyhow::{Context, Result};

fn main() -> Result<()> {
    let options = options::Options::parse(std::env::args().skip(1))?;
    println!("Provider: {}", acceptance_tests::provider_binary().display());
    println!(
        "Requests and seconds of CPU are for plan / apply / no-op plan / destroy. Memory is the peak of the largest process."
    );
    println!("Times are the median of {} run(s), and leave out the operators' own provisioning.", options.runs);
    options.comparisons.iter().try_for_each(|comparison| comparison(&options))
}

fn upstream_file(name: &str) -> Result<Option<String>> {
    #[expect(clippy::disallowed_methods, reason = "the benchmark says which contenders it leaves out")]
    let file = upstream_files::optional(name);
    file.map(|file| std::fs::read_to_string(file).with_context(|| format!("reading {name}"))).transpose()
}
