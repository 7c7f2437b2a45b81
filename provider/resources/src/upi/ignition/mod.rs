//! `upi_ignition`.

mod changes;
mod commands;
mod directory;
mod installer;

use std::collections::BTreeMap;

use async_trait::async_trait;
use changes::baked_changes;
use commands::{install_commands, names_every_disk};
use directory::{Directory, IGNITION_FILES, KUBEADMIN_PASSWORD, KUBECONFIG, Receipt};
use engine::values::{FolderUrl, PullSecret};
use engine::{Backend, Context, Definition, Found, Ownership, Protection, Reading, Type, Write};
use jiff::Timestamp;
use schema::{Diagnostic, Diagnostics, Draft, ErrorKind, Result, Schema, Secret};

use super::files;
use super::site::{Phase, Site};

/// Runs `openshift-install` once, to make a cluster's Ignition files and credentials. The installer never runs again,
/// even if a setting changes or the directory goes missing. A destroy or a replacement keeps the files. The state holds
/// no secret.
#[derive(Clone, Debug, Schema)]
pub struct Ignition {
    /// The `inventory` output of a `upi_inventory`.
    #[schema(local, check = names_every_disk)]
    inventory: Site,
    /// The directory for the files. If it does not exist, it is created and only its owner may read it. Keep it: it
    /// holds the cluster's only credentials. Files that an earlier run made there from the same settings are used
    /// again.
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
    /// The files' hashes as `sha512-<hex>`, under the keys `bootstrap`, `master` and `worker`.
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
    /// The receipt of the files that this create made or reused. It is `None` in every other operation, which relies on
    /// the state because the directory may be absent.
    made: Option<Receipt>,
}

impl Ignition {
    fn install_config(&self) -> Result<String> {
        files::install_config(&self.inventory, self.pull_secret_wo.as_ref().map(Secret::expose))
    }

    /// The receipt of an earlier run whose files can be used again. `None` if the directory holds no installation, and
    /// an error if it holds any other.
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
        Err(Diagnostic::error("The directory is in use", detail).of_kind(ErrorKind::Conflict).at(Self::DIRECTORY))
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
                    .of_kind(ErrorKind::Invalid)
            } else {
                Diagnostic::warning("The Ignition files stay as they are", format!("{fact} Change the cluster itself."))
            }
        });
        findings.collect::<Diagnostics>().at(Self::INVENTORY)
    }

    /// Checks the directory in the plan, so that a replacement is refused before the CLI drops the old resource from
    /// the state.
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
        // Users should delete bootstrap.ign after the bootstrap, so its loss is then no damage.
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
        // Only the create knows what the installer made. Other operations leave those outputs unknown, which keeps
        // their values in the state.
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
