terraform import dpf_cluster.dpu dpf-operator-system/dpf-hosted
