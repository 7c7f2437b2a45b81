resource "hcp_managed_cluster" "copy" {
  count         = local.copies
  name          = "copy${count.index}"
  kubeconfig_wo = var.admin_kubeconfig

  depends_on = [hcp_multicluster_hub.this]
}
