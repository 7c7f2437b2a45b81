# Only an inventory with a konvoy block has objects to import. The ID is namespace/cluster_name.
terraform import upi_inventory.demo default/demo
