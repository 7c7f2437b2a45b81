variable "name" {
  description = "The name of the hosted cluster, of its DPUCluster and of its address pool."
  type        = string
  nullable    = false
}

variable "namespace" {
  description = "The namespace of the hosted cluster."
  type        = string
  default     = "clusters"
  nullable    = false
}

variable "base_domain" {
  description = "The hosted cluster's domain, less its name."
  type        = string
  nullable    = false
}

variable "release_image" {
  description = "Its OpenShift release. A change upgrades it."
  type        = string
  nullable    = false
}

variable "allow_unsupported_upgrade" {
  description = "Permits an upgrade that skips a minor version, or a move to an earlier patch version."
  type        = bool
  default     = null
}

variable "pull_secret" {
  description = "The contents of a pull secret that opens the release and the BlueField layer image."
  type        = string
  ephemeral   = true
  nullable    = false
}

variable "ssh_public_key" {
  description = "The SSH public key of the DPUs' core user."
  type        = string
  nullable    = false
}

variable "virtual_ip" {
  description = "A free IPv4 address in the management cluster's subnet, for the hosted cluster's API."
  type        = string
  nullable    = false
}

variable "etcd_storage_class" {
  description = "The storage class of etcd. By default, the management cluster's default."
  type        = string
  default     = null
}

variable "metallb_namespace" {
  description = "The namespace that MetalLB runs in."
  type        = string
  default     = "metallb-system"
  nullable    = false
}

variable "dpf_namespace" {
  description = "The namespace of NVIDIA's DPF operator."
  type        = string
  default     = "dpf-operator-system"
  nullable    = false
}

variable "dpu_deployment" {
  description = "The existing DPUDeployment in that namespace."
  type        = string
  default     = "dpudeployment"
  nullable    = false
}

variable "max_nodes" {
  description = "The most DPUs that may join."
  type        = number
  default     = 10
  nullable    = false
}

variable "wait_for" {
  description = "What an apply waits for: \"services\", the cluster being \"ready\", or \"none\"."
  type        = string
  default     = "services"
  nullable    = false
}

variable "chart" {
  description = "The provisioner operator's chart: an OCI reference, a URL or a path. Null if another instance of this module installs it."
  type        = object({ reference = string, version = string })
}

variable "deletion_protection" {
  description = "Makes a plan that would destroy the cluster an error."
  type        = bool
  default     = false
  nullable    = false
}
