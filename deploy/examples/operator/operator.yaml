apiVersion: v1
kind: ServiceAccount
metadata:
  name: etcd-operator
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: etcd-operator
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
rules:
  # What any operator needs for quorum-scheduler.
  - {apiGroups: [""], resources: [configmaps], verbs: [get]}
  - {apiGroups: [quorum-scheduler.io], resources: [membershipreports], verbs: [get]}
  - {apiGroups: [quorum-scheduler.io], resources: [membershipreports/status], verbs: [update]}
  # What this one needs for its own work.
  - {apiGroups: [example.quorum-scheduler.io], resources: [etcdclusters], verbs: [get, list, watch]}
  - {apiGroups: [example.quorum-scheduler.io], resources: [etcdclusters/status, etcdclusters/finalizers], verbs: [update]}
  - {apiGroups: [""], resources: [pods], verbs: [list, create, delete]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: etcd-operator
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: etcd-operator}
subjects:
  - {kind: ServiceAccount, name: etcd-operator}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: etcd-operator
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
spec:
  replicas: 1
  # It has no leader election.
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: etcd-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: etcd-operator
    spec:
      serviceAccountName: etcd-operator
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: etcd-operator:dev
          command: [/operator, --namespace=$(NAMESPACE)]
          env:
            - name: NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          resources:
            requests: {cpu: 20m, memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
---
# One operator in every cluster.
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: etcd-operator
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
  annotations:
    quorum-scheduler.io/failover-after: never
spec:
  schedulerName: quorum-scheduler
  placement:
    replicaScheduling: {replicaSchedulingType: Duplicated}
  resourceSelectors:
    - {apiVersion: apps/v1, kind: Deployment, name: etcd-operator}
    - {apiVersion: v1, kind: ServiceAccount, name: etcd-operator}
    - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, name: etcd-operator}
    - {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, name: etcd-operator}
