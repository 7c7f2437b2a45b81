apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: {{ .Values.storageClass.name | quote }}
  annotations:
    storageclass.kubernetes.io/is-default-class: {{ .Values.storageClass.defaultClass | quote }}
provisioner: sandbox.test/nfs
parameters:
  export: {{ printf "%s:%s" .Values.nfs.server .Values.nfs.path | quote }}
