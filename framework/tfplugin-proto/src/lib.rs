//! Messages and services of the Terraform plugin protocol, version 6, generated from the files in `proto/`.

tonic::include_proto!("tfplugin6");

/// The plugin system's own service, through which the CLI ends the process.
pub mod controller {
    tonic::include_proto!("plugin");
}
