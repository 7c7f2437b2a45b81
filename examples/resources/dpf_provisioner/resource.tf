variable "pull_secret" {
  type      = string
  ephemeral = true
}

variable "ssh_public_key" {
  type = string
}

resource "dpf_provisioner" "dpu" {
  provider       = hcp
  name           = "dpf-hosted"
  base_domain    = "example.com"
  release_image  = "quay.io/openshift-release-dev/ocp-release:4.22.7-multi"
  pull_secret_wo = var.pull_secret
  ssh_public_key = var.ssh_public_key
  virtual_ip     = "192.0.2.200"

  etcd { storage_class = "lvms-vg1" }
  dpu_cluster { name = "dpf-hosted" }
  dpu_deployment { name = "dpudeployment" }
}
