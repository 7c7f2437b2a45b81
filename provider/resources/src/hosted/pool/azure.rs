//! A pool's machines on Azure.

use engine::azure::kind::SUBNET;
use engine::values::{ArmId, ReleaseImage};
use schema::{Choice, Diagnostic, Draft, Schema};
use serde_json::{Value as Json, json};

use crate::architecture::Architecture;
use crate::hosted::releases;

#[derive(Clone, Debug, Schema)]
pub struct AzureMachines {
    /// The machines' size. By default `Standard_D4s_v5`, or `Standard_D4ps_v5` for arm64.
    #[schema(exact, min = 1, at = "vmSize")]
    vm_size: Option<String>,
    /// The availability zone. For several zones, declare a pool for each.
    #[schema(at = "availabilityZone")]
    availability_zone: Option<Zone>,
    /// The machines' subnet, in the cluster's virtual network. By default, the cluster's.
    #[schema(immutable, at = "subnetID", check = |id| SUBNET.expect_any(id))]
    subnet_id: Option<ArmId>,
    /// Each machine's system disk.
    #[schema(block, at = "osDisk")]
    os_disk: OsDisk,
    /// A Marketplace image. From 4.20 the operator takes one from the release; earlier releases need it here.
    #[schema(block, at = "image.azureMarketplace", since = releases::AZURE_IMAGE)]
    image: Image,
    /// Boot diagnostics.
    #[schema(block, at = "diagnostics")]
    diagnostics: Option<Diagnostics>,
}

#[derive(Clone, Debug, Schema)]
struct OsDisk {
    /// Its size, in GiB.
    #[schema(default = 120, min = 16, max = 32_767, at = "sizeGiB")]
    size_gib: u16,
    /// Its kind of storage.
    #[schema(default = "Premium_LRS", at = "diskStorageAccountType")]
    storage_account_type: DiskType,
    /// A disk encryption set, for a key of your own.
    #[schema(at = "encryptionSetID")]
    encryption_set_id: Option<ArmId>,
    /// Whether it is on Azure's storage or on the machine's host.
    #[schema(at = "persistence")]
    persistence: Option<Persistence>,
}

#[derive(Clone, Debug, Default, Schema)]
struct Image {
    /// The image's publisher.
    #[schema(at = "publisher", requires(offer, sku, version))]
    publisher: Option<String>,
    /// Its offer.
    #[schema(at = "offer", requires(publisher))]
    offer: Option<String>,
    /// Its SKU.
    #[schema(at = "sku", requires(publisher))]
    sku: Option<String>,
    /// Its version.
    #[schema(at = "version", requires(publisher))]
    version: Option<String>,
}

#[derive(Clone, Debug, Schema)]
struct Diagnostics {
    /// Where they are stored.
    #[schema(at = "storageAccountType", check = fits_uri(storage_account_uri))]
    storage_account_type: DiagnosticsStorage,
    /// The blob endpoint of your storage account, for `UserManaged`.
    #[schema(at = "userManaged.storageAccountURI")]
    storage_account_uri: Option<String>,
}

#[derive(Clone, Copy, Debug, Choice)]
enum Zone {
    #[schema(rename = "1")]
    One,
    #[schema(rename = "2")]
    Two,
    #[schema(rename = "3")]
    Three,
}

#[derive(Clone, Copy, Debug, Choice)]
enum DiskType {
    #[schema(rename = "Premium_LRS")]
    Premium,
    #[schema(rename = "PremiumV2_LRS")]
    PremiumV2,
    #[schema(rename = "Standard_LRS")]
    Standard,
    #[schema(rename = "StandardSSD_LRS")]
    StandardSsd,
}

#[derive(Clone, Copy, Debug, Choice)]
enum Persistence {
    Persistent,
    Ephemeral,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
enum DiagnosticsStorage {
    Managed,
    UserManaged,
    Disabled,
}

fn fits_uri(storage: &DiagnosticsStorage, uri: &Option<String>) -> Result<(), String> {
    let fits = (*storage == DiagnosticsStorage::UserManaged) == uri.is_some();
    fits.then_some(()).ok_or_else(|| "`storage_account_uri` goes with `UserManaged`, and with nothing else.".to_owned())
}

fn default_size(arch: Architecture) -> &'static str {
    if arch == Architecture::Arm64 { "Standard_D4ps_v5" } else { "Standard_D4s_v5" }
}

impl AzureMachines {
    pub(super) fn defaults(&self, arch: Architecture, cluster_subnet: Option<&ArmId>) -> Json {
        // If the pool names the cluster's own subnet, in whatever letter case, the cluster's spelling is sent.
        let own_subnet = self.subnet_id.as_ref().filter(|own| Some(*own) != cluster_subnet);
        json!({
            "vmSize": self.vm_size.as_deref().unwrap_or(default_size(arch)),
            "subnetID": own_subnet.or(cluster_subnet),
            "image": { "type": "AzureMarketplace", "azureMarketplace": {} },
        })
    }

    pub(super) fn read(
        mut seen: Draft<Self>,
        prior: Option<&Self>,
        arch: Architecture,
        cluster_subnet: Option<&ArmId>,
    ) -> Draft<Self> {
        if prior.is_none_or(|prior| prior.vm_size.is_none())
            && seen.get(Self::VM_SIZE).flatten().as_deref() == Some(default_size(arch))
        {
            seen.set(Self::VM_SIZE, None);
        }
        if prior.is_none_or(|prior| prior.subnet_id.is_none())
            && seen.get(Self::SUBNET_ID).flatten().as_ref() == cluster_subnet
        {
            seen.set(Self::SUBNET_ID, None);
        }
        // The operator saves its choice of image in the spec. Taking that away would replace every node.
        if prior.is_none_or(|prior| prior.image.publisher.is_none()) {
            seen.set(Self::IMAGE, Image::default());
        }
        seen
    }

    pub(super) fn names_an_image(&self) -> bool {
        self.image.publisher.is_some()
    }

    /// Warns that a release before 4.20 needs `image`. It is no error, because an imported pool has an image that its
    /// configuration need not repeat.
    pub(super) fn check_image(&self, release: Option<&ReleaseImage>) -> Option<Diagnostic> {
        let old = release?.version().filter(|version| (version.major, version.minor) < (4, 20))?;
        let detail = format!(
            "release {old} names no Azure image, so a new pool needs `publisher`, `offer`, `sku` and `version` here."
        );
        (!self.names_an_image()).then(|| Diagnostic::warning("No image for this release", detail).at(Self::IMAGE))
    }
}
