//! A saved plan.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Deref;
use std::process::Command;

use sandbox::Object;
use serde_json::Value;

use crate::{Outcome, Workspace};

/// Also gives what the `plan` command said, as an [`Outcome`].
pub struct Plan<'a> {
    workspace: &'a Workspace,
    file: String,
    outcome: Outcome,
    json: OnceCell<Value>,
}

impl Deref for Plan<'_> {
    type Target = Outcome;

    fn deref(&self) -> &Outcome {
        &self.outcome
    }
}

impl<'a> Plan<'a> {
    pub(crate) fn new(workspace: &'a Workspace, file: String, outcome: Outcome) -> Self {
        Self { workspace, file, outcome, json: OnceCell::new() }
    }

    /// The plan file, relative to the workspace.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// Each resource that changes, as `create hcp_hosted_cluster.a`, sorted.
    /// The actions are `create`, `update`, `replace`, `delete`, `import`, `move` and `read`.
    pub fn actions(&self) -> Vec<String> {
        let events = self.events("planned_change");
        let changes = events.iter().map(|event| (event.text("/change/action"), event.text("/change/resource/addr")));
        let changes = changes.filter(|(action, address)| *action != "noop" && !address.starts_with("ephemeral."));
        changes.map(|(action, address)| format!("{action} {address}")).collect::<BTreeSet<_>>().into_iter().collect()
    }

    #[track_caller]
    pub fn assert_empty(&self) {
        assert!(self.actions().is_empty(), "the plan is not empty:\n{}", self.text());
    }

    /// The plan as people read it.
    pub fn text(&self) -> String {
        self.workspace.run(&["show", "-no-color", &self.file]).expect_success().stdout
    }

    /// All that the plan file holds. It is a zip archive, so searching it as it is would find nothing.
    pub fn unpacked(&self) -> String {
        let script = "import sys, zipfile; z = zipfile.ZipFile(sys.argv[1]); sys.stdout.buffer.writelines(map(z.read, z.namelist()))";
        let output =
            Command::new("python3").args(["-c", script]).arg(self.workspace.path(&self.file)).output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout).into_owned();
        assert!(text.contains(crate::PROVIDER_SOURCE), "the plan was not unpacked");
        text
    }

    /// The output of `show -json`.
    pub fn json(&self) -> &Value {
        self.json.get_or_init(|| {
            let shown = self.workspace.run(&["show", "-json", &self.file]).expect_success();
            shown.documents().next().expect("show prints JSON")
        })
    }

    /// A resource's `before`, `after` and `after_unknown`.
    #[track_caller]
    pub fn change(&self, address: &str) -> &Value {
        let change = self.json().items("/resource_changes").iter().find(|change| change["address"] == address);
        &change.unwrap_or_else(|| panic!("{address} is not in the plan"))["change"]
    }

    /// The attributes that get another known value, as `node_pool.default.replicas`, sorted. A list counts as one.
    #[track_caller]
    pub fn changed(&self, address: &str) -> Vec<String> {
        self.differences(address).into_iter().filter_map(|(path, known)| known.then_some(path)).collect()
    }

    /// The attributes that are known only after apply.
    #[track_caller]
    pub fn unknown(&self, address: &str) -> Vec<String> {
        self.differences(address).into_iter().filter_map(|(path, known)| (!known).then_some(path)).collect()
    }

    #[track_caller]
    fn differences(&self, address: &str) -> Vec<(String, bool)> {
        let change = self.change(address);
        differences("", &change["before"], &change["after"], &change["after_unknown"])
    }
}

fn differences(path: &str, before: &Value, after: &Value, unknown: &Value) -> Vec<(String, bool)> {
    if *unknown == true {
        return vec![(path.into(), false)];
    }
    let keys: BTreeSet<_> =
        [before, after, unknown].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys()).collect();
    if keys.is_empty() {
        return if before == after { Vec::new() } else { vec![(path.into(), true)] };
    }
    let child = |key: &String| if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
    keys.into_iter().flat_map(|key| differences(&child(key), &before[key], &after[key], &unknown[key])).collect()
}
