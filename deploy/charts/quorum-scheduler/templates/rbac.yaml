{{- if eq .Values.installMode "rbac" }}
{{- $name := .Values.schedulerName }}
{{- $labels := include "quorum-scheduler.labels" . | fromYaml | toJson }}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" $name "namespace" .Release.Namespace) | toJson }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ $labels }}
---
# The pods run in another cluster, so no token can be projected into them.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: {{ $name }}-token
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ $labels }}
  annotations:
    kubernetes.io/service-account.name: {{ $name | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name | quote }}
  labels: {{ $labels }}
rules:
  # What it decides on.
  - apiGroups: [cluster.karmada.io]
    resources: [clusters]
    verbs: [get, list, watch]
  - apiGroups: [policy.karmada.io]
    resources: [propagationpolicies, clusterpropagationpolicies]
    verbs: [get, list, watch]
  - apiGroups: [config.karmada.io]
    resources: [resourceinterpretercustomizations, resourceinterpreterwebhookconfigurations]
    verbs: [get, list, watch]
  # A workload's pod template, the claims that it names, and whether its ConfigMap's name is free.
  - apiGroups: [apps]
    resources: [statefulsets, deployments, replicasets]
    verbs: [get]
  - apiGroups: [apps.kruise.io]
    resources: [statefulsets]
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods, persistentvolumeclaims, configmaps]
    verbs: [get]
  # A custom kind's schema may limit the count that a cluster takes.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  # An ExternalName Service may point at a cluster's estimator, and a StatefulSet's Service may be left unsent.
  - apiGroups: [""]
    resources: [services]
    verbs: [get]
  # A quota without room for a move's extra member draws a warning.
  - apiGroups: [policy.karmada.io]
    resources: [federatedresourcequotas]
    verbs: [list]
  # The decision.
  - apiGroups: [work.karmada.io]
    resources: [resourcebindings, clusterresourcebindings]
    verbs: [get, list, watch, patch]
  - apiGroups: [work.karmada.io]
    resources: [resourcebindings/status, clusterresourcebindings/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # Ordinals and peers, on their way to the clusters.
  - apiGroups: [policy.karmada.io]
    resources: [overridepolicies]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [work.karmada.io]
    resources: [works]
    verbs: [get, list, watch, create, update, delete]
  # A mark that Karmada wipes shows that a peer list has arrived.
  - apiGroups: [work.karmada.io]
    resources: [works/status]
    verbs: [update]
---
# Gathers the right to get each kind of custom resource that the scheduler places.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}:custom-resources
  labels: {{ $labels }}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {quorum-scheduler.io/aggregate-to-scheduler: "true"}
{{- range list $name (printf "%s:custom-resources" $name) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ quote . }}
  labels: {{ $labels }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote . }}}
subjects: {{ $subjects }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name | quote }}
  namespace: {{ .Values.lease.namespace | quote }}
  labels: {{ $labels }}
rules:
  # RBAC cannot limit create to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ .Values.lease.name | default $name | quote }}]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name | quote }}
  namespace: {{ .Values.lease.namespace | quote }}
  labels: {{ $labels }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name | quote }}}
subjects: {{ $subjects }}
{{- end }}
