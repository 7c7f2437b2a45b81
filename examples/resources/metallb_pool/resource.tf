# Announced on layer 2, and kept for the API server of the hosted cluster clusters/hc1.
resource "metallb_pool" "api" {
  provider  = hcp
  name      = "api"
  addresses = ["192.0.2.205-192.0.2.215"]

  service_allocation {
    namespaces = ["clusters-hc1"]
  }
}

# Announced to a router, for the Services that ask for it.
resource "metallb_pool" "routed" {
  provider    = hcp
  name        = "routed"
  addresses   = ["198.51.100.0/26", "2001:db8:1::/120"]
  auto_assign = false
  advertise   = ["bgp"]

  bgp {
    peers       = ["router"]
    communities = ["65535:65281"]
  }
}
