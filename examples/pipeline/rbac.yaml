# The least that a pipeline needs to create, change and destroy hosted clusters in the namespace clusters, which must exist.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: pipeline
  namespace: clusters
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: hosted-clusters
  namespace: clusters
rules:
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedclusters, nodepools]
    verbs: [get, list, watch, create, patch, delete]
  # The pull secret, the etcd key, and the copy of the issuer's signing key.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: hosted-clusters
  namespace: clusters
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: hosted-clusters
subjects:
  - kind: ServiceAccount
    name: pipeline
    namespace: clusters
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hosted-clusters
rules:
  # Its UID tells this cluster from any other.
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [get]
  # To refuse to delete identities or a network that any cluster still uses.
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedclusters]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hosted-clusters
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: hosted-clusters
subjects:
  - kind: ServiceAccount
    name: pipeline
    namespace: clusters
---
# For Azure only. The name is that of the hub's signing_key_secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: signing-key
  namespace: azure-credentials
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [demooidc-signing-key]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: signing-key
  namespace: azure-credentials
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: signing-key
subjects:
  - kind: ServiceAccount
    name: pipeline
    namespace: clusters
