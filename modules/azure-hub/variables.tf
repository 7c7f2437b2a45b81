variable "location" {
  description = "The Azure region of what the clusters share."
  type        = string
  nullable    = false
}

variable "resource_group_name" {
  description = "The group for the issuer and the DNS zone. It is created if absent."
  type        = string
  nullable    = false
}

variable "issuer_name" {
  description = "The storage account that publishes the clusters' OIDC issuer. It must be unique in all of Azure."
  type        = string
  nullable    = false
}

variable "namespace" {
  description = "Where the issuer's signing key and the credentials of external-dns are kept. Each cluster gets a copy of the key."
  type        = string
  default     = "azure-credentials"
  nullable    = false
}

variable "external_dns" {
  description = "The zone to create for the clusters' endpoints, and the existing zone that delegates to it. Null for none."
  type = object({
    zone_name                       = string
    parent_zone_name                = string
    parent_zone_resource_group_name = string
  })
  default = null
}

variable "private_link" {
  description = "Whether to prepare for private clusters."
  type        = bool
  default     = false
  nullable    = false
}

variable "private_link_credentials" {
  description = "The contents of the credentials file with which HyperShift makes Private Link services."
  type        = string
  default     = null
  ephemeral   = true
}

variable "tags" {
  description = "Tags of what is made in Azure."
  type        = map(string)
  default     = null
}

variable "deletion_protection" {
  description = "Makes a plan that would destroy the issuer an error."
  type        = bool
  default     = false
  nullable    = false
}
