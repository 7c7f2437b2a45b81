variable "multicluster" {
  description = "What hosts control planes: \"acm\", the \"engine\" alone, or \"none\" for a cluster that only runs VMs."
  type        = string
  default     = "acm"
  nullable    = false

  validation {
    condition     = contains(["acm", "engine", "none"], var.multicluster)
    error_message = "multicluster must be \"acm\", \"engine\" or \"none\"."
  }
}

variable "virtualization" {
  description = "Whether this cluster runs the VMs, and admits the wildcard routes to their applications."
  type        = bool
  default     = true
  nullable    = false
}

variable "disks" {
  description = "The unused disks that every node gives to LVM Storage. Destroy erases them. Null if the cluster has storage already."
  type        = list(string)
  default     = null
}

variable "api_addresses" {
  description = "Free addresses in the nodes' subnet for the API servers, as ranges or CIDR blocks. An empty list installs MetalLB with no pool, and null leaves it out."
  type        = list(string)
  default     = null
}

variable "operators" {
  description = "Settings of the operators, by package. Without any, an operator follows its default channel in its usual namespace."
  type = map(object({
    channel           = optional(string)
    version           = optional(string)
    namespace         = optional(string)
    catalog           = optional(string)
    catalog_namespace = optional(string)
  }))
  default  = {}
  nullable = false

  validation {
    condition     = alltrue([for package in keys(var.operators) : contains(values(local.packages), package)])
    error_message = "The keys of operators must be among ${join(", ", values(local.packages))}."
  }
}
