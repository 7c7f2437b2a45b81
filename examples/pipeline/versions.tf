terraform {
  required_version = ">= 1.11"

  required_providers {
    hcp = { source = "terraform.local/local/hcp" }
  }
}
