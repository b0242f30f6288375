{{- $name := include "quorum-ensemble.name" . }}
{{- $clusterWide := include "quorum-ensemble.clusterWideName" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  {{- include "quorum-ensemble.metadata" . }}
---
# The agent reads one ConfigMap and writes one report. To guard drains, it reads its pod and keeps one budget.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  {{- include "quorum-ensemble.metadata" . }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ .Release.Name }}-quorum]
    verbs: [watch]
  - apiGroups: [quorum-scheduler.io]
    resources: [membershipreports]
    resourceNames: [{{ .Release.Name }}-quorum]
    verbs: [get]
  - apiGroups: [quorum-scheduler.io]
    resources: [membershipreports/status]
    resourceNames: [{{ .Release.Name }}-quorum]
    verbs: [update]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, create]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    resourceNames: [{{ .Release.Name }}-quorum]
    verbs: [update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  {{- include "quorum-ensemble.metadata" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}}
---
# The agent asks for a turn when its node is cordoned.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $clusterWide }}
  {{- include "quorum-ensemble.protection" . }}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $clusterWide }}
  {{- include "quorum-ensemble.protection" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $clusterWide }}}
subjects:
  - {kind: ServiceAccount, namespace: {{ toYaml .Release.Namespace }}, name: {{ $name }}}
---
apiVersion: policy.karmada.io/v1alpha1
kind: ClusterPropagationPolicy
metadata:
  name: {{ $clusterWide }}
  {{- include "quorum-ensemble.protection" . }}
spec:
  schedulerName: {{ toYaml .Values.schedulerName }}
  placement:
    clusterTolerations:
      - operator: Exists
  resourceSelectors:
    - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: {{ $clusterWide }}}
    - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, name: {{ $clusterWide }}}
