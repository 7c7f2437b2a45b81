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
  base_url        = "http://127.0.30.9:8081/okd"
  pull_secret     = jsonencode({ auths = { "registry.example.test" = { auth = base64encode("user:password") } } })
  settle_time     = "1s"
  nfs             = { server = "127.0.30.8", path = "/export/okd" }
  nfs_chart       = { name = "./tests/chart", version = "1.0.0" }

  gateway           = "127.0.30.1"
  dns_servers       = ["127.0.30.9"]
  addressing        = "static"
  pxe               = true
  web_port          = 8081
  architecture      = "arm64"
  subnets           = [{ cidr = "127.0.31.0/24", gateway = "127.0.31.1" }]
  proxy             = { https_proxy = "http://proxy.example.test:3128" }
  proxy_credentials = "robot:password"
  image_mirrors     = { "quay.io/okd" = ["mirror.example.test/okd"] }

  hosts = {
    bootstrap = { role = "bootstrap", address = "127.0.30.10", mac = "52:54:00:00:00:10", interface = "eno1", vlan = 30 }
    cp-1      = { role = "control-plane", address = "127.0.30.11", mac = "52:54:00:00:00:11", interface = "eno1", vlan = 30 }
    cp-2      = { role = "control-plane", address = "127.0.30.12", mac = "52:54:00:00:00:12", interface = "eno1", vlan = 30 }
    cp-3      = { role = "control-plane", address = "127.0.30.13", mac = "52:54:00:00:00:13", interface = "eno1", vlan = 30 }
  }
}

run "the_first_apply_ends_with_the_bootstrap" {
  assert {
    condition     = upi_bootstrap.this.provisioned && strcontains(output.files["haproxy.cfg"], "127.0.30.10")
    error_message = "The bootstrap host is not behind the load balancer, or has not finished."
  }

  assert {
    condition = alltrue([
      strcontains(output.files["firewalld.xml"], "\"8081\""),
      strcontains(output.files["kea-dhcp4.conf"], "127.0.31.0/24"),
      strcontains(output.files["install-config.yaml"], "proxy.example.test"),
      strcontains(output.files["install-config.yaml"], "mirror.example.test"),
      strcontains(output.web_files["ipxe/cp-1.ipxe"], ":eno1.30:none"),
      strcontains(output.pxe_images.kernel, "aarch64"),
    ])
    error_message = "A setting of the site did not reach its file."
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
