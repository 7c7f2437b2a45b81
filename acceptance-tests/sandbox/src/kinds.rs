//! The table of kinds. A custom kind's CRD is upstream's `crds/<plural>.yaml`, or else is generated from its row.

/// A kind of API object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Kind {
    pub api_version: &'static str,
    pub name: &'static str,
    pub plural: &'static str,
    pub scope: Scope,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scope {
    Cluster,
    Namespaced,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Origin {
    BuiltIn,
    Custom,
    /// A custom kind with no `status` subresource.
    CustomWithoutStatus,
}

impl Kind {
    /// The row for an object, or for an owner reference.
    pub fn of(object: &serde_json::Value) -> Option<Self> {
        ALL.iter().copied().find(|kind| object["kind"] == kind.name && object["apiVersion"] == kind.api_version)
    }

    pub fn group(self) -> &'static str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    pub fn version(self) -> &'static str {
        self.api_version.split_once('/').map_or(self.api_version, |(_, version)| version)
    }

    /// The URL path of the objects in `namespace`, or in all namespaces if that is empty.
    pub fn path(self, namespace: &str) -> String {
        let root = if self.group().is_empty() { "api" } else { "apis" };
        if self.scope == Scope::Cluster || namespace.is_empty() {
            format!("/{root}/{}/{}", self.api_version, self.plural)
        } else {
            format!("/{root}/{}/namespaces/{namespace}/{}", self.api_version, self.plural)
        }
    }
}

macro_rules! kinds {
    ($($constant:ident: $api_version:literal $name:literal $plural:literal $scope:ident $origin:ident;)*) => {
        $(pub const $constant: Kind = Kind {
            api_version: $api_version,
            name: $name,
            plural: $plural,
            scope: Scope::$scope,
            origin: Origin::$origin,
        };)*

        pub const ALL: &[Kind] = &[$($constant),*];
    };
}

/// The custom kinds whose CRD is generated even when upstream's CRDs are at hand. For any other, a missing file is an error.
pub const SCHEMALESS: &[Kind] = &[
    // No CRD is published.
    PREPROVISIONED_INVENTORY,
    // The sandbox's own.
    SAMPLE,
    // Their CRDs are not among those that `make upstream` downloads.
    DATA_VOLUME,
    ETCD,
    KLUSTERLET_ADDON_CONFIG,
    MACHINE_DEPLOYMENT,
    MACHINE_SET,
    ROUTE,
    VIRTUAL_MACHINE,
];

kinds! {
    // Built into Kubernetes.
    CERTIFICATE_SIGNING_REQUEST: "certificates.k8s.io/v1" "CertificateSigningRequest" "certificatesigningrequests" Cluster BuiltIn;
    CLUSTER_ROLE: "rbac.authorization.k8s.io/v1" "ClusterRole" "clusterroles" Cluster BuiltIn;
    CLUSTER_ROLE_BINDING: "rbac.authorization.k8s.io/v1" "ClusterRoleBinding" "clusterrolebindings" Cluster BuiltIn;
    CONFIG_MAP: "v1" "ConfigMap" "configmaps" Namespaced BuiltIn;
    CRD: "apiextensions.k8s.io/v1" "CustomResourceDefinition" "customresourcedefinitions" Cluster BuiltIn;
    DAEMON_SET: "apps/v1" "DaemonSet" "daemonsets" Namespaced BuiltIn;
    DEPLOYMENT: "apps/v1" "Deployment" "deployments" Namespaced BuiltIn;
    NAMESPACE: "v1" "Namespace" "namespaces" Cluster BuiltIn;
    NODE: "v1" "Node" "nodes" Cluster BuiltIn;
    PERSISTENT_VOLUME: "v1" "PersistentVolume" "persistentvolumes" Cluster BuiltIn;
    PERSISTENT_VOLUME_CLAIM: "v1" "PersistentVolumeClaim" "persistentvolumeclaims" Namespaced BuiltIn;
    POD: "v1" "Pod" "pods" Namespaced BuiltIn;
    ROLE: "rbac.authorization.k8s.io/v1" "Role" "roles" Namespaced BuiltIn;
    ROLE_BINDING: "rbac.authorization.k8s.io/v1" "RoleBinding" "rolebindings" Namespaced BuiltIn;
    SECRET: "v1" "Secret" "secrets" Namespaced BuiltIn;
    SERVICE: "v1" "Service" "services" Namespaced BuiltIn;
    SERVICE_ACCOUNT: "v1" "ServiceAccount" "serviceaccounts" Namespaced BuiltIn;
    STORAGE_CLASS: "storage.k8s.io/v1" "StorageClass" "storageclasses" Cluster BuiltIn;
    VALIDATING_WEBHOOKS: "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "validatingwebhookconfigurations" Cluster BuiltIn;

    // HyperShift.
    AZURE_PRIVATE_LINK_SERVICE: "hypershift.openshift.io/v1beta1" "AzurePrivateLinkService" "azureprivatelinkservices" Namespaced Custom;
    HOSTED_CLUSTER: "hypershift.openshift.io/v1beta1" "HostedCluster" "hostedclusters" Namespaced Custom;
    MACHINE_DEPLOYMENT: "cluster.x-k8s.io/v1beta1" "MachineDeployment" "machinedeployments" Namespaced Custom;
    MACHINE_SET: "cluster.x-k8s.io/v1beta1" "MachineSet" "machinesets" Namespaced Custom;
    NODE_POOL: "hypershift.openshift.io/v1beta1" "NodePool" "nodepools" Namespaced Custom;

    // MetalLB.
    BFD_PROFILE: "metallb.io/v1beta1" "BFDProfile" "bfdprofiles" Namespaced Custom;
    BGP_ADVERTISEMENT: "metallb.io/v1beta1" "BGPAdvertisement" "bgpadvertisements" Namespaced Custom;
    BGP_PEER: "metallb.io/v1beta2" "BGPPeer" "bgppeers" Namespaced Custom;
    COMMUNITY: "metallb.io/v1beta1" "Community" "communities" Namespaced Custom;
    CONFIGURATION_STATE: "metallb.io/v1beta1" "ConfigurationState" "configurationstates" Namespaced Custom;
    IP_ADDRESS_POOL: "metallb.io/v1beta1" "IPAddressPool" "ipaddresspools" Namespaced Custom;
    L2_ADVERTISEMENT: "metallb.io/v1beta1" "L2Advertisement" "l2advertisements" Namespaced Custom;
    METALLB: "metallb.io/v1beta1" "MetalLB" "metallbs" Namespaced Custom;
    SERVICE_L2_STATUS: "metallb.io/v1beta1" "ServiceL2Status" "servicel2statuses" Namespaced Custom;

    // OLM.
    CATALOG_SOURCE: "operators.coreos.com/v1alpha1" "CatalogSource" "catalogsources" Namespaced Custom;
    CLUSTER_SERVICE_VERSION: "operators.coreos.com/v1alpha1" "ClusterServiceVersion" "clusterserviceversions" Namespaced Custom;
    INSTALL_PLAN: "operators.coreos.com/v1alpha1" "InstallPlan" "installplans" Namespaced Custom;
    OPERATOR_GROUP: "operators.coreos.com/v1" "OperatorGroup" "operatorgroups" Namespaced Custom;
    SAMPLE: "sandbox.test/v1" "Sample" "samples" Namespaced Custom;
    SUBSCRIPTION: "operators.coreos.com/v1alpha1" "Subscription" "subscriptions" Namespaced Custom;

    // OpenShift.
    CLUSTER_OPERATOR: "config.openshift.io/v1" "ClusterOperator" "clusteroperators" Cluster Custom;
    CLUSTER_VERSION: "config.openshift.io/v1" "ClusterVersion" "clusterversions" Cluster Custom;
    ETCD: "operator.openshift.io/v1" "Etcd" "etcds" Cluster Custom;
    IMAGE_REGISTRY_CONFIG: "imageregistry.operator.openshift.io/v1" "Config" "configs" Cluster Custom;
    INFRASTRUCTURE: "config.openshift.io/v1" "Infrastructure" "infrastructures" Cluster Custom;
    INGRESS_CONTROLLER: "operator.openshift.io/v1" "IngressController" "ingresscontrollers" Namespaced Custom;
    NETWORK: "config.openshift.io/v1" "Network" "networks" Cluster CustomWithoutStatus;
    ROUTE: "route.openshift.io/v1" "Route" "routes" Namespaced CustomWithoutStatus;
    SCHEDULER: "config.openshift.io/v1" "Scheduler" "schedulers" Cluster Custom;

    // The management cluster's operators.
    DATA_VOLUME: "cdi.kubevirt.io/v1beta1" "DataVolume" "datavolumes" Namespaced Custom;
    HYPER_CONVERGED: "hco.kubevirt.io/v1" "HyperConverged" "hyperconvergeds" Namespaced Custom;
    KLUSTERLET_ADDON_CONFIG: "agent.open-cluster-management.io/v1" "KlusterletAddonConfig" "klusterletaddonconfigs" Namespaced Custom;
    LVM_CLUSTER: "lvm.topolvm.io/v1alpha1" "LVMCluster" "lvmclusters" Namespaced Custom;
    MANAGED_CLUSTER: "cluster.open-cluster-management.io/v1" "ManagedCluster" "managedclusters" Cluster Custom;
    MULTI_CLUSTER_ENGINE: "multicluster.openshift.io/v1" "MultiClusterEngine" "multiclusterengines" Cluster Custom;
    MULTI_CLUSTER_HUB: "operator.open-cluster-management.io/v1" "MultiClusterHub" "multiclusterhubs" Namespaced Custom;
    VIRTUAL_MACHINE: "kubevirt.io/v1" "VirtualMachine" "virtualmachines" Namespaced Custom;

    // Konvoy.
    PREPROVISIONED_INVENTORY: "infrastructure.cluster.konvoy.d2iq.io/v1alpha1" "PreprovisionedInventory" "preprovisionedinventories" Namespaced Custom;

    // DPF.
    DPF_PROVISIONER: "provisioning.dpu.hcp.io/v1alpha1" "DPFHCPProvisioner" "dpfhcpprovisioners" Namespaced Custom;
    DPF_PROVISIONER_CONFIG: "provisioning.dpu.hcp.io/v1alpha1" "DPFHCPProvisionerConfig" "dpfhcpprovisionerconfigs" Cluster CustomWithoutStatus;
    DPU_CLUSTER: "provisioning.dpu.nvidia.com/v1alpha1" "DPUCluster" "dpuclusters" Namespaced Custom;
    DPU_DEPLOYMENT: "svc.dpu.nvidia.com/v1alpha1" "DPUDeployment" "dpudeployments" Namespaced Custom;
    DPU_FLAVOR: "provisioning.dpu.nvidia.com/v1alpha1" "DPUFlavor" "dpuflavors" Namespaced CustomWithoutStatus;
    DPU_SERVICE: "svc.dpu.nvidia.com/v1alpha1" "DPUService" "dpuservices" Namespaced Custom;
    DPU_SERVICE_CHAIN: "svc.dpu.nvidia.com/v1alpha1" "DPUServiceChain" "dpuservicechains" Namespaced Custom;
    DPU_SERVICE_INTERFACE: "svc.dpu.nvidia.com/v1alpha1" "DPUServiceInterface" "dpuserviceinterfaces" Namespaced Custom;
    DPU_SERVICE_IPAM: "svc.dpu.nvidia.com/v1alpha1" "DPUServiceIPAM" "dpuserviceipams" Namespaced Custom;
}
