# The stock NATS image with JetStream, and no agent. Read docs/peers.md before you change its members.
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: nats
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
  annotations:
    quorum-scheduler.io/survive: region
    quorum-scheduler.io/peers.ROUTES: "nats://{address}:6222"
spec:
  schedulerName: quorum-scheduler
  placement: {}
  resourceSelectors:
    - {apiVersion: apps/v1, kind: StatefulSet, name: nats}
    - {apiVersion: v1, kind: Service, name: nats}
    - {apiVersion: multicluster.x-k8s.io/v1alpha1, kind: ServiceExport, name: nats}
    - {apiVersion: v1, kind: ConfigMap, name: nats}
    - {apiVersion: v1, kind: Secret, name: nats}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: nats
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
data:
  nats.conf: |
    # By default a write is acknowledged up to two minutes before it is on disk.
    jetstream { sync_interval: always }
    # Only this account can remove a server. Clients without a password get the default one.
    accounts { $SYS { users: [{user: admin, password: $QUOTED_PASSWORD}] } }
---
# Gives each member its address.
apiVersion: v1
kind: Service
metadata:
  name: nats
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
spec:
  clusterIP: None
  # The members must find each other before they are ready.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: nats
  ports:
    - {name: client, port: 4222}
    - {name: cluster, port: 6222}
---
apiVersion: multicluster.x-k8s.io/v1alpha1
kind: ServiceExport
metadata:
  name: nats
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nats
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
spec:
  replicas: 3
  serviceName: nats
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: nats
  template:
    metadata:
      labels:
        app.kubernetes.io/name: nats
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
        - name: nats
          image: nats:2.14.8
          args:
            - --config=/etc/nats/nats.conf
            - --server_name=$(POD_NAME)
            - --addr=0.0.0.0
            - --http_port=8222
            - --store_dir=/data
            - --cluster_name=nats
            - --cluster=nats://0.0.0.0:6222
            - --routes=$(ROUTES)
          env:
            - name: ROUTES
              valueFrom: {configMapKeyRef: {name: nats-quorum, key: ROUTES}}
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            # README.md makes this Secret.
            - name: PASSWORD
              valueFrom: {secretKeyRef: {name: nats, key: password}}
            # NATS parses a variable, and would take a password that starts with a digit for a number.
            - {name: QUOTED_PASSWORD, value: "'$(PASSWORD)'"}
          # Passes once the server is in touch with JetStream's leader, and its streams have caught up.
          readinessProbe:
            httpGet: {path: /healthz, port: 8222}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /etc/nats, readOnly: true}
      volumes:
        - name: config
          configMap: {name: nats}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 8Gi}
