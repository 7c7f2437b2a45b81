//! What `redhat-operators` offers. The versions are made up.

use crate::kinds::*;
use crate::stand_ins::multicluster::{engine, hub};
use crate::stand_ins::{lvm_storage, metallb, virtualization};
use crate::{Kind, StandIn};

pub const NAME: &str = "redhat-operators";
pub const NAMESPACE: &str = "openshift-marketplace";

pub const OWN_NAMESPACE: &str = "OwnNamespace";
pub const ALL_NAMESPACES: &str = "AllNamespaces";

pub struct Package {
    pub name: &'static str,
    /// Its CSVs are named `<stem>.v<version>`.
    pub stem: &'static str,
    /// The default channel comes first. Each version replaces the one before it.
    pub channels: &'static [(&'static str, &'static [&'static str])],
    pub install_modes: &'static [&'static str],
    /// The kinds that its CSV lists as owned.
    pub owned: &'static [Kind],
    /// The further CRDs that upstream's CSV owns, with kind and version. The sandbox does not serve them, but an
    /// uninstall needs the right to list them.
    pub also_owned: &'static [(&'static str, &'static str, &'static str)],
    /// What is installed with it.
    pub stand_in: &'static StandIn,
}

/// An operator that does nothing, for tests of OLM alone.
const SAMPLE_OPERATOR: Package = Package {
    name: "sample-operator",
    stem: "sample-operator",
    channels: &[("stable", &["1.0.0", "1.1.0", "1.2.0"]), ("fast", &["1.2.0", "2.0.0"])],
    install_modes: &[OWN_NAMESPACE, ALL_NAMESPACES],
    owned: &[SAMPLE],
    also_owned: &[],
    stand_in: &StandIn { name: "sample operator", kinds: &[SAMPLE], start: |_| Ok(()) },
};

const PACKAGES: &[Package] = &[
    SAMPLE_OPERATOR,
    Package {
        name: "other-operator",
        stem: "other-operator",
        install_modes: &[OWN_NAMESPACE],
        owned: &[],
        ..SAMPLE_OPERATOR
    },
    Package {
        name: "metallb-operator",
        stem: "metallb-operator",
        channels: &[("stable", &["4.20.0-202510010000", "4.20.0-202511010000"])],
        install_modes: &[ALL_NAMESPACES],
        owned: metallb::STAND_IN.kinds,
        also_owned: &[
            ("servicebgpstatuses.metallb.io", "ServiceBGPStatus", "v1beta1"),
            ("bgpsessionstates.frrk8s.metallb.io", "BGPSessionState", "v1beta1"),
            ("frrconfigurations.frrk8s.metallb.io", "FRRConfiguration", "v1beta1"),
            ("frrnodestates.frrk8s.metallb.io", "FRRNodeState", "v1beta1"),
        ],
        stand_in: &metallb::STAND_IN,
    },
    Package {
        name: lvm_storage::PACKAGE,
        stem: lvm_storage::PACKAGE,
        channels: &[("stable-4.20", &["4.20.0", "4.20.1"]), ("stable-4.21", &["4.21.0"])],
        install_modes: &[OWN_NAMESPACE],
        owned: &[LVM_CLUSTER],
        also_owned: &[
            ("logicalvolumes.topolvm.io", "LogicalVolume", "v1"),
            ("lvmvolumegroups.lvm.topolvm.io", "LVMVolumeGroup", "v1alpha1"),
            ("lvmvolumegroupnodestatuses.lvm.topolvm.io", "LVMVolumeGroupNodeStatus", "v1alpha1"),
        ],
        stand_in: &lvm_storage::STAND_IN,
    },
    Package {
        name: virtualization::PACKAGE,
        stem: "kubevirt-hyperconverged-operator",
        channels: &[("stable", &["4.20.0", "4.20.1"])],
        install_modes: &[OWN_NAMESPACE],
        owned: &[HYPER_CONVERGED],
        also_owned: &[
            ("kubevirts.kubevirt.io", "KubeVirt", "v1"),
            ("aaqs.aaq.kubevirt.io", "AAQ", "v1alpha1"),
            ("cdis.cdi.kubevirt.io", "CDI", "v1beta1"),
            ("filerestoreoperators.filerestore.kubevirt.io", "FileRestoreOperator", "v1alpha1"),
            ("hostpathprovisioners.hostpathprovisioner.kubevirt.io", "HostPathProvisioner", "v1beta1"),
            ("inflightoperations.ifo.kubevirt.io", "InFlightOperation", "v1alpha1"),
            ("migcontrollers.migrations.kubevirt.io", "MigController", "v1alpha1"),
            ("networkaddonsconfigs.networkaddonsoperator.network.kubevirt.io", "NetworkAddonsConfig", "v1"),
            ("ssps.ssp.kubevirt.io", "SSP", "v1beta3"),
        ],
        stand_in: &virtualization::STAND_IN,
    },
    Package {
        name: engine::PACKAGE,
        stem: engine::PACKAGE,
        channels: &[("stable-2.10", &["2.10.0"]), ("stable-2.11", &["2.11.0"])],
        install_modes: &[OWN_NAMESPACE],
        owned: &[MULTI_CLUSTER_ENGINE],
        also_owned: &[],
        stand_in: &engine::STAND_IN,
    },
    Package {
        name: hub::PACKAGE,
        stem: hub::PACKAGE,
        channels: &[("release-2.15", &["2.15.0"]), ("release-2.16", &["2.16.0"])],
        install_modes: &[OWN_NAMESPACE],
        owned: &[MULTI_CLUSTER_HUB],
        also_owned: &[],
        stand_in: &hub::STAND_IN,
    },
];

pub fn package(name: &str) -> Option<&'static Package> {
    PACKAGES.iter().find(|package| package.name == name)
}

/// The package of a CSV, and its version.
pub fn bundle(csv: &str) -> Option<(&'static Package, &str)> {
    let (stem, version) = csv.split_once(".v")?;
    Some((PACKAGES.iter().find(|package| package.stem == stem)?, version))
}

impl Package {
    /// The CSVs of a channel, oldest first. The empty name is the default channel.
    pub fn channel(&self, name: &str) -> Option<Vec<String>> {
        let (_, versions) = self.channels.iter().find(|(channel, _)| name.is_empty() || *channel == name)?;
        Some(versions.iter().map(|version| format!("{}.v{version}", self.stem)).collect())
    }
}
