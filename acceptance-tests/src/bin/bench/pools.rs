//! MetalLB pools, each with a layer 2 advertisement: this provider and `kubernetes_manifest`.

use acceptance_tests::Cli;
use anyhow::Result;

use crate::measure;
use crate::options::Options;
use crate::report::{self, Row};
use crate::rig::Rig;

const OURS: &str = include_str!("pools/hcp.tf");
const PEER: &str = include_str!("pools/kubernetes_manifest.tf");

pub fn compare(options: &Options) -> Result<()> {
    let rig = Rig::start(options)?;
    // The API server sets up a kind's validation on first use, which no contender should pay for.
    rig.apply_and_destroy(Cli::Terraform, OURS, "pools", 1)?;
    rig.proxy.set_latency(options.latency);
    for &count in &options.pools {
        for &cli in &options.clis {
            let row = |name, hcl| {
                let measurement = measure::repeat(options.runs, || rig.apply_and_destroy(cli, hcl, "pools", count));
                measurement.map(|measurement| Row { name, measurement })
            };
            let ours = row("hcp", OURS)?;
            let peer = options.peers.then(|| row("kubernetes_manifest", PEER)).transpose()?;
            report::print(&rig.title(&format!("{count} MetalLB pool(s)"), cli), &ours, peer.as_ref(), &[]);
        }
    }
    Ok(())
}
