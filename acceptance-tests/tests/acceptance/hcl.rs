//! The two resources that most tests start from.

pub const CLUSTER: &str = "hcp_hosted_cluster.hc";
pub const POOL: &str = "metallb_pool.api";

/// A KubeVirt cluster named `hc`, with `more` attributes and blocks. It has no node pool unless they give it one.
pub fn cluster(more: &str) -> String {
    named_cluster("hc", more)
}

pub fn named_cluster(name: &str, more: &str) -> String {
    format!(
        r#"
        resource "hcp_hosted_cluster" "{name}" {{
          name           = "{name}"
          namespace      = local.namespace
          release_image  = local.release_image
          pull_secret_wo = var.pull_secret
          kubevirt {{}}
          {more}
        }}
        "#
    )
}

/// For [`cluster`]: a node pool, which is named as the cluster is.
pub const WORKERS: &str = "node_pool \"default\" { replicas = 2 }\n";

/// An address pool named `api`, of the first sixteen addresses of the test's subnet.
pub fn pool(more: &str) -> String {
    named_pool("api", r#"["${local.subnet}.0/28"]"#, more)
}

pub fn named_pool(name: &str, addresses: &str, more: &str) -> String {
    format!(
        r#"
        resource "metallb_pool" "{name}" {{
          provider  = hcp
          name      = "{name}"
          namespace = local.namespace
          addresses = {addresses}
          {more}
        }}
        "#
    )
}

/// A provider block whose `kubernetes` block holds `settings`.
pub fn provider(settings: &str) -> String {
    format!("provider \"hcp\" {{\n kubernetes {{\n{settings}\n}}\n}}\n")
}
