//! Nothing under `examples/` or `modules/` goes unchecked.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use acceptance_tests::*;
use regex::Regex;

use super::{copy_folder, files_under, in_repository, read};

fn files_ending(folder: &Path, ending: &str) -> Vec<PathBuf> {
    files_under(folder).into_iter().filter(|file| file.to_string_lossy().ends_with(ending)).collect()
}

/// The folders that hold `.tf` files, below one of the repository's.
fn configurations(top: &str) -> BTreeSet<PathBuf> {
    files_ending(&in_repository(top), ".tf").iter().map(|file| file.parent().unwrap().into()).collect()
}

/// One root calls every folder as a module, so that the providers start once. Only a root may import, or query.
fn every_example_and_module_is_valid(cli: Cli) {
    let test = Test::offline(cli);
    test.require_provider("helm").require_provider("kubernetes");
    test.link("../../modules", &in_repository("modules"));
    let variable = Regex::new(r#"(?m)^variable "(\w+)""#).unwrap();
    let mut root = "variable \"anything\" {}\nprovider \"hcp\" {}\n".to_owned();
    for folder in configurations("examples").into_iter().chain(configurations("modules")) {
        let name = folder.strip_prefix(in_repository("")).unwrap().to_string_lossy().replace('/', "-");
        let text: String = files_ending(&folder, ".tf").iter().map(read).collect();
        if text.contains("\nimport {") {
            let alone = Test::offline(cli);
            alone.copy_configuration(&folder);
            alone.validate();
            continue;
        }
        copy_folder(&test, &folder, &format!("../{name}"));
        if !text.contains("required_providers") {
            test.write(&format!("../{name}/versions.tf"), read("modules/kubevirt-cluster/versions.tf"));
        }
        let inputs = variable.captures_iter(&text).map(|found| format!("{} = var.anything\n", &found[1]));
        let aliases = text.contains("[hcp.cluster]").then(|| "providers = { hcp = hcp, hcp.cluster = hcp }\n".into());
        root +=
            &format!("module {name:?} {{\nsource = \"../{name}\"\n{}}}\n", String::from_iter(inputs.chain(aliases)));
    }
    test.config(root);
    let mut command = vec!["validate", "-json"];
    if cli == Cli::Terraform {
        let queries: String = files_ending(&in_repository("examples"), ".tfquery.hcl").iter().map(read).collect();
        test.write("main.tfquery.hcl", queries);
        command.push("-query");
    }
    test.run(&command).expect_success();
}

on_both_clis!(every_example_and_module_is_valid);

#[test]
fn a_test_applies_every_root_example_and_every_module() {
    let sources: Vec<_> = files_ending(&in_repository("acceptance-tests"), ".rs").iter().map(read).collect();
    let is_run = |call: String| {
        let call = Regex::new(&call).unwrap();
        sources.iter().any(|source| call.is_match(source) && source.to_lowercase().contains("apply"))
    };
    let mut untested = Vec::new();
    for folder in configurations("examples").into_iter().chain(configurations("modules")) {
        let name = folder.file_name().unwrap().to_string_lossy();
        let is_tested = if folder.parent() == Some(&in_repository("modules")) {
            !files_ending(&folder, ".tftest.hcl").is_empty() && is_run(format!(r#"run_\w*module\(.*"{name}"\)"#))
        } else {
            // The rest are the snippets of the reference pages.
            let is_root = folder.parent() == Some(&in_repository("examples")) && name != "provider";
            !is_root || is_run(format!(r#"(example\(.*"|"examples/){name}""#))
        };
        untested.extend((!is_tested).then_some(folder));
    }
    assert!(untested.is_empty(), "no test applies {untested:?}");
}
