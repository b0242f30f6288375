# What the user quorum-backup needs for `kubectl quorum backup`. Apply it on the hub, in the ensemble's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: quorum-backup-proxy
rules:
  - {apiGroups: [cluster.karmada.io], resources: [clusters/proxy], verbs: [get, create]}
---
# Karmada's proxy acts only for those whom a ClusterRoleBinding names. In a cluster they have only the rights below.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: quorum-backup-proxy
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: quorum-backup-proxy}
subjects:
  - {kind: User, name: quorum-backup}
---
# The first rule counts on the hub, and the others in the clusters.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: quorum-backup
rules:
  - {apiGroups: [work.karmada.io], resources: [resourcebindings], verbs: [list]}
  - {apiGroups: [""], resources: [pods], verbs: [get]}
  - {apiGroups: [""], resources: [pods/exec], verbs: [get, create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: quorum-backup
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: quorum-backup}
subjects:
  - {kind: User, name: quorum-backup}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: quorum-backup
spec:
  schedulerName: quorum-scheduler
  placement: {}
  resourceSelectors:
    - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, name: quorum-backup}
    - {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, name: quorum-backup}
