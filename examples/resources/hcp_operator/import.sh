# The namespace and the name of the Subscription.
terraform import hcp_operator.lvms openshift-lvm-storage/lvms-operator
