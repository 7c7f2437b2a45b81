locals {
  nfs_count   = local.installed && var.nfs != null ? 1 : 0
  nfs_account = "nfs-subdir-external-provisioner"
}

# OpenShift admits the provisioner's pod only once its account may mount NFS.
resource "helm_release" "nfs_access" {
  count = local.nfs_count

  name             = "nfs-access"
  namespace        = "nfs-provisioner"
  create_namespace = true
  chart            = "${path.module}/nfs-access"
  values           = [yamlencode({ serviceAccount = local.nfs_account })]

  depends_on = [upi_cluster.this]
}

resource "helm_release" "nfs" {
  count = local.nfs_count

  name       = "nfs-subdir-external-provisioner"
  namespace  = helm_release.nfs_access[0].namespace
  repository = var.nfs_chart.repository
  chart      = var.nfs_chart.name
  version    = var.nfs_chart.version

  values = [yamlencode({
    nfs            = var.nfs
    serviceAccount = { name = local.nfs_account }
    storageClass   = { name = "nfs-client", defaultClass = true }
  })]
}
