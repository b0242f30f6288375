# The same policy, with north-1 in place of west-1.
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: store
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
  annotations:
    # No step leaves fewer than five members ready.
    quorum-scheduler.io/min-available: "5"
    # Each new target is published, and waits for `kubectl quorum approve`.
    quorum-scheduler.io/approval: Target
    # Clusters start, and take template changes, in this order.
    quorum-scheduler.io/start-order: east-1, north-1
spec:
  schedulerName: quorum-scheduler
  resourceSelectors:
    - {apiVersion: apps/v1, kind: StatefulSet, name: store}
  placement:
    replicaScheduling:
      replicaSchedulingType: Divided
      replicaDivisionPreference: Weighted
      weightPreference:
        staticWeightList:
          - {weight: 3, targetCluster: {clusterNames: [east-1]}}
          - {weight: 4, targetCluster: {clusterNames: [north-1]}}
