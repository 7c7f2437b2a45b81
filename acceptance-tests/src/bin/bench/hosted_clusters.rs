//! KubeVirt hosted clusters: this provider, `kubernetes_manifest`, `terraform_data`, and the bare API calls.

use acceptance_tests::{Cli, NAMESPACE, SECRET, eventually, json};
use anyhow::Result;
use sandbox::Api;

use crate::measure::{self, Measurement};
use crate::options::Options;
use crate::report::{self, Row};
use crate::rig::Rig;
use crate::{bare_api, upstream_file};

const NAMESPACE_NAME: &str = "clusters";

/// The operator annotates the Secrets that a cluster uses, which the peer would otherwise plan to undo for ever.
const PEER_SETTINGS: &str = r#"
provider "kubernetes" {
  ignore_annotations = ["^referenced-resource"]
}
"#;

pub fn compare(options: &Options) -> Result<()> {
    let (peer, objects) =
        (upstream_file("bench/kubernetes_manifest.tf")?, upstream_file("golden/kubevirt-runbook.yaml")?);
    let peer = peer.map(|hcl| hcl + PEER_SETTINGS);
    if peer.is_none() {
        println!("The peer and the bare calls are skipped: they need `bench/` and `golden/` in HCP_UPSTREAM_DIR.");
    }
    let bench = Rig::start(options)?;
    bench.sandbox.create(&NAMESPACE.key("", NAMESPACE_NAME).object(json!({})))?;
    // The API server sets up a kind's validation on first use, which no contender should pay for.
    bench.apply_and_destroy(Cli::Terraform, include_str!("hcp.tf"), "clusters", 1)?;
    bench.proxy.set_latency(options.latency);

    for &count in &options.clusters {
        for &cli in &options.clis {
            let row = |name, hcl: &str| bench.row(name, || bench.apply_and_destroy(cli, hcl, "clusters", count));
            let ours = row("hcp", include_str!("hcp.tf"))?;
            let peer =
                peer.as_ref().filter(|_| options.peers).map(|hcl| row("kubernetes_manifest", hcl)).transpose()?;
            let mut floors = vec![row("terraform_data", include_str!("terraform_data.tf"))?];
            if let Some(objects) = &objects {
                floors.push(bench.row("bare API calls", || bench.call_api(objects, count))?);
            }
            let title = bench.title(&format!("{count} hosted cluster(s)"), cli);
            report::print(&title, &ours, peer.as_ref(), &floors);
        }
    }
    Ok(())
}

impl Rig<'_> {
    fn row(&self, name: &'static str, run: impl Fn() -> Result<Measurement>) -> Result<Row> {
        let measurement = measure::repeat(self.options.runs, || {
            let is_clean = || self.sandbox.cached_list(SECRET, NAMESPACE_NAME).is_empty();
            eventually("the last contender's Secrets are collected", is_clean);
            run()
        })?;
        Ok(Row { name, measurement })
    }

    fn call_api(&self, objects: &str, count: usize) -> Result<Measurement> {
        let api = Api::connect(&self.proxy.access().kubeconfig())?;
        bare_api::measure(&self.sandbox, &api, objects, count, &|| self.proxy.take_requests().len())
    }
}
