ephemeral "hcp_kubeconfig" "hc1" {
  hosted_cluster_id = "clusters/hc1" # or an hcp_hosted_cluster's id, to configure it in the apply that creates it
  port_forward      = true           # for a private cluster
}

# The kubernetes and helm providers take host, cluster_ca_certificate, client_certificate and client_key instead.
provider "hcp" {
  alias = "guest"

  kubernetes {
    config_raw = ephemeral.hcp_kubeconfig.hc1.raw
  }
}

resource "hcp_operator" "metallb" {
  provider = hcp.guest
  package  = "metallb-operator"
}
