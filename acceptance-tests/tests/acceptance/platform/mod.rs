//! From a bare cluster to one that hosts others.

mod bad_input;
mod hub;
mod ingress;
mod operators;
mod pinned_releases;
mod storage;
mod topologies;
mod virtualization;

use acceptance_tests::*;
use sandbox::StandIn;

/// A sandbox of a test's own. These products are all cluster-wide.
fn sandbox_with(stand_ins: &[StandIn]) -> Sandbox {
    Sandbox::with(stand_ins).unwrap()
}

/// Forgets `addresses` and imports them again by their IDs, which must change no spec and leave nothing to plan.
fn import_again(test: &Test, hcl: &str, addresses: &[&str]) {
    let import = |address: &&str| format!("\nimport {{\n to = {address}\n id = {}\n}}", test.state(address)["id"]);
    let imports: String = addresses.iter().map(import).collect();
    test.run(&[&["state", "rm"], addresses].concat()).expect_success();
    let outcome = test.config(format!("{hcl}{imports}")).apply();
    let summary = outcome.events("change_summary").pop().unwrap();
    assert_eq!([summary.number("/changes/add"), summary.number("/changes/remove")], [0, 0], "{outcome}");
}
