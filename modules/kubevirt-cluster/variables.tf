variable "name" {
  description = "The name of the hosted cluster."
  type        = string
  nullable    = false
}

variable "namespace" {
  description = "Its namespace in the management cluster. It is created if absent."
  type        = string
  default     = "clusters"
  nullable    = false
}

variable "release_image" {
  description = "Its OpenShift release. A change upgrades the control plane, and then the pools."
  type        = string
  nullable    = false
}

variable "allow_unsupported_upgrade" {
  description = "Permits an upgrade that skips a minor version, or a move to an earlier patch version."
  type        = bool
  default     = null
}

variable "pull_secret" {
  description = "The contents of the pull secret. Set this or pull_secret_name."
  type        = string
  default     = null
  ephemeral   = true
}

variable "pull_secret_name" {
  description = "An existing Secret that holds the pull secret."
  type        = string
  default     = null
}

variable "ssh_public_key" {
  description = "The SSH public key of the nodes' core user."
  type        = string
  default     = null
}

variable "control_plane_availability" {
  description = "\"HighlyAvailable\", the default, or \"SingleReplica\". It cannot change."
  type        = string
  default     = null
}

variable "etcd_storage_class" {
  description = "The storage class of etcd. By default, the management cluster's default. It cannot change."
  type        = string
  default     = null
}

variable "cluster_cidrs" {
  description = "The pods' networks. They cannot change."
  type        = list(string)
  default     = null
}

variable "service_cidrs" {
  description = "The Services' networks. They cannot change."
  type        = list(string)
  default     = null
}

variable "labels" {
  description = "Labels of the HostedCluster."
  type        = map(string)
  default     = null
}

variable "extra_spec" {
  description = "JSON or YAML that is merged into the HostedCluster's spec, such as its OAuth settings."
  type        = string
  default     = null
}

variable "deletion_protection" {
  description = "Makes a plan that would destroy the cluster or one of its pools an error."
  type        = bool
  default     = false
  nullable    = false
}

variable "base_domain" {
  description = "The cluster's domain, less its name. By default, a subdomain of the applications of the cluster that runs the VMs."
  type        = string
  default     = null
}

variable "vm_namespace" {
  description = "To run the VMs on another cluster, their namespace there. It must exist."
  type        = string
  default     = null
}

variable "vm_kubeconfig" {
  description = "The contents of the kubeconfig with which HyperShift manages those VMs. Limit it to their namespace."
  type        = string
  default     = null
  ephemeral   = true
}

variable "node_pools" {
  description = "The node pools. \"default\" is named as the cluster is, and any other <cluster>-<key>. Each takes replicas or autoscaling."
  type = map(object({
    replicas      = optional(number)
    autoscaling   = optional(object({ min = number, max = number }))
    release_image = optional(string)
    auto_repair   = optional(bool)
    node_labels   = optional(map(string))
    taints        = optional(list(object({ key = string, value = optional(string), effect = string })), [])
    memory        = optional(string)
    cores         = optional(number)
    disk_size     = optional(string)
    storage_class = optional(string)
    host_devices  = optional(map(number))
  }))
  default  = { default = { replicas = 2 } }
  nullable = false

  validation {
    condition     = contains(keys(var.node_pools), "default")
    error_message = "node_pools needs the key \"default\". For no nodes in that pool, give it replicas = 0."
  }

  validation {
    condition     = alltrue([for pool in var.node_pools : (pool.replicas == null) != (pool.autoscaling == null)])
    error_message = "Each pool needs either replicas or autoscaling. Check their spelling."
  }
}

variable "timeouts" {
  description = "How long to wait for the cluster, such as \"90m\". By default, an hour."
  type        = object({ create = optional(string), update = optional(string), delete = optional(string) })
  default     = null
}
