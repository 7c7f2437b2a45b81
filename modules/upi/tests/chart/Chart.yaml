apiVersion: v2
name: nfs
description: Stands in for the NFS provisioner, with its storage class alone.
version: 1.0.0
