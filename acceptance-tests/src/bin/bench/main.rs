//! `make bench`: times the provider beside its peers, in one run, and prints Markdown tables.
//!
//! A comparison is a module that sets up servers, has [`measure`] run each contender, and hands the rows to [`report`].

mod bare_api;
mod hosted_clusters;
mod measure;
mod memory;
mod options;
mod report;

fn main() -> anyhow::Result<()> {
    let options = options::Options::parse(std::env::args().skip(1))?;
    println!("Provider: {}", options.provider.display());
    println!("Requests are for plan / apply / no-op plan / destroy. Memory is the peak of the largest process.");
    println!("Times are the median of {} run(s), and leave out the operators' own provisioning.", options.runs);
    hosted_clusters::compare(&options)
}
