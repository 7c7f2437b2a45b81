resource "metallb_pool" "copy" {
  provider  = hcp
  count     = local.copies
  name      = "copy${count.index}"
  namespace = metallb_instance.this.namespace
  addresses = ["198.18.${count.index}.0/24"]
}

data "metallb_pool" "copy" {
  provider  = hcp
  count     = local.copies
  name      = metallb_pool.copy[count.index].name
  namespace = local.namespace
}

resource "metallb_bgp_peer" "copy" {
  provider     = hcp
  count        = local.copies
  name         = "copy${count.index}"
  namespace    = metallb_instance.this.namespace
  my_asn       = 64500
  peer_asn     = 64501
  peer_address = "198.19.${count.index}.1"
  password_wo  = var.password
}
