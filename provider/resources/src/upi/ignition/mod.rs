//! `upi_ignition`.

mod changes;
mod commands;
mod directory;
mod helper_folder;
mod installer;
mod manifests;

use std::collections::BTreeMap;

use async_trait::async_trait;
use changes::baked_changes;
pub use commands::install_commands;
use commands::{live_arguments, names_every_disk};
pub use directory::hash;
use directory::{Directory, IGNITION_FILES, KUBEADMIN_PASSWORD, KUBECONFIG, Receipt};
use engine::values::{FolderUrl, PullSecret};
use engine::{Backend, Context, Definition, Found, Ownership, Protection, Reading, Type, Write};
use helper_folder::HelperFolder;
use jiff::Timestamp;
use manifests::Manifests;
use schema::{Diagnostic, Diagnostics, Draft, ErrorKind, Result, Schema, Secret};

use super::boot_images::PxeImages;
use super::files::{self, Secrets};
use super::proxy::ProxyCredentials;
use super::site::{Phase, Site};
use super::web_server::WebServer;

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
    /// `user:password` for the inventory's `proxy`, without percent-encoding. It is read when the files are made, and a
    /// later change has no effect.
    #[schema(check = has_a_proxy(inventory))]
    proxy_credentials_wo: Option<Secret<ProxyCredentials>>,
    /// Kubernetes objects to create during the installation, such as MachineConfigs, as YAML by file name. They are
    /// stored in the state, so they must hold no secret. A later change does not reach the cluster.
    #[schema(local, check = manifests::are_objects)]
    manifests: Manifests,
    /// Whether to keep the folder `upi_helper` in `directory`, with all that goes onto the helper: the files of the
    /// inventory and of this resource, the Ignition files and the install commands. Files that you add to it stay.
    #[schema(local, default = false)]
    write_helper_files: bool,
    /// The installer of the release that you want: a path, or a name to find in `PATH`.
    #[schema(local, default = "openshift-install", min = 1)]
    installer: String,
    /// Whether the install commands have `--copy-network`, which keeps the network settings that were made by hand in
    /// the live ISO. A host whose network the inventory sets up by kernel arguments never gets the flag. It is true for
    /// new files. For files that version 0.1.0 made it stays off until you set it, since a changed command may make
    /// other resources reinstall a host.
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
    /// The live ISO that matches the installer, for the inventory's `architecture`.
    iso_url: Option<String>,
    /// The live ISOs by architecture, such as `aarch64`.
    iso_urls: BTreeMap<String, String>,
    #[schema(flatten)]
    pxe_images: PxeImages,
    /// The files' contents, by path: `httpd.conf`, and with `pxe` also `boot.ipxe` for the TFTP root and
    /// `ipxe/<host>.ipxe` to serve at `base_url`.
    #[schema(follows(inventory, base_url))]
    files: BTreeMap<String, String>,
    /// By host, the kernel arguments that give the live ISO the host's static address, bond or VLAN.
    #[schema(follows(inventory))]
    live_kernel_arguments: BTreeMap<String, String>,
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

fn has_a_proxy(credentials: &Option<Secret<ProxyCredentials>>, site: &Site) -> Result<(), String> {
    let is_unused = credentials.is_some() && site.proxy.is_none();
    if is_unused { Err("has no effect, because the inventory has no `proxy` block.".to_owned()) } else { Ok(()) }
}

/// Sets the outputs that follow from the inputs alone.
fn derive_outputs(site: &Site, base_url: &FolderUrl, outputs: &mut Draft<Outputs>) {
    outputs.set(Outputs::FILES, files::for_serving(site, base_url).unwrap_or_default());
    outputs.set(Outputs::LIVE_KERNEL_ARGUMENTS, live_arguments(site));
}

impl Ignition {
    fn secrets(&self) -> Secrets<'_> {
        Secrets {
            pull_secret: self.pull_secret_wo.as_ref().map(Secret::expose),
            proxy_credentials: self.proxy_credentials_wo.as_ref().map(Secret::expose),
        }
    }

    fn install_config(&self) -> Result<String> {
        files::install_config(&self.inventory, self.secrets())
    }

    fn has_manifests_of(&self, receipt: &Receipt) -> bool {
        let ours = directory::manifests_hash(&manifests::all(&self.inventory, &self.manifests));
        receipt.manifests.as_ref().map_or(self.manifests.is_empty(), |theirs| *theirs == ours)
    }

    /// Makes the installer's files, unless an earlier run has made them.
    async fn make_files(&self, directory: &Directory, cx: &Context) -> Result<Receipt> {
        let Some(receipt) = self.reusable(directory)? else { return installer::generate(self, directory, cx).await };
        let detail = format!(
            "{directory} already holds them, made from the same settings, and their certificates expire at {}. For a new \
             cluster, choose another directory.",
            receipt.expires_at
        );
        cx.report(Diagnostic::warning("Using the Ignition files of an earlier run", detail));
        Ok(receipt)
    }

    /// The receipt of an earlier run whose files can be used again. `None` if the directory holds no installation, and
    /// an error if it holds any other.
    fn reusable(&self, directory: &Directory) -> Result<Option<Receipt>> {
        let settings = directory::fingerprint(&self.install_config()?, self.inventory.control_plane_schedulable);
        let why = match (directory.receipt(), directory.first_installer_file()) {
            (_, None) => return Ok(None),
            (None, Some(file)) => format!("holds {file}, from another installation"),
            (Some(receipt), _) if receipt.settings != settings || !self.has_manifests_of(&receipt) => {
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
        // A state of version 0.1.0 has no `files` until it is refreshed, and must plan no change for that.
        let lacks_files = prior.is_some_and(|prior| prior.get(Outputs::FILES).is_some_and(|files| files.is_empty()));
        if let (Some(site), Some(base_url), false) =
            (inputs.get(Self::INVENTORY), inputs.get(Self::BASE_URL), lacks_files)
        {
            derive_outputs(&site, &base_url, &mut outputs);
        }
        if let (Some(site), Some(base_url), Some(copy_network), Some(hashes)) =
            (inputs.get(Self::INVENTORY), inputs.get(Self::BASE_URL), inputs.get(Self::COPY_NETWORK), hashes)
        {
            outputs.set(Outputs::INSTALL_COMMANDS, install_commands(&site, &base_url, copy_network, &hashes));
        }
        outputs
    }

    fn validate_update(&self, outputs: &Draft<Outputs>, next: &Draft<Self>) -> Diagnostics {
        let made = outputs.get(Outputs::EXPIRES_AT).flatten().is_some();
        let Some(site) = next.get(Self::INVENTORY).filter(|_| made) else { return Diagnostics::default() };
        let changes_manifests = next.get(Self::MANIFESTS).is_some_and(|manifests| manifests != self.manifests);
        let of_manifests =
            changes_manifests.then(|| (Self::MANIFESTS.name(), ("`manifests`", site.phase == Phase::Bootstrap)));
        let of_inventory = baked_changes(&self.inventory, &site).into_iter().map(|it| (Self::INVENTORY.name(), it));
        let findings = of_inventory.chain(of_manifests).map(|(attribute, (what, fatal))| {
            let fact = format!("the Ignition files were made before this change to {what}, and are never made again.");
            let finding = if fatal {
                let advice =
                    "Undo the change, or start a new cluster with another `directory` and `allow_replace = true`.";
                Diagnostic::error("This change needs new Ignition files", format!("{fact} {advice}"))
                    .of_kind(ErrorKind::Invalid)
            } else {
                Diagnostic::warning("The Ignition files stay as they are", format!("{fact} Change the cluster itself."))
            };
            finding.at(attribute)
        });
        findings.collect()
    }

    /// Checks the directory in the plan, so that a replacement is refused while the state still has the old
    /// resource.
    async fn preflight(&self, prior: Option<&Self>, _: &Context) -> Result<Diagnostics> {
        let directory = Directory::new(&self.directory)?;
        let mut found = Diagnostics::from(prior.is_none().then(|| self.reusable(&directory).err()).flatten());
        let conflict = WebServer::at(&self.base_url)?.conflict(&self.inventory);
        // A cluster that was installed with this URL must stay free to change.
        let is_new_url = prior.is_none_or(|prior| prior.base_url != self.base_url);
        found.add(conflict.filter(|it| is_new_url || !it.is_error()).map(|it| it.at(Self::BASE_URL)));
        Ok(found)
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
        let is_outdated =
            || HelperFolder::of(ignition, directory, &receipt).is_ok_and(|it| !it.is_written_in(directory));
        if ignition.write_helper_files && is_outdated() {
            reading.drift.push(format!("{} is missing or out of date.", helper_folder::NAME));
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
        derive_outputs(&ignition.inventory, &ignition.base_url, &mut outputs);
        if let Some(receipt) = made {
            outputs.set(Outputs::PXE_IMAGES, receipt.pxe_images.clone());
            outputs.set(Outputs::IGNITION_HASHES, receipt.hashes.clone());
            outputs.set(Outputs::EXPIRES_AT, Some(receipt.expires_at.to_string()));
            outputs
                .set(Outputs::ISO_URL, receipt.iso_urls.get(ignition.inventory.architecture().coreos_name()).cloned());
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
        let Live { directory, made } = live;
        if ownership.is_creating() {
            *made = Some(ignition.make_files(directory, cx).await?);
        }
        // Without a receipt the directory is missing, which every refresh warns of.
        if let Some(receipt) = directory.receipt().filter(|_| ignition.write_helper_files) {
            HelperFolder::of(ignition, directory, &receipt)?.write(directory).map_err(|error| {
                let detail = format!("Cannot write {} in {directory}: {error}.", helper_folder::NAME);
                Diagnostic::error("Cannot write the helper's files", detail).at(Self::WRITE_HELPER_FILES)
            })?;
        }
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
