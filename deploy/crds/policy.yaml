# Sends the CRD to every cluster. It must be on the hub as well, or
# Karmada can neither apply nor delete a MembershipReport.
apiVersion: policy.karmada.io/v1alpha1
kind: ClusterPropagationPolicy
metadata:
  name: membershipreports.quorum-scheduler.io
spec:
  schedulerName: quorum-scheduler
  resourceSelectors:
    - apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      name: membershipreports.quorum-scheduler.io
  placement:
    clusterTolerations:
      - operator: Exists
