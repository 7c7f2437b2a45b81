resource "dpf_cluster" "copy" {
  provider  = hcp
  count     = local.copies
  name      = "copy${count.index}"
  namespace = local.namespace
}

resource "dpf_provisioner" "copy" {
  provider                   = hcp
  count                      = local.copies
  name                       = "copy${count.index}"
  base_domain                = "example.test"
  release_image              = local.release_image
  control_plane_availability = "SingleReplica"
  pull_secret_wo             = var.pull_secret
  ssh_public_key             = local.ssh_key

  dpu_cluster {
    name      = dpf_cluster.copy[count.index].name
    namespace = local.namespace
  }

  dpu_deployment {
    name      = "dpudeployment"
    namespace = local.namespace
  }

  depends_on = [dpf_provisioner_config.this]
}
