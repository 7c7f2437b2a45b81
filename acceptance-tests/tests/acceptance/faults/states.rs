//! State files of every release, which every later release must open and find nothing to change in.
//!
//! A recording is a configuration, its state, and the Secrets that a plan compares write-only inputs with. Those name
//! a variable in place of each value. The plan does not refresh, so the other objects need not exist.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use acceptance_tests::stacks::{self, Stack};
use acceptance_tests::*;
use sandbox::paths;

use super::site::{Command, Site};
use crate::production::settings;

fn folder() -> PathBuf {
    paths::repository().join("acceptance-tests/states")
}

fn folders_in(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect()
}

fn read_json(path: &Path) -> Value {
    serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}

/// The schema of each type of resource.
fn resource_schemas() -> serde_json::Map<String, Value> {
    let test = Test::offline(Cli::Terraform);
    let schemas = test.config("").run(&["providers", "schema", "-json"]).expect_success().documents().next().unwrap();
    schemas["provider_schemas"][PROVIDER_SOURCE]["resource_schemas"].as_object().unwrap().clone()
}

#[test]
fn every_recorded_state_opens_on_both_clis_and_plans_no_changes() {
    for release in folders_in(&folder()) {
        let sandbox = Arc::new(Sandbox::bare().unwrap());
        for (recording, cli) in folders_in(&release).iter().flat_map(|it| Cli::BOTH.map(|cli| (it, cli))) {
            let test = Test::on(cli, sandbox.clone());
            stacks::set_secrets(&test);
            restore_secrets(&test, &read_json(&recording.join("secrets.json")));
            test.copy_configuration(recording);
            test.write("terraform.tfstate", fs::read(recording.join("state.json")).unwrap());
            test.write("terraform.tfvars.json", fs::read(recording.join("variables.json")).unwrap());
            assert!(!test.addresses().is_empty());
            test.plan_with(&["-refresh=false"]).assert_empty();
        }
    }
}

fn restore_secrets(test: &Test, secrets: &Value) {
    let values = stacks::secrets(test);
    for mut secret in secrets.items("").iter().cloned() {
        for variable in secret["stringData"].as_object_mut().unwrap().values_mut() {
            *variable = values.iter().find(|(name, _)| variable == name).unwrap().1.as_str().into();
        }
        test.sandbox().create_if_absent(&NAMESPACE.key("", secret.namespace()).object(json!({}))).unwrap();
        test.sandbox().create_if_absent(&secret).unwrap();
    }
}

#[test]
fn every_resource_has_a_recorded_state_and_every_secret_input_a_stack() {
    let recordings = folders_in(&folder()).into_iter().flat_map(|release| folders_in(&release));
    let states: Vec<_> = recordings.map(|recording| read_json(&recording.join("state.json"))).collect();
    let recorded: BTreeSet<_> =
        states.iter().flat_map(|it| it.items("/resources")).map(|it| it.text("/type")).collect();
    let configurations: String =
        stacks::ALL.iter().map(|stack| stack.hcl()).chain([settings::everything("")]).collect();
    for (name, schema) in resource_schemas() {
        assert!(recorded.contains(&*name), "{name} has no recorded state: add it to a stack, and run `make states`");
        let blocks = configurations.split("resource \"");
        let hcl: String = blocks.filter(|block| block.starts_with(&format!("{name}\""))).collect();
        for input in write_only_inputs(&schema["block"]) {
            assert!(hcl.contains(&input), "no stack sets {input} of {name}, so no test searches for its value");
        }
    }
}

fn write_only_inputs(block: &Value) -> Vec<String> {
    let members = |name: &str| block[name].as_object().into_iter().flatten();
    let own = members("attributes").filter(|(_, it)| it["write_only"] == true).map(|(name, _)| name.clone());
    own.chain(members("block_types").flat_map(|(_, nested)| write_only_inputs(&nested["block"]))).collect()
}

#[test]
#[ignore = "it writes to the repository: run `make states`"]
fn record() {
    let release = folder().join(env!("CARGO_PKG_VERSION"));
    let missing = stacks::ALL.iter().filter(|stack| !release.join(stack.name).exists());
    missing.for_each(|stack| record_stack(stack, &release.join(stack.name)));
}

fn record_stack(stack: &'static Stack, folder: &Path) {
    let mut site = Site::new(stack, Cli::Terraform);
    site.run_undisturbed(Command::Apply).outcome.expect_success();
    let (test, values) = (&site.test, stacks::secrets(&site.test));
    let as_variables = |secret: &Value| {
        let entries = secret["data"].as_object().filter(|_| secret["kind"] == "Secret")?.keys();
        let variable = |entry: &str| values.iter().find(|(_, value)| value.as_bytes() == secret.secret_data(entry));
        let entries: Value = entries.filter_map(|entry| Some((entry, variable(entry)?.0))).collect();
        let content = json!({"metadata": {"annotations": secret["metadata"]["annotations"]}, "stringData": entries});
        (entries != json!({})).then(|| secret.key().object(content))
    };
    let secrets: Value = site.inventory().marked().filter_map(as_variables).collect();
    let files = [
        ("harness.tf", test.read("harness.tf")),
        ("main.tf", test.read("main.tf")),
        ("variables.json", test.read("terraform.tfvars.json")),
        ("state.json", test.state_text()),
        ("secrets.json", format!("{secrets:#}")),
    ];
    fs::create_dir_all(folder).unwrap();
    for (name, text) in files {
        let text = text.replace(test.path("").to_str().unwrap(), "").replace(&test.namespace, stack.name);
        test.assert_no_secrets(name, &text);
        fs::write(folder.join(name), format!("{}\n", text.trim())).unwrap();
    }
    test.run(&["fmt", folder.to_str().unwrap()]).expect_success();
}
