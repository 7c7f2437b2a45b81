variable "pull_secret" {
  description = "The contents of your OpenShift pull secret."
  type        = string
  ephemeral   = true # keeps it out of plan files
}

# Nodes as KubeVirt virtual machines in the management cluster.
resource "hcp_hosted_cluster" "hc1" {
  name                = "hc1"
  release_image       = "quay.io/openshift-release-dev/ocp-release:4.20.0-multi"
  pull_secret_wo      = var.pull_secret
  deletion_protection = true

  etcd { storage_class = "lvm-immediate" }
  kubevirt {}

  node_pool "default" {
    replicas = 2

    kubevirt {
      memory = "8Gi"
      cores  = 2
    }
  }

  node_pool "batch" {
    autoscaling {
      min = 1
      max = 5
    }

    taint {
      key    = "example.com/batch"
      effect = "NoSchedule"
    }
  }
}

# Nodes on discovered hosts, installed from a mirror.
resource "hcp_hosted_cluster" "edge" {
  name             = "edge"
  release_image    = "mirror.example.com/openshift/release-images:4.20.0-multi"
  pull_secret_name = "mirror-pull-secret"
  base_domain      = "lab.example.com"

  image_mirrors = {
    "quay.io/openshift-release-dev/ocp-v4.0-art-dev" = ["mirror.example.com/openshift/release"]
  }

  # For what has no attribute.
  extra_spec = yamlencode({
    configuration = { operatorhub = { disableAllDefaultSources = true } }
  })

  agent {
    namespace   = "hardware"
    api_address = "hub.lab.example.com"
  }

  node_pool "default" {
    replicas = 3

    agent { label_selector = { rack = "r1" } }
  }
}

variable "sso_secret" {
  description = "The client secret of the cluster's OpenID application."
  type        = string
  ephemeral   = true
}

variable "api_certificate" {
  description = "A certificate for api.example.com, in PEM."
  type        = string
}

variable "api_key" {
  description = "The certificate's private key, in PEM."
  type        = string
  ephemeral   = true
}

# Fixed host names, single sign-on, a certificate and a proxy.
resource "hcp_hosted_cluster" "prod" {
  name           = "prod"
  release_image  = "quay.io/openshift-release-dev/ocp-release:4.20.0-multi"
  pull_secret_wo = var.pull_secret
  channel        = "stable-4.20"
  api_dns_name   = "api.example.com"

  kubevirt {}

  publishing {
    api { hostname = "api.prod.example.com" }
    oauth { hostname = "oauth.prod.example.com" }
    konnectivity { hostname = "konnectivity.prod.example.com" }
    ignition { hostname = "ignition.prod.example.com" }
  }

  identity_provider {
    name = "sso"

    openid {
      issuer           = "https://sso.example.com"
      client_id        = "prod"
      client_secret_wo = var.sso_secret
      extra_scopes     = ["email", "profile"]
      username_claims  = ["preferred_username"]
    }
  }

  api_certificate {
    names          = ["api.example.com"]
    certificate    = var.api_certificate
    private_key_wo = var.api_key
  }

  proxy {
    https_proxy = "http://proxy.example.com:3128"
    no_proxy    = [".example.com", "api.prod.example.com"]
  }

  node_pools = {
    default = { replicas = 3 }
    db = {
      replicas       = 2
      max_surge      = "50%"
      kubelet_config = "maxPods: 500"
      kubevirt       = { memory = "32Gi" }
    }
  }
}
