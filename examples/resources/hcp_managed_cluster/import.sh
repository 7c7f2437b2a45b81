# Destroy then only forgets the entry, unless you set detach_on_destroy.
terraform import hcp_managed_cluster.edge edge
