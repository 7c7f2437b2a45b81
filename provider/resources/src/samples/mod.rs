//! The resources that CONTRIBUTING.md shows. They are compiled with the tests, and are not registered.

mod community;
mod identity;

use engine::arm::Arm;
use engine::{Kube, lifecycle};

#[test]
fn each_sample_is_a_whole_resource() {
    for sample in [lifecycle::<community::Community, Kube>(), lifecycle::<identity::Identity, Arm>()] {
        let fields = ["name", "id", "timeouts"].map(|field| sample.schema().field(field).is_some());
        assert_eq!(fields, [true; 3], "{}", sample.resource_type().name);
    }
}
