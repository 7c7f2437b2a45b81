output "files" {
  description = "The helper's configuration files, by path."
  value       = upi_inventory.this.files
}

output "web_files" {
  description = "httpd.conf, the iPXE scripts if pxe is set, and worker.ign if current_worker_media is set, by path."
  value       = merge(upi_ignition.this.files, [for media in data.upi_worker_media.this : { "worker.ign" = media.ignition }]...)
}

output "dns_records" {
  description = "Every DNS record that the cluster needs, for any DNS provider."
  value       = upi_inventory.this.dns_records
}

output "ignition_paths" {
  description = "The Ignition files to serve at base_url."
  value       = upi_ignition.this.ignition_paths
}

output "iso_url" {
  description = "The live ISO to boot each host from."
  value       = var.current_worker_media ? data.upi_worker_media.this[0].iso_url : upi_ignition.this.iso_url
}

output "pxe_images" {
  description = "For pxe, the URL of each image, by the name under which to serve a copy at base_url."
  value = {
    "kernel"        = var.current_worker_media ? data.upi_worker_media.this[0].kernel_url : upi_ignition.this.kernel_url
    "initramfs.img" = var.current_worker_media ? data.upi_worker_media.this[0].initramfs_url : upi_ignition.this.initramfs_url
    "rootfs.img"    = var.current_worker_media ? data.upi_worker_media.this[0].rootfs_url : upi_ignition.this.rootfs_url
  }
}

output "live_kernel_arguments" {
  description = "By host, the kernel arguments that give the live ISO the host's static address, bond or VLAN."
  value       = upi_ignition.this.live_kernel_arguments
}

output "install_commands" {
  description = "What to run on each host, from the live ISO. It overwrites the disk."
  value       = merge(upi_ignition.this.install_commands, data.upi_worker_media.this[*].install_commands...)
}

output "kubeconfig_path" {
  description = "The administrator's kubeconfig, for the providers hcp.cluster and helm."
  value       = upi_ignition.this.kubeconfig_path
}

output "console_url" {
  description = "The web console, once the cluster is installed."
  value       = one(upi_cluster.this[*].console_url)
}
