//! Derive macros for tfplugin.
