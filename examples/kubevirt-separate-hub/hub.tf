# ACM, and the import of the hosted cluster into it.

resource "hcp_operator" "acm" {
  provider = hcp.hub
  package  = "advanced-cluster-management"
}

resource "hcp_multicluster_hub" "this" {
  provider  = hcp.hub
  namespace = hcp_operator.acm.namespace
}

ephemeral "hcp_kubeconfig" "this" {
  hosted_cluster_id = hcp_hosted_cluster.this.id
}

resource "hcp_managed_cluster" "this" {
  provider      = hcp.hub
  name          = hcp_hosted_cluster.this.name
  kubeconfig_wo = ephemeral.hcp_kubeconfig.this.raw

  depends_on = [hcp_multicluster_hub.this]

  # A cluster that is made anew under the same name must be imported anew.
  lifecycle {
    replace_triggered_by = [hcp_hosted_cluster.this.cluster_id]
  }
}
