terraform import hcp_lvm_cluster.this openshift-lvm-storage/lvmcluster
