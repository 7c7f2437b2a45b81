# What this module needs. Whoever may create a Subscription can install any operator, so bind it as you would cluster-admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubevirt-hub
rules:
  # Its UID tells this cluster from any other.
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [get]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [create]
  # hcp_operator
  - apiGroups: [operators.coreos.com]
    resources: [subscriptions]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [operators.coreos.com]
    resources: [operatorgroups]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [operators.coreos.com]
    resources: [installplans]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [operators.coreos.com]
    resources: [clusterserviceversions]
    verbs: [get, list, watch, delete]
  # The products
  - apiGroups: [lvm.topolvm.io]
    resources: [lvmclusters]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [metallb.io]
    resources: [metallbs, ipaddresspools, l2advertisements, bgpadvertisements]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [hco.kubevirt.io]
    resources: [hyperconvergeds]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [operator.open-cluster-management.io]
    resources: [multiclusterhubs]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [multicluster.openshift.io]
    resources: [multiclusterengines]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [operator.openshift.io]
    resources: [ingresscontrollers]
    resourceNames: [default]
    verbs: [get, list, watch, patch]
  # To wait for HyperShift's operator and its CRDs
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [operator]
    verbs: [get, list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch]
  # To refuse to remove what is in use
  - apiGroups: [""]
    resources: [persistentvolumes, services]
    verbs: [list, watch]
  - apiGroups: [route.openshift.io]
    resources: [routes]
    verbs: [list, watch]
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedclusters, nodepools]
    verbs: [list, watch]
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [managedclusters]
    verbs: [list, watch]
  - apiGroups: [kubevirt.io]
    resources: [virtualmachines, virtualmachineinstances]
    verbs: [list, watch]
  - apiGroups: [cdi.kubevirt.io]
    resources: [datavolumes]
    verbs: [list, watch]
  # An uninstall looks at every kind that the operator's CSV owns
  - apiGroups:
      # LVM Storage
      - lvm.topolvm.io
      - topolvm.io
      # MetalLB
      - frrk8s.metallb.io
      - metallb.io
      # Virtualization
      - aaq.kubevirt.io
      - filerestore.kubevirt.io
      - hostpathprovisioner.kubevirt.io
      - ifo.kubevirt.io
      - migrations.kubevirt.io
      - networkaddonsoperator.network.kubevirt.io
      - ssp.kubevirt.io
    resources: ["*"]
    verbs: [list, watch]
  - apiGroups: [kubevirt.io]
    resources: [kubevirts]
    verbs: [list, watch]
  - apiGroups: [cdi.kubevirt.io]
    resources: [cdis]
    verbs: [list, watch]
