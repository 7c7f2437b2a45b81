apiVersion: v2
name: empty
description: Holds nothing. The sandbox plays the operator.
version: 1.0.0
