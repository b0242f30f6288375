{{- $connect := .Values.estimators.connect | default dict }}
{{- if and $connect.enabled (eq .Values.installMode "host") }}
# It leads to every pod. A standby sends an estimator on to try again.
apiVersion: v1
kind: Service
metadata:
  name: {{ .Values.schedulerName }}-connect
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "quorum-scheduler.labels" . | nindent 4 }}
  annotations: {{ ($connect.service).annotations | default dict | toJson }}
spec:
  type: {{ ($connect.service).type | default "ClusterIP" }}
  selector: {{- include "quorum-scheduler.selector" . | nindent 4 }}
  ports:
    - {name: tls, port: 10353, targetPort: quorum-connect{{ with ($connect.service).nodePort }}, nodePort: {{ . }}{{ end }}}
{{- end }}
