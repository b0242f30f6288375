{{- $system := include "quorum-ensemble.system" . | fromYaml }}
{{- $name := include "quorum-ensemble.name" . -}}
# Gives each member its address.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  {{- include "quorum-ensemble.metadata" . }}
spec:
  clusterIP: None
  # A member is ready only in a quorum, so its peers must find it before that.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: {{ $name }}
  ports:
    {{- range $system.ports }}
    - {name: {{ .name }}, port: {{ .port }}}
    {{- end }}
    - {name: agent, port: 7790}
---
# Leads clients to the members that vote in a quorum.
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-client
  {{- include "quorum-ensemble.metadata" . }}
spec:
  selector:
    app.kubernetes.io/name: {{ $name }}
  ports:
    - {name: client, port: {{ (first $system.ports).port }}}
{{- if eq .Values.network.type "karmada" }}
---
# Copies the members' endpoints to every cluster, whose own DNS then knows them all.
apiVersion: networking.karmada.io/v1alpha1
kind: MultiClusterService
metadata:
  name: {{ $name }}
  {{- include "quorum-ensemble.metadata" . }}
spec:
  types: [CrossCluster]
{{- else if eq .Values.network.type "clusterset" }}
{{- range list $name (print .Release.Name "-client") }}
---
apiVersion: multicluster.x-k8s.io/v1alpha1
kind: ServiceExport
metadata:
  name: {{ . }}
  {{- include "quorum-ensemble.metadata" $ }}
{{- end }}
{{- end }}
