//! Stand-ins for operators. Each does what a client can see of the real one, awkward parts included.

pub mod garbage_collector;
pub mod hypershift;
pub mod metallb;
pub mod namespaces;
pub mod olm;

use crate::StandIn;

/// What [`crate::Sandbox::standard`] runs.
pub const STANDARD: &[StandIn] =
    &[garbage_collector::STAND_IN, namespaces::STAND_IN, hypershift::STAND_IN, metallb::STAND_IN];
