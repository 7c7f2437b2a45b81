output "storage_class" {
  description = "The class for etcd and for VMs' disks. Null without disks."
  value       = try(hcp_storage_class.immediate[0].name, hcp_lvm_cluster.this[0].storage_classes["vg1"], null)
}

output "metallb_namespace" {
  description = "Where further address pools go. Null without MetalLB."
  value       = one(metallb_instance.this[*].namespace)
}

output "operator_versions" {
  description = "The installed version of each operator, by package."
  value       = { for operator in hcp_operator.this : operator.package => operator.installed_version }
}
