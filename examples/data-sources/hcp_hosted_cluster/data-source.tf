data "hcp_hosted_cluster" "hc1" {
  name = "hc1"
}

output "console_url" {
  value = data.hcp_hosted_cluster.hc1.console_url
}
