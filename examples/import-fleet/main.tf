# Takes over KubeVirt clusters that hcp create cluster made. What is not set here stays as it is.

provider "hcp" {
  kubernetes {
    config_path = var.kubeconfig
  }
}

module "cluster" {
  source   = "../../modules/kubevirt-cluster"
  for_each = var.clusters

  name                = each.key
  namespace           = var.namespace
  release_image       = each.value.release_image
  pull_secret_name    = coalesce(each.value.pull_secret_name, "${each.key}-pull-secret")
  node_pools          = each.value.node_pools
  deletion_protection = var.deletion_protection
}

data "hcp_hosted_clusters" "all" {
  namespace = var.namespace
}

output "not_imported" {
  description = "The KubeVirt clusters that var.clusters does not list yet, with their releases."
  value = {
    for cluster in data.hcp_hosted_clusters.all.clusters : cluster.name => cluster.release_image
    if cluster.platform == "KubeVirt" && !contains(keys(var.clusters), cluster.name)
  }
}
