# The stock ZooKeeper image, with no agent. Read docs/peers.md before you change its members.
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: zookeeper
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
  annotations:
    quorum-scheduler.io/survive: region
    # The image writes each word of ZOO_SERVERS to zoo.cfg as a line.
    quorum-scheduler.io/peers.ZOO_SERVERS: "server.{ordinal}={address}:2888:3888;2181"
    quorum-scheduler.io/peers-separator.ZOO_SERVERS: " "
spec:
  schedulerName: quorum-scheduler
  placement: {}
  resourceSelectors:
    - {apiVersion: apps/v1, kind: StatefulSet, name: zookeeper}
    - {apiVersion: v1, kind: Service, name: zookeeper}
    - {apiVersion: multicluster.x-k8s.io/v1alpha1, kind: ServiceExport, name: zookeeper}
---
# Gives each member its address.
apiVersion: v1
kind: Service
metadata:
  name: zookeeper
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
spec:
  clusterIP: None
  # The members must find each other before they are ready.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: zookeeper
  ports:
    - {name: client, port: 2181}
    - {name: peer, port: 2888}
    - {name: election, port: 3888}
---
apiVersion: multicluster.x-k8s.io/v1alpha1
kind: ServiceExport
metadata:
  name: zookeeper
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: zookeeper
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
spec:
  replicas: 3
  serviceName: zookeeper
  podManagementPolicy: Parallel
  # A pod's ordinal is its server's number, and those start at 1.
  ordinals: {start: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: zookeeper
  template:
    metadata:
      labels:
        app.kubernetes.io/name: zookeeper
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
        - name: zookeeper
          image: zookeeper:3.9.6
          env:
            - name: ZOO_SERVERS
              valueFrom: {configMapKeyRef: {name: zookeeper-quorum, key: ZOO_SERVERS}}
            # Needs Kubernetes 1.28. Before that the label is missing, and the image numbers every server 1.
            - name: ZOO_MY_ID
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}}
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - {name: ZOO_STANDALONE_ENABLED, value: "false"}
            - {name: ZOO_ADMINSERVER_ENABLED, value: "false"}
            - {name: ZOO_AUTOPURGE_PURGEINTERVAL, value: "1"}
            - {name: ZOO_4LW_COMMANDS_WHITELIST, value: "srvr,conf"}
            # A server would listen on its own name, which may not resolve yet.
            - {name: ZOO_CFG_EXTRA, value: quorumListenOnAllIPs=true}
            # Java would keep a peer's old address for 30 seconds after DNS has the new one.
            - {name: SERVER_JVMFLAGS, value: -Xmx512m -Dsun.net.inetaddr.ttl=1 -Dsun.net.inetaddr.negative.ttl=1}
          # An open port says nothing. A server has a mode only while it is in touch with a quorum.
          readinessProbe:
            exec:
              command: [bash, -c, 'exec 3<>"/dev/tcp/$POD_IP/2181" && echo srvr >&3 && grep -q ^Mode: <&3']
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data, subPath: data}
            # The latest writes are here alone.
            - {name: data, mountPath: /datalog, subPath: datalog}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 8Gi}
