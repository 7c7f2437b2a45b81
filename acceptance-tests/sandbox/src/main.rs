//! Runs a sandbox until it is interrupted, for trying the provider and for testing modules.

use anyhow::Result;
use azure_simulator::{Settings, Simulator};
use sandbox::{Sandbox, paths, runtime};

fn main() -> Result<()> {
    let sandbox = Sandbox::standard()?;
    let azure = Simulator::start(Settings::default())?;
    let kubeconfig = sandbox.kubeconfig_path();
    eprintln!("The sandbox is up at {}. In another shell:\n", sandbox.admin().url());
    println!("export KUBE_CONFIG_PATH='{}'", kubeconfig.display());
    println!("export KUBECONFIG='{}'", kubeconfig.display());
    println!("export PATH='{}':\"$PATH\"", paths::tools().join("bin").display());
    println!("export CHECKPOINT_DISABLE=1");
    for (name, value) in azure.variables() {
        println!("export {name}='{value}'");
    }
    eprintln!("\nThe ARM_ variables sign in to a simulated Azure, as does {}.", azure.credentials_file().display());
    eprintln!("SSL_CERT_FILE holds only its test CA, so other HTTPS servers may not be trusted in that shell.");
    eprintln!("\nCtrl-C stops it and removes everything in it.");
    Ok(runtime().block_on(tokio::signal::ctrl_c())?)
}
