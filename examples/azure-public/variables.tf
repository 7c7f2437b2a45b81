variable "kubeconfig" {
  description = "The kubeconfig of the management cluster, which runs the multicluster engine."
  type        = string
  default     = "~/.kube/config"
}

variable "azure_credentials_file" {
  description = "A file as `hcp --azure-creds` takes it. Without one, the ARM_* variables are read."
  type        = string
  default     = null
}

variable "pull_secret" {
  description = "The contents of your pull secret."
  type        = string
  ephemeral   = true
}

variable "ssh_public_key" {
  description = "The key that may log in to the nodes."
  type        = string
  default     = null
}

variable "name" {
  description = "The hosted cluster's name."
  type        = string
  default     = "demo"
}

variable "namespace" {
  description = "The hosted cluster's namespace."
  type        = string
  default     = "clusters"
}

variable "infra_id" {
  description = "The ID in the names of the cluster's Azure objects. By default it is derived from the name."
  type        = string
  default     = null
}

variable "release_image" {
  description = "The OpenShift release."
  type        = string
  default     = "quay.io/openshift-release-dev/ocp-release:4.20.0-multi"
}

variable "location" {
  description = "The Azure region."
  type        = string
  default     = "eastus"
}

variable "base_domain" {
  description = "The name of your public DNS zone."
  type        = string
}

variable "resource_group_name" {
  description = "The group that holds that zone. The issuer, the identities and the new zone go there too."
  type        = string
}

variable "issuer_name" {
  description = "The name of the issuer's storage account, which must be unique in all of Azure."
  type        = string
}
