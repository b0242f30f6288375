{{- if and (ne .Values.installMode "rbac") (not .Values.connect) }}
{{- range .Values.clusters }}
{{- $this := dict "root" $ "cluster" . }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "quorum-estimator.name" $this }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "quorum-estimator.labels" $ | nindent 4 }}
  annotations: {{ toJson $.Values.service.annotations }}
spec:
  type: {{ $.Values.service.type }}
  {{- if eq $.Values.installMode "sidecar" }}
  selector: {{ toJson $.Values.agent.podLabels }}
  {{- else }}
  selector: {{- include "quorum-estimator.selector" $this | nindent 4 }}
  {{- end }}
  ports:
    - {name: grpc, port: 10352, targetPort: quorum-grpc}
{{- end }}
{{- end }}
