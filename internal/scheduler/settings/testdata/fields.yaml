# What becomes of every field of Karmada's policy and binding, by Go type and JSON name.
#
#   karmada:     it is acted on by this other part of Karmada, whichever scheduler is named
#   controller:  it is acted on outside the cycle
#   refused:     it holds the binding, and each proof's `want` is in the message
#   proofs:      a binding, patched by `given`, has the target `without`; patched further by `with`, it has `want`
#
# The binding is a Deployment of six, whose target is a2 b2 c2. fields_test.go has it and the clusters.

PropagationSpec.resourceSelectors: {karmada: the detector}
PropagationSpec.association: {karmada: deprecated in favour of propagateDeps}
PropagationSpec.priority: {karmada: the detector}
PropagationSpec.preemption: {karmada: the detector}
PropagationSpec.dependentOverrides: {karmada: the detector}
PropagationSpec.activationPreference: {karmada: the detector}
PropagationSpec.propagateDeps: {karmada: the dependencies distributor}
PropagationSpec.conflictResolution: {karmada: the execution controller}
PropagationSpec.schedulePriority: {karmada: the detector turns the class into the binding's priority}
PropagationSpec.schedulerName: {controller: it selects our bindings}
PropagationSpec.placement: &placement
  proofs: [{with: {placement: {clusterAffinity: {clusterNames: [a, c]}}}, want: a3 c3}]
PropagationSpec.suspension: &suspension
  proofs: [{with: {suspension: {dispatchingOnClusters: {clusterNames: [b]}}}, want: a3 c3}]
PropagationSpec.failover: &failover
  proofs:
    - given: &ensemble {resource: {kind: StatefulSet}}
      with: {failover: {cluster: {}}}
      want: >-
        UnsupportedField: the policy's failover.cluster is not supported: in Quorum mode members are replaced one at a
        time; remove it, and use quorum-scheduler.io/failover-after
PropagationSpec.preserveResourcesOnDeletion: &preserve
  refused: true
  karmada: the execution controller, in Stateless mode
  proofs: [{given: *ensemble, with: {preserveResourcesOnDeletion: true}, want: preserveResourcesOnDeletion}]

FailoverBehavior.application:
  refused: true
  karmada: the application failover controller, in Stateless mode
  proofs: [{given: *ensemble, with: {failover: {application: {}}}, want: failover.application}]
FailoverBehavior.cluster:
  refused: true
  karmada: the taint manager, in Stateless mode
  proofs: [{given: *ensemble, with: {failover: {cluster: {}}}, want: failover.cluster}]

Suspension.scheduling: {controller: the binding is left alone}
Suspension.dispatchingOnClusters: *suspension
SuspendClusters.clusterNames: *suspension
Suspension.dispatching:
  proofs:
    - given: &lopsided {clusters: [{name: a, replicas: 5}, {name: b, replicas: 1}]}
      with: {suspension: {dispatching: true}}
      want: a5 b1

Placement.clusterAffinity: *placement
ClusterAffinity.clusterNames: *placement
ClusterAffinity.exclude:
  proofs: [{with: {placement: {clusterAffinity: {exclude: [a]}}}, want: b3 c3}]
ClusterAffinity.labelSelector:
  proofs: [{with: {placement: {clusterAffinity: {labelSelector: {matchLabels: {tier: gold}}}}}, want: a3 b3}]
ClusterAffinity.fieldSelector: &fieldSelector
  proofs: [{with: {placement: {clusterAffinity: {fieldSelector: {matchExpressions: [{key: region, operator: In, values: [west]}]}}}}, want: b6}]
FieldSelector.matchExpressions: *fieldSelector

Placement.clusterAffinities: &terms
  proofs:
    - with:
        placement:
          clusterAffinities:
            - {affinityName: tainted, clusterNames: [d]}
            - {affinityName: first-valid, clusterNames: [c]}
            - {affinityName: later, clusterNames: [a, b]}
      want: c6
ClusterAffinityTerm.affinityName: *terms
ClusterAffinityTerm.overflowAffinities:
  refused: true
  proofs: [{with: {placement: {clusterAffinities: [{affinityName: one, overflowAffinities: [{affinityName: more}]}]}}, want: overflowAffinities}]

Placement.clusterTolerations:
  proofs:
    - given: {placement: {clusterAffinity: {clusterNames: [c, d]}}}
      without: c6
      with: {placement: {clusterTolerations: [{key: new, operator: Exists}]}}
      want: c3 d3

Placement.spreadConstraints: &atLeast
  proofs:
    - {with: {placement: {spreadConstraints: [{spreadByField: region, minGroups: 4}]}}, want: Unsatisfiable}
    # Karmada's own scheduler drops the constraint here.
    - given: {placement: {replicaScheduling: {weightPreference: {staticWeightList: [{targetCluster: {clusterNames: [a]}, weight: 100}, {targetCluster: {clusterNames: [b]}, weight: 1}]}}}}
      without: a6
      with: {placement: {spreadConstraints: [{spreadByField: cluster, minGroups: 2}]}}
      want: a5 b1
SpreadConstraint.spreadByField: *atLeast
SpreadConstraint.minGroups: *atLeast
SpreadConstraint.spreadByLabel: &atMost
  proofs: [{with: {placement: {spreadConstraints: [{spreadByLabel: tier, maxGroups: 1}]}}, want: a3 b3}]
SpreadConstraint.maxGroups: *atMost

Placement.replicaScheduling: &type
  proofs:
    - {with: {placement: {replicaScheduling: {replicaSchedulingType: Duplicated}}}, want: a6 b6 c6}
    - given: {resource: {apiVersion: batch/v1, kind: Job}}
      without: a6
      with: {placement: {replicaScheduling: {replicaSchedulingType: Divided}}}
      want: a2 b2 c2
ReplicaSchedulingStrategy.replicaSchedulingType: *type
ReplicaSchedulingStrategy.replicaDivisionPreference:
  proofs: [{with: {placement: {replicaScheduling: {replicaDivisionPreference: Aggregated}}}, want: a6}]
ReplicaSchedulingStrategy.weightPreference: &weights
  proofs:
    # A cluster takes its highest weight, and one without any gets nothing.
    - with:
        placement:
          replicaScheduling:
            weightPreference:
              staticWeightList: [{targetCluster: {clusterNames: [a, b]}, weight: 1}, {targetCluster: {clusterNames: [b]}, weight: 2}]
      want: a2 b4
ClusterPreferences.staticWeightList: *weights
StaticClusterWeight.targetCluster: *weights
StaticClusterWeight.weight: *weights
ClusterPreferences.dynamicWeight:
  proofs: [{with: {placement: {replicaScheduling: {weightPreference: {dynamicWeight: AvailableReplicas}}}}, want: a4 b1 c1}]

Placement.workloadAffinity:
  refused: true
  proofs: [{with: {placement: {workloadAffinity: {}}}, want: workloadAffinity}]

ResourceBindingSpec.placement: *placement
ResourceBindingSpec.suspension: *suspension
ResourceBindingSpec.failover: *failover
ResourceBindingSpec.preserveResourcesOnDeletion: *preserve
ResourceBindingSpec.schedulerName: {controller: it selects our bindings}
ResourceBindingSpec.schedulePriority: {controller: it orders the queue}
SchedulePriority.priority: {controller: it orders the queue}
ResourceBindingSpec.propagateDeps: {karmada: the dependencies distributor}
ResourceBindingSpec.conflictResolution: {karmada: the execution controller}
ResourceBindingSpec.replicas:
  proofs: [{with: {replicas: 9}, want: a3 b3 c3}]

ResourceBindingSpec.resource: &resource
  proofs: [{with: {resource: {apiVersion: batch/v1, kind: Job}}, want: a6}]
ObjectReference.apiVersion: *resource
ObjectReference.kind: *resource
ObjectReference.name:
  proofs: [{given: *ensemble, with: {resource: {name: a-name-that-leaves-no-room-for-the-hash-of-a-revision}}, want: InvalidIdentity}]
ObjectReference.namespace:
  proofs: [{given: *ensemble, with: {resource: {namespace: No_Host}}, want: InvalidIdentity}]
ObjectReference.uid: {controller: it tells our objects from those of an earlier workload}
ObjectReference.resourceVersion: {controller: it says when to read the workload again}

ResourceBindingSpec.replicaRequirements: &requests
  proofs: [{with: {replicaRequirements: {resourceRequest: {cpu: 1}}}, want: a3 b3}]
ReplicaRequirements.resourceRequest: *requests
ReplicaRequirements.namespace: {controller: estimators are asked about the workload's own namespace}
ReplicaRequirements.priorityClassName: {controller: it is passed to estimators}
ReplicaRequirements.nodeClaim: &selector
  proofs: [{with: {replicaRequirements: {nodeClaim: {nodeSelector: {kubernetes.io/arch: arm64}}}}, want: c6}]
NodeClaim.nodeSelector: *selector
NodeClaim.tolerations: {controller: they are passed to estimators}
NodeClaim.hardNodeAffinity:
  proofs:
    - with: {replicaRequirements: {nodeClaim: {hardNodeAffinity: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/arch, operator: NotIn, values: [arm64]}]}]}}}}
      want: a3 b3

ResourceBindingSpec.clusters: &running
  proofs: [{given: *ensemble, with: *lopsided, want: a5 b1}]
TargetCluster.name: *running
TargetCluster.replicas: *running
ResourceBindingSpec.rescheduleTriggeredAt:
  proofs: [{given: {<<: [*ensemble, *lopsided]}, without: a5 b1, with: {rescheduleTriggeredAt: "2020-01-01T00:00:00Z"}, want: a2 b2 c2}]
ResourceBindingSpec.gracefulEvictionTasks:
  karmada: the graceful eviction controller; here a cluster gains nothing while it is being left
  proofs: [{with: {gracefulEvictionTasks: [{fromCluster: a}]}, want: b3 c3}]

ResourceBindingSpec.components:
  refused: true
  proofs: [{with: {components: [{name: worker, replicas: 1}]}, want: components}]
ResourceBindingSpec.workloadAffinityGroups:
  refused: true
  proofs: [{with: {workloadAffinityGroups: {affinityGroup: one}}, want: workloadAffinity}]
ResourceBindingSpec.requiredBy:
  refused: true
  karmada: the binding controller, in Stateless mode
  proofs: [{given: *ensemble, with: {requiredBy: [{name: other}]}, want: requiredBy}]
