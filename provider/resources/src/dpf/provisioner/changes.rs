//! Changes that a provisioner's status does not reflect: new credentials, and a new image of the same version. The wait
//! must follow these up by itself.

use engine::kubernetes::{CONFIG_MAP, Key, Object, Snapshot};
use engine::{Context, KubeResource, marks};
use schema::Result;

use super::{Provisioner, secrets};
use crate::hosted::Baseline;

/// What an update records in its note on the provisioner, for the wait that follows.
#[derive(Default)]
pub struct Changes {
    /// The UID of the ignition's ConfigMap, if that was made with credentials that have changed since.
    outdated_ignition: Option<String>,
    /// The state of the rollout before a change of release. The operator compares only versions, so it would report a
    /// new image of the same version as done at once.
    pub baseline: Option<Baseline>,
}

impl Changes {
    pub fn noted(main: &Object) -> Self {
        let Some((uid, baseline)) = marks::update_note(main).and_then(|note| note.split_once(';')) else {
            return Self::default();
        };
        Self { outdated_ignition: (!uid.is_empty()).then(|| uid.to_owned()), baseline: Baseline::parse(baseline) }
    }

    /// The note for an update. It keeps what an unfinished update before it has noted.
    pub fn note(wanted: &Provisioner, current: &Provisioner, main: &Object, live: &Snapshot) -> String {
        let Self { mut outdated_ignition, mut baseline } = Self::noted(main);
        if secrets::copies_will_change(wanted, live) {
            outdated_ignition = live.get(&ignition_key(wanted)).and_then(Object::uid).map(str::to_owned);
        }
        if wanted.release_image != current.release_image {
            let hosted = wanted.made(&wanted.hosted_cluster(), live);
            baseline = hosted.and_then(|it| Baseline::for_change(it, &current.release_image, &wanted.release_image));
        }
        let baseline = baseline.map(|baseline| baseline.to_string());
        format!("{};{}", outdated_ignition.unwrap_or_default(), baseline.unwrap_or_default())
    }

    /// The ignition's ConfigMap, if it still has the old credentials.
    pub fn outdated_ignition<'a>(&self, provisioner: &Provisioner, live: &'a Snapshot) -> Option<&'a Object> {
        let uid = self.outdated_ignition.as_deref()?;
        live.get(&ignition_key(provisioner)).filter(|config_map| config_map.uid() == Some(uid))
    }

    /// Whether the outdated ignition is gone, and the operator has yet to make it again.
    pub fn awaits_ignition(&self, provisioner: &Provisioner, live: &Snapshot) -> bool {
        self.outdated_ignition.is_some() && live.get(&ignition_key(provisioner)).is_none()
    }
}

/// The ConfigMap from which DPUs are provisioned.
pub fn ignition_key(provisioner: &Provisioner) -> Key {
    let cluster = provisioner.dpu_cluster();
    cluster.beside(CONFIG_MAP, &format!("bfcfg-{}.cfg", cluster.name))
}

/// Deletes the ignition's ConfigMap if it has the old credentials. That makes the operator generate the ignition again,
/// which a change to a Secret does not.
pub async fn renew_ignition(provisioner: &Provisioner, live: &Snapshot, cx: &Context) -> Result<()> {
    let changes = live.get(&provisioner.key()).map(Changes::noted).unwrap_or_default();
    if let Some(config_map) = changes.outdated_ignition(provisioner, live) {
        cx.kubernetes()?.delete(config_map).await?;
    }
    Ok(())
}
