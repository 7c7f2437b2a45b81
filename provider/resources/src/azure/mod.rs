//! What a hosted cluster needs in Azure. Names and settings are upstream's, so that what its tools made can be imported.

mod components;
mod dns_link;
mod external_dns;
mod hypershift_config;
mod iam;
mod infra;
mod issuer;
pub(super) mod lookups;
mod nat_subnet;
mod records;
mod secret;
mod users;

pub use dns_link::DnsLink;
pub use external_dns::ExternalDns;
pub use hypershift_config::HyperShiftConfig;
pub use iam::Iam;
pub use infra::Infrastructure;
pub use issuer::OidcIssuer;
pub use nat_subnet::NatSubnet;

/// The ID of the built-in role Contributor, which may change everything except role assignments.
const CONTRIBUTOR: &str = "b24988ac-6180-42a0-ab88-20f7382dd24c";
