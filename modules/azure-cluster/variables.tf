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

variable "hub" {
  description = "What the clusters of one management cluster share: the output of that name of the azure-hub module."
  type = object({
    oidc_issuer_url     = string
    signing_key_secret  = object({ namespace = string, name = string })
    external_dns_domain = optional(string)
    nat_subnet_id       = optional(string)
  })
  nullable = false
}

variable "location" {
  description = "The Azure region."
  type        = string
  nullable    = false
}

variable "base_domain" {
  description = "An existing public DNS zone. The cluster's domain is <name>.<base_domain>."
  type        = string
  nullable    = false
}

variable "dns_zone_resource_group_name" {
  description = "The group that holds that zone."
  type        = string
  nullable    = false
}

variable "identities_resource_group_name" {
  description = "The group for the cluster's managed identities. It is created if absent."
  type        = string
  nullable    = false
}

variable "infra_id" {
  description = "The ID in the names of the cluster's Azure objects. By default it is derived from the name."
  type        = string
  default     = null
}

variable "resource_group_name" {
  description = "An existing group for everything else. By default, groups are made for the cluster."
  type        = string
  default     = null
}

variable "address_space" {
  description = "The range of the network that is made. By default, 10.0.0.0/16. It cannot change."
  type        = string
  default     = null
}

variable "subnet_prefix" {
  description = "The range of the nodes' subnet, in address_space. By default, 10.0.0.0/24. It cannot change."
  type        = string
  default     = null

  # Two ranges overlap if they are equal when both are cut to the shorter prefix.
  validation {
    condition = var.subnet_prefix == null || alltrue([
      for pair in setproduct(
        [coalesce(var.subnet_prefix, "10.0.0.0/24")],
        concat(coalesce(var.cluster_cidrs, ["10.132.0.0/14"]), coalesce(var.service_cidrs, ["172.31.0.0/16"])),
      ) :
      length(distinct([
        for range in pair : cidrhost("${split("/", range)[0]}/${min([for it in pair : split("/", it)[1]]...)}", 0)
      ])) == 2 if !strcontains(pair[1], ":")
    ])
    error_message = "The nodes' subnet overlaps cluster_cidrs or service_cidrs, which by default are 10.132.0.0/14 and 172.31.0.0/16."
  }
}

variable "linked_zones" {
  description = "The private zones that linked_vnet_ids are linked to. By default, <name>.hypershift.local and the zone of the API's name."
  type        = set(string)
  default     = null
}

variable "vnet_id" {
  description = "An existing virtual network. By default one is made."
  type        = string
  default     = null
}

variable "subnet_id" {
  description = "The nodes' subnet in that network."
  type        = string
  default     = null
}

variable "network_security_group_id" {
  description = "An existing security group. By default one is made."
  type        = string
  default     = null
}

variable "endpoint_access" {
  description = "Who can reach the API server: \"Public\", \"PublicAndPrivate\" or \"Private\"."
  type        = string
  default     = "Public"
  nullable    = false
}

variable "linked_vnet_ids" {
  description = "Further networks that are to resolve a private cluster's names, by the name of the link."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = length(var.linked_vnet_ids) == 0 || var.endpoint_access != "Public"
    error_message = "A public cluster has no private zone to link. Set endpoint_access."
  }
}

variable "tags" {
  description = "Tags of what is made in Azure."
  type        = map(string)
  default     = null
}

variable "node_pools" {
  description = "The node pools. \"default\" is named as the cluster is, and any other <cluster>-<key>. Each takes replicas or autoscaling."
  type = map(object({
    replicas          = optional(number)
    autoscaling       = optional(object({ min = number, max = number }))
    release_image     = optional(string)
    auto_repair       = optional(bool)
    node_labels       = optional(map(string))
    taints            = optional(list(object({ key = string, value = optional(string), effect = string })), [])
    vm_size           = optional(string)
    availability_zone = optional(string)
    disk_size_gib     = optional(number)
    boot_diagnostics  = optional(bool, false)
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
