//! Everything that the simulated cloud holds.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::message::Service;
use crate::settings::Settings;
use crate::{arm, graph, login};

pub struct World {
    pub settings: Settings,
    pub origins: BTreeMap<Service, String>,
    pub keys: login::Keys,
    pub store: arm::Store,
    pub operations: Vec<arm::Operation>,
    pub admission: arm::Admission,
    /// When the registration of each namespace, in lower case, was asked for.
    pub registrations: BTreeMap<String, Instant>,
    pub directory: graph::Directory,
}

impl World {
    pub fn new(settings: Settings, origins: BTreeMap<Service, String>) -> Self {
        Self {
            settings,
            origins,
            keys: login::Keys::generate(),
            store: arm::Store::default(),
            operations: Vec::new(),
            admission: arm::Admission::default(),
            registrations: BTreeMap::new(),
            directory: graph::Directory::default(),
        }
    }

    pub fn origin(&self, service: Service) -> &str {
        &self.origins[&service]
    }

    /// Whether other services know of something yet.
    pub fn has_replicated(&self, birth: Birth) -> bool {
        birth.is_older_than(self.settings.replication_lag)
    }
}

/// When something was made. What a test seeds has always been there.
#[derive(Clone, Copy)]
pub enum Birth {
    Seeded,
    At(Instant),
}

impl Birth {
    pub fn now() -> Self {
        Self::At(Instant::now())
    }

    pub fn is_older_than(self, age: Duration) -> bool {
        match self {
            Self::Seeded => true,
            Self::At(moment) => moment.elapsed() >= age,
        }
    }
}

pub fn guid() -> String {
    uuid::Uuid::new_v4().to_string()
}

pub fn is_guid(text: &str) -> bool {
    text.len() == 36 && uuid::Uuid::try_parse(text).is_ok()
}
