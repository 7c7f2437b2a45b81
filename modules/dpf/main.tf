resource "helm_release" "operator" {
  count = var.chart == null ? 0 : 1

  name             = "dpf-hcp-provisioner-operator"
  namespace        = "dpf-hcp-provisioner-system"
  create_namespace = true
  chart            = var.chart.reference
  version          = var.chart.version
}

resource "dpf_provisioner_config" "this" {
  count = var.chart == null ? 0 : 1

  provider                     = hcp
  manage_dpu_service_templates = true

  # The operator's own pool works only with MetalLB in openshift-operators, so the pool below takes its place.
  disable_metallb = true

  depends_on = [helm_release.operator]
}

resource "metallb_pool" "api" {
  provider  = hcp
  name      = var.name
  namespace = var.metallb_namespace
  addresses = [var.virtual_ip]

  service_allocation {
    namespaces = ["${var.namespace}-${var.name}"]
  }
}

resource "dpf_cluster" "this" {
  provider            = hcp
  name                = var.name
  namespace           = var.dpf_namespace
  max_nodes           = var.max_nodes
  deletion_protection = var.deletion_protection

  depends_on = [dpf_provisioner_config.this]
}

resource "dpf_provisioner" "this" {
  provider            = hcp
  name                = var.name
  namespace           = var.namespace
  base_domain         = var.base_domain
  release_image       = var.release_image
  pull_secret_wo      = var.pull_secret
  ssh_public_key      = var.ssh_public_key
  virtual_ip          = var.virtual_ip
  wait_for            = var.wait_for
  deletion_protection = var.deletion_protection

  allow_unsupported_upgrade = var.allow_unsupported_upgrade

  etcd {
    storage_class = var.etcd_storage_class
  }

  dpu_cluster {
    name      = dpf_cluster.this.name
    namespace = dpf_cluster.this.namespace
  }

  dpu_deployment {
    name      = var.dpu_deployment
    namespace = var.dpf_namespace
  }

  # This also has a destroy remove the cluster while its operator and its address are still there.
  depends_on = [dpf_provisioner_config.this, metallb_pool.api]
}
