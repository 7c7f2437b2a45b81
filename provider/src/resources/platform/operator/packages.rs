//! How the well-known packages want to be installed, so that their name is enough.

use tfplugin::Choice;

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
        "lvms-operator" => ("openshift-lvm-storage", OwnNamespace, package),
        "metallb-operator" => ("metallb-system", AllNamespaces, package),
        MULTICLUSTER_ENGINE => (package, OwnNamespace, package),
        "advanced-cluster-management" => ("open-cluster-management", OwnNamespace, package),
        "kubevirt-hyperconverged" => ("openshift-cnv", OwnNamespace, HYPERCONVERGED),
        "community-kubevirt-hyperconverged" => ("kubevirt-hyperconverged", AllNamespaces, HYPERCONVERGED),
        _ => (package, AllNamespaces, package),
    };
    Conventions { namespace, install_mode, csv_stem }
}
