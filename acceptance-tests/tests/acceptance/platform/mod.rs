//! From a bare cluster to one that hosts others.

mod operators;
