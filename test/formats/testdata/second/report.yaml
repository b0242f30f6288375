apiVersion: quorum-scheduler.io/v1alpha1
kind: MembershipReport
metadata:
  annotations:
    resourcetemplate.karmada.io/managed-annotations: resourcetemplate.karmada.io/managed-annotations,resourcetemplate.karmada.io/managed-labels,work.karmada.io/name,work.karmada.io/namespace
    resourcetemplate.karmada.io/managed-labels: karmada.io/managed,quorum-scheduler.io/generated,work.karmada.io/permanent-id
    work.karmada.io/name: zk-quorum-76f76b8fb9
    work.karmada.io/namespace: karmada-es-b
  creationTimestamp: "2027-01-02T08:07:51Z"
  generation: 1
  labels:
    karmada.io/managed: "true"
    quorum-scheduler.io/generated: MembershipReport
    work.karmada.io/permanent-id: 80242cc3-c6d6-4d72-ac8a-c44808835814
  name: zk-quorum
  namespace: default
  resourceVersion: "3360"
  uid: c0a426d3-8b1f-481e-a285-63d643f26a05
status:
  applicationID: ci3hneateyepduvy
  cannotHandOver: true
  ensembleID: a952f74c03a421b09e847ba8
  epoch: 6
  heartbeatTime: "2027-01-02T08:07:54Z"
  leader: 21
  members:
  - address: 127.105.202.11
    certificateExpires: "2029-01-01T08:07:31Z"
    cluster: c
    guarded: true
    id: 11
    loaded:
      ca.crt: 5770cb11e50f9d5eae2d2f42bfd9cf8b70ae4907e6dba2d5ac6139f4e4b68079
      client-ca.crt: 0e4998bc072d92b2367519ae16478b0588e11bf631fa1db3c7f14a41069d0261
      tls.crt: 7b27d12d9128dd5559145911183afb24c201d3438c7918ca7a2f5d090da7bd37
      zoo.cfg: 405e9644a05b9d669bf83097446ad0b28f33789db96ad54923e7d2201f2f16c8
    name: zk-10
    reaches:
    - 11
    - 12
    - 21
    - 22
    - 31
    roundTripMicroseconds: 203
    since: 1
    state: Active
    version: 3.9.6
  - address: 127.105.202.12
    certificateExpires: "2029-01-01T08:07:31Z"
    cluster: c
    guarded: true
    id: 12
    loaded:
      ca.crt: 5770cb11e50f9d5eae2d2f42bfd9cf8b70ae4907e6dba2d5ac6139f4e4b68079
      client-ca.crt: 0e4998bc072d92b2367519ae16478b0588e11bf631fa1db3c7f14a41069d0261
      tls.crt: 7b27d12d9128dd5559145911183afb24c201d3438c7918ca7a2f5d090da7bd37
      zoo.cfg: 405e9644a05b9d669bf83097446ad0b28f33789db96ad54923e7d2201f2f16c8
    name: zk-11
    reaches:
    - 11
    - 12
    - 21
    - 22
    - 31
    roundTripMicroseconds: 227
    since: 1
    state: Active
    version: 3.9.6
  - address: 127.105.202.21
    certificateExpires: "2029-01-01T08:07:31Z"
    cluster: d
    guarded: true
    id: 21
    loaded:
      ca.crt: 5770cb11e50f9d5eae2d2f42bfd9cf8b70ae4907e6dba2d5ac6139f4e4b68079
      client-ca.crt: 0e4998bc072d92b2367519ae16478b0588e11bf631fa1db3c7f14a41069d0261
      tls.crt: 7b27d12d9128dd5559145911183afb24c201d3438c7918ca7a2f5d090da7bd37
      zoo.cfg: 405e9644a05b9d669bf83097446ad0b28f33789db96ad54923e7d2201f2f16c8
    name: zk-20
    reaches:
    - 11
    - 12
    - 21
    - 22
    - 31
    roundTripMicroseconds: 293
    since: 1
    state: Active
    version: 3.9.6
  - address: 127.105.202.22
    certificateExpires: "2029-01-01T08:07:31Z"
    cluster: d
    guarded: true
    id: 22
    loaded:
      ca.crt: 5770cb11e50f9d5eae2d2f42bfd9cf8b70ae4907e6dba2d5ac6139f4e4b68079
      client-ca.crt: 0e4998bc072d92b2367519ae16478b0588e11bf631fa1db3c7f14a41069d0261
      tls.crt: 7b27d12d9128dd5559145911183afb24c201d3438c7918ca7a2f5d090da7bd37
      zoo.cfg: 405e9644a05b9d669bf83097446ad0b28f33789db96ad54923e7d2201f2f16c8
    name: zk-21
    reaches:
    - 11
    - 12
    - 21
    - 22
    - 31
    roundTripMicroseconds: 325
    since: 4
    state: Active
    version: 3.9.6
  - address: 127.105.202.31
    certificateExpires: "2029-01-01T08:07:31Z"
    cluster: b
    guarded: true
    id: 31
    loaded:
      ca.crt: 5770cb11e50f9d5eae2d2f42bfd9cf8b70ae4907e6dba2d5ac6139f4e4b68079
      client-ca.crt: 0e4998bc072d92b2367519ae16478b0588e11bf631fa1db3c7f14a41069d0261
      tls.crt: 7b27d12d9128dd5559145911183afb24c201d3438c7918ca7a2f5d090da7bd37
      zoo.cfg: 405e9644a05b9d669bf83097446ad0b28f33789db96ad54923e7d2201f2f16c8
    name: zk-30
    reaches:
    - 11
    - 12
    - 21
    - 22
    - 31
    since: 5
    state: Active
    version: 3.9.6
  quorumRead: true
  reachable:
  - 11
  - 12
  - 21
  - 22
  - 31
  voters:
  - 11
  - 12
  - 21
  - 22
  - 31
