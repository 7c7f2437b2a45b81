data "metallb_pool" "api" {
  provider = hcp
  name     = "api"
}

output "free_addresses" {
  value = data.metallb_pool.api.free_addresses
}
