output "files" {
  description = "The helper's configuration files, by path."
  value       = module.okd.files
}

output "iso_url" {
  description = "The live ISO to boot each host from."
  value       = module.okd.iso_url
}

output "install_commands" {
  description = "What to run on each host, from the live ISO."
  value       = module.okd.install_commands
}

output "console_url" {
  description = "The web console, once the cluster is installed."
  value       = module.okd.console_url
}
