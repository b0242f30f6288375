- name: each zone is counted alone, and so are the nodes without one
  nodes: &zones
    a: {labels: {topology.kubernetes.io/zone: z1}}
    b: {labels: {topology.kubernetes.io/zone: z1}}
    c: {labels: {topology.kubernetes.io/zone: z2}, allocatable: {cpu: "2"}}
    d: {labels: {topology.kubernetes.io/zone: z3}, unschedulable: true}
    e: {}
  fits: 14
  byZone: {z1: 8, z2: 2, z3: 0, "": 4}
- name: the pod's own spread over zones is left out
  nodes: *zones
  pod:
    topologySpreadConstraints:
    - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, minDomains: 3, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: db}}}
  fits: 2
  byZone: {z1: 8, z2: 2, z3: 0, "": 4}
- name: anti-affinity is not, and the owner's pods are found
  nodes: *zones
  owner: {kind: StatefulSet, name: db, selector: {matchLabels: {app: db}}}
  pods:
  - {nodeName: b, labels: {app: db}}
  - {nodeName: c, labels: {app: web}}
  - {labels: {app: db}}
  pod:
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: db}}}]
  fits: 5
  scheduled: 1
  byZone: {z1: 0, z2: 1, z3: 0, "": 4}
  scheduledByZone: {z1: 1}
- name: a pod whose node was deleted is in no zone that is known, unlike one on a node without a zone
  nodes: *zones
  owner: {kind: StatefulSet, name: db, selector: {matchLabels: {app: db}}}
  pods:
  - {nodeName: deleted, labels: {app: db}}
  - {nodeName: e, labels: {app: db}}
  fits: 14
  scheduled: 2
  byZone: {z1: 8, z2: 2, z3: 0, "": 4}
  scheduledByZone: {"": 1}
