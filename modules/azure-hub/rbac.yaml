# What this module needs. Whoever may write the add-on's flags decides how HyperShift is installed, so bind it with care.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: azure-hub
rules:
  # Its UID tells this cluster from any other.
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [get]
  # A create cannot be limited by name.
  - apiGroups: [""]
    resources: [namespaces, secrets, configmaps]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames:
      - demooidc-signing-key # <issuer_name>-signing-key
      - external-dns
      - hypershift-operator-external-dns-credentials
      - hypershift-operator-azure-credentials
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [hypershift-operator-install-flags]
    verbs: [get, list, watch, patch, delete]
  # To refuse Private Link on a HyperShift that is too old for it.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [supported-versions]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [operator, external-dns]
    verbs: [get, list, watch]
  - apiGroups: [config.openshift.io]
    resources: [infrastructures]
    verbs: [get]
  # To refuse to remove what a cluster still uses.
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedclusters]
    verbs: [list, watch]
