//! The resources that CONTRIBUTING.md shows. They are compiled with the tests, and are not registered.

mod community;
mod identity;

use crate::lifecycle::Managed;

#[test]
fn each_sample_is_a_whole_resource() {
    for (name, handler) in [Managed::<community::Community>::entry(), Managed::<identity::Identity>::entry()] {
        let fields = ["name", "id", "timeouts"].map(|field| handler.schema().field(field).is_some());
        assert_eq!(fields, [true; 3], "{name}");
    }
}
