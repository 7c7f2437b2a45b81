//! How the well-known packages want to be installed, so that their name is enough.

use schema::Choice;

pub const ACM: &str = "advanced-cluster-management";
pub const COMMUNITY_VIRTUALIZATION: &str = "community-kubevirt-hyperconverged";
pub const LVM_STORAGE: &str = "lvms-operator";
pub const VIRTUALIZATION: &str = "kubevirt-hyperconverged";
pub const MULTICLUSTER_ENGINE: &str = "multicluster-engine";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum InstallMode {
    OwnNamespace,
    AllNamespaces,
}

pub struct Conventions<'a> {
    pub namespace: &'a str,
    pub install_mode: InstallMode,
    /// Its ClusterServiceVersions are named `<stem>.v<version>`.
    pub csv_stem: &'a str,
}

pub fn conventions(package: &str) -> Conventions<'_> {
    use InstallMode::{AllNamespaces, OwnNamespace};
    const HYPERCONVERGED: &str = "kubevirt-hyperconverged-operator";
    let (namespace, install_mode, csv_stem) = match package {
        LVM_STORAGE => ("openshift-lvm-storage", OwnNamespace, package),
        "metallb-operator" => ("metallb-system", AllNamespaces, package),
        MULTICLUSTER_ENGINE => (package, OwnNamespace, package),
        ACM => ("open-cluster-management", OwnNamespace, package),
        VIRTUALIZATION => ("openshift-cnv", OwnNamespace, HYPERCONVERGED),
        COMMUNITY_VIRTUALIZATION => ("kubevirt-hyperconverged", AllNamespaces, HYPERCONVERGED),
        _ => (package, AllNamespaces, package),
    };
    Conventions { namespace, install_mode, csv_stem }
}
