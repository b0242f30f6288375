apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata:
  annotations:
    quorum-scheduler.io/ensemble-id: a952f74c03a421b09e847ba8
    quorum-scheduler.io/epoch: "6"
    quorum-scheduler.io/recovery: '{"apiVersion":"quorum-scheduler.io/v1alpha1","workload":{"apiVersion":"apps/v1","kind":"StatefulSet","namespace":"default","name":"zk","uid":"a0e051d8-f541-452d-9c3c-f79473065964"},"ensembleID":"a952f74c03a421b09e847ba8","epoch":6,"phase":"Stable","bootstrapped":true,"mode":"Quorum","gate":"Reported","drains":"Guarded","replicas":5,"quorum":3,"minAvailable":3,"clusters":[{"name":"b","clusterID":"b","replicas":1,"ordinalStart":30,"provider":"local","region":"west","zones":["z1"],"architectures":["amd64"]},{"name":"c","clusterID":"c","replicas":2,"ordinalStart":10,"provider":"local","region":"north","zones":["z1"],"architectures":["amd64"]},{"name":"d","clusterID":"d","replicas":2,"ordinalStart":20,"provider":"local","region":"south","zones":["z1"],"architectures":["amd64"]}],"survives":["region","zone","cluster"],"members":[{"id":11,"name":"zk-10","cluster":"c","address":"127.105.202.11","state":"Active","since":1},{"id":12,"name":"zk-11","cluster":"c","address":"127.105.202.12","state":"Active","since":1},{"id":21,"name":"zk-20","cluster":"d","address":"127.105.202.21","state":"Active","since":1},{"id":22,"name":"zk-21","cluster":"d","address":"127.105.202.22","state":"Active","since":4},{"id":31,"name":"zk-30","cluster":"b","address":"127.105.202.31","state":"Active","since":5}],"target":{"clusters":[{"name":"b","replicas":1},{"name":"c","replicas":2},{"name":"d","replicas":2}],"survives":["region","zone","cluster"]},"progress":{"hosts":[{"name":"a","clusterID":"a","used":2,"started":"2027-01-02T08:07:36Z","uniform":1},{"name":"b","clusterID":"b","block":3,"ordinalStart":30,"used":1,"started":"2027-01-02T08:07:51Z","uniform":1},{"name":"c","clusterID":"c","block":1,"ordinalStart":10,"used":2,"started":"2027-01-02T08:07:36Z","uniform":1},{"name":"d","clusterID":"d","block":2,"ordinalStart":20,"used":2,"started":"2027-01-02T08:07:36Z","uniform":1}],"spent":[0,1,2,3],"ran":true,"sequence":6,"override":{"ordinals":true,"rolling":true}},"checksum":"a6a41c5df18b6ddb"}'
    quorum-scheduler.io/revision: "61"
    quorum-scheduler.io/workload: '{"apiVersion":"apps/v1","kind":"StatefulSet","namespace":"default","name":"zk","uid":"a0e051d8-f541-452d-9c3c-f79473065964"}'
  creationTimestamp: "2027-01-02T08:07:33Z"
  finalizers:
  - quorum-scheduler.io/identity
  generation: 3
  labels:
    quorum-scheduler.io/generated: Override
  name: zk-statefulset-quorum
  namespace: default
  resourceVersion: "3376"
  uid: e8fe44b7-a849-4842-b669-8b3958cb1e44
spec:
  overrideRules:
  - overriders:
      plaintext:
      - operator: add
        path: /spec/ordinals
        value:
          start: 0
      - operator: add
        path: /spec/persistentVolumeClaimRetentionPolicy
        value:
          whenDeleted: Retain
          whenScaled: Retain
      - operator: add
        path: /spec/updateStrategy
        value:
          rollingUpdate:
            partition: 1000000
          type: RollingUpdate
    targetCluster:
      clusterNames:
      - a
  - overriders:
      plaintext:
      - operator: add
        path: /spec/ordinals
        value:
          start: 30
      - operator: add
        path: /spec/persistentVolumeClaimRetentionPolicy
        value:
          whenDeleted: Retain
          whenScaled: Retain
      - operator: add
        path: /spec/updateStrategy
        value:
          rollingUpdate:
            partition: 1000000
          type: RollingUpdate
    targetCluster:
      clusterNames:
      - b
  - overriders:
      plaintext:
      - operator: add
        path: /spec/ordinals
        value:
          start: 10
      - operator: add
        path: /spec/persistentVolumeClaimRetentionPolicy
        value:
          whenDeleted: Retain
          whenScaled: Retain
      - operator: add
        path: /spec/updateStrategy
        value:
          rollingUpdate:
            partition: 1000000
          type: RollingUpdate
    targetCluster:
      clusterNames:
      - c
  - overriders:
      plaintext:
      - operator: add
        path: /spec/ordinals
        value:
          start: 20
      - operator: add
        path: /spec/persistentVolumeClaimRetentionPolicy
        value:
          whenDeleted: Retain
          whenScaled: Retain
      - operator: add
        path: /spec/updateStrategy
        value:
          rollingUpdate:
            partition: 1000000
          type: RollingUpdate
    targetCluster:
      clusterNames:
      - d
  overriders: {}
  resourceSelectors:
  - apiVersion: apps/v1
    kind: StatefulSet
    name: zk
    namespace: default
