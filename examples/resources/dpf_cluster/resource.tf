resource "dpf_cluster" "dpu" {
  provider  = hcp
  name      = "dpf-hosted"
  max_nodes = 10
}
