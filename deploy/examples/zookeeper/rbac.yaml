apiVersion: v1
kind: ServiceAccount
metadata:
  name: zk
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
---
# The agent reads one ConfigMap and writes one report.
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: zk
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: zk}
subjects:
  - {kind: ServiceAccount, name: zk}
