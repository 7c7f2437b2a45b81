//! `hcp_azure_nat_subnet`.

use acceptance_tests::azure::*;
use acceptance_tests::*;

use super::fixtures::PROVIDER;

#[test]
fn subnets_that_are_made_at_once_choose_different_ranges() {
    let test = Test::offline(Cli::Terraform);
    let azure = test.azure();
    let network = seed_network(&azure, "mgmt");
    test.config(format!(
        r#"{PROVIDER}
        resource "hcp_azure_nat_subnet" "nat" {{
          count   = 3
          name    = "nat${{count.index}}"
          vnet_id = "{network}"
        }}"#
    ));
    test.apply();
    let mut ranges = [0, 1, 2]
        .map(|index| test.state(&format!("hcp_azure_nat_subnet.nat[{index}]")).text("/address_prefix").to_owned());
    ranges.sort();
    assert_eq!(ranges, ["10.0.2.0/24", "10.0.3.0/24", "10.0.4.0/24"]);
}
