# Tells `plan` what runs. Do not apply it: Karmada writes the real one.
apiVersion: work.karmada.io/v1alpha2
kind: ResourceBinding
metadata:
  name: etcd-statefulset
spec:
  resource: {apiVersion: apps/v1, kind: StatefulSet, name: etcd}
  clusters:
    - {name: east-1, replicas: 2}
    - {name: north-1, replicas: 1}
    - {name: west-1, replicas: 2}
