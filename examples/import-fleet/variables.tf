variable "kubeconfig" {
  description = "The path to the kubeconfig of the management cluster."
  type        = string
  nullable    = false
}

variable "namespace" {
  description = "The namespace of the clusters."
  type        = string
  default     = "clusters"
  nullable    = false
}

variable "clusters" {
  description = "The clusters to take over, by name, as they are today. The pool default is the one named as its cluster, and any other is <cluster>-<key>."
  type = map(object({
    release_image    = string
    pull_secret_name = optional(string)
    node_pools = map(object({
      replicas      = optional(number)
      autoscaling   = optional(object({ min = number, max = number }))
      release_image = optional(string)
    }))
  }))
  default  = {}
  nullable = false
}

variable "deletion_protection" {
  description = "Makes a plan that would destroy one of them an error."
  type        = bool
  default     = true
  nullable    = false
}
