# The image does nothing: put your own in its place.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: store
  # The hub refuses to delete what has this label. ../README.md tells how to lift that.
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
spec:
  replicas: 7
  serviceName: store
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: store
  template:
    metadata:
      labels:
        app.kubernetes.io/name: store
    spec:
      containers:
        - name: store
          image: registry.k8s.io/pause:3.10
          resources:
            requests: {cpu: 100m, memory: 64Mi}
          volumeMounts:
            - {name: placement, mountPath: /etc/quorum, readOnly: true}
      volumes:
        # The scheduler delivers this one, with the list of peers.
        - name: placement
          configMap: {name: store-quorum}
