package extend

import (
	"context"
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// A Registry is cluster-scoped, has no operator, and tells nothing but readyReplicas.
const (
	registryKind = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: registries.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Registry, plural: registries}
  versions:
    - {name: v1, served: true, storage: true, subresources: {status: {}},
       schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: registries, labels: {quorum-scheduler.io/aggregate-to-scheduler: "true"}}
rules: [{apiGroups: [example.com], resources: [registries], verbs: [get]}]
---
apiVersion: policy.karmada.io/v1alpha1
kind: ClusterPropagationPolicy
# With this setting, the placement waits until the CRD has reached all three clusters.
metadata: {name: registries, annotations: {quorum-scheduler.io/survive: region}}
spec:
  schedulerName: quorum-scheduler
  placement: {}
  resourceSelectors:
    - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: registries.example.com}
    - {apiVersion: example.com/v1, kind: Registry}
`
	countingHook = `
apiVersion: config.karmada.io/v1alpha1
kind: ResourceInterpreterCustomization
metadata: {name: registries}
spec:
  target: {apiVersion: example.com/v1, kind: Registry}
  customizations:
    replicaResource: {luaScript: "function GetReplicas(obj) return obj.spec.replicas, nil end"}
`
	dividingHook = `    replicaRevision: {luaScript: "function ReviseReplica(obj, count) obj.spec.replicas = count; return obj end"}`
)

func TestCustomResourceNeedsReviseReplica(t *testing.T) {
	t.Parallel()
	wholeFleet.RLock()
	defer wholeFleet.RUnlock()
	ctx, name := t.Context(), client.ObjectKey{Name: "names"}
	registry := func() client.Object { return object("example.com/v1", "Registry", name) }
	binding := client.ObjectKey{Name: "names-registry"}
	apply(t, countingHook)
	apply(t, registryKind)
	apply(t, "{apiVersion: example.com/v1, kind: Registry, metadata: {name: names}, spec: {replicas: 3}}")

	held := await(t, binding, "the hold", func(p placed) bool { return p.Phase == v1alpha1.PhaseHeld })
	namesHook := strings.Contains(held.Message, "no ReviseReplica hook for Registry")
	if held.Reason != v1alpha1.ReasonUnsupportedKind || !namesHook || held.dispatched != "" {
		t.Fatalf("it is held at %q for %s: %s", held.dispatched, held.Reason, held.Message)
	}

	apply(t, countingHook+dividingHook)
	starting := await(t, binding, "the placement", func(p placed) bool { return p.dispatched == "a1 b1 c1" })
	if starting.Phase != v1alpha1.PhaseStarting || starting.Bootstrapped {
		t.Fatalf("without readyReplicas it is %s, and bootstrapped is %t", starting.Phase, starting.Bootstrapped)
	}
	const peers = "1 names-0 names-0.a.names.kube-system.svc.clusterset.local Active\n" +
		"11 names-0 names-0.b.names.kube-system.svc.clusterset.local Active\n" +
		"21 names-0 names-0.c.names.kube-system.svc.clusterset.local Active\n"
	delivered := client.ObjectKey{Namespace: "kube-system", Name: "names-quorum"}
	for _, cluster := range world.Clusters {
		// The ConfigMap was applied before the resource was dispatched.
		var configMap corev1.ConfigMap
		must.Succeed(t, cluster.Client.Get(ctx, delivered, &configMap))
		if got := configMap.Data[v1alpha1.KeyPeers]; got != peers {
			t.Errorf("the peers in %s are\n%s", cluster.Name, got)
		}
		must.Await(t, patience, "the resource in "+cluster.Name, func(ctx context.Context) error {
			// Another type under a name that the scheduler knows must not hide the count.
			status := []byte(`{"status":{"readyReplicas":1,"replicas":["names-0"]}}`)
			return cluster.Client.Status().Patch(ctx, registry(), client.RawPatch(types.MergePatchType, status))
		})
	}
	awaitStable(t, binding, "a1 b1 c1")

	must.Succeed(t, world.Hub.Client.Delete(ctx, registry()))
	must.Await(t, patience, "nothing of ours to be left", func(ctx context.Context) error {
		left := []error{noWorkFor(ctx, name.Name)}
		for _, cluster := range world.Clusters {
			left = append(left, isGone(ctx, cluster, object("v1", "ConfigMap", delivered)))
		}
		return errors.Join(left...)
	})
}
