//! The commands that install a host from the live ISO.

use std::collections::BTreeMap;

use engine::messages::abridged;
use engine::values::FolderUrl;
use schema::Diagnostic;

use crate::upi::site::{Role, Site};

fn ignition_file(role: Role) -> Option<&'static str> {
    match role {
        Role::Bootstrap => Some("bootstrap"),
        Role::ControlPlane => Some("master"),
        Role::Worker => Some("worker"),
        Role::Helper => None,
    }
}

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
    let network = if copy_network == Some(true) { " --copy-network" } else { "" };
    let commands = site.hosts.iter().filter_map(|(name, host)| {
        let (file, disk) = (ignition_file(host.role)?, host.install_disk.as_ref()?);
        let (url, hash) = (base_url.shell_word(&format!("{file}.ign")), hashes.get(file)?);
        Some((
            name.to_string(),
            format!("sudo coreos-installer install {disk} --ignition-url={url} --ignition-hash={hash}{network}"),
        ))
    });
    commands.collect()
}
