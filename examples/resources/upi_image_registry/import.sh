terraform import upi_image_registry.okd cluster
