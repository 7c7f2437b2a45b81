resource "hcp_operator" "acm" {
  package = "advanced-cluster-management"
}

resource "hcp_multicluster_hub" "this" {
  namespace = hcp_operator.acm.namespace
  labels    = local.labels
}

resource "hcp_managed_cluster" "guest" {
  name          = "guest"
  kubeconfig_wo = var.admin_kubeconfig
  labels        = local.labels

  depends_on = [hcp_multicluster_hub.this]
}
