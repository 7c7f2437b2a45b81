provider "hcp" {
  kubernetes { config_path = "tests/sandbox.kubeconfig" }
}

variables {
  disks         = ["/dev/sdb"]
  api_addresses = ["192.0.2.205-192.0.2.215"]
  operators     = { lvms-operator = { version = "4.20.0" } }
}

run "a_misspelt_package_is_refused" {
  command = plan

  variables {
    operators = { lvm-operator = { version = "4.20.0" } }
  }

  expect_failures = [var.operators]
}

run "one_cluster_gets_every_product" {
  assert {
    condition     = keys(output.operator_versions) == ["advanced-cluster-management", "kubevirt-hyperconverged", "lvms-operator", "metallb-operator"]
    error_message = "ACM brings its own engine, so these four operators are all that is needed."
  }

  assert {
    condition     = output.operator_versions["lvms-operator"] == "4.20.0"
    error_message = "The pinned operator is at another version."
  }

  assert {
    condition     = output.storage_class == "lvm-immediate"
    error_message = "VMs need the class that binds at once."
  }
}

run "settings_change_in_place" {
  variables {
    api_addresses = ["192.0.2.205-192.0.2.225"]
    disks         = ["/dev/sdb", "/dev/sdc"]
    operators     = { lvms-operator = { version = "4.20.1" } }
  }

  assert {
    condition     = output.operator_versions["lvms-operator"] == "4.20.1"
    error_message = "The operator was not upgraded."
  }
}
