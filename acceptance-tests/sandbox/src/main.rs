//! Runs a sandbox until it is interrupted, for trying the provider and for testing modules.

use anyhow::{Result, bail};
use azure_simulator::{Settings, Simulator};
use sandbox::{Sandbox, paths, runtime, stand_ins};

fn main() -> Result<()> {
    let stand_ins = match std::env::args().nth(1).as_deref() {
        None => stand_ins::STANDARD,
        Some("openshift") => stand_ins::OPENSHIFT,
        Some(other) => {
            bail!("{other:?} is no kind of cluster. Give none for a hub, or `openshift` for one with no operators")
        }
    };
    let sandbox = Sandbox::with(stand_ins)?;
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
