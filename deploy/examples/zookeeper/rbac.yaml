# Generated from deploy/charts/quorum-ensemble by `go run ./tools/examples`.
# In another namespace, replace "default" throughout this file.

apiVersion: v1
kind: ServiceAccount
metadata:
  name: zk
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
---
# The agent asks for a turn when its node is cordoned.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: zk-in-default
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: zk-in-default
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: zk-in-default}
subjects:
  - {kind: ServiceAccount, namespace: default, name: zk}
---
# The agent reads one ConfigMap and writes one report. To guard drains, it reads its pod and keeps one budget.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: zk
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [zk-quorum]
    verbs: [watch]
  - apiGroups: [quorum-scheduler.io]
    resources: [membershipreports]
    resourceNames: [zk-quorum]
    verbs: [get]
  - apiGroups: [quorum-scheduler.io]
    resources: [membershipreports/status]
    resourceNames: [zk-quorum]
    verbs: [update]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, create]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    resourceNames: [zk-quorum]
    verbs: [update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: zk
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: zk}
subjects:
  - {kind: ServiceAccount, name: zk}
---
apiVersion: policy.karmada.io/v1alpha1
kind: ClusterPropagationPolicy
metadata:
  name: zk-in-default
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
spec:
  schedulerName: quorum-scheduler
  placement:
    clusterTolerations:
      - operator: Exists
  resourceSelectors:
    - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: zk-in-default}
    - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, name: zk-in-default}
