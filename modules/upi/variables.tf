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
  description = "The network that holds the hosts. Only workers may be in further subnets."
  type        = string
  nullable    = false
}

variable "load_balancer" {
  description = "The address of the API and of the routers."
  type        = string
  nullable    = false
}

variable "gateway" {
  description = "The router of machine_network."
  type        = string
  default     = null
}

variable "dns_servers" {
  description = "The hosts' DNS servers."
  type        = list(string)
  default     = null
}

variable "ntp_servers" {
  description = "The hosts' time servers, by address or name."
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
    role            = string
    address         = string
    mac             = optional(string)
    install_disk    = optional(string)
    installed       = optional(bool)
    address_ipv6    = optional(string)
    interface       = optional(string)
    vlan            = optional(number)
    bond_interfaces = optional(list(string))
    bond_options    = optional(string)
  }))
  nullable = false
}

variable "machine_network_ipv6" {
  description = "For dual stack, the IPv6 network beside machine_network."
  type        = string
  default     = null
}

variable "load_balancer_ipv6" {
  description = "For dual stack, the load balancer's IPv6 address."
  type        = string
  default     = null
}

variable "gateway_ipv6" {
  description = "For dual stack with static addresses, the router of machine_network_ipv6."
  type        = string
  default     = null
}

variable "subnets" {
  description = "Further networks that hold workers."
  type        = list(object({ cidr = string, gateway = string }))
  default     = []
  nullable    = false
}

variable "addressing" {
  description = "\"dhcp\", the default, or \"static\"."
  type        = string
  default     = null
}

variable "web_port" {
  description = "The port of the helper's web server, which its firewall opens. Set it if base_url has another port than 8080."
  type        = number
  default     = null
}

variable "pxe" {
  description = "Whether to install the hosts by a network boot."
  type        = bool
  default     = null
}

variable "architecture" {
  description = "The hosts' processor architecture. By default, amd64."
  type        = string
  default     = null
}

variable "fips" {
  description = "Whether the cluster runs in FIPS mode."
  type        = bool
  default     = null
}

variable "proxy" {
  description = "The proxy through which the cluster reaches the internet. Its password goes in proxy_credentials."
  type = object({
    http_proxy  = optional(string)
    https_proxy = optional(string)
    no_proxy    = optional(list(string))
    trusted_ca  = optional(string)
  })
  default = null
}

variable "proxy_credentials" {
  description = "user:password for the proxy."
  type        = string
  default     = null
  ephemeral   = true
}

variable "image_mirrors" {
  description = "By repository, the mirrors that its images are pulled from."
  type        = map(list(string))
  default     = null
}

variable "additional_trust_bundle" {
  description = "CA certificates, in PEM, that the nodes trust too."
  type        = string
  default     = null
}

variable "extra_install_config" {
  description = "Further settings for install-config.yaml, in YAML or JSON."
  type        = string
  default     = null
}

variable "manifests" {
  description = "Kubernetes objects to create during the installation, as YAML by file name."
  type        = map(string)
  default     = null
}

variable "write_helper_files" {
  description = "Whether to write all that goes onto the helper to upi_helper in directory, before the apply waits for the hosts."
  type        = bool
  default     = null
}

variable "current_worker_media" {
  description = "Set it after an upgrade, to take the workers' Ignition file and the live images from the running cluster."
  type        = bool
  default     = false
  nullable    = false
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
  description = "Set it once the helper runs on the inventory's files, to have DNS and the load balancer checked. {} asks dns_servers. served_files also checks the Ignition files at base_url."
  type        = object({ dns_server = optional(string), dns_port = optional(number), served_files = optional(bool, false) })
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
