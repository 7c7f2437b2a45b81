resource "dpf_provisioner_config" "this" {
  provider        = hcp
  disable_metallb = true
}

resource "dpf_cluster" "dpu" {
  provider  = hcp
  name      = "dpu"
  namespace = local.namespace
  labels    = local.labels
}

resource "dpf_provisioner" "dpu" {
  provider                   = hcp
  name                       = "dpu"
  base_domain                = "example.test"
  release_image              = local.release_image
  control_plane_availability = "SingleReplica"
  pull_secret_wo             = var.with.rotation ? var.other_pull_secret : var.pull_secret
  ssh_public_key             = local.ssh_key
  labels                     = local.labels

  dpu_cluster {
    name      = dpf_cluster.dpu.name
    namespace = local.namespace
  }

  dpu_deployment {
    name      = "dpudeployment"
    namespace = local.namespace
  }

  depends_on = [dpf_provisioner_config.this]
}
