# Every hosted cluster, by environment. A cluster's own setting replaces its environment's default, which replaces the
# file's. Removing a cluster from this file destroys it.

defaults:
  namespace: clusters
  release_image: quay.io/openshift-release-dev/ocp-release:4.18.28-multi
  node_pools:
    default: { replicas: 2, memory: 8Gi, cores: 2 }

environments:
  dev:
    context: lab # the management cluster, as a context of your kubeconfig. By default, the environment's name
    defaults:
      release_image: quay.io/openshift-release-dev/ocp-release:4.19.10-multi
      control_plane_availability: SingleReplica
    clusters:
      shop-dev:
      search-dev:
        node_pools:
          default: { replicas: 1, memory: 16Gi, cores: 4 }

  staging:
    clusters:
      shop-staging:

  production:
    defaults:
      deletion_protection: true
    clusters:
      shop:
        labels: { team: shop }
        node_pools:
          default: { replicas: 3, memory: 16Gi, cores: 4, auto_repair: true }
          batch:
            autoscaling: { min: 1, max: 6 }
            memory: 32Gi
            taints:
              - { key: workload, value: batch, effect: NoSchedule }
