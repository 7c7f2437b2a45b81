//! A workspace's configuration, and the edits to it.

use std::collections::BTreeSet;

/// The name that every configuration starts with, and that the outsider uses.
pub const NAME: &str = "east";
pub const OTHER_NAME: &str = "west";
pub const ADDRESS: &str = "hcp_hosted_cluster.main";

/// Each edit switches one thing on, or off if it is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Edit {
    Rename,
    /// An immutable setting.
    Fips,
    Label,
    PullSecret,
    GpuPool,
    DbPool,
    AddressPool,
    CreateBeforeDestroy,
    /// The setting spreads from a dependent to the cluster.
    DependentCreatesBeforeDestroy,
    AllowReplace,
    DeletionProtection,
    ForceDestroy,
    AllowClusterChange,
}

/// The edits that are on.
#[derive(Clone, Debug, Default)]
pub struct Settings(BTreeSet<Edit>);

impl Settings {
    pub fn toggle(&mut self, edit: Edit) {
        if !self.0.remove(&edit) {
            self.0.insert(edit);
        }
    }

    pub fn has(&self, edit: Edit) -> bool {
        self.0.contains(&edit)
    }

    pub fn name(&self) -> &'static str {
        if self.has(Edit::Rename) { OTHER_NAME } else { NAME }
    }

    /// The configuration, in which a create or an update may take `patience`.
    pub fn hcl(&self, patience: &str) -> String {
        let when = |edit, text| if self.has(edit) { text } else { "" };
        let create_first = "lifecycle { create_before_destroy = true }";
        let dependent = format!("resource \"terraform_data\" \"next\" {{\n input = {ADDRESS}.id\n{create_first}\n}}");
        let address_pool = crate::hcl::pool(when(Edit::ForceDestroy, "force_destroy = true"));
        let optional = [
            when(Edit::Fips, "fips = true"),
            when(Edit::Label, "labels = { team = \"a\" }"),
            when(Edit::GpuPool, "node_pool \"gpu\" { replicas = 1 }"),
            when(Edit::DbPool, "node_pool \"db\" { replicas = 2 }"),
            when(Edit::AllowReplace, "allow_replace = true"),
            when(Edit::DeletionProtection, "deletion_protection = true"),
            when(Edit::CreateBeforeDestroy, create_first),
        ];
        format!(
            r#"
            provider "hcp" {{
              failure_grace_period = "1s"
              allow_cluster_change = {allow_cluster_change}
              kubernetes {{ config_path = local.kubeconfig }}
            }}

            resource "hcp_hosted_cluster" "main" {{
              name           = "{name}"
              namespace      = local.namespace
              release_image  = local.release_image
              pull_secret_wo = var.pull_secret
              kubevirt {{}}
              timeouts {{
                create = "{patience}"
                update = "{patience}"
                delete = "90s"
              }}
              {optional}
            }}
            {dependent}
            {address_pool}
            "#,
            allow_cluster_change = self.has(Edit::AllowClusterChange),
            name = self.name(),
            optional = optional.join("\n"),
            dependent = when(Edit::DependentCreatesBeforeDestroy, &dependent),
            address_pool = when(Edit::AddressPool, &address_pool),
        )
    }
}
