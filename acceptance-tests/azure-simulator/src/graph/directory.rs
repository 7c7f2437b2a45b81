//! The applications and service principals of the tenant.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;

use crate::message::{items, same, text};
use crate::world::Birth;

#[derive(Clone, Copy, PartialEq)]
pub enum Collection {
    Applications,
    ServicePrincipals,
}

pub struct Object {
    pub collection: Collection,
    pub body: Value,
    pub birth: Birth,
    /// Deletion is soft: the object keeps its unique name until it is purged.
    pub deleted: bool,
}

#[derive(Default)]
pub struct Directory {
    /// By object ID.
    pub objects: BTreeMap<String, Object>,
    /// The text of each password, by key ID.
    pub secrets: BTreeMap<String, String>,
}

impl Directory {
    pub fn live(&self, collection: Collection) -> impl Iterator<Item = &Object> {
        self.objects.values().filter(move |object| object.collection == collection && !object.deleted)
    }

    pub fn find(&self, collection: Collection, property: &str, value: &str) -> Option<&Object> {
        self.live(collection).find(|object| same(&object.body[property], value))
    }

    pub fn service_principal(&self, property: &str, value: &str) -> Option<&Object> {
        self.find(Collection::ServicePrincipals, property, value)
    }

    /// Whether `secret` is a current password of the application or of its service principal.
    pub fn accepts(&self, app_id: &str, secret: &str) -> bool {
        let owners = self.objects.values().filter(|object| !object.deleted && same(&object.body["appId"], app_id));
        owners.flat_map(|owner| items(&owner.body["passwordCredentials"])).any(|password| {
            self.secrets.get(text(&password["keyId"])).is_some_and(|known| known == secret)
                && text(&password["endDateTime"]).parse().is_ok_and(|end: Timestamp| end > Timestamp::now())
        })
    }

    /// An application takes its service principal along.
    pub fn delete(&mut self, id: &str) {
        let application = self.find(Collection::Applications, "id", id).map(|object| object.body["appId"].clone());
        for (key, object) in &mut self.objects {
            object.deleted |= key == id || Some(&object.body["appId"]) == application.as_ref();
        }
    }
}
