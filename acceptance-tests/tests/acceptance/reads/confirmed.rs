//! Names that the provider reads, and that neither the CRDs nor the recordings hold.

/// A kind, conditions that it has, and the repository and file in which upstream defines or sets them.
#[rustfmt::skip]
pub const CONDITIONS: &[(&str, &[&str], &str)] = &[
    ("HostedCluster", &["ValidAzureKMSConfig"], "openshift/hypershift api/hypershift/v1beta1/hostedcluster_conditions.go"),
    ("NodePool", &["ClusterNetworkCIDRConflict", "ValidMachineTemplate"], "openshift/hypershift api/hypershift/v1beta1/nodepool_conditions.go"),

    ("DPUService", &["ApplicationsReconciled"], "NVIDIA/doca-platform api/dpuservice/v1alpha1/dpuservice_types.go"),
    ("DPUServiceChain", &["ServiceChainSetReconciled"], "NVIDIA/doca-platform api/dpuservice/v1alpha1/dpuservicechain_types.go"),
    ("DPUServiceInterface", &["ServiceInterfaceSetReconciled"], "NVIDIA/doca-platform api/dpuservice/v1alpha1/dpuserviceinterface_types.go"),
    ("DPUServiceIPAM", &["DPUIPAMObjectReconciled"], "NVIDIA/doca-platform api/dpuservice/v1alpha1/dpuserviceipam_types.go"),

    ("HyperConverged", &["Available", "Degraded", "Progressing", "ReconcileComplete"], "kubevirt/hyperconverged-cluster-operator api/v1/hyperconverged_types.go"),
    ("ManagedCluster", &["HubAcceptedManagedCluster"], "open-cluster-management-io/api cluster/v1/types.go"),
    ("MetalLB", &["Available", "Degraded", "Progressing"], "metallb/metallb-operator pkg/status/status.go"),
    ("Subscription", &["BundleUnpackFailed", "BundleUnpacking", "InstallPlanFailed", "InstallPlanMissing", "ResolutionFailed"], "operator-framework/api pkg/operators/v1alpha1/subscription_types.go"),

    ("ClusterVersion", &["Failing"], "openshift/cluster-version-operator pkg/internal/constants.go"),
    ("Config", &["Available", "Degraded", "Progressing"], "openshift/cluster-image-registry-operator pkg/operator/status.go"),
    ("Etcd", &["BootstrapTeardownDegraded", "EtcdBootstrapMemberRemoved", "EtcdRunningInCluster"], "openshift/cluster-etcd-operator pkg/operator/bootstrapteardown/bootstrap_teardown_controller.go"),
    ("IngressController", &["Available"], "openshift/api operator/v1/types_ingresscontroller.go"),

    ("CertificateSigningRequest", &["Approved", "Denied", "Failed"], "k8s.io/api certificates/v1/types.go"),
    ("CustomResourceDefinition", &["Established"], "k8s.io/apiextensions-apiserver pkg/apis/apiextensions/v1/types.go"),
    ("Deployment", &["Available"], "k8s.io/api apps/v1/types.go"),
    ("Node", &["Ready"], "k8s.io/api core/v1/types.go"),
    ("Pod", &["Ready"], "k8s.io/api core/v1/types.go"),
];

/// Where in the provider they are read, the paths, and where they were confirmed or what they are read from.
#[rustfmt::skip]
pub const PATHS: &[(&str, &[&str], &str)] = &[
    // Objects whose schema is not at hand.
    ("resources/hosted/cluster/node_rollouts", &["spec.template.spec.bootstrap.dataSecretName"], "openshift/hypershift hypershift-operator/controllers/nodepool/capi.go"),
    ("resources/platform/", &["routerName", "spec.wildcardPolicy", "status.ingress"], "openshift/api route/v1/types.go"),
    ("resources/upi/", &["spec.mastersSchedulable"], "openshift/api config/v1/types_scheduling.go"),
    ("resources/upi/inventory/", &["address", "spec.hosts", "spec.sshConfig", "spec.sshConfig.privateKeyRef"], "the PreprovisionedInventory in Konvoy's manual"),
    ("resources/azure/", &["installFlagsToAdd", "installFlagsToRemove"], "stolostron/hypershift-addon-operator pkg/install/hypershift.go"),
    ("resources/azure/hypershift_config/", &["versions"], "openshift/hypershift support/supportedversion/version.go"),

    // Not read from an object.
    ("engine/azure/", &["authentication.loginEndpoint", "microsoftGraphResourceId", "resourceManager"], "a cloud's metadata"),
    ("engine/azure/", &["access_token", "error", "expires_on", "oidcToken", "tid"], "replies to a sign-in, error replies, and a token's claims"),
    ("engine/kubernetes/kubeconfig", &["cluster", "clusters", "context.cluster", "context.user", "contexts", "current-context", "user", "users"], "a kubeconfig"),
    ("terraform/", &["manifest.value", "object.value"], "the state of a kubernetes_manifest"),
    ("resources/azure/", &["aadClientSecret", "credentials", "key", "old-key.pub", "password-id"], "the content of Secrets that the provider writes"),
    ("resources/azure/issuer/", &["e", "kid", "n"], "a JSON web key"),
    ("resources/hosted/access/", &["kubeconfig", "password"], "the entries of HyperShift's Secrets"),
    ("resources/hosted/access/", &["clusters.0.cluster.certificate-authority-data", "clusters.0.cluster.server"], "a kubeconfig"),
    ("resources/hosted/access/", &["users.0.user.client-certificate-data", "users.0.user.client-key-data"], "a kubeconfig"),
    ("resources/hosted/cluster/publishing", &["api", "ignition", "konnectivity", "oauth"], "the blocks in `publishing`"),
    ("resources/hosted/pool/node_config", &["kubeletConfig", "tuning"], "the content of ConfigMaps that the provider writes"),
    ("resources/hosted/releases", &["publisher"], "an attribute of the block `image`"),
    ("resources/metallb/", &["default.next-hops"], "the gateway annotation of OVN-Kubernetes"),
    ("resources/platform/multicluster/", &["hypershift"], "a key of the attribute `components`"),
    ("resources/upi/boot_images", &["architectures", "artifacts.metal.formats", "disk", "initramfs", "iso", "kernel", "location", "pxe", "rootfs"], "CoreOS stream metadata"),
    ("resources/architecture", &["aarch64", "ppc64le", "s390x"], "the architectures in CoreOS stream metadata"),
    ("resources/upi/site", &["bootstrap", "master", "worker"], "the installer's files"),
    ("resources/upi/worker_media", &["ignition.config.merge", "ignition.security.tls.certificateAuthorities", "ignition.version", "source", "userData"], "the Ignition file in the machine config operator's Secret"),
    ("resources/upi/ignition/", &["bootstrap", "master", "metadata.json", "worker"], "the installer's files"),
    ("resources/upi/ignition/", &["auths"], "a pull secret"),
    ("engine/values/", &["auth", "auths", "credsStore", "identitytoken", "password"], "a pull secret"),
];
