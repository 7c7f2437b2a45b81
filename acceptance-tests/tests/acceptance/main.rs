//! The acceptance tests: one binary, so that it links once and its tests share servers. One module an area.

mod azure;
mod metallb;
mod platform;
mod stand_ins;
