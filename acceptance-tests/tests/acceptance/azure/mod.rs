//! The Azure resources, and the simulator that they are tested on.

mod simulator;
