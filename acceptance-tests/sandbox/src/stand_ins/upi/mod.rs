//! What runs in a user-provisioned cluster. Its objects are cluster-wide, so a test needs a sandbox to itself.
//!
//! The installer's stand-in is a program, `bin/openshift-install-stand-in.rs`.

pub mod installation;
pub mod kubelet;
pub mod registry;
