variable "phase" {
  description = "\"bootstrap\" for the first apply. \"installed\" for the second. If left out, it stays as it was last applied."
  type        = string
  default     = null
}

variable "machine_network" {
  description = "The hosts' network. The default is on loopback, so that the example contacts nothing until you set it."
  type        = string
  default     = "127.0.10.0/24"
}

variable "workers" {
  description = "Each worker's number in the network, by name."
  type        = map(number)
  default     = { worker-1 = 21, worker-2 = 22, worker-3 = 23 }
}

variable "dns_server" {
  description = "Set it once the helper runs on the inventory's files, to have DNS and the load balancer checked."
  type        = object({ address = string, port = optional(number) })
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
}

variable "nfs" {
  description = "An NFS export for the default storage class and the registry's images."
  type        = object({ server = string, path = string })
  default     = null
}
