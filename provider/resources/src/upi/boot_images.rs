//! The live images of a CoreOS release, from its stream metadata.

use std::collections::BTreeMap;

use engine::values::find;
use schema::Schema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::architecture::Architecture;

/// The three files of a network boot.
#[derive(Clone, Default, Schema, Serialize, Deserialize)]
pub struct PxeImages {
    /// For PXE, the live kernel. Serve a copy at `base_url` as `kernel`.
    pub kernel_url: Option<String>,
    /// For PXE, the live initramfs. Serve a copy at `base_url` as `initramfs.img`.
    pub initramfs_url: Option<String>,
    /// For PXE, the live root file system. Serve a copy at `base_url` as `rootfs.img`.
    pub rootfs_url: Option<String>,
}

/// What `openshift-install coreos print-stream-json` prints.
pub struct Stream(Json);

impl Stream {
    /// Text that is no stream has no images.
    pub fn parse(text: &[u8]) -> Self {
        Self(serde_json::from_slice(text).unwrap_or_default())
    }

    /// By CoreOS's name of the architecture.
    pub fn iso_urls(&self) -> BTreeMap<String, String> {
        let architectures = find(&self.0, "architectures").as_object().into_iter().flatten();
        architectures.filter_map(|(name, _)| Some((name.clone(), self.location(name, "iso", "disk")?))).collect()
    }

    pub fn pxe_images(&self, architecture: Architecture) -> PxeImages {
        let location = |file| self.location(architecture.coreos_name(), "pxe", file);
        PxeImages {
            kernel_url: location("kernel"),
            initramfs_url: location("initramfs"),
            rootfs_url: location("rootfs"),
        }
    }

    fn location(&self, architecture: &str, format: &str, file: &str) -> Option<String> {
        let formats = find(find(&self.0, "architectures").get(architecture)?, "artifacts.metal.formats");
        find(formats.get(format)?.get(file)?, "location").as_str().map(str::to_owned)
    }
}
