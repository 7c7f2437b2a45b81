resource "hcp_ingress_policy" "default" {
  allow_wildcards = true
}
