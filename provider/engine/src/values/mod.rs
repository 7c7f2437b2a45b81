//! Types that parse what users write, explain what is wrong with it, and compare it by meaning.
//!
//! Each type displays as its canonical spelling, which is what the APIs are sent. The state keeps the user's spelling.

mod address_range;
mod arm_id;
mod azure;
mod cidr;
mod document;
mod duration;
mod files;
mod json;
mod labels;
mod mac_address;
mod names;
mod quantity;
mod release_image;
mod rsa;
mod taints;
mod tls;
mod words;

pub use address_range::AddressRange;
pub use arm_id::ArmId;
pub use azure::{
    AzureCredentials, Guid, Identities, Identity, Infra, IssuerUrl, Location, NetworkName, ResourceGroupName,
    StorageAccountName,
};
pub use cidr::Cidr;
pub use document::Document;
pub use duration::GoDuration;
pub use files::{CertificateBundle, PullSecret, SshPublicKey, clean_text};
pub use json::{descendants, find, put, strings_in};
pub use labels::{Annotations, LabelKey, LabelValue, Labels};
pub use mac_address::MacAddress;
pub use names::{DnsLabel, DomainName, NamespacedName, ObjectName, SecretReference};
pub use quantity::{Quantity, at_least};
pub use release_image::ReleaseImage;
pub use rsa::{RsaPrivateKey, RsaPublicKey};
pub use taints::{Taint, Toleration};
pub use tls::{ServerName, TlsPrivateKey, name_covers};
pub use words::{DevicePath, FolderUrl, UserName};

/// Defines a [`schema::Text`] that holds its canonical spelling. `$canonical` turns the user's text into that spelling,
/// or says why the text is invalid.
#[macro_export]
macro_rules! text_type {
    ($(#[$doc:meta])* $name:ident, $canonical:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        pub struct $name(String);

        impl schema::Text for $name {
            fn parse(text: &str) -> Result<Self, String> {
                let canonical: fn(&str) -> Result<String, String> = $canonical;
                canonical(text).map(Self)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.0)
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }
    };
}
pub use text_type;

#[cfg(test)]
mod tests;
