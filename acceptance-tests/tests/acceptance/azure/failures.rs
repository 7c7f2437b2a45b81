//! A failure at any one request, of an apply or of a destroy, is put right by running the command again.
//!
//! This is a fixed sample of the requests. `make soak` fails each of them, on the stack `azure`.

use std::collections::BTreeMap;

use acceptance_tests::azure::*;
use acceptance_tests::*;

use super::fixtures::*;

const SAMPLE: usize = 6;

/// All six resources. The link needs no hosted cluster, since it names its zones and their group.
fn stack(test: &Test, azure: &Azure) -> String {
    let (management, peered) = (seed_network(azure, "mgmt"), seed_network(azure, "jump"));
    seed_base_domain(azure, "Fleet-DNS");
    let networks = format!(
        r#"
        resource "hcp_azure_nat_subnet" "hub" {{
          name    = "pls-nat"
          vnet_id = "{management}"
        }}
        resource "hcp_azure_dns_link" "jump" {{
          hosted_cluster_id   = "clusters/demo"
          name                = "jump"
          vnet_id             = "{peered}"
          zones               = ["demo.example.com"]
          resource_group_name = hcp_azure_infra.demo.infra.resource_group_name
        }}"#
    );
    let identities = iam("demo", "common", "").replace("infra_id ", "# infra_id");
    issuer("swept", &signing_key(test, 0)) + &identities + &infra("demo", "") + EXTERNAL_DNS + &networks
}

struct Round {
    /// How many requests the apply and the destroy sent.
    requests: [usize; 2],
    made: BTreeMap<String, usize>,
}

/// Applies and destroys, each with its fault, and again if that made it fail.
fn round(faults: Option<[Fault; 2]>) -> Round {
    let test = Test::new(Cli::Tofu);
    let azure = test.azure_with(Settings::instant());
    test.config(stack(&test, &azure));
    let before = azure.snapshot();
    let run = |command: &str, phase: usize| {
        let earlier = azure.exchanges().len();
        faults.iter().for_each(|faults| _ = azure.inject(Match::any(), faults[phase].clone()));
        let outcome = test.run(&[command, "-json", "-auto-approve"]);
        azure.lift_faults();
        let exchanges = azure.exchanges().split_off(earlier);
        exchanges.iter().filter(|it| it.injected).for_each(|failed| eprintln!("{command}: {failed}"));
        assert!(outcome.succeeded() || faults.is_some(), "{:?}", outcome.errors());
        (outcome.succeeded(), exchanges.len())
    };

    let (applied, applying) = run("apply", 0);
    if applied {
        test.plan().assert_empty()
    } else {
        drop(test.apply())
    }
    let made = census(&azure);
    let (destroyed, destroying) = run("destroy", 1);
    if !destroyed {
        test.destroy();
    }
    assert_eq!(azure.snapshot().changes_since(&before), NOTHING);
    assert_eq!(test.names(SECRET), NOTHING);
    Round { requests: [applying, destroying], made }
}

#[test]
fn the_next_run_converges_with_no_duplicate_and_no_orphan() {
    let undisturbed = round(None);
    // Evenly spread. Most are refusals, which unlike a lost reply end the run.
    let cases = Vec::from_iter(1..=SAMPLE);
    let check = |&step: &usize| {
        let fault = if step == SAMPLE / 2 { Fault::lost_reply() } else { Fault::status(400, "Injected") };
        let faults = undisturbed.requests.map(|count| fault.clone().after(step * count / SAMPLE - 1));
        assert_eq!(round(Some(faults)).made, undisturbed.made, "at step {step}");
    };
    std::thread::scope(|threads| {
        for share in cases.chunks(cases.len().div_ceil(3)) {
            threads.spawn(|| share.iter().for_each(check));
        }
    });
}
