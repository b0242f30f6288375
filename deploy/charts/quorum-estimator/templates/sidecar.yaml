{{- if and (eq .Values.installMode "sidecar") .Values.clusters }}
{{- $this := dict "root" . "cluster" (first .Values.clusters) }}
# karmada-agent's Deployment belongs to whoever installed it, so the chart only prepares the patch.
apiVersion: v1
kind: ConfigMap
metadata:
  name: quorum-estimator-sidecar
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "quorum-estimator.labels" . | nindent 4 }}
data:
  patch: |
    spec:
      template:
        metadata:
          labels: {app.kubernetes.io/part-of: quorum-scheduler}
        spec:
          containers: {{- include "quorum-estimator.container" $this | nindent 12 }}
          volumes: {{- include "quorum-estimator.volumes" $this | nindent 12 }}
          {{- with .Values.imagePullSecrets }}
          imagePullSecrets: {{ toJson . }}
          {{- end }}
{{- end }}
