# What the CLI takes by itself for as many resources, with no provider to start and no API to call.
variable "clusters" { type = number }

resource "terraform_data" "this" {
  count = var.clusters
  input = "hc${count.index}"
}
