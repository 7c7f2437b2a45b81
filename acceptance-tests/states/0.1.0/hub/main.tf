variable "with" {
  type = map(bool)
}

variable "other_pull_secret" {
  type      = string
  ephemeral = true
}

variable "password" {
  type      = string
  ephemeral = true
}

variable "admin_kubeconfig" {
  type      = string
  ephemeral = true
}

locals {
  labels  = var.with.labels ? { team = "blue" } : { tier = "gold" }
  ssh_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g me@host"
}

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
