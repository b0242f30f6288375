apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: kv
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
  annotations:
    # A step ends when the operator reports that etcd's own member list shows it.
    quorum-scheduler.io/gate: Reported
spec:
  schedulerName: quorum-scheduler
  placement: {}
  resourceSelectors:
    - {apiVersion: example.quorum-scheduler.io/v1alpha1, kind: EtcdCluster, name: kv}
    - {apiVersion: v1, kind: Service, name: kv}
    - {apiVersion: multicluster.x-k8s.io/v1alpha1, kind: ServiceExport, name: kv}
