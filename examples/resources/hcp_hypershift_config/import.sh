# The namespace and the name of the ConfigMap.
terraform import hcp_hypershift_config.this local-cluster/hypershift-operator-install-flags
