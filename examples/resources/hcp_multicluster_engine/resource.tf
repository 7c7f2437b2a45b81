# The operator (the package multicluster-engine) must be installed.
resource "hcp_multicluster_engine" "this" {
  availability = "Basic"
  components   = { hive = false }
}
