terraform {
  required_providers {
    kubernetes = { source = "registry.terraform.io/hashicorp/kubernetes" }
  }
}

variable "pools" { type = number }

resource "kubernetes_manifest" "pool" {
  count = var.pools
  manifest = {
    apiVersion = "metallb.io/v1beta1"
    kind       = "IPAddressPool"
    metadata   = { name = "pool${count.index}", namespace = "metallb-system" }
    spec       = { addresses = [cidrsubnet("198.18.0.0/15", 13, count.index)] }
  }
}

resource "kubernetes_manifest" "advertisement" {
  count = var.pools
  manifest = {
    apiVersion = "metallb.io/v1beta1"
    kind       = "L2Advertisement"
    metadata   = { name = "pool${count.index}", namespace = "metallb-system" }
    spec       = { ipAddressPools = ["pool${count.index}"] }
  }
}
