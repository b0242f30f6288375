apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: etcdclusters.example.quorum-scheduler.io
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
spec:
  group: example.quorum-scheduler.io
  scope: Namespaced
  names: {kind: EtcdCluster, listKind: EtcdClusterList, plural: etcdclusters, singular: etcdcluster}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Size, type: integer, jsonPath: .spec.size}
        - {name: Ready, type: integer, jsonPath: .status.readyReplicas}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [size, image, storage]
              properties:
                size: {type: integer, format: int32, minimum: 0, maximum: 100}
                image: {type: string}
                resources: {type: object, default: {}, x-kubernetes-preserve-unknown-fields: true}
                storage: {type: string, pattern: '^[0-9]+[MGT]i$'}
            status:
              type: object
              properties:
                replicas: {type: integer, format: int32}
                readyReplicas: {type: integer, format: int32}
                peers:
                  type: array
                  items: {type: string}
---
# Teaches Karmada to count and divide the resource. It must exist before the first EtcdCluster does.
apiVersion: config.karmada.io/v1alpha1
kind: ResourceInterpreterCustomization
metadata:
  name: etcdclusters.example.quorum-scheduler.io
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
spec:
  target: {apiVersion: example.quorum-scheduler.io/v1alpha1, kind: EtcdCluster}
  customizations:
    # Makes it a workload, and says what one member needs.
    replicaResource:
      luaScript: |
        function GetReplicas(obj)
          local requirements = nil
          if obj.spec.resources ~= nil and obj.spec.resources.requests ~= nil then
            requirements = {resourceRequest = obj.spec.resources.requests}
          end
          return obj.spec.size, requirements
        end
    # Gives each cluster its share.
    replicaRevision:
      luaScript: |
        function ReviseReplica(obj, desiredReplicas)
          obj.spec.size = desiredReplicas
          return obj
        end
    # Optional: the scheduler reads each cluster's own status, and this adds them up for kubectl on the hub.
    statusAggregation:
      luaScript: |
        function AggregateStatus(obj, items)
          obj.status = {replicas = 0, readyReplicas = 0}
          for _, item in ipairs(items or {}) do
            if item.status ~= nil then
              obj.status.replicas = obj.status.replicas + (item.status.replicas or 0)
              obj.status.readyReplicas = obj.status.readyReplicas + (item.status.readyReplicas or 0)
            end
          end
          return obj
        end
---
# The scheduler cleans up after a resource only once it has seen that the resource is gone.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: quorum-scheduler:etcdclusters
  labels:
    resourcetemplate.karmada.io/deletion-protected: Always
    quorum-scheduler.io/aggregate-to-scheduler: "true"
rules:
  - {apiGroups: [example.quorum-scheduler.io], resources: [etcdclusters], verbs: [get]}
---
# A cluster that lacks the CRD gets no members.
apiVersion: policy.karmada.io/v1alpha1
kind: ClusterPropagationPolicy
metadata:
  name: etcdclusters.example.quorum-scheduler.io
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
spec:
  schedulerName: quorum-scheduler
  resourceSelectors:
    - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: etcdclusters.example.quorum-scheduler.io}
  placement:
    clusterTolerations:
      - operator: Exists
