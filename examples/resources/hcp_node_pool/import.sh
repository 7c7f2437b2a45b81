terraform import hcp_node_pool.gpu clusters/hc1-gpu
