//! `make demo`: a real CLI takes `examples/kubevirt-cluster` through its life, in a sandbox.

use std::time::Duration;

use acceptance_tests::{Cli, HOSTED_CLUSTER, IP_ADDRESS_POOL, L2_ADVERTISEMENT, NODE_POOL, SECRET};
use acceptance_tests::{Object, Sandbox, Workspace, eventually, pull_secret};
use anyhow::{Result, ensure};
use sandbox::stand_ins::hypershift::step;
use sandbox::{ANY, paths, runtime};

fn main() -> Result<()> {
    let cli = std::env::args().nth(1).map_or(Ok(Cli::Terraform), |name| name.parse())?;
    // Ctrl-C stops the CLI, and this process lives on to clean up.
    runtime().spawn(tokio::signal::ctrl_c());

    heading("Starting etcd, kube-apiserver, and stand-ins for HyperShift and MetalLB");
    let sandbox = Sandbox::standard()?;
    // A real cluster takes up to half an hour. These pauses are long enough to see that the provider waits.
    let pause = Duration::from_secs(2);
    sandbox.script(HOSTED_CLUSTER.key(ANY, ANY)).delay(step::AVAILABLE, pause).delay(step::TEARDOWN, pause);
    sandbox.script(NODE_POOL.key(ANY, ANY)).delay(step::MACHINES, pause);

    let workspace = Workspace::new(cli);
    workspace.copy_configuration(&paths::repository().join("examples/kubevirt-cluster"));
    workspace.env("KUBE_CONFIG_PATH", sandbox.kubeconfig_path()).env("TF_VAR_pull_secret", pull_secret("demo"));

    workspace.run(&["init"]).expect_success();
    show(&workspace, &["plan", "-out=demo.tfplan"])?;
    show(&workspace, &["apply", "demo.tfplan"])?;
    list_objects(&sandbox)?;
    show(&workspace, &["plan", "-detailed-exitcode"])?;
    show(&workspace, &["destroy", "-auto-approve"])?;
    eventually("the operator's own Secrets are collected", || sandbox.cached_list(SECRET, "").is_empty());
    list_objects(&sandbox)?;
    heading("Done. `make sandbox` keeps a sandbox up for your own configurations.");
    Ok(())
}

fn heading(text: &str) {
    println!("\n==> {text}");
}

fn show(workspace: &Workspace, arguments: &[&str]) -> Result<()> {
    let line = format!("{} {}", workspace.cli().program(), arguments.join(" "));
    heading(&line);
    let status = workspace.command(arguments).status()?;
    ensure!(status.success(), "`{line}` ended with {status}");
    Ok(())
}

fn list_objects(sandbox: &Sandbox) -> Result<()> {
    heading("On the API server");
    for kind in [IP_ADDRESS_POOL, L2_ADVERTISEMENT, HOSTED_CLUSTER, NODE_POOL, SECRET] {
        let names: Vec<_> =
            sandbox.list(kind, "")?.iter().map(|it| format!("{}/{}", it.namespace(), it.name())).collect();
        println!("{:<17} {}", kind.plural, if names.is_empty() { "none".into() } else { names.join(", ") });
    }
    Ok(())
}
