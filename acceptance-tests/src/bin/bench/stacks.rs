//! Every resource, in its runbook's stack: each command as a whole, and each type by the CLI's own timestamps.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use acceptance_tests::azure::{Azure, Settings, seed_network};
use acceptance_tests::stacks::{self, Stack};
use acceptance_tests::{Cli, Object, Outcome, PROVIDER_SOURCE, Test};
use anyhow::Result;
use jiff::Timestamp;
use sandbox::paths;
use sandbox::stand_ins::upi::kubelet;

use crate::options::Options;
use crate::report;

const COMMANDS: [&str; 7] = ["validate", "plan", "apply", "no-op plan", "import", "query", "destroy"];
const OPERATIONS: [&str; 3] = ["create or read", "refresh", "delete"];

/// The beginnings of the addresses that have no object behind them.
const NOT_IMPORTED: [&str; 6] =
    ["data.", "upi_inventory.okd", "upi_inventory.copy", "upi_ignition.", "upi_bootstrap.", "upi_cluster."];

/// How long each operation took on each instance, by type and then by run.
type Timings = BTreeMap<String, BTreeMap<String, [Vec<Duration>; 3]>>;

pub fn compare(options: &Options) -> Result<()> {
    let mut commands =
        vec![["stack, copies, CLI", "instances"].into_iter().chain(COMMANDS).map(String::from).collect()];
    let mut timings = Timings::new();
    for stack in stacks::ALL {
        for &copies in &options.copies {
            for &cli in &options.clis {
                let run = format!("{copies}, {}", cli.program());
                let (test, _azure) = prepare(stack, copies, cli)?;
                let (instances, outcomes) = run_commands(&test)?;
                let times =
                    outcomes.iter().map(|it| report::seconds(it.as_ref().map_or(Duration::ZERO, |it| it.elapsed)));
                commands
                    .push([format!("{}, {run}", stack.name), instances.to_string()].into_iter().chain(times).collect());
                let [_, _, apply, no_op, _, _, destroy] = &outcomes;
                for (operation, (outcome, hook)) in
                    [(apply, "apply"), (no_op, "refresh"), (destroy, "apply")].into_iter().enumerate()
                {
                    for (kind, time) in outcome.iter().flat_map(|outcome| spans(outcome, hook)) {
                        timings.entry(kind).or_default().entry(run.clone()).or_default()[operation].push(time);
                    }
                }
            }
        }
    }
    report::print_table("Each stack, with further copies of what can be repeated", commands);

    let runs = timings.values().next().into_iter().flat_map(BTreeMap::keys);
    let mut types = vec![["type".to_owned()].into_iter().chain(runs.cloned()).collect()];
    for (kind, runs) in timings {
        let cells = runs.into_values().map(|times| times.map(report::median).join(" / "));
        types.push([kind].into_iter().chain(cells).collect());
    }
    report::print_table(&format!("The median time of one instance: {}", OPERATIONS.join(" / ")), types);
    Ok(())
}

fn prepare(stack: &Stack, copies: usize, cli: Cli) -> Result<(Test, Option<Azure>)> {
    let (test, azure) = (stack.prepare)(cli);
    stack.configure(&test);
    let more = paths::repository().join(format!("acceptance-tests/src/bin/bench/stacks/{}.tf", stack.name));
    test.write("copies.tf", format!("locals {{ copies = {copies} }}\n{}", fs::read_to_string(more)?));
    for index in 0..copies {
        if let Some(azure) = &azure {
            azure.configure(|settings| *settings = Settings::instant());
            seed_network(azure, &format!("peer{index}"));
        } else if stack.name == stacks::UPI.name {
            kubelet::boot(test.sandbox(), &format!("copy-{index}"), &format!("127.0.10.{}", 100 + index))?;
        }
    }
    test.install_as_a_user();
    Ok((test, azure))
}

/// How many instances there are, and the outcome of each of [`COMMANDS`] that applies.
fn run_commands(test: &Test) -> Result<(usize, [Option<Outcome>; 7])> {
    let run = |command: &[&str]| Some(test.run(&[command, &["-json"]].concat()).expect_success());
    let (validate, plan, apply) = (run(&["validate"]), run(&["plan"]), run(&["apply", "-auto-approve"]));
    let no_op = run(&["plan", "-detailed-exitcode"]);
    let addresses = test.addresses();

    // A plan imports, so the state is only set aside.
    let (imports, state) = (test.write("imports.tf", import_blocks(test)), test.state_text());
    test.write("terraform.tfstate", "");
    let import = run(&["plan"]);
    fs::remove_file(imports)?;
    test.write("terraform.tfstate", state);

    let lists = (test.cli() == Cli::Terraform).then(|| list_blocks(test, &addresses)).filter(|it| !it.is_empty());
    let query = lists.map(|lists| test.write("main.tfquery.hcl", lists)).and_then(|_| run(&["query"]));
    Ok((addresses.len(), [validate, plan, apply, no_op, import, query, run(&["destroy", "-auto-approve"])]))
}

fn import_blocks(test: &Test) -> String {
    let blocks = test.instances().into_iter().filter_map(|(address, instance)| {
        let is_importable = !NOT_IMPORTED.iter().any(|prefix| address.starts_with(prefix));
        // OpenTofu does not take the provider from the resource, and Terraform refuses to be told it twice.
        let provider = if test.cli() == Cli::Tofu && !address.starts_with("hcp_") { "provider = hcp" } else { "" };
        is_importable
            .then(|| format!("import {{\n to = {address}\n id = {}\n {provider}\n}}\n", instance["attributes"]["id"]))
    });
    blocks.collect()
}

fn list_blocks(test: &Test, addresses: &[String]) -> String {
    let schemas = test.run(&["providers", "schema", "-json"]).expect_success().documents().next().unwrap_or_default();
    let listed =
        schemas["provider_schemas"][PROVIDER_SOURCE]["list_resource_schemas"].as_object().into_iter().flatten();
    let present = listed.filter(|(kind, _)| addresses.iter().any(|it| it.starts_with(&format!("{kind}."))));
    present.map(|(kind, _)| format!("list {kind:?} \"all\" {{\n provider = hcp\n limit = 10000\n}}\n")).collect()
}

/// Each instance's type, and the time from the CLI's `<hook>_start` to its `<hook>_complete`.
fn spans(outcome: &Outcome, hook: &str) -> Vec<(String, Duration)> {
    let moments = |event: &str| {
        let events = outcome.events(&format!("{hook}_{event}")).into_iter();
        events.filter_map(|it| Some((it.text("/hook/resource/addr").to_owned(), it.text("/@timestamp").parse().ok()?)))
    };
    let starts: BTreeMap<_, Timestamp> = moments("start").collect();
    let spans = moments("complete").filter_map(|(address, end): (_, Timestamp)| {
        Some((address.rsplit_once('.')?.0.to_owned(), end.duration_since(*starts.get(&address)?).try_into().ok()?))
    });
    spans.collect()
}
