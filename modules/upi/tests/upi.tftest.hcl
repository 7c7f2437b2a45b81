provider "hcp" {}

provider "hcp" {
  alias = "cluster"
  kubernetes { config_path = "tests/sandbox.kubeconfig" }
}

provider "helm" {
  kubernetes = { config_path = "tests/sandbox.kubeconfig" }
}

variables {
  cluster_name    = "okd"
  base_domain     = "example.test"
  machine_network = "127.0.30.0/24"
  load_balancer   = "127.0.30.9"
  install_disk    = "/dev/xvda"
  base_url        = "http://127.0.30.9:8080/okd"
  pull_secret     = jsonencode({ auths = { "registry.example.test" = { auth = base64encode("user:password") } } })
  settle_time     = "1s"
  nfs             = { server = "127.0.30.8", path = "/export/okd" }
  nfs_chart       = { name = "./tests/chart", version = "1.0.0" }

  hosts = {
    bootstrap = { role = "bootstrap", address = "127.0.30.10" }
    cp-1      = { role = "control-plane", address = "127.0.30.11" }
    cp-2      = { role = "control-plane", address = "127.0.30.12" }
    cp-3      = { role = "control-plane", address = "127.0.30.13" }
  }
}

run "the_first_apply_ends_with_the_bootstrap" {
  assert {
    condition     = upi_bootstrap.this.provisioned && strcontains(output.files["haproxy.cfg"], "127.0.30.10")
    error_message = "The bootstrap host is not behind the load balancer, or has not finished."
  }

  assert {
    condition     = length(helm_release.nfs) == 0 && output.console_url == null
    error_message = "Nothing can be installed before the nodes are ready."
  }
}

run "the_second_completes_the_cluster_and_its_storage" {
  variables {
    phase = "installed"
  }

  assert {
    condition     = !strcontains(output.files["haproxy.cfg"], "127.0.30.10")
    error_message = "The bootstrap host is still behind the load balancer."
  }

  assert {
    condition     = helm_release.nfs[0].status == "deployed" && upi_image_registry.this[0].storage == "pvc"
    error_message = "The registry is not on NFS."
  }
}
