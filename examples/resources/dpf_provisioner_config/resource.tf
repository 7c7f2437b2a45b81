resource "dpf_provisioner_config" "this" {
  provider                     = hcp
  disable_metallb              = true
  manage_dpu_service_templates = true
}
