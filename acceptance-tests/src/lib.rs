//! Drives the real CLIs and the provider against the sandbox.
