//! A failure at any one request, of an apply or of a destroy, is put right by running the command again.
//!
//! By default a fixed sample of the requests fails. `HCP_SOAK=1` fails each of them in each way, and alternates the CLIs.

use std::collections::BTreeMap;

use acceptance_tests::azure::*;
use acceptance_tests::*;

use super::fixtures::*;

const SAMPLE: usize = 6;

fn faults() -> [Fault; 3] {
    [Fault::status(400, "Injected"), Fault::lost_reply(), Fault::status(503, "ServiceUnavailable").after_effect()]
}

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
fn round(cli: Cli, faults: Option<[Fault; 2]>) -> Round {
    let test = Test::new(cli);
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
    let undisturbed = round(Cli::Tofu, None);
    let most = undisturbed.requests.into_iter().max().unwrap();
    let cases: Vec<_> = if std::env::var_os("HCP_SOAK").is_some_and(|soak| soak == "1") {
        let cli = |index: usize, kind: usize| [Cli::Terraform, Cli::Tofu][(index + kind) % 2];
        (0..faults().len()).flat_map(|kind| (0..most).map(move |index| (cli(index, kind), kind, index))).collect()
    } else {
        // Evenly spread. Most are refusals, which unlike the others end the run.
        (1..=SAMPLE).map(|step| (Cli::Tofu, usize::from(step == SAMPLE / 2), step * most / SAMPLE - 1)).collect()
    };
    let check = |&(cli, kind, index): &(Cli, usize, usize)| {
        let faults = undisturbed.requests.map(|count| faults()[kind].clone().after(index * count / most));
        assert_eq!(round(cli, Some(faults)).made, undisturbed.made, "fault {kind} at request {index}");
    };
    std::thread::scope(|threads| {
        for share in cases.chunks(cases.len().div_ceil(3)) {
            threads.spawn(|| share.iter().for_each(check));
        }
    });
}
