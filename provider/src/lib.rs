//! Terraform and OpenTofu provider for OpenShift hosted control planes.
