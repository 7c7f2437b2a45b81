# The PreprovisionedInventory objects of a Konvoy cluster: its control plane, its workers and a pool with GPUs.

variable "kubeconfig" {
  description = "The kubeconfig of Konvoy's bootstrap or management cluster."
  type        = string
}

variable "namespace" {
  description = "Where the objects go. It also holds the Secret demo-ssh-key."
  type        = string
  default     = "default"
}

variable "hosts" {
  description = "The machines, by name. Konvoy logs in to these addresses, so the defaults are on loopback."
  type        = map(object({ address = string, role = optional(string, "worker"), pool = optional(string) }))
  default = {
    cp-1     = { address = "127.0.20.11", role = "control-plane" }
    cp-2     = { address = "127.0.20.12", role = "control-plane" }
    cp-3     = { address = "127.0.20.13", role = "control-plane" }
    worker-1 = { address = "127.0.20.21" }
    worker-2 = { address = "127.0.20.22" }
    worker-3 = { address = "127.0.20.23" }
    worker-4 = { address = "127.0.20.24" }
    gpu-1    = { address = "127.0.20.31", pool = "gpu" }
  }
}

provider "hcp" {
  kubernetes {
    config_path = var.kubeconfig
  }
}

resource "upi_inventory" "demo" {
  provider     = hcp
  cluster_name = "demo"
  hosts        = var.hosts

  konvoy {
    namespace = var.namespace
    ssh_user  = "konvoy"
  }
}

output "manifest" {
  description = "The same objects as a file, for --pre-provisioned-inventory-file."
  value       = upi_inventory.demo.files["preprovisioned_inventory.yaml"]
}
