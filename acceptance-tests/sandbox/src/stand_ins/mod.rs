//! Stand-ins for operators. Each does what a client can see of the real one, awkward parts included.

pub mod dpf;
pub mod garbage_collector;
pub mod hypershift;
pub mod hypershift_addon;
pub mod ingress;
pub mod lvm_storage;
pub mod metallb;
pub mod multicluster;
pub mod namespaces;
pub mod network;
pub mod olm;
pub mod upi;
pub mod virtualization;

use crate::StandIn;

/// What [`crate::Sandbox::standard`] runs.
pub const STANDARD: &[StandIn] =
    &[garbage_collector::STAND_IN, namespaces::STAND_IN, hypershift::STAND_IN, metallb::STAND_IN];

/// What OpenShift has before any operator is installed.
pub const OPENSHIFT: &[StandIn] =
    &[garbage_collector::STAND_IN, namespaces::STAND_IN, olm::STAND_IN, ingress::STAND_IN, network::STAND_IN];
