provider "hcp" {
  kubernetes { config_path = "tests/sandbox.kubeconfig" }
}

variables {
  name       = "tested"
  cluster_id = "first"
  kubeconfig = file("tests/guest.kubeconfig")
}

run "the_cluster_joins" {
  assert {
    condition     = output.name == "tested" && hcp_managed_cluster.this.provisioned
    error_message = "The cluster has not joined."
  }
}

run "a_label_changes_in_place" {
  variables {
    labels = { environment = "staging" }
  }

  assert {
    condition     = hcp_managed_cluster.this.labels.environment == "staging"
    error_message = "The entry lacks its label."
  }
}
