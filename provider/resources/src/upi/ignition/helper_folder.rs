//! The folder `upi_helper`, which holds everything that goes onto the helper.
//!
//! An apply prints its outputs only when it ends, and it ends only when the hosts have booted. The folder gives the
//! user the files while the apply is still waiting.

use std::collections::BTreeMap;
use std::path::{Component, Path};
use std::{fs, io};

use schema::Result;

use super::directory::{Directory, IGNITION_FILES, Receipt};
use super::{Ignition, commands};
use crate::upi::files::{self, BOOT_SCRIPT, HTTPD_CONF};
use crate::upi::records;
use crate::upi::site::Phase;

pub const NAME: &str = "upi_helper";
/// Lists the files that the provider has written in the folder, one to a line.
const INDEX: &str = ".generated";

/// The files' contents, by their paths in the folder.
pub struct HelperFolder(BTreeMap<String, Vec<u8>>);

impl HelperFolder {
    pub fn of(ignition: &Ignition, directory: &Directory, receipt: &Receipt) -> Result<Self> {
        let Ignition { inventory: site, base_url, copy_network, .. } = ignition;
        let mut texts = BTreeMap::new();
        texts
            .extend(files::of(site, &records::of(site))?.into_iter().map(|(path, text)| (format!("etc/{path}"), text)));
        for (path, text) in files::for_serving(site, base_url)? {
            let folder = match path.as_str() {
                HTTPD_CONF => "etc",
                BOOT_SCRIPT => "tftp",
                _ => "www",
            };
            texts.insert(format!("{folder}/{path}"), text);
        }
        let live_arguments = commands::live_arguments(site);
        for (host, command) in commands::install_commands(site, base_url, *copy_network, &receipt.hashes) {
            let hint = live_arguments.get(&host).map(|arguments| format!("# Boot the live ISO with: {arguments}\n"));
            texts.insert(format!("install/{host}.sh"), format!("{}{command}\n", hint.unwrap_or_default()));
        }
        let images = [
            ("live.iso", receipt.iso_urls.get(site.architecture().coreos_name())),
            ("kernel", receipt.pxe_images.kernel_url.as_ref()),
            ("initramfs.img", receipt.pxe_images.initramfs_url.as_ref()),
            ("rootfs.img", receipt.pxe_images.rootfs_url.as_ref()),
        ];
        let images = images.into_iter().filter_map(|(name, url)| Some(format!("{name} {}\n", url?)));
        texts.insert("images.txt".to_owned(), images.collect());

        // An Ignition file that is missing draws a warning of its own.
        let served = IGNITION_FILES.into_iter().filter(|name| *name != "bootstrap" || site.phase == Phase::Bootstrap);
        let copies = served
            .filter_map(|it| Some((format!("www/{it}.ign"), fs::read(directory.join(&format!("{it}.ign"))).ok()?)));
        Ok(Self(texts.into_iter().map(|(path, text)| (path, text.into_bytes())).chain(copies).collect()))
    }

    pub fn is_written_in(&self, directory: &Directory) -> bool {
        self.0
            .iter()
            .all(|(path, content)| fs::read(directory.join(NAME).join(path)).is_ok_and(|found| found == *content))
    }

    /// Removes the files of the last write that are no longer wanted, such as a removed host's script or `bootstrap.ign`.
    /// Files that the user has added stay. The files have the usual permissions, so that a web server can read copies.
    pub fn write(&self, directory: &Directory) -> io::Result<()> {
        let folder = directory.private_folder(NAME)?;
        let earlier = fs::read_to_string(folder.join(INDEX)).unwrap_or_default();
        let is_inside = |path: &&str| Path::new(path).components().all(|it| matches!(it, Component::Normal(_)));
        for stale in earlier.lines().filter(is_inside).filter(|path| !self.0.contains_key(*path)) {
            match fs::remove_file(folder.join(stale)) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        fs::write(folder.join(INDEX), String::from_iter(self.0.keys().map(|path| format!("{path}\n"))))?;
        self.0.iter().try_for_each(|(path, content)| {
            let path = folder.join(path);
            fs::create_dir_all(path.parent().unwrap_or(&folder))?;
            fs::write(path, content)
        })
    }
}
