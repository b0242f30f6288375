package controller

import (
	"context"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// Our bindings are indexed by the first four; Works and overrides by the rest.
const (
	indexScheduler = "scheduler"
	indexCluster   = "cluster"
	// indexWorkloadsOf and indexFollowersOf part a policy's bindings into those that run something and the rest.
	indexWorkloadsOf = "workloadsOf"
	indexFollowersOf = "followersOf"
	indexBinding     = "binding"
	indexName        = "name"
)

// ManagerOptions returns the scheme and the cache that the controller needs.
// Objects come out of that cache uncopied, so nothing here may change one that it has read.
func ManagerOptions(schedulerName string) manager.Options {
	shared := &pools{}
	return manager.Options{
		Scheme: hub.NewScheme(),
		Cache: cache.Options{
			DefaultUnsafeDisableDeepCopy: ptr.To(true),
			DefaultTransform:             cache.TransformStripManagedFields(),
			ByObject: map[client.Object]cache.ByObject{
				&workv1alpha1.Work{}:                   {Transform: shared.digestWork},
				&workv1alpha2.ResourceBinding{}:        {Transform: shared.compactBindings(schedulerName)},
				&workv1alpha2.ClusterResourceBinding{}: {Transform: shared.compactBindings(schedulerName)},
			},
		},
		Client: client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&workv1alpha1.Work{}}}},
	}
}

func (c *controller) addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	ofBindings := map[string]func(*workv1alpha2.ResourceBinding) []string{
		indexScheduler: func(*workv1alpha2.ResourceBinding) []string { return []string{c.SchedulerName} },
		indexCluster:   clusterNames,
		indexWorkloadsOf: func(binding *workv1alpha2.ResourceBinding) []string {
			return onlyIf(runsSomething(binding), hub.PolicyKey(binding).String())
		},
		indexFollowersOf: func(binding *workv1alpha2.ResourceBinding) []string {
			return onlyIf(!runsSomething(binding), hub.PolicyKey(binding).String())
		},
	}
	for name, values := range ofBindings {
		for _, kind := range []client.Object{&workv1alpha2.ResourceBinding{}, &workv1alpha2.ClusterResourceBinding{}} {
			if err := indexer.IndexField(ctx, kind, name, func(object client.Object) []string {
				if binding := hub.AsBinding(object); c.reconciler.IsOurs(binding) {
					return values(binding)
				}
				return nil
			}); err != nil {
				return err
			}
		}
	}
	return indexer.IndexField(ctx, &policyv1alpha1.OverridePolicy{}, indexBinding, func(object client.Object) []string {
		key := bindingOf(object)
		return onlyIf(key.Name != "", key.String())
	})
}

func onlyIf(condition bool, value string) []string {
	if !condition {
		return nil
	}
	return []string{value}
}

func clusterNames(binding *workv1alpha2.ResourceBinding) []string {
	names := make([]string, len(binding.Spec.Clusters))
	for i, target := range binding.Spec.Clusters {
		names[i] = target.Name
	}
	return names
}

func kindOf(binding *workv1alpha2.ResourceBinding) settings.Kind {
	return settings.KindOf(&binding.Spec, binding.Annotations[v1alpha1.AnnotationPlacement] != "")
}

func runsSomething(binding *workv1alpha2.ResourceBinding) bool {
	return kindOf(binding) != settings.KindOther
}

// bindingOf names the binding that an object of ours, or a Work of Karmada's, was made for.
func bindingOf(object client.Object) types.NamespacedName {
	if origin, ours := delivery.ReadOrigin(object); ours {
		return origin.BindingKey()
	}
	annotations := object.GetAnnotations()
	if name := annotations[workv1alpha2.ResourceBindingNameAnnotationKey]; name != "" {
		return types.NamespacedName{Namespace: annotations[workv1alpha2.ResourceBindingNamespaceAnnotationKey], Name: name}
	}
	return types.NamespacedName{Name: annotations[workv1alpha2.ClusterResourceBindingAnnotationKey]}
}
