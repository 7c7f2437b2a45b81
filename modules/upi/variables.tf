variable "cluster_name" {
  description = "The cluster's name. With base_domain it makes the cluster's domain."
  type        = string
  nullable    = false
}

variable "base_domain" {
  description = "The domain above the cluster's own."
  type        = string
  nullable    = false
}

variable "machine_network" {
  description = "The network that holds every host."
  type        = string
  nullable    = false
}

variable "load_balancer" {
  description = "The address of the API and of the routers."
  type        = string
  nullable    = false
}

variable "gateway" {
  description = "The router that DHCP announces."
  type        = string
  default     = null
}

variable "dns_servers" {
  description = "The DNS servers that DHCP announces."
  type        = list(string)
  default     = null
}

variable "ntp_servers" {
  description = "The time servers that DHCP announces."
  type        = list(string)
  default     = null
}

variable "install_disk" {
  description = "The disk that CoreOS overwrites, on hosts that name none of their own."
  type        = string
  default     = null
}

variable "hosts" {
  description = "The machines, by name. A role is control-plane, worker, bootstrap or helper."
  type = map(object({
    role         = string
    address      = string
    mac          = optional(string)
    install_disk = optional(string)
  }))
  nullable = false
}

variable "control_plane_schedulable" {
  description = "Whether the control plane runs workloads. By default it does if it starts as one host, or with fewer than two workers."
  type        = bool
  default     = null
}

variable "copy_network" {
  description = "Whether the install commands keep the network settings made in the live ISO, such as a static address. They do in a new installation."
  type        = bool
  default     = null
}

variable "ssh_public_key" {
  description = "The public key that may log in to the hosts as core."
  type        = string
  default     = null
}

variable "pull_secret" {
  description = "The pull secret, in JSON."
  type        = string
  ephemeral   = true
  nullable    = false
}

variable "phase" {
  description = "\"bootstrap\" for the first apply. \"installed\" for the second. If left out, it is \"bootstrap\" at first, and then stays as it was last applied."
  type        = string
  default     = null
}

variable "directory" {
  description = "Where the installer's files go. Keep it: it holds the cluster's only credentials."
  type        = string
  default     = "install"
  nullable    = false
}

variable "base_url" {
  description = "The HTTP or HTTPS folder that you will serve the Ignition files from."
  type        = string
  nullable    = false
}

variable "installer" {
  description = "The openshift-install of the release that you want: a path, or a name to find in PATH."
  type        = string
  default     = null
}

variable "preflight" {
  description = "Set it once the helper runs on the inventory's files, to have DNS and the load balancer checked. {} asks dns_servers."
  type        = object({ dns_server = optional(string), dns_port = optional(number) })
  default     = null
}

variable "settle_time" {
  description = "How long the cluster's operators must have been at rest before it counts as installed."
  type        = string
  default     = null
}

variable "nfs" {
  description = "An NFS export that becomes the default storage class and holds the registry's images. Without it, the registry keeps the storage that it has, or else gets an emptyDir, whose images are lost whenever its pod goes."
  type        = object({ server = string, path = string })
  default     = null
}

variable "nfs_chart" {
  description = "The NFS provisioner's chart. Without a repository, name is an OCI reference, a URL or a path."
  type        = object({ name = string, repository = optional(string), version = string })
  default = {
    name       = "nfs-subdir-external-provisioner"
    repository = "https://kubernetes-sigs.github.io/nfs-subdir-external-provisioner"
    version    = "4.0.18"
  }
  nullable = false
}
