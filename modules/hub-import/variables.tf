variable "name" {
  description = "The cluster's name on the hub."
  type        = string
  nullable    = false
}

variable "cluster_id" {
  description = "The cluster's unique ID. When it changes, the cluster is imported anew."
  type        = string
  nullable    = false
}

variable "kubeconfig" {
  description = "The contents of an administrator's kubeconfig of the cluster. The hub uses it once."
  type        = string
  ephemeral   = true
  nullable    = false
}

variable "labels" {
  description = "Labels of the cluster's entry, by which the hub's policies select it."
  type        = map(string)
  default     = null
}
