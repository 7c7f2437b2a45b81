# One pod, on a ReadWriteOnce claim that exists in openshift-image-registry.
resource "upi_image_registry" "okd" {
  provider         = hcp
  storage          = "pvc"
  claim            = "registry"
  rollout_strategy = "Recreate"
}
