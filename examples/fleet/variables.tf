variable "fleet_file" {
  description = "The file that lists the clusters."
  type        = string
  default     = "fleet.yaml"
  nullable    = false
}

variable "kubeconfig" {
  description = "The path to a kubeconfig with the context of each environment."
  type        = string
  default     = "~/.kube/config"
  nullable    = false
}

variable "pull_secret" {
  description = "The contents of your pull secret."
  type        = string
  ephemeral   = true
}
