apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata:
  annotations:
    quorum-scheduler.io/ensemble-id: b98746940cffe1775dc8dfee
    quorum-scheduler.io/epoch: "0"
    quorum-scheduler.io/revision: "1"
    quorum-scheduler.io/workload: '{"apiVersion":"apps/v1","kind":"Deployment","namespace":"default","name":"web","uid":"49e8af72-d22c-4296-b621-7a7d2bb76859"}'
  creationTimestamp: "2027-01-02T08:07:33Z"
  generation: 1
  labels:
    quorum-scheduler.io/generated: Override
  name: web-deployment-quorum
  namespace: default
  resourceVersion: "1613"
  uid: 17c83933-4530-4814-a844-b2ffc37810e0
spec:
  overrideRules:
  - overriders:
      plaintext:
      - operator: add
        path: /spec/template/spec/affinity
        value:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: kubernetes.io/arch
                  operator: In
                  values:
                  - amd64
  overriders: {}
  resourceSelectors:
  - apiVersion: apps/v1
    kind: Deployment
    name: web
    namespace: default
