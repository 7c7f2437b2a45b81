# The operator (the package kubevirt-hyperconverged) must be installed in this namespace.
resource "hcp_virtualization" "this" {
  namespace = "openshift-cnv"
}
