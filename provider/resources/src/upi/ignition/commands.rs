//! The commands that install a host from the live ISO.

use std::collections::BTreeMap;

use engine::messages::abridged;
use engine::values::FolderUrl;
use schema::Diagnostic;

use crate::upi::link::kernel_arguments;
use crate::upi::site::{Role, Site};

pub fn names_every_disk(site: &Site) -> Option<Diagnostic> {
    let lacking = site.hosts.iter().filter(|(_, host)| host.role != Role::Helper && host.install_disk.is_none());
    let names = abridged(lacking.map(|(name, _)| name), ", ");
    let detail = format!("the disk is overwritten, so it is never guessed. Set `install_disk` for {names}.");
    (!names.is_empty()).then(|| Diagnostic::warning("Some hosts get no install command", detail))
}

pub fn install_commands(
    site: &Site,
    base_url: &FolderUrl,
    copy_network: Option<bool>,
    hashes: &BTreeMap<String, String>,
) -> BTreeMap<String, String> {
    let commands = site.hosts.iter().filter_map(|(name, host)| {
        let (file, disk) = (host.role.ignition_file()?, host.install_disk.as_ref()?);
        let (url, hash) = (base_url.shell_word(&format!("{file}.ign")), hashes.get(file)?);
        let arguments = kernel_arguments(site, name, host);
        // Connections that are copied from the live ISO would take precedence over the kernel arguments.
        let network = match copy_network == Some(true) && arguments.is_empty() {
            true => " --copy-network".to_owned(),
            false => arguments.iter().map(|argument| format!(" --append-karg {}", shell_word(argument))).collect(),
        };
        Some((
            name.to_string(),
            format!("sudo coreos-installer install {disk} --ignition-url={url} --ignition-hash={hash}{network}"),
        ))
    });
    commands.collect()
}

/// By host, what to add to the live ISO's kernel command line so that the live system has the host's network too.
pub fn live_arguments(site: &Site) -> BTreeMap<String, String> {
    let hosts = site.hosts.iter().filter(|(_, host)| host.role != Role::Helper);
    let arguments =
        hosts.map(|(name, host)| (name, kernel_arguments(site, name, host))).filter(|(_, it)| !it.is_empty());
    arguments.map(|(name, arguments)| (name.to_string(), format!("rd.neednet=1 {}", arguments.join(" ")))).collect()
}

/// A shell would take the brackets round an IPv6 address for a pattern. No argument holds any other special character.
fn shell_word(argument: &str) -> String {
    if argument.contains('[') { format!("'{argument}'") } else { argument.to_owned() }
}
