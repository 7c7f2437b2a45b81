//! The Azure resources, and the simulator that they are tested on.

mod external_dns;
mod failures;
pub mod fixtures;
pub mod flows;
mod guards;
mod hypershift_config;
mod iam;
mod imports;
mod infra;
mod issuer;
mod nat_subnet;
mod quirks;
mod sign_in;
mod simulator;
