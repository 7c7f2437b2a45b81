# What this module needs on the hub. Each cluster has a namespace of its own there, so these rights span all namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hub-import
rules:
  # Its UID tells this cluster from any other.
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [get]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [create]
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [managedclusters]
    verbs: [get, list, watch, create, patch, delete]
  # The hub's webhook asks for this of whoever sets hubAcceptsClient.
  - apiGroups: [register.open-cluster-management.io]
    resources: [managedclusters/accept]
    verbs: [update]
  # The webhook also asks for this of whoever puts a cluster into a set. Add any set that `labels` names.
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [managedclustersets/join]
    resourceNames: [default]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [auto-import-secret]
    verbs: [get, patch, delete]
  - apiGroups: [agent.open-cluster-management.io]
    resources: [klusterletaddonconfigs]
    verbs: [get, create]
  - apiGroups: [operator.open-cluster-management.io]
    resources: [multiclusterhubs]
    verbs: [list, watch]
