variable "kubeconfig" {
  description = "The path of the management cluster's kubeconfig."
  type        = string
}

variable "pull_secret_file" {
  description = "The path of a pull secret that opens the release, the chart and the BlueField layer image."
  type        = string
}

variable "ssh_public_key" {
  description = "The SSH public key of the DPUs' core user."
  type        = string
}

variable "base_domain" {
  description = "The hosted cluster's domain, less its name."
  type        = string
}

variable "virtual_ip" {
  description = "A free IPv4 address in the management cluster's subnet, for the hosted cluster's API."
  type        = string
}

variable "disks" {
  description = "The empty disks that LVM Storage takes on each node, for etcd."
  type        = list(string)
}

variable "name" {
  description = "The name of the hosted cluster."
  type        = string
  default     = "dpf-hosted"
}

variable "release_image" {
  description = "The OpenShift release. A change upgrades the hosted cluster."
  type        = string
  default     = "quay.io/openshift-release-dev/ocp-release:4.22.7-multi"
}

variable "chart" {
  description = "The chart of the DPF HCP provisioner operator."
  type        = object({ reference = string, version = string })
  default = {
    reference = "oci://registry.redhat.io/dpu-kit-for-nvidia/dpf-hcp-provisioner-chart"
    version   = "4.22.0"
  }
}
