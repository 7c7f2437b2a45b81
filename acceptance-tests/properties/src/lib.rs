//! What every parser must do, whatever it is given.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner, contextualize_config};
use schema::Text;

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
