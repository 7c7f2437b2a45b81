# The operator (the package advanced-cluster-management) must be installed in this namespace.
resource "hcp_multicluster_hub" "this" {
  namespace  = "open-cluster-management"
  components = { cluster-backup = true }
}
