//! The directory of an installation. The installer's files in it are never changed or deleted.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use aws_lc_rs::digest::{SHA512, digest};
use engine::environment::expand_home;
use jiff::{SignedDuration, Timestamp};
use schema::{Diagnostic, Result};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::Ignition;
use crate::upi::boot_images::PxeImages;
use crate::upi::files::INSTALL_CONFIG;

pub const IGNITION_FILES: [&str; 3] = ["bootstrap", "master", "worker"];
pub const KUBECONFIG: &str = "auth/kubeconfig";
pub const KUBEADMIN_PASSWORD: &str = "auth/kubeadmin-password";
pub const CERTIFICATE_LIFETIME: SignedDuration = SignedDuration::from_hours(24);

/// An installation should start this long before the certificates expire, because the cluster rotates them early, and a
/// rotation in the middle of an installation can fail it.
const SAFETY_MARGIN: SignedDuration = SignedDuration::from_hours(12);
const RECEIPT: &str = "upi_ignition.json";
const WORKSHOP_PREFIX: &str = ".unfinished-";
const GITIGNORE: &str = ".gitignore";
const IGNORE_EVERYTHING: &str = "*\n";
const INSTALLER_FILES: [&str; 8] = [
    "auth",
    "bootstrap.ign",
    "master.ign",
    "worker.ign",
    "metadata.json",
    ".openshift_install_state.json",
    "manifests",
    INSTALL_CONFIG,
];

/// A record of the installer's run, stored beside the files. A later run whose state was lost reads it, and reuses the
/// files.
#[derive(Serialize, Deserialize)]
pub struct Receipt {
    /// The [`fingerprint`] of the settings that the files were made from. It is a digest of the pull secret too, so it
    /// must never reach the state.
    pub settings: String,
    pub hashes: BTreeMap<String, String>,
    pub expires_at: Timestamp,
    pub iso_urls: BTreeMap<String, String>,
    #[serde(default)]
    pub pxe_images: PxeImages,
    /// The [`manifests_hash`] of the manifests that were added. Version 0.1.0 added none, and recorded nothing.
    pub manifests: Option<String>,
}

impl Receipt {
    pub fn staleness(&self, now: Timestamp) -> Option<Diagnostic> {
        let left = self.expires_at.duration_since(now);
        let summary =
            if left.is_negative() { "The Ignition files have expired" } else { "The Ignition files expire soon" };
        let detail = format!(
            "Their certificates last until {}. If the cluster is running, set `phase = \"installed\"`. If no host has \
             booted yet, make new files with another `directory` and `allow_replace = true`.",
            self.expires_at
        );
        (left < SAFETY_MARGIN).then(|| Diagnostic::warning(summary, detail))
    }
}

pub fn fingerprint(install_config: &str, schedulable: bool) -> String {
    hash(format!("{install_config}{schedulable}").as_bytes())
}

pub fn manifests_hash(manifests: &BTreeMap<String, String>) -> String {
    hash(serde_json::json!(manifests).to_string().as_bytes())
}

/// The hash of `content`, in the form that `coreos-installer --ignition-hash` takes.
pub fn hash(content: &[u8]) -> String {
    let hex: String = digest(&SHA512, content).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    format!("sha512-{hex}")
}

/// The installation's directory. The path is absolute, because the installer does not expand `~`.
pub struct Directory(PathBuf);

impl Directory {
    pub fn new(path: &str) -> Result<Self> {
        let absolute = std::path::absolute(expand_home(path));
        absolute.map(Self).map_err(|error| Diagnostic::invalid(format!("{error}.")).at(Ignition::DIRECTORY))
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn receipt(&self) -> Option<Receipt> {
        serde_json::from_slice(&fs::read(self.join(RECEIPT)).ok()?).ok()
    }

    pub fn first_installer_file(&self) -> Option<&'static str> {
        INSTALLER_FILES.into_iter().find(|name| self.join(name).symlink_metadata().is_ok())
    }

    /// Describes each file that is missing or differs from the receipt, as in `worker.ign was changed`.
    pub fn damage(&self, receipt: &Receipt) -> Vec<String> {
        let ignition = receipt.hashes.iter().map(|(name, hash)| (format!("{name}.ign"), Some(hash)));
        let damaged = ignition.chain([(KUBECONFIG.to_owned(), None)]).filter_map(|(name, expected)| {
            match fs::read(self.join(&name)) {
                Err(error) => Some(format!("{name} cannot be read ({})", error.kind())),
                Ok(content) => expected.filter(|it| **it != hash(&content)).map(|_| format!("{name} was changed")),
            }
        });
        damaged.collect()
    }

    /// A temporary folder for the installer to work in, so that a run that fails or is stopped leaves no partial files
    /// in the directory.
    pub fn workshop(&self) -> io::Result<TempDir> {
        if !self.0.exists() {
            fs::create_dir_all(&self.0)?;
            keep_private(&self.0)?;
            fs::write(self.join(GITIGNORE), IGNORE_EVERYTHING)?;
        }
        self.keep_out_of_git([format!("{WORKSHOP_PREFIX}*")])?;
        let workshop = tempfile::Builder::new().prefix(WORKSHOP_PREFIX).tempdir_in(&self.0)?;
        keep_private(workshop.path()).map(|()| workshop)
    }

    /// Moves the finished files into the directory. The receipt is written last, so a receipt means that all files are
    /// there.
    pub fn receive(&self, workshop: &Path, receipt: &Receipt) -> io::Result<()> {
        if let Some(name) = self.first_installer_file() {
            return Err(io::Error::other(format!("another run wrote {name} meanwhile")));
        }
        let entries = fs::read_dir(workshop)?.collect::<io::Result<Vec<_>>>()?;
        let names = entries.iter().map(|entry| entry.file_name().to_string_lossy().into_owned());
        self.keep_out_of_git(names.chain([RECEIPT.to_owned()]))?;
        for entry in entries {
            keep_private(&entry.path())?;
            fs::rename(entry.path(), self.0.join(entry.file_name()))?;
        }
        fs::write(self.join(RECEIPT), serde_json::to_vec_pretty(receipt)?)?;
        keep_private(&self.join(RECEIPT))
    }

    /// Makes a folder for generated files, unless it exists. Only its owner may enter it, and Git ignores it.
    pub fn private_folder(&self, name: &str) -> io::Result<PathBuf> {
        let folder = self.join(name);
        self.keep_out_of_git([name.to_owned()])?;
        fs::create_dir_all(&folder)?;
        keep_private(&folder).map(|()| folder)
    }

    /// Adds `names` to the directory's `.gitignore`, because the directory usually lies in a Git repository. A
    /// directory that existed before may hold the user's own files, so it is not ignored as a whole.
    fn keep_out_of_git(&self, names: impl IntoIterator<Item = String>) -> io::Result<()> {
        let rules = match fs::read(self.join(GITIGNORE)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            content => String::from_utf8_lossy(&content?).into_owned(),
        };
        let wanted = names.into_iter().map(|name| format!("/{name}"));
        let missing: Vec<_> = wanted.filter(|rule| rules.lines().all(|line| line != rule)).collect();
        if rules == IGNORE_EVERYTHING || missing.is_empty() {
            return Ok(());
        }
        let line_break = if rules.is_empty() || rules.ends_with('\n') { "" } else { "\n" };
        let mut file = fs::OpenOptions::new().create(true).append(true).open(self.join(GITIGNORE))?;
        writeln!(file, "{line_break}{}", missing.join("\n"))
    }
}

impl fmt::Display for Directory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(f)
    }
}

#[cfg(unix)]
fn keep_private(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    fs::set_permissions(path, fs::Permissions::from_mode(if path.is_dir() { 0o700 } else { 0o600 }))
}

#[cfg(not(unix))]
fn keep_private(_: &Path) -> io::Result<()> {
    Ok(())
}
