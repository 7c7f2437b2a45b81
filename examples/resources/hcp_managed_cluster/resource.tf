variable "kubeconfig" {
  description = "An administrator's kubeconfig of the cluster to import."
  type        = string
  ephemeral   = true
}

# A cluster that runs elsewhere. Destroy detaches it.
resource "hcp_managed_cluster" "edge" {
  name          = "edge"
  kubeconfig_wo = var.kubeconfig
  labels        = { environment = "production" }
}

# A cluster that this hub hosts, and so imports by itself. Destroy leaves its entry.
resource "hcp_managed_cluster" "hc1" {
  name   = "hc1"
  labels = { environment = "test" }
}
