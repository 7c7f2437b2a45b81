//! `upi_ignition`.

mod directory;
mod installer;

use std::collections::BTreeMap;

use async_trait::async_trait;
use directory::{Directory, IGNITION_FILES, KUBEADMIN_PASSWORD, KUBECONFIG, Receipt};
use engine::messages::abridged;
use engine::values::{FolderUrl, PullSecret};
use engine::{Backend, Context, Definition, Found, Ownership, Protection, Reading, Type, Write};
use jiff::Timestamp;
use schema::{Diagnostic, Diagnostics, Draft, Result, Schema, Secret};

use super::files;
use super::site::{Phase, Role, Site};

/// Runs `openshift-install` once, to make a cluster's Ignition files and credentials. No later change, nor a missing
/// directory, runs it again, and no destroy or replacement deletes what it made. The state holds only paths and hashes.
#[derive(Clone, Debug, Schema)]
pub struct Ignition {
    /// The `inventory` output of a `upi_inventory`.
    #[schema(local, check = names_every_disk)]
    inventory: Site,
    /// Where the files go. It is created if absent, for its owner alone. Keep it: it holds the cluster's only
    /// credentials. Files that an earlier run made there from the same settings are used again.
    #[schema(local, immutable, min = 1)]
    directory: String,
    /// The HTTP or HTTPS folder that you will serve the Ignition files from.
    #[schema(local)]
    base_url: FolderUrl,
    /// The pull secret, in JSON. It is read when the files are made, and a later change has no effect.
    #[schema(required)]
    pull_secret_wo: Option<Secret<PullSecret>>,
    /// The installer of the release that you want: a path, or a name to find in `PATH`.
    #[schema(local, default = "openshift-install", min = 1)]
    installer: String,
    /// Whether the install commands have `--copy-network`, which keeps a static address, bond or VLAN that was set up in
    /// the live ISO. It changes nothing on a host that has only DHCP. It is true for new files. For files that version
    /// 0.1.0 made it stays off until you set it, since a changed command may make other resources reinstall a host.
    #[schema(local, computed)]
    copy_network: Option<bool>,
}

#[derive(Schema)]
pub struct Outputs {
    /// The absolute paths of the files, under the keys `bootstrap`, `master` and `worker`.
    ignition_paths: BTreeMap<String, String>,
    /// Their hashes as `sha512-<hex>`, under the same keys.
    ignition_hashes: BTreeMap<String, String>,
    /// When the certificates in `bootstrap.ign` expire, in RFC 3339. Start the installation 12 hours before that.
    expires_at: Option<String>,
    /// The live ISO that matches the installer, for x86_64.
    iso_url: Option<String>,
    /// The live ISOs by architecture, such as `aarch64`.
    iso_urls: BTreeMap<String, String>,
    /// By host, the command that installs it from the live ISO and verifies its Ignition file. It overwrites the disk.
    #[schema(follows(inventory, base_url, copy_network))]
    install_commands: BTreeMap<String, String>,
    /// The absolute path of the administrator's kubeconfig.
    kubeconfig_path: Option<String>,
    /// The absolute path of the file with the password of `kubeadmin`.
    kubeadmin_password_path: Option<String>,
}

pub struct Live {
    directory: Directory,
    /// What this run made or took up. At any other time the state is the authority, and the directory may be absent.
    made: Option<Receipt>,
}

fn ignition_file(role: Role) -> Option<&'static str> {
    match role {
        Role::Bootstrap => Some("bootstrap"),
        Role::ControlPlane => Some("master"),
        Role::Worker => Some("worker"),
        Role::Helper => None,
    }
}

fn names_every_disk(site: &Site) -> Option<Diagnostic> {
    let lacking = site.hosts.iter().filter(|(_, host)| host.role != Role::Helper && host.install_disk.is_none());
    let names = abridged(lacking.map(|(name, _)| name), ", ");
    let detail = format!("the disk is overwritten, so it is never guessed. Set `install_disk` for {names}.");
    (!names.is_empty()).then(|| Diagnostic::warning("Some hosts get no install command", detail))
}

fn install_commands(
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

/// The settings that are baked into the files and differ between two inventories, and whether each leaves them useless.
fn baked_changes(before: &Site, after: &Site) -> Vec<(&'static str, bool)> {
    let networks = |site: &Site| {
        (
            site.machine_networks.clone(),
            site.cluster_cidrs.clone(),
            site.service_cidrs.clone(),
            site.host_prefix,
            site.join_subnet,
        )
    };
    let size = |site: &Site| site.with_role(Role::ControlPlane).count();
    // A running cluster can be changed by other means, and its inventory must be able to follow.
    let unspent = after.phase == Phase::Bootstrap;
    let settings = [
        (before.domain() != after.domain(), "the cluster's name or domain", true),
        (networks(before) != networks(after), "the networks", unspent),
        (size(before) != size(after), "the size of the control plane", unspent),
        (before.control_plane_schedulable != after.control_plane_schedulable, "`control_plane_schedulable`", unspent),
        (before.ssh_public_key != after.ssh_public_key, "`ssh_public_key`", false),
    ];
    settings.into_iter().filter(|(differs, ..)| *differs).map(|(_, what, fatal)| (what, fatal)).collect()
}

impl Ignition {
    fn install_config(&self) -> Result<String> {
        files::install_config(&self.inventory, self.pull_secret_wo.as_ref().map(Secret::expose))
    }

    /// The files of an earlier run, if they can stand for this one's. Whatever else is in the way is an error.
    fn reusable(&self, directory: &Directory) -> Result<Option<Receipt>> {
        let settings = directory::fingerprint(&self.install_config()?, self.inventory.control_plane_schedulable);
        let why = match (directory.receipt(), directory.first_installer_file()) {
            (_, None) => return Ok(None),
            (None, Some(file)) => format!("holds {file}, from another installation"),
            (Some(receipt), _) if receipt.settings != settings => {
                "holds files that were made from other settings".into()
            }
            (Some(receipt), _) if !directory.damage(&receipt).is_empty() => {
                "holds files that were changed or lost".into()
            }
            (Some(receipt), _) if self.inventory.phase == Phase::Bootstrap && receipt.expires_at < Timestamp::now() => {
                format!("holds files that expired at {}", receipt.expires_at)
            }
            (Some(receipt), _) => return Ok(Some(receipt)),
        };
        let detail = format!(
            "{directory} {why}. They may be a cluster's only credentials, so nothing is overwritten. Choose another \
             directory, or move this one aside."
        );
        Err(Diagnostic::error("The directory is in use", detail).at(Self::DIRECTORY))
    }
}

#[async_trait]
impl Definition for Ignition {
    const TYPE: Type<Self> = Type { protection: Protection::Always, ..Type::named("upi_ignition") };
    type Outputs = Outputs;

    fn predict(inputs: &mut Draft<Self>, prior: Option<&Draft<Outputs>>) -> Draft<Outputs> {
        let hashes = prior.and_then(|prior| prior.get(Outputs::IGNITION_HASHES)).filter(|hashes| !hashes.is_empty());
        if inputs.get(Self::COPY_NETWORK).is_none() {
            inputs.set(Self::COPY_NETWORK, Some(true));
        }
        let mut outputs = Draft::default();
        if let (Some(site), Some(base_url), Some(copy_network), Some(hashes)) =
            (inputs.get(Self::INVENTORY), inputs.get(Self::BASE_URL), inputs.get(Self::COPY_NETWORK), hashes)
        {
            outputs.set(Outputs::INSTALL_COMMANDS, install_commands(&site, &base_url, copy_network, &hashes));
        }
        outputs
    }

    fn validate_update(&self, outputs: &Draft<Outputs>, next: &Draft<Self>) -> Diagnostics {
        let made = outputs.get(Outputs::EXPIRES_AT).flatten().is_some();
        let Some(next) = next.get(Self::INVENTORY).filter(|_| made) else { return Diagnostics::default() };
        let findings = baked_changes(&self.inventory, &next).into_iter().map(|(what, fatal)| {
            let fact = format!("the Ignition files were made before this change to {what}, and are never made again.");
            if fatal {
                let advice =
                    "Undo the change, or start a new cluster with another `directory` and `allow_replace = true`.";
                Diagnostic::error("This change needs new Ignition files", format!("{fact} {advice}"))
            } else {
                Diagnostic::warning("The Ignition files stay as they are", format!("{fact} Change the cluster itself."))
            }
        });
        findings.collect::<Diagnostics>().at(Self::INVENTORY)
    }

    /// A replacement is refused here, in its plan, while the state still has the entry that it would drop.
    async fn preflight(&self, prior: Option<&Self>, _: &Context) -> Result<Diagnostics> {
        let directory = Directory::new(&self.directory)?;
        Ok(prior.is_none().then(|| self.reusable(&directory).err()).flatten().into())
    }
}

#[async_trait]
impl Backend<Self> for Ignition {
    type Live = Live;

    fn id(_: &Self, live: &Live) -> String {
        live.directory.to_string()
    }

    async fn target(_: &Self, _: &Context) -> Result<Option<String>> {
        Ok(None)
    }

    async fn observe(ignition: &Self, _: &Ownership, _: &Context) -> Result<Live> {
        Ok(Live { directory: Directory::new(&ignition.directory)?, made: None })
    }

    fn find(_: &Self, _: &Live) -> Found {
        Found::Unowned
    }

    fn read(ignition: &Self, Live { directory, .. }: &Live, reading: &mut Reading<Self>) {
        let installing = ignition.inventory.phase == Phase::Bootstrap;
        let Some(receipt) = directory.receipt() else {
            let detail = format!("{directory} does not hold them. New ones would be another cluster's: restore it.");
            return reading.warnings.add(Diagnostic::warning("The installation's files are missing", detail));
        };
        // bootstrap.ign is meant to be deleted once it has served.
        let damage = directory.damage(&receipt).into_iter().filter(|it| installing || !it.starts_with("bootstrap.ign"));
        let damage = Vec::from_iter(damage).join("; ");
        if !damage.is_empty() {
            let detail = format!("In {directory}, {damage}. Nothing is made again, and the hashes stay as they were.");
            reading.warnings.add(Diagnostic::warning("The installation's files have changed", detail));
        }
        reading.warnings.add(receipt.staleness(Timestamp::now()).filter(|_| installing));
    }

    fn outputs(ignition: &Self, Live { directory, made }: &Live) -> Draft<Outputs> {
        let path = |name: &str| directory.join(name).display().to_string();
        // What the installer made is known only to the create. At other times those outputs keep their values.
        let mut outputs = Draft::with_unknown_fields();
        outputs
            .set(Outputs::IGNITION_PATHS, IGNITION_FILES.map(|it| (it.to_owned(), path(&format!("{it}.ign")))).into());
        outputs.set(Outputs::KUBECONFIG_PATH, Some(path(KUBECONFIG)));
        outputs.set(Outputs::KUBEADMIN_PASSWORD_PATH, Some(path(KUBEADMIN_PASSWORD)));
        if let Some(receipt) = made {
            outputs.set(Outputs::IGNITION_HASHES, receipt.hashes.clone());
            outputs.set(Outputs::EXPIRES_AT, Some(receipt.expires_at.to_string()));
            outputs.set(Outputs::ISO_URL, receipt.iso_urls.get("x86_64").cloned());
            outputs.set(Outputs::ISO_URLS, receipt.iso_urls.clone());
            let commands =
                install_commands(&ignition.inventory, &ignition.base_url, ignition.copy_network, &receipt.hashes);
            outputs.set(Outputs::INSTALL_COMMANDS, commands);
        }
        outputs
    }

    async fn write(
        ignition: &Self,
        Write { live, ownership, .. }: Write<'_, Self, Self::Live>,
        cx: &Context,
    ) -> Result<()> {
        if !ownership.is_creating() {
            return Ok(());
        }
        live.made = Some(match ignition.reusable(&live.directory)? {
            Some(receipt) => {
                let detail = format!(
                    "{} already holds them, made from the same settings, and their certificates expire at {}. For a new \
                     cluster, choose another directory.",
                    live.directory, receipt.expires_at
                );
                cx.report(Diagnostic::warning("Using the Ignition files of an earlier run", detail));
                receipt
            }
            None => installer::generate(ignition, &live.directory, cx).await?,
        });
        Ok(())
    }

    async fn delete(_: &Self, Live { directory, .. }: Live, _: &Ownership, cx: &Context) -> Result<()> {
        let detail =
            format!("{directory} holds the cluster's credentials. Delete it yourself once the cluster is gone.");
        cx.report(
            directory.first_installer_file().map(|_| Diagnostic::warning("The installation's files are kept", detail)),
        );
        Ok(())
    }
}
