//! What the real HyperShift and DPF operators wrote, held against the provider's waits and against the stand-ins.

mod configuration;
mod expectations;
pub mod recording;
mod sequences;
pub mod stand_ins;
mod waits;
