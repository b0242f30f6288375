{{- if eq .Values.installMode "host" }}
{{- /* After --reuse-values from a release without it, there is no connect at all. */}}
{{- $connect := .Values.estimators.connect | default dict }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Values.schedulerName | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "quorum-scheduler.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "quorum-scheduler.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "quorum-scheduler.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      # The scheduler never talks to the cluster that runs it.
      automountServiceAccountToken: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      priorityClassName: {{ .Values.priorityClassName | quote }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      {{- with .Values.affinity }}
      affinity: {{ toJson . }}
      {{- else }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "quorum-scheduler.selector" . | nindent 20 }}
      {{- end }}
      containers:
        - name: quorum-scheduler
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/quorum-scheduler]
          args:
            - --kubeconfig=/etc/karmada/config/karmada.config
            - --scheduler-name={{ .Values.schedulerName }}
            - --leader-elect-resource-namespace={{ .Values.lease.namespace }}
            - --leader-elect-resource-name={{ .Values.lease.name | default .Values.schedulerName }}
            - --metrics-bind-address=[$(POD_IP)]:8080
            - --health-probe-bind-address=[$(POD_IP)]:10351
            {{- if .Values.estimators.enabled }}
            - --enable-scheduler-estimator
            - --scheduler-estimator-service-namespace={{ .Release.Namespace }}
            - --scheduler-estimator-service-prefix={{ .Values.estimators.servicePrefix }}
            - --scheduler-estimator-ca-file=/etc/karmada/pki/ca.crt
            - --scheduler-estimator-cert-file=/etc/karmada/pki/tls.crt
            - --scheduler-estimator-key-file=/etc/karmada/pki/tls.key
            {{- end }}
            {{- if $connect.enabled }}
            - --estimator-listen-address=[$(POD_IP)]:10353
            - --estimator-listen-ca-file=/etc/karmada/connect/ca.crt
            - --estimator-listen-cert-file=/etc/karmada/connect/tls.crt
            - --estimator-listen-key-file=/etc/karmada/connect/tls.key
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ toJson . }}
            {{- end }}
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - name: MEMORY_LIMIT_MIB
              valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}
            # A million bytes for each MiB is 95% of the limit. Go then collects more often instead of being killed.
            - name: GOMEMLIMIT
              value: $(MEMORY_LIMIT_MIB)000000
          ports:
            - {name: quorum-metrics, containerPort: 8080}
            {{- if $connect.enabled }}
            - {name: quorum-connect, containerPort: 10353}
            {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: 10351}
            periodSeconds: 15
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: 10351}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: karmada-config, mountPath: /etc/karmada/config, readOnly: true}
            {{- if .Values.estimators.enabled }}
            - {name: estimator-client-cert, mountPath: /etc/karmada/pki, readOnly: true}
            {{- end }}
            {{- if $connect.enabled }}
            - {name: connect-cert, mountPath: /etc/karmada/connect, readOnly: true}
            {{- end }}
      volumes:
        - name: karmada-config
          secret:
            secretName: {{ .Values.kubeconfig.secretName | default (printf "%s-config" .Values.schedulerName) | quote }}
            items:
              - {key: {{ .Values.kubeconfig.key | quote }}, path: karmada.config}
        {{- if .Values.estimators.enabled }}
        {{- with .Values.estimators.tls }}
        - name: estimator-client-cert
          secret:
            secretName: {{ .secretName | quote }}
            # Only these three: Karmada's Secrets hold its authority's key too.
            items:
              - {key: {{ .ca | quote }}, path: ca.crt}
              - {key: {{ .cert | quote }}, path: tls.crt}
              - {key: {{ .key | quote }}, path: tls.key}
        {{- end }}
        {{- end }}
        {{- if $connect.enabled }}
        - name: connect-cert
          secret:
            secretName: {{ $connect.secretName | default (printf "%s-connect-cert" .Values.schedulerName) | quote }}
            items:
              - {key: ca.crt, path: ca.crt}
              - {key: tls.crt, path: tls.crt}
              - {key: tls.key, path: tls.key}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Values.schedulerName | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "quorum-scheduler.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "quorum-scheduler.selector" . | nindent 6 }}
{{- end }}
