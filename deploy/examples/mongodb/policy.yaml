# Generated from deploy/charts/quorum-ensemble by `go run ./tools/examples`.

apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: mongo
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
  annotations:
    # Place nothing unless the loss of any one region leaves a majority.
    quorum-scheduler.io/survive: region
    # A step ends when MongoDB's own member list shows it. This also turns on failover and moving back.
    quorum-scheduler.io/gate: Reported
    # Members take turns at being evicted, so that drains in several clusters cannot take the quorum.
    quorum-scheduler.io/drains: Guarded
spec:
  schedulerName: quorum-scheduler
  placement: {}
  # The StatefulSet is divided. The rest goes whole to every cluster that could hold a member.
  resourceSelectors:
    - {apiVersion: apps/v1, kind: StatefulSet, name: mongo}
    - {apiVersion: v1, kind: ConfigMap, name: mongo-agent}
    - {apiVersion: v1, kind: ConfigMap, name: mongo-settings}
    - {apiVersion: v1, kind: Secret, name: mongo}
    - {apiVersion: v1, kind: Service, name: mongo}
    - {apiVersion: v1, kind: Service, name: mongo-client}
    - {apiVersion: multicluster.x-k8s.io/v1alpha1, kind: ServiceExport, name: mongo}
    - {apiVersion: multicluster.x-k8s.io/v1alpha1, kind: ServiceExport, name: mongo-client}
    - {apiVersion: v1, kind: ServiceAccount, name: mongo}
    - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, name: mongo}
    - {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, name: mongo}
