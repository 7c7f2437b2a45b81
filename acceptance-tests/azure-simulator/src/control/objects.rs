//! Reads and writes behind the APIs' backs: unlogged, at once, and free of lag and faults.

use serde_json::{Value, json};

use super::Simulator;
use crate::arm::{self, Address, kinds};
use crate::blob::{self, Blob};
use crate::graph::{self, Collection};
use crate::message::{Refusal, Service};
use crate::settings::SUBSCRIPTION_ID;
use crate::world::Birth;

fn address(id: &str) -> Address {
    Address::parse(id).filter(|address| !address.name.is_empty()).unwrap_or_else(|| panic!("{id} is not a resource ID"))
}

#[track_caller]
fn accepted<T>(outcome: Result<T, Refusal>) -> T {
    match outcome {
        Ok(value) => value,
        Err(refusal) => panic!("Azure would refuse this with {}: {}", refusal.code, refusal.message),
    }
}

impl Simulator {
    /// The ID of a resource group in the default subscription.
    pub fn group_id(&self, name: &str) -> String {
        format!("/subscriptions/{SUBSCRIPTION_ID}/resourceGroups/{name}")
    }

    /// Creates or replaces a resource of any type as a PUT would, and returns it. A missing group is made in `eastus`.
    #[track_caller]
    pub fn seed(&self, id: &str, body: Value) -> Value {
        let (target, world) = (address(id), &mut *self.cloud.world());
        let group = target.group_id().filter(|group| !target.is(&kinds::GROUP) && world.store.get(group).is_none());
        if let Some(group) = group {
            accepted(arm::write(world, &address(&group), json!({"location": "eastus"}), Birth::Seeded));
        }
        accepted(arm::write(world, &target, body, Birth::Seeded))
    }

    /// A resource as a GET would show it.
    pub fn resource(&self, id: &str) -> Option<Value> {
        let world = self.cloud.world();
        world.store.get(id).map(|resource| arm::render(&world, resource))
    }

    /// Every resource of a type, in order of ID. The type's last part will do, such as `roleAssignments`.
    pub fn resources(&self, resource_type: &str) -> Vec<Value> {
        let (world, ending) = (self.cloud.world(), format!("/{resource_type}").to_lowercase());
        let all = world.store.all();
        let found = all.filter(|it| format!("/{}", it.address.resource_type).to_lowercase().ends_with(&ending));
        found.map(|resource| arm::render(&world, resource)).collect()
    }

    /// Changes a resource's body, unchecked, and with it its ETag. Subnets are edited at their own IDs.
    #[track_caller]
    pub fn edit(&self, id: &str, change: impl FnOnce(&mut Value)) {
        let mut body = self.cloud.world().store.get(id).unwrap_or_else(|| panic!("{id} does not exist")).body.clone();
        change(&mut body);
        self.cloud.world().store.put(&address(id), body, Birth::Seeded);
    }

    /// Deletes a resource and all that is under it, even if it is in use.
    #[track_caller]
    pub fn remove(&self, id: &str) {
        assert!(self.resource(id).is_some(), "{id} does not exist");
        self.cloud.world().store.remove(&address(id));
    }

    /// A blob, by its URL or by `{account}/{container}/{name}`.
    pub fn blob(&self, url: &str) -> Option<Blob> {
        let path = self.blob_path(url);
        blob::locate(&self.cloud.world(), path).ok()?.blob().cloned()
    }

    #[track_caller]
    pub fn write_blob(&self, url: &str, content: &str) {
        let (path, blob) = (self.blob_path(url), Blob::new(content.to_owned().into(), "application/octet-stream"));
        accepted(blob::replace(&mut self.cloud.world(), path, Some(blob)));
    }

    #[track_caller]
    pub fn remove_blob(&self, url: &str) {
        assert!(self.blob(url).is_some(), "{url} does not exist");
        let path = self.blob_path(url);
        accepted(blob::replace(&mut self.cloud.world(), path, None));
    }

    fn blob_path<'a>(&self, url: &'a str) -> &'a str {
        url.strip_prefix(&self.url(Service::Blob)).unwrap_or(url)
    }

    pub fn applications(&self) -> Vec<Value> {
        self.directory_objects(Collection::Applications, false)
    }

    /// Applications that are deleted but not purged.
    pub fn deleted_applications(&self) -> Vec<Value> {
        self.directory_objects(Collection::Applications, true)
    }

    pub fn service_principals(&self) -> Vec<Value> {
        self.directory_objects(Collection::ServicePrincipals, false)
    }

    fn directory_objects(&self, collection: Collection, deleted: bool) -> Vec<Value> {
        let world = self.cloud.world();
        let found = world.directory.objects.values().filter(|it| it.collection == collection && it.deleted == deleted);
        found.map(|object| object.body.clone()).collect()
    }

    /// Creates an application and its service principal, and returns the two.
    #[track_caller]
    pub fn seed_application(&self, body: Value) -> (Value, Value) {
        let world = &mut *self.cloud.world();
        let application = accepted(graph::create(world, Collection::Applications, body, Birth::Seeded));
        let principal = json!({"appId": application["appId"]});
        (application, accepted(graph::create(world, Collection::ServicePrincipals, principal, Birth::Seeded)))
    }

    /// Changes an application or a service principal, by its object ID.
    #[track_caller]
    pub fn edit_directory_object(&self, id: &str, change: impl FnOnce(&mut Value)) {
        change(&mut self.cloud.world().directory.objects.get_mut(id).expect("the object exists").body);
    }

    /// Deletes an application or a service principal softly, by its object ID.
    #[track_caller]
    pub fn remove_directory_object(&self, id: &str) {
        let directory = &mut self.cloud.world().directory;
        assert!(directory.objects.contains_key(id), "{id} does not exist");
        directory.delete(id);
    }
}
