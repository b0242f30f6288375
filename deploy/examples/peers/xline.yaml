# NOT RUN: the flags are checked against the source of Xline v0.7.0, and no more. Read docs/peers.md before you change its members.
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: xline
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
  annotations:
    quorum-scheduler.io/survive: region
    quorum-scheduler.io/peers.MEMBERS: "{name}={address}:2380"
spec:
  schedulerName: quorum-scheduler
  placement: {}
  resourceSelectors:
    - {apiVersion: apps/v1, kind: StatefulSet, name: xline}
    - {apiVersion: v1, kind: Service, name: xline}
    - {apiVersion: multicluster.x-k8s.io/v1alpha1, kind: ServiceExport, name: xline}
---
# Gives each member its address.
apiVersion: v1
kind: Service
metadata:
  name: xline
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
spec:
  clusterIP: None
  # The members must find each other before they are ready.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: xline
  ports:
    - {name: client, port: 2379}
    - {name: peer, port: 2380}
---
apiVersion: multicluster.x-k8s.io/v1alpha1
kind: ServiceExport
metadata:
  name: xline
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: xline
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
spec:
  replicas: 3
  serviceName: xline
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: xline
  template:
    metadata:
      labels:
        app.kubernetes.io/name: xline
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: xline
          image: ghcr.io/xline-kv/xline:v0.7.0
          # Xline must be told its own address too, which the key `peers` has.
          command:
            - sh
            - -ec
            - |
              address=$(awk -v name="$POD_NAME" '$2 == name { print $3 }' /etc/quorum/peers)
              exec xline --name="$POD_NAME" --members="$MEMBERS" --storage-engine=rocksdb --data-dir=/data/xline \
                --peer-listen-urls=0.0.0.0:2380 --peer-advertise-urls="${address:?is not among the peers yet}:2380" \
                --client-listen-urls=0.0.0.0:2379 --client-advertise-urls="http://$address:2379"
          env:
            - name: MEMBERS
              valueFrom: {configMapKeyRef: {name: xline-quorum, key: MEMBERS}}
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          # This shows only that the server listens.
          readinessProbe:
            tcpSocket: {port: 2379}
            periodSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: quorum, mountPath: /etc/quorum, readOnly: true}
      volumes:
        - name: quorum
          configMap: {name: xline-quorum}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 8Gi}
