//! The other ways to reach clusters that exist: import, data sources, kubeconfigs and queries.

use acceptance_tests::Cli;
use anyhow::Result;

use crate::options::Options;
use crate::report;
use crate::rig::Rig;

const CLUSTERS: &str = include_str!("hcp.tf");
const QUERY: &str = "list \"hcp_hosted_cluster\" \"all\" {\n  provider = hcp\n  limit = 10000\n}\n";

/// Each is added to the declarations of the configuration that made the clusters.
const WAYS: [(&str, &str, &[&str]); 6] = [
    ("validate", "", &["validate"]),
    ("import", include_str!("existing/import.tf"), &["apply", "-auto-approve"]),
    ("a data source each", include_str!("existing/each.tf"), &["plan"]),
    ("one data source", "data \"hcp_hosted_clusters\" \"all\" {}", &["plan"]),
    ("a kubeconfig each", include_str!("existing/kubeconfigs.tf"), &["plan"]),
    ("query", "", &["query"]),
];

pub fn compare(options: &Options) -> Result<()> {
    let rig = Rig::start(options)?;
    let (declarations, _) = CLUSTERS.split_once("resource ").unwrap_or_default();
    let mut table = vec![[""].into_iter().chain(WAYS.map(|(name, ..)| name)).map(String::from).collect()];
    for &count in &options.clusters {
        let owner = rig.workspace(Cli::Terraform, CLUSTERS, "clusters", count);
        owner.run(&["init"]).expect_success();
        owner.run(&["apply", "-auto-approve"]).expect_success();
        rig.proxy.set_latency(options.latency);
        for &cli in &options.clis {
            let times = WAYS.map(|(name, hcl, command)| {
                if name == "query" && cli != Cli::Terraform {
                    return "-".to_owned();
                }
                let base = if matches!(name, "validate" | "import") { CLUSTERS } else { declarations };
                let workspace = rig.workspace(cli, &format!("{base}{hcl}"), "clusters", count);
                workspace.write("main.tfquery.hcl", QUERY);
                workspace.run(&["init"]).expect_success();
                report::seconds(workspace.run(command).expect_success().elapsed)
            });
            table.push([format!("{count}, {}", cli.program())].into_iter().chain(times).collect());
        }
        rig.proxy.set_latency(Default::default());
        owner.run(&["destroy", "-auto-approve"]).expect_success();
    }
    report::print_table("Hosted clusters that exist", table);
    Ok(())
}
