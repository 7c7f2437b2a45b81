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

variable "signing_key_secret_name" {
  description = "The Secret that holds the signing key. By default, <issuer_name>-signing-key. If it does not exist, a new key is generated into it."
  type        = string
  default     = null
}

variable "public_keys" {
  description = "Further public keys to publish. While you rotate the signing key, list the previous public key here."
  type        = list(string)
  default     = null
}

variable "external_dns" {
  description = "The zone to create for the clusters' endpoints, and the existing zone that delegates to it. Null for none."
  type = object({
    zone_name                       = string
    parent_zone_name                = string
    parent_zone_resource_group_name = string
    secret_name                     = optional(string, "external-dns")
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

variable "private_link_identity" {
  description = "A managed identity that trusts the service account hypershift/operator, in place of private_link_credentials."
  type        = object({ client_id = string, subscription_id = string })
  default     = null
}

variable "nat_subnet" {
  description = "The subnet for Private Link's NAT addresses. With create = false no subnet is made: clusters then use id, or else HyperShift makes a subnet for each."
  type = object({
    create         = optional(bool, true)
    id             = optional(string)
    name           = optional(string, "pls-nat")
    vnet_id        = optional(string)
    address_prefix = optional(string)
  })
  default  = {}
  nullable = false

  validation {
    condition     = var.nat_subnet.id == null || !var.nat_subnet.create
    error_message = "id names a subnet that exists, so set create = false."
  }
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
