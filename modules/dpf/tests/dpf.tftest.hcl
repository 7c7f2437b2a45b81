provider "hcp" {
  kubernetes { config_path = "tests/sandbox.kubeconfig" }
}

provider "helm" {
  kubernetes = { config_path = "tests/sandbox.kubeconfig" }
}

variables {
  name              = "tested"
  namespace         = "dpf-module"
  base_domain       = "example.test"
  release_image     = "quay.io/openshift-release-dev/ocp-release:4.22.7-multi"
  pull_secret       = jsonencode({ auths = { "registry.example.test" = { auth = base64encode("user:password") } } })
  ssh_public_key    = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g tester"
  virtual_ip        = "192.0.2.200"
  metallb_namespace = "dpf-module"
  chart             = { reference = "./tests/chart", version = "1.0.0" }
}

run "the_operator_is_installed_and_makes_a_cluster" {
  assert {
    condition     = helm_release.operator[0].status == "deployed"
    error_message = "The chart is not installed."
  }

  assert {
    condition     = startswith(output.api_url, "https://") && output.kubeconfig_secret_name == "tested-admin-kubeconfig"
    error_message = "The DPUs have no cluster to join."
  }
}
