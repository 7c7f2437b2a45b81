//! `data "upi_worker_media"`.

use std::collections::BTreeMap;

use async_trait::async_trait;
use engine::kubernetes::{CONFIG_MAP, Key, SECRET};
use engine::values::{FolderUrl, find};
use engine::{Context, DataSource};
use schema::{Diagnostic, ErrorKind, Result, Schema};
use serde_json::{Value as Json, json};

use super::boot_images::{PxeImages, Stream};
use super::ignition::{hash, install_commands};
use super::site::Site;

/// Reads the current Ignition file and live images for a new worker from a running cluster. Use it after an upgrade,
/// when the files and images of `upi_ignition` are out of date.
#[derive(Debug, Schema)]
pub struct WorkerMedia {
    /// The `inventory` output of a `upi_inventory`.
    inventory: Site,
    /// The HTTP or HTTPS folder in which you will serve `ignition` as `worker.ign`.
    base_url: FolderUrl,
    /// Whether the install commands have `--copy-network`, as in `upi_ignition`.
    #[schema(default = true)]
    copy_network: bool,
}

#[derive(Schema)]
pub struct Media {
    /// The contents of `worker.ign`. It holds only the cluster's CA and the address of its machine config server.
    ignition: String,
    /// The file's hash, as `sha512-<hex>`.
    ignition_hash: String,
    /// By worker, the command that installs it from the live ISO and verifies its Ignition file. It overwrites the disk.
    install_commands: BTreeMap<String, String>,
    /// The live ISO that matches the cluster's version.
    iso_url: Option<String>,
    #[schema(flatten)]
    pxe_images: PxeImages,
}

#[async_trait]
impl DataSource for WorkerMedia {
    const TYPE: &'static str = "upi_worker_media";
    type Outputs = Media;

    async fn read(&self, cx: &Context) -> Result<Media> {
        let cluster = cx.kubernetes()?;
        let user_data = SECRET.key("openshift-machine-api", "worker-user-data-managed");
        let ignition = cluster.get(&user_data).await?.and_then(|secret| pointer(&secret.secret_text("userData")?));
        let ignition = ignition.ok_or_else(|| unusable(&user_data, "an Ignition file"))?;
        let boot_images = CONFIG_MAP.key("openshift-machine-config-operator", "coreos-bootimages");
        let found = cluster.get(&boot_images).await?;
        let stream = found.as_ref().and_then(|images| images.text("data.stream"));
        let stream = Stream::parse(stream.ok_or_else(|| unusable(&boot_images, "a list of images"))?.as_bytes());

        let (architecture, ignition_hash) = (self.inventory.architecture(), hash(ignition.as_bytes()));
        let hashes = BTreeMap::from([("worker".to_owned(), ignition_hash.clone())]);
        Ok(Media {
            install_commands: install_commands(&self.inventory, &self.base_url, Some(self.copy_network), &hashes),
            iso_url: stream.iso_urls().remove(architecture.coreos_name()),
            pxe_images: stream.pxe_images(architecture),
            ignition,
            ignition_hash,
        })
    }
}

/// The part of an Ignition file that points at the machine config server. The result reaches the state, so anything
/// else, such as a password or a file, is left out.
fn pointer(user_data: &str) -> Option<String> {
    let file: Json = serde_json::from_str(user_data).ok()?;
    let sources = |list: &Json| -> Option<Json> {
        list.as_array()?.iter().map(|entry| Some(json!({ "source": find(entry, "source").as_str()? }))).collect()
    };
    let ignition = json!({
        "version": find(&file, "ignition.version").as_str()?,
        "config": { "merge": sources(find(&file, "ignition.config.merge"))? },
        "security": { "tls": { "certificateAuthorities": sources(find(&file, "ignition.security.tls.certificateAuthorities"))? } },
    });
    Some(json!({ "ignition": ignition }).to_string())
}

fn unusable(key: &Key, content: &str) -> Diagnostic {
    let detail =
        format!("{key} does not exist, or does not hold {content}. Check that the cluster's installation is complete.");
    Diagnostic::error("Cannot read what a new worker needs", detail).of_kind(ErrorKind::Conflict)
}
