# Generated from deploy/charts/quorum-ensemble by `go run ./tools/examples`.
# In another namespace, replace "default" throughout this file.

apiVersion: v1
kind: ServiceAccount
metadata:
  name: mongo
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
---
# The agent asks for a turn when its node is cordoned.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: mongo-in-default
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: mongo-in-default
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: mongo-in-default}
subjects:
  - {kind: ServiceAccount, namespace: default, name: mongo}
---
# The agent reads one ConfigMap and writes one report. To guard drains, it reads its pod and keeps one budget.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: mongo
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [mongo-quorum]
    verbs: [watch]
  - apiGroups: [quorum-scheduler.io]
    resources: [membershipreports]
    resourceNames: [mongo-quorum]
    verbs: [get]
  - apiGroups: [quorum-scheduler.io]
    resources: [membershipreports/status]
    resourceNames: [mongo-quorum]
    verbs: [update]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, create]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    resourceNames: [mongo-quorum]
    verbs: [update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: mongo
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: mongo}
subjects:
  - {kind: ServiceAccount, name: mongo}
---
apiVersion: policy.karmada.io/v1alpha1
kind: ClusterPropagationPolicy
metadata:
  name: mongo-in-default
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
spec:
  schedulerName: quorum-scheduler
  placement:
    clusterTolerations:
      - operator: Exists
  resourceSelectors:
    - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: mongo-in-default}
    - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, name: mongo-in-default}
