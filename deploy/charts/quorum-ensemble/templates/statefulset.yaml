{{- $system := include "quorum-ensemble.system" . | fromYaml }}
{{- $name := include "quorum-ensemble.name" . }}
{{- $agentImage := .Values.agent.image | default (print "quorum-agent:" .Chart.AppVersion) | toYaml }}
{{- $annotations := .Values.podAnnotations | default dict | deepCopy }}
{{- /* These flags are in the template and not in the ConfigMap, so that a change of one replaces the pods. */}}
{{- $flags := dict }}
{{- range $flag, $value := .Values.agent.flags }}
{{- $_ := set $flags (print "QUORUM_AGENT_" (upper $flag | replace "-" "_")) $value }}
{{- end }}
{{- $metrics := and .Values.metrics $system.metricsPort }}
{{- if $metrics }}
{{- $_ := set $flags "QUORUM_AGENT_METRICS_PORT" $system.metricsPort }}
{{- end }}
{{- if .Values.metrics }}
{{- $_ := merge $annotations (dict "prometheus.io/scrape" "true" "prometheus.io/port" ($system.metricsPort | default 7791 | toString)) }}
{{- end -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  {{- include "quorum-ensemble.metadata" . }}
spec:
  replicas: {{ .Values.replicas }}
  serviceName: {{ $name }}
  # No member is ready before a majority has started.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ $name }}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: {{ $name }}
      {{- with $annotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      {{- range $field, $value := pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: {{ $system.user }}
        runAsGroup: {{ $system.user }}
        fsGroup: {{ $system.user }}
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: {{ $name }}
      initContainers:
        - name: install-agent
          image: {{ $agentImage }}
          command: [/quorum-agent, install, /opt/quorum/quorum-agent]
          {{- include "quorum-ensemble.resources" (list .Values.agent.resources (dict "requests" (dict "cpu" "10m" "memory" "64Mi"))) }}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: agent, mountPath: /opt/quorum}
      containers:
        - name: {{ .Values.system }}
          image: {{ .Values.image | default $system.image | toYaml }}
          command: [/opt/quorum/quorum-agent, init, --]
          args: [{{ join ", " $system.args }}]
          envFrom:
            - configMapRef: {name: {{ .Release.Name }}-agent}
          env:
            - name: QUORUM_AGENT_POD
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            {{- include "quorum-ensemble.variables" $flags }}
            {{- range $system.env }}
            {{- if kindIs "invalid" (dig .name nil ($.Values.env | default dict)) }}
            {{- with .why }}
            # {{ . }}
            {{- end }}
            - {name: {{ .name }}, value: {{ toJson .value }}}
            {{- end }}
            {{- end }}
            {{- include "quorum-ensemble.variables" .Values.env }}
          ports:
            {{- range $system.ports }}
            - {name: {{ .name }}, containerPort: {{ .port }}}
            {{- end }}
            {{- if $metrics }}
            - {name: metrics, containerPort: {{ $system.metricsPort }}}
            {{- end }}
          # No liveness probe: a member may rightly wait for a long time, and a restart brings no quorum back.
          {{- include "quorum-ensemble.resources" (list .Values.resources $system.resources) }}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            {{- if $system.readOnlyRoot }}
            readOnlyRootFilesystem: true
            {{- end }}
          volumeMounts:
            - {name: agent, mountPath: /opt/quorum, readOnly: true}
            - {name: data, mountPath: {{ $system.volume }}}
            - {name: placement, mountPath: /etc/quorum/placement, readOnly: true}
            - {name: secret, mountPath: /etc/quorum/secret, readOnly: true}
            - {name: settings, mountPath: /etc/quorum/settings, readOnly: true}
        - name: agent
          image: {{ $agentImage }}
          command: [/quorum-agent, run, "--health-probe-bind-address=[$(POD_IP)]:7791"]
          envFrom:
            - configMapRef: {name: {{ .Release.Name }}-agent}
          env:
            - name: QUORUM_AGENT_POD
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            {{- include "quorum-ensemble.variables" $flags }}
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
          {{- include "quorum-ensemble.resources" (list .Values.agent.resources (dict "requests" (dict "cpu" "20m" "memory" "64Mi"))) }}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: data, mountPath: {{ $system.volume }}}
            - {name: placement, mountPath: /etc/quorum/placement, readOnly: true}
            - {name: secret, mountPath: /etc/quorum/secret, readOnly: true}
      volumes:
        - name: agent
          emptyDir: {}
        # The scheduler delivers this one.
        - name: placement
          configMap: {name: {{ .Release.Name }}-quorum}
        # The chart makes this one, or else deploy/examples/make-secret.sh.
        - name: secret
          secret: {secretName: {{ include "quorum-ensemble.secretName" . }}, defaultMode: 0440}
        - name: settings
          configMap: {name: {{ .Release.Name }}-settings}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.storage.className }}
        storageClassName: {{ toYaml . }}
        {{- end }}
        resources:
          requests: {storage: {{ .Values.storage.size }}}
