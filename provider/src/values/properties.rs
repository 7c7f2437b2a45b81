//! What every parser must do, whatever it is given.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner, contextualize_config};
use tfplugin::Text;

use super::*;

/// A seeded runner, so that a failure repeats. `make soak` sets the seed and the number of cases by proptest's variables.
pub fn runner() -> TestRunner {
    let config = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    TestRunner::new(contextualize_config(config))
}

/// Parsing never panics, and a canonical spelling parses to itself. `nearly_valid` is a regular expression.
pub fn canonical_spelling_is_stable<T: Text>(nearly_valid: &'static str) {
    let accepted = std::cell::Cell::new(0);
    let property = |text: String| {
        if let Ok(spelling) = T::parse(&text).map(|value| value.to_string()) {
            accepted.set(accepted.get() + 1);
            prop_assert_eq!(T::parse(&spelling).map(|value| value.to_string()), Ok(spelling));
        }
        Ok(())
    };
    runner().run(&prop_oneof![1 => any::<String>(), 3 => nearly_valid], property).unwrap();
    assert!(accepted.get() > 0, "the pattern gave no valid input");
}

/// The canonical spelling of `text`, or the reason to refuse it.
pub fn spelling<T: Text>(text: &str) -> Result<String, String> {
    T::parse(text).map(|value| value.to_string())
}

#[test]
fn every_canonical_spelling_is_stable() {
    canonical_spelling_is_stable::<AddressRange>(
        r"(10\.0\.[0-2]\.[0-9]{1,2}|::[0-9a-f]{0,4}|255\.255\.255\.255)(/[0-9]{1,3}| ?- ?(10\.0\.2\.[0-9]{1,3}|::ffff))?",
    );
    canonical_spelling_is_stable::<ArmId>(
        r"/?[sS]ubscriptions/0{8}-0{4}-0{4}-0{4}-0{11}[0Ag](/resource[gG]roups/[a-zA-Z.?]{0,4})?(/providers/N(/[a-z]{0,3}){1,4})?/?",
    );
    canonical_spelling_is_stable::<AzureCredentials>(
        r#"\{"[sS]ubscriptionId": "0{32}", "tenantI[dD]": "[0A]{32}", "clientId": "0{31}[0g]", "clientSecret": "[a\\"]{0,3}"\}\r?\n?"#,
    );
    canonical_spelling_is_stable::<NetworkName>(r"[a-zA-Z0-9_./?-]{0,5}");
    canonical_spelling_is_stable::<Cidr>(r"(10\.[0-9]{1,3}\.0\.0|FD0[0-9]::)/[0-9]{1,3}");
    canonical_spelling_is_stable::<Quantity>(r"[+-]?[0-9]{0,22}(\.[0-9]{0,12})?([KMGTPE]i?|[mk]|e-?[0-9]{1,3})?");
    canonical_spelling_is_stable::<GoDuration>(r"-?([0-9]{1,19}h)?([0-9]{1,4}m)?([0-9]{1,3}(\.[0-9]{1,9})?m?s)?");
    canonical_spelling_is_stable::<DomainName>(r"([a-zA-Z0-9-]{1,8}\.){0,3}[a-zA-Z]{1,3}\.?");
    canonical_spelling_is_stable::<NamespacedName>(r"[a-z0-9-]{0,6}/?[a-z0-9.-]{0,6}");
    canonical_spelling_is_stable::<LabelKey>(r"([a-z.]{0,5}/)?[a-zA-Z0-9_.-]{0,6}");
    canonical_spelling_is_stable::<ReleaseImage>(
        r" ?[a-z.]{0,6}(:5000)?/[a-z]{0,4}(:4\.[0-9]{1,2}\.[0-9](-multi)?)?\n?",
    );
    canonical_spelling_is_stable::<Document>(r#"[a-c]: (\{[a-c]: [0-9]{1,22}\}|\[no, "x", 1\.5\]|~|\{)\r?\n"#);
    canonical_spelling_is_stable::<SshPublicKey>(
        r"(#.{0,4}\r?\n)?( ?ssh-ed25519[ \t]AAAAC3NzaC1lZDI1NTE5[A-Za-z0-9=]{0,4}( .{0,4})?\r?\n?){1,2}",
    );
    canonical_spelling_is_stable::<PullSecret>(
        r#"\{"auths": ?\{("[a-z.]{0,5}": \{"auth": "[a-zA-Z=]{0,8}"\})?\}\}?\r?\n?"#,
    );
}
