//! The `konvoy` block.

use engine::Metadata;
use engine::kubernetes::{Object, mapping};
use engine::values::{DnsLabel, ObjectName, UserName};
use schema::{Draft, Schema};

#[derive(Clone, Debug, Schema)]
pub struct Konvoy {
    /// The namespace of the objects, and of the Secret with the SSH key.
    #[schema(immutable, default = "default", at = "metadata.namespace")]
    pub namespace: DnsLabel,
    /// The account that Konvoy logs in to: root, or one that may use sudo without a password.
    #[schema(default = "root", at = "spec.sshConfig.user")]
    ssh_user: UserName,
    /// The hosts' SSH port.
    #[schema(default = 22, min = 1, at = "spec.sshConfig.port")]
    ssh_port: u16,
    /// The existing Secret that holds the private key. By default, `<cluster_name>-ssh-key`.
    #[schema(exact, at = "spec.sshConfig.privateKeyRef.name")]
    pub ssh_private_key_secret_name: Option<ObjectName>,
    /// Only write `preprovisioned_inventory.yaml`, and contact no cluster. To turn it off again, set it to `false`:
    /// leaving it out keeps the last value. Turning it on later deletes the objects, and so needs `allow_replace`.
    #[schema(local, immutable, default = false)]
    pub render_only: bool,
    #[schema(flatten)]
    pub metadata: Metadata,
}

/// The default name of the Secret with the SSH key.
pub fn usual_secret(cluster_name: &str) -> String {
    format!("{cluster_name}-ssh-key")
}

/// Overwrites `konvoy` with what the control plane's object holds.
pub fn read(mut konvoy: Draft<Konvoy>, cluster_name: &str, main: &Object) -> Draft<Konvoy> {
    let secret = |konvoy: &Draft<Konvoy>| konvoy.get(Konvoy::SSH_PRIVATE_KEY_SECRET_NAME).flatten();
    let was_named = secret(&konvoy).is_some();
    mapping::read(&mut konvoy, main.json());
    if !was_named && secret(&konvoy).as_deref() == Some(&usual_secret(cluster_name)) {
        konvoy.set(Konvoy::SSH_PRIVATE_KEY_SECRET_NAME, None);
    }
    konvoy
}
