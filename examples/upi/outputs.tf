output "files" {
  description = "The helper's configuration files, by path."
  value       = upi_inventory.okd.files
}

output "iso_url" {
  description = "The live ISO to boot each host from."
  value       = upi_ignition.okd.iso_url
}

output "install_commands" {
  description = "What to run on each host, from the live ISO."
  value       = upi_ignition.okd.install_commands
}

output "console_url" {
  description = "The web console, once the cluster is installed."
  value       = one(upi_cluster.okd[*].console_url)
}
