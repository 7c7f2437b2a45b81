variable "kubeconfig" {
  description = "The path to the kubeconfig of the hosting cluster."
  type        = string
}

variable "name" {
  description = "The name of the hosted cluster."
  type        = string
  default     = "hc1"
}

variable "release_image" {
  description = "Its OpenShift release."
  type        = string
  default     = "quay.io/openshift-release-dev/ocp-release:4.18.28-multi"
}

variable "pull_secret" {
  description = "The contents of your pull secret."
  type        = string
  ephemeral   = true
}

variable "api_addresses" {
  description = "Free addresses in the nodes' subnet, for the API servers of hosted clusters, as ranges or CIDR blocks."
  type        = list(string)
}

variable "disks" {
  description = "The unused disks that every node of the hosting cluster gives to LVM Storage. Destroy erases them."
  type        = list(string)
}
