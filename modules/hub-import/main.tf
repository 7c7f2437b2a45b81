resource "terraform_data" "cluster" {
  triggers_replace = var.cluster_id
}

resource "hcp_managed_cluster" "this" {
  name          = var.name
  kubeconfig_wo = var.kubeconfig
  labels        = var.labels

  # A cluster that is made anew under the same name has no agent.
  lifecycle {
    replace_triggered_by = [terraform_data.cluster]
  }
}
