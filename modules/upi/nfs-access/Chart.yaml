apiVersion: v2
name: nfs-access
description: Lets one service account use the hostmount-anyuid security context constraint.
version: 1.0.0
