# Follows the package's default channel, in its usual namespace.
resource "hcp_operator" "metallb" {
  package = "metallb-operator"
}

# Stays at this version until you raise it.
resource "hcp_operator" "lvms" {
  package = "lvms-operator"
  channel = "stable-4.20"
  version = "4.20.0"
}
