//! A real Kubernetes API server on loopback, with stand-ins for OpenShift's operators.
