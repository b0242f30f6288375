# Generated from deploy/charts/quorum-ensemble by `go run ./tools/examples`.

# Gives each member its address.
apiVersion: v1
kind: Service
metadata:
  name: mongo
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
spec:
  clusterIP: None
  # A member is ready only in a quorum, so its peers must find it before that.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: mongo
  ports:
    - {name: client, port: 27017}
    - {name: agent, port: 7790}
---
# Leads clients to the members that vote in a quorum.
apiVersion: v1
kind: Service
metadata:
  name: mongo-client
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
spec:
  selector:
    app.kubernetes.io/name: mongo
  ports:
    - {name: client, port: 27017}
---
apiVersion: multicluster.x-k8s.io/v1alpha1
kind: ServiceExport
metadata:
  name: mongo
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
---
apiVersion: multicluster.x-k8s.io/v1alpha1
kind: ServiceExport
metadata:
  name: mongo-client
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
