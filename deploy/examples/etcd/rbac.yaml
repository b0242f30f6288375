apiVersion: v1
kind: ServiceAccount
metadata:
  name: etcd
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
---
# The agent reads one ConfigMap and writes one report.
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: etcd
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: etcd}
subjects:
  - {kind: ServiceAccount, name: etcd}
