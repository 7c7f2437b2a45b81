//! Starts the provider.

mod install;

use std::process::ExitCode;

use terraform_provider_hcp::provider;
use tfplugin::Mode;

const SOURCE: &str = "terraform.local/local/hcp";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const USAGE: &str = "\
This is a provider for Terraform and OpenTofu, which start it themselves.
It builds OpenShift hosted clusters and what they run on.

  terraform-provider-hcp install    copy it to your plugin mirror, as terraform.local/local/hcp
  terraform-provider-hcp debug      keep it running, and print the variable that attaches a CLI to it
  terraform-provider-hcp version    print its version";

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let outcome = match arguments.iter().map(|word| word.trim_start_matches('-')).collect::<Vec<_>>()[..] {
        [] if tfplugin::launched_by_cli() => tfplugin::serve(provider(), Mode::Plugin),
        ["debug"] => tfplugin::serve(provider(), Mode::Debug { source: SOURCE }),
        ["install"] => {
            install::install(SOURCE, VERSION).map(|path| println!("Installed {SOURCE} {VERSION} at {}", path.display()))
        }
        ["version" | "V"] => {
            println!("terraform-provider-hcp {VERSION}");
            Ok(())
        }
        [] | ["help" | "h"] => {
            println!("terraform-provider-hcp {VERSION}\n\n{USAGE}");
            Ok(())
        }
        _ => Err(std::io::Error::other(format!("unknown arguments\n\n{USAGE}"))),
    };
    outcome
        .inspect_err(|error| eprintln!("terraform-provider-hcp: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
