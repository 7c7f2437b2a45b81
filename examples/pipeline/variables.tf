variable "kubeconfig" {
  description = "The contents of a kubeconfig for the service account of rbac.yaml."
  type        = string
  ephemeral   = true
}

variable "pull_secret" {
  description = "The contents of your pull secret."
  type        = string
  ephemeral   = true
}

variable "name" {
  description = "The name of the hosted cluster."
  type        = string
  nullable    = false
}

variable "namespace" {
  description = "Its namespace, which is that of the Role in rbac.yaml."
  type        = string
  default     = "clusters"
  nullable    = false
}

variable "release_image" {
  description = "Its OpenShift release."
  type        = string
  default     = "quay.io/openshift-release-dev/ocp-release:4.20.0-multi"
  nullable    = false
}

variable "replicas" {
  description = "How many nodes it has."
  type        = number
  default     = 2
  nullable    = false
}

variable "location" {
  description = "The Azure region."
  type        = string
  nullable    = false
}

variable "base_domain" {
  description = "An existing public DNS zone."
  type        = string
  nullable    = false
}

variable "resource_group_name" {
  description = "The group that holds that zone, and gets the cluster's identities."
  type        = string
  nullable    = false
}

variable "hub" {
  description = "The output hub of the azure-hub module, which an administrator has applied."
  type        = any
  nullable    = false
}
