//! The acceptance tests: one binary, so that it links once and its tests share servers. One module an area.

mod access;
mod attributes;
mod azure;
mod bad_input;
mod connecting;
mod dpf;
mod drift;
mod dry_run;
mod faults;
mod hcl;
mod kubevirt_cluster;
mod late_arrivals;
mod losses;
mod metallb;
mod modules;
mod platform;
mod plugin;
mod production;
mod reads;
mod replay;
mod secrets;
mod stand_ins;
mod tooling;
mod upi;
mod waiting;
