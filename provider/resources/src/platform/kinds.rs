//! The kinds that these resources write or look at.

use engine::kubernetes::Kind;

const OLM: &str = "the Operator Lifecycle Manager, a part of OpenShift";
const OLM_API: &str = "operators.coreos.com/v1alpha1";
pub const SUBSCRIPTION: Kind = Kind::new(OLM_API, "Subscription", "subscriptions").supplied_by(OLM);
pub const INSTALL_PLAN: Kind = Kind::new(OLM_API, "InstallPlan", "installplans");
pub const CLUSTER_SERVICE_VERSION: Kind = Kind::new(OLM_API, "ClusterServiceVersion", "clusterserviceversions");
pub const OPERATOR_GROUP: Kind =
    Kind::new("operators.coreos.com/v1", "OperatorGroup", "operatorgroups").supplied_by(OLM);

pub const MULTI_CLUSTER_HUB: Kind =
    Kind::new("operator.open-cluster-management.io/v1", "MultiClusterHub", "multiclusterhubs")
        .supplied_by("the ACM operator (the package advanced-cluster-management)");
pub const MULTI_CLUSTER_ENGINE: Kind =
    Kind::new("multicluster.openshift.io/v1", "MultiClusterEngine", "multiclusterengines")
        .cluster_wide()
        .supplied_by("the multicluster engine's operator (the package multicluster-engine)");
pub const MANAGED_CLUSTER: Kind =
    Kind::new("cluster.open-cluster-management.io/v1", "ManagedCluster", "managedclusters")
        .cluster_wide()
        .supplied_by("a running multicluster engine (hcp_multicluster_engine or hcp_multicluster_hub)");
pub const KLUSTERLET_ADDON_CONFIG: Kind =
    Kind::new("agent.open-cluster-management.io/v1", "KlusterletAddonConfig", "klusterletaddonconfigs")
        .supplied_by("a running ACM hub (hcp_multicluster_hub)");
pub const CRD: Kind =
    Kind::new("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions").cluster_wide();
pub const DEPLOYMENT: Kind = Kind::new("apps/v1", "Deployment", "deployments");

pub const LVM_CLUSTER: Kind = Kind::new("lvm.topolvm.io/v1alpha1", "LVMCluster", "lvmclusters")
    .supplied_by("the LVM Storage operator (the package lvms-operator)");
pub const PERSISTENT_VOLUME: Kind = Kind::new("v1", "PersistentVolume", "persistentvolumes").cluster_wide();

/// The two API versions differ only in the spec, where the provider writes nothing, so either version works.
pub const HYPER_CONVERGED: Kind = Kind::new("hco.kubevirt.io/v1", "HyperConverged", "hyperconvergeds")
    .or_older("hco.kubevirt.io/v1beta1")
    .supplied_by("the OpenShift Virtualization operator (the package kubevirt-hyperconverged)");
pub const VIRTUAL_MACHINE: Kind = Kind::new("kubevirt.io/v1", "VirtualMachine", "virtualmachines");
pub const VIRTUAL_MACHINE_INSTANCE: Kind =
    Kind::new("kubevirt.io/v1", "VirtualMachineInstance", "virtualmachineinstances");
pub const DATA_VOLUME: Kind = Kind::new("cdi.kubevirt.io/v1beta1", "DataVolume", "datavolumes");

pub const ROUTE: Kind = Kind::new("route.openshift.io/v1", "Route", "routes");
