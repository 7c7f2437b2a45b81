resource "hcp_storage_class" "copy" {
  count               = local.copies
  name                = "copy${count.index}"
  storage_provisioner = "topolvm.io"
}
