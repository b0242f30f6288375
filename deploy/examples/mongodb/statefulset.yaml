# Generated from deploy/charts/quorum-ensemble by `go run ./tools/examples`.
# The hub refuses to delete what has the label deletion-protected. ../README.md tells how to lift that.

apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: mongo
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
spec:
  replicas: 5
  serviceName: mongo
  # No member is ready before a majority has started.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: mongo
  template:
    metadata:
      labels:
        app.kubernetes.io/name: mongo
    spec:
      serviceAccountName: mongo
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: mongo
      initContainers:
        - name: install-agent
          image: quorum-agent:dev
          command: [/quorum-agent, install, /opt/quorum/quorum-agent]
          resources:
            requests:
              cpu: 10m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: agent, mountPath: /opt/quorum}
      containers:
        - name: mongodb
          image: mongo:8.3.7
          command: [/opt/quorum/quorum-agent, init, --]
          args: [mongod, --config=/var/lib/mongodb/current/mongod.conf]
          envFrom:
            - configMapRef: {name: mongo-agent}
          env:
            - name: QUORUM_AGENT_POD
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          ports:
            - {name: client, containerPort: 27017}
          # No liveness probe: a member may rightly wait for a long time, and a restart brings no quorum back.
          resources:
            requests:
              cpu: 250m
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: agent, mountPath: /opt/quorum, readOnly: true}
            - {name: data, mountPath: /var/lib/mongodb}
            - {name: placement, mountPath: /etc/quorum/placement, readOnly: true}
            - {name: secret, mountPath: /etc/quorum/secret, readOnly: true}
            - {name: settings, mountPath: /etc/quorum/settings, readOnly: true}
        - name: agent
          image: quorum-agent:dev
          command: [/quorum-agent, run, "--health-probe-bind-address=[$(POD_IP)]:7791"]
          envFrom:
            - configMapRef: {name: mongo-agent}
          env:
            - name: QUORUM_AGENT_POD
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
          ports:
            - {name: agent, containerPort: 7790}
            - {name: health, containerPort: 7791}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            failureThreshold: 3
          # Only the leader's sidecar changes the membership, so a frozen one must be restarted. Its server goes on serving.
          livenessProbe:
            httpGet: {path: /livez, port: health}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 3
          resources:
            requests:
              cpu: 20m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: data, mountPath: /var/lib/mongodb}
            - {name: placement, mountPath: /etc/quorum/placement, readOnly: true}
            - {name: secret, mountPath: /etc/quorum/secret, readOnly: true}
      volumes:
        - name: agent
          emptyDir: {}
        # The scheduler delivers this one.
        - name: placement
          configMap: {name: mongo-quorum}
        # The chart makes this one, or else deploy/examples/make-secret.sh.
        - name: secret
          secret: {secretName: mongo, defaultMode: 0440}
        - name: settings
          configMap: {name: mongo-settings}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 8Gi}
