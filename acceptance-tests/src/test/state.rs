//! Reads the state file, which is far cheaper than asking the CLI.

use sandbox::Object;
use serde_json::Value;

use super::Test;

impl Test {
    #[track_caller]
    pub fn output(&self, name: &str) -> Value {
        let output = self.state_json()["outputs"].get(name).cloned();
        output.unwrap_or_else(|| panic!("there is no output {name}"))["value"].take()
    }

    /// The attributes of a resource, or of a data source, by its address.
    #[track_caller]
    pub fn state(&self, address: &str) -> Value {
        self.instance(address)["attributes"].take()
    }

    #[track_caller]
    pub fn is_tainted(&self, address: &str) -> bool {
        self.instance(address)["status"] == "tainted"
    }

    /// The addresses of the managed resources.
    pub fn addresses(&self) -> Vec<String> {
        let addresses = self.instances().into_iter().map(|(address, _)| address);
        addresses.filter(|address| !address.split('.').any(|part| matches!(part, "data" | "ephemeral"))).collect()
    }

    #[track_caller]
    fn instance(&self, address: &str) -> Value {
        let found = self.instances().into_iter().find(|(candidate, _)| candidate == address);
        found.unwrap_or_else(|| panic!("{address} is not in the state, which has {:?}", self.addresses())).1
    }

    /// Every entry of the state, by its address.
    pub fn instances(&self) -> Vec<(String, Value)> {
        let mut instances = Vec::new();
        for resource in self.state_json().items("/resources") {
            let parts = ["/module", "/mode", "/type", "/name"].map(|path| resource.text(path));
            let name = parts.into_iter().filter(|part| !matches!(*part, "" | "managed")).collect::<Vec<_>>().join(".");
            for instance in resource.items("/instances") {
                let index = instance.get("index_key").map(|key| format!("[{key}]")).unwrap_or_default();
                instances.push((format!("{name}{index}"), instance.clone()));
            }
        }
        instances
    }

    fn state_json(&self) -> Value {
        let text = self.state_text();
        if text.is_empty() { Value::Null } else { serde_json::from_str(&text).expect("the state is JSON") }
    }
}
