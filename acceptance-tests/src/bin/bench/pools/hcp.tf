terraform {
  required_providers {
    hcp = { source = "terraform.local/local/hcp" }
  }
}

variable "pools" { type = number }

resource "metallb_pool" "this" {
  provider  = hcp
  count     = var.pools
  name      = "pool${count.index}"
  addresses = [cidrsubnet("198.18.0.0/15", 13, count.index)]
}
