apiVersion: v1
data:
  cluster: b
  peers: |
    11 zk-10 127.105.202.11 Active
    12 zk-11 127.105.202.12 Active
    21 zk-20 127.105.202.21 Active
    22 zk-21 127.105.202.22 Active
    31 zk-30 127.105.202.31 Active
  placement.json: '{"apiVersion":"quorum-scheduler.io/v1alpha1","workload":{"apiVersion":"apps/v1","kind":"StatefulSet","namespace":"default","name":"zk","uid":"a0e051d8-f541-452d-9c3c-f79473065964"},"ensembleID":"a952f74c03a421b09e847ba8","epoch":6,"phase":"Stable","bootstrapped":true,"mode":"Quorum","gate":"Reported","drains":"Guarded","replicas":5,"quorum":3,"minAvailable":3,"clusters":[{"name":"b","clusterID":"b","replicas":1,"ordinalStart":30,"provider":"local","region":"west","zones":["z1"],"architectures":["amd64"]},{"name":"c","clusterID":"c","replicas":2,"ordinalStart":10,"provider":"local","region":"north","zones":["z1"],"architectures":["amd64"]},{"name":"d","clusterID":"d","replicas":2,"ordinalStart":20,"provider":"local","region":"south","zones":["z1"],"architectures":["amd64"]}],"survives":["region","zone","cluster"],"members":[{"id":11,"name":"zk-10","cluster":"c","address":"127.105.202.11","state":"Active","since":1},{"id":12,"name":"zk-11","cluster":"c","address":"127.105.202.12","state":"Active","since":1},{"id":21,"name":"zk-20","cluster":"d","address":"127.105.202.21","state":"Active","since":1},{"id":22,"name":"zk-21","cluster":"d","address":"127.105.202.22","state":"Active","since":4},{"id":31,"name":"zk-30","cluster":"b","address":"127.105.202.31","state":"Active","since":5}],"target":{"clusters":[{"name":"b","replicas":1},{"name":"c","replicas":2},{"name":"d","replicas":2}],"survives":["region","zone","cluster"]}}'
kind: ConfigMap
metadata:
  annotations:
    resourcetemplate.karmada.io/managed-annotations: resourcetemplate.karmada.io/managed-annotations,resourcetemplate.karmada.io/managed-labels,work.karmada.io/name,work.karmada.io/namespace
    resourcetemplate.karmada.io/managed-labels: karmada.io/managed,quorum-scheduler.io/generated,work.karmada.io/permanent-id
    work.karmada.io/name: zk-quorum-c96779b9
    work.karmada.io/namespace: karmada-es-b
  creationTimestamp: "2027-01-02T08:07:51Z"
  labels:
    karmada.io/managed: "true"
    quorum-scheduler.io/generated: ConfigMap
    work.karmada.io/permanent-id: 1a31aae3-46ee-49d5-ba42-d069e495be47
  name: zk-quorum
  namespace: default
  resourceVersion: "3381"
  uid: 09f01f2c-1947-4b77-97c7-b1b02b42d18e
