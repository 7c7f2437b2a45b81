resource "metallb_instance" "this" {
  provider  = hcp
  namespace = local.namespace
  labels    = local.labels
}

resource "metallb_pool" "api" {
  provider  = hcp
  name      = "api"
  namespace = metallb_instance.this.namespace
  addresses = ["${local.subnet}.0/${var.with.wider ? 27 : 28}"]
  advertise = [var.with.bgp ? "bgp" : "l2"]
  labels    = local.labels
}

resource "metallb_bgp_peer" "router" {
  provider     = hcp
  name         = "router"
  namespace    = metallb_instance.this.namespace
  my_asn       = 64500
  peer_asn     = 64501
  peer_address = "${local.subnet}.254"
  password_wo  = var.with.no_password ? null : var.password

  dynamic "bfd" {
    for_each = var.with.no_bfd ? [] : [1]
    content {
      receive_interval = 300
    }
  }
}
