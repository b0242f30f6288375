apiVersion: example.quorum-scheduler.io/v1alpha1
kind: EtcdCluster
metadata:
  name: kv
  # The hub refuses to delete what has this label. ../README.md tells how to lift that.
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
spec:
  size: 3
  image: gcr.io/etcd-development/etcd:v3.6.17
  resources:
    requests: {cpu: 250m, memory: 512Mi}
  storage: 8Gi
---
# Gives each member its address. For a custom resource, {service} is the resource's name.
apiVersion: v1
kind: Service
metadata:
  name: kv
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
spec:
  clusterIP: None
  # A member is ready only in a quorum, so its peers must find it before that.
  publishNotReadyAddresses: true
  selector:
    example.quorum-scheduler.io/etcd: kv
  ports:
    - {name: client, port: 2379}
    - {name: peer, port: 2380}
---
apiVersion: multicluster.x-k8s.io/v1alpha1
kind: ServiceExport
metadata:
  name: kv
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
