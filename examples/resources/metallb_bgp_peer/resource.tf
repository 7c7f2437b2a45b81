variable "bgp_password" {
  type      = string
  ephemeral = true
}

resource "metallb_bgp_peer" "router" {
  provider     = hcp
  name         = "router"
  my_asn       = 64500
  peer_asn     = 64501
  peer_address = "192.0.2.1"
  password_wo  = var.bgp_password

  bfd {
    receive_interval  = 300
    transmit_interval = 300
  }
}
