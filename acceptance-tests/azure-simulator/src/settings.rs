//! How slow and how awkward the simulated cloud is.

use std::time::Duration;

/// The subscription that [`crate::Simulator::variables`] names.
pub const SUBSCRIPTION_ID: &str = "5ab5c819-710a-4c0d-9e57-00000000000a";
/// A second subscription of the same tenant.
pub const OTHER_SUBSCRIPTION_ID: &str = "5ab5c819-710a-4c0d-9e57-00000000000b";

/// The default shows each of Azure's habits, but only for milliseconds.
#[derive(Clone, Debug)]
pub struct Settings {
    /// How long every request takes.
    pub latency: Duration,
    /// How long new groups, principals, custom roles, grants and Graph objects are unknown to other services, and
    /// deleted links and containers still count.
    pub replication_lag: Duration,
    /// How long a new ARM resource is missing from reads and lists.
    pub read_lag: Duration,
    /// How long network operations run. `Retry-After` is this in whole seconds, so it can be 0.
    pub operation_time: Duration,
    /// The same for private DNS, storage accounts and the deletion of groups and zones.
    pub slow_operation_time: Duration,
    /// Whether overlapping writes under one identity, network, private zone or storage account get 409.
    pub conflicts: bool,
    pub throttling: Option<Throttling>,
    pub token_lifetime: Duration,
    pub page_size: usize,
    /// Whether ARM's lists begin with a page that has nothing but a link to the next.
    pub empty_first_page: bool,
    /// Whether ARM's replies also put group names in lower case and GUIDs in upper case. The respellings seen in
    /// recordings (`/resourcegroups/`, `/dnszones/`) always apply.
    pub respell_everything: bool,
    /// Namespaces, such as `Microsoft.Storage`, that refuse writes until they are registered.
    pub unregistered_namespaces: Vec<String>,
    /// Whether a policy turns `allowBlobPublicAccess` off in every write of a storage account.
    pub policy_forbids_public_blobs: bool,
    pub azurite: Option<Azurite>,
}

/// ARM's token buckets.
#[derive(Clone, Copy, Debug)]
pub struct Throttling {
    pub reads: Rate,
    /// Writes and deletes each have a bucket of this size.
    pub writes: Rate,
    /// Writes and deletes of identities, which bind first.
    pub identity_writes: Rate,
}

#[derive(Clone, Copy, Debug)]
pub struct Rate {
    pub burst: f64,
    pub per_second: f64,
}

/// A running Azurite that serves one storage account's blobs. Containers made through ARM are mirrored to it.
#[derive(Clone, Debug)]
pub struct Azurite {
    pub account: String,
    /// Its port on 127.0.0.1. It must present [`crate::Simulator::server_certificate_files`].
    pub port: u16,
    /// The account's key, in base64.
    pub key: String,
}

impl Settings {
    /// No waiting, lag, throttling or paging.
    pub fn instant() -> Self {
        Self {
            latency: Duration::ZERO,
            replication_lag: Duration::ZERO,
            read_lag: Duration::ZERO,
            operation_time: Duration::ZERO,
            slow_operation_time: Duration::ZERO,
            conflicts: true,
            throttling: None,
            token_lifetime: Duration::from_secs(3600),
            page_size: 1000,
            empty_first_page: false,
            respell_everything: false,
            unregistered_namespaces: Vec::new(),
            policy_forbids_public_blobs: false,
            azurite: None,
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            latency: Duration::from_millis(10),
            replication_lag: Duration::from_millis(80),
            operation_time: Duration::from_millis(40),
            slow_operation_time: Duration::from_millis(80),
            throttling: Some(Throttling::with_identity_writes(Rate { burst: 6.0, per_second: 40.0 })),
            page_size: 5,
            empty_first_page: true,
            ..Self::instant()
        }
    }
}

impl Throttling {
    /// ARM's documented buckets, with the given one for identities.
    pub fn with_identity_writes(identity_writes: Rate) -> Self {
        Self {
            reads: Rate { burst: 250.0, per_second: 25.0 },
            writes: Rate { burst: 200.0, per_second: 10.0 },
            identity_writes,
        }
    }
}
