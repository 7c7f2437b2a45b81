terraform {
  required_providers {
    hcp = { source = "terraform.local/local/hcp" }
  }
}

provider "hcp" {
  kubernetes {
    config_path    = "~/.kube/config"
    config_context = "hub"
  }

  # Only the hcp_azure_* resources need this.
  azure { credentials_file = "azure-creds.json" }
}
