//! Messages and services of the Terraform plugin protocol, version 6.
