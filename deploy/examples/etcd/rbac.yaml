# Generated from deploy/charts/quorum-ensemble by `go run ./tools/examples`.
# In another namespace, replace "default" throughout this file.

apiVersion: v1
kind: ServiceAccount
metadata:
  name: etcd
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
---
# The agent asks for a turn when its node is cordoned.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: etcd-in-default
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: etcd-in-default
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: etcd-in-default}
subjects:
  - {kind: ServiceAccount, namespace: default, name: etcd}
---
# The agent reads one ConfigMap and writes one report. To guard drains, it reads its pod and keeps one budget.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: etcd
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [etcd-quorum]
    verbs: [watch]
  - apiGroups: [quorum-scheduler.io]
    resources: [membershipreports]
    resourceNames: [etcd-quorum]
    verbs: [get]
  - apiGroups: [quorum-scheduler.io]
    resources: [membershipreports/status]
    resourceNames: [etcd-quorum]
    verbs: [update]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, create]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    resourceNames: [etcd-quorum]
    verbs: [update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: etcd
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: etcd}
subjects:
  - {kind: ServiceAccount, name: etcd}
---
apiVersion: policy.karmada.io/v1alpha1
kind: ClusterPropagationPolicy
metadata:
  name: etcd-in-default
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
spec:
  schedulerName: quorum-scheduler
  placement:
    clusterTolerations:
      - operator: Exists
  resourceSelectors:
    - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: etcd-in-default}
    - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, name: etcd-in-default}
