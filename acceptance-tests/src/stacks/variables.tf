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

variable "azure_credentials" {
  default   = null
  type      = string
  ephemeral = true
}
