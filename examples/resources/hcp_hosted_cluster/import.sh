terraform import hcp_hosted_cluster.hc1 clusters/hc1
