//! A cluster's Azure identities: `hcp_azure_iam`, and the same objects in azurerm.

use std::cell::Cell;
use std::time::Duration;

use acceptance_tests::azure::{Match, Settings, Simulator, Snapshot};
use acceptance_tests::{Cli, Workspace};
use anyhow::{Result, ensure};

use crate::measure::{self, Measurement};
use crate::options::Options;
use crate::report::{self, Row};

/// What a read takes in recordings of Azure.
const LATENCY: Duration = Duration::from_millis(200);

pub fn compare(options: &Options) -> Result<()> {
    let peer = crate::upstream_file("bench/azurerm.tf")?.filter(|_| options.peers);
    for &cli in &options.clis {
        let row = |name, hcl: &str| {
            let measurement = measure::repeat(options.runs, || apply_and_destroy(cli, hcl))?;
            anyhow::Ok(Row { name, measurement })
        };
        let ours = row("hcp", include_str!("azure_iam.tf"))?;
        let peer = peer.as_ref().map(|hcl| row("azurerm", &hcl.replace("registry.terraform.io/", ""))).transpose()?;
        let title = format!("8 Azure identities with 13 credentials, {}, {LATENCY:?} a request", cli.program());
        report::print(&title, &ours, peer.as_ref(), &[]);
    }
    println!("\nThe simulator neither lags nor throttles here. Azure allows about 2 identity writes a second.");
    match peer {
        Some(_) => println!("About 20 s of azurerm's apply, and of its destroy, is fixed waiting for the group."),
        None => println!("azurerm is skipped: it needs HCP_UPSTREAM_DIR and `--peers true`."),
    }
    Ok(())
}

fn apply_and_destroy(cli: Cli, hcl: &str) -> Result<Measurement> {
    let azure = Simulator::start(Settings { latency: LATENCY, ..Settings::instant() })?;
    let workspace = Workspace::new(cli);
    workspace.envs(azure.variables()).write("main.tf", hcl);
    let counted = Cell::new(0);
    let take_requests = || {
        let total = azure.exchanges().len();
        total - counted.replace(total)
    };
    let measurement = measure::configuration(&workspace, &take_requests)?;

    // The times compare only if both contenders did the same work.
    let made = |path| azure.exchanges_matching(&Match::put(path)).iter().filter(|it| it.status == Some(201)).count();
    let made = [made("/userAssignedIdentities/[^/]+$"), made("/federatedIdentityCredentials/")];
    ensure!(made == [8, 13], "expected 8 identities and 13 credentials, but {made:?} were made");
    let left = azure.snapshot().changes_since(&Snapshot::default());
    ensure!(left.is_empty(), "destroy left something behind: {left:?}");
    Ok(measurement)
}
