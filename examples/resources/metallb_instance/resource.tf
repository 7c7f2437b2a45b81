# The MetalLB operator must be installed in this namespace.
resource "metallb_instance" "this" {
  provider  = hcp
  namespace = "metallb-system"
}
