package controller

import (
	"bytes"
	"context"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
func ManagerOptions() manager.Options {
	return manager.Options{
		Scheme: hub.NewScheme(),
		Cache: cache.Options{
			DefaultUnsafeDisableDeepCopy: ptr.To(true),
			DefaultTransform:             cache.TransformStripManagedFields(),
			ByObject:                     map[client.Object]cache.ByObject{&workv1alpha1.Work{}: {Transform: trimWork}},
		},
	}
}

// trimWork drops the manifests that are never read, which are most of a hub's bytes and all of its Secrets.
func trimWork(object any) (any, error) {
	work, is := object.(*workv1alpha1.Work)
	if !is {
		return object, nil
	}
	work.ManagedFields = nil
	if work.Labels[delivery.LabelGenerated] != "" {
		return work, nil
	}
	failing := meta.IsStatusConditionFalse(work.Status.Conditions, workv1alpha1.WorkApplied)
	work.Status = workv1alpha1.WorkStatus{}
	if failing {
		work.Status.Conditions = []metav1.Condition{{Type: workv1alpha1.WorkApplied, Status: metav1.ConditionFalse}}
	}
	manifests := work.Spec.Workload.Manifests
	has := func(text string) bool { return len(manifests) == 1 && bytes.Contains(manifests[0].Raw, []byte(text)) }
	if !has(`"kind":"StatefulSet"`) && (work.Annotations[util.AppliedOverrides] == "" || !has(`"apiVersion":"apps/v1"`)) {
		work.Spec.Workload.Manifests = nil
	}
	return work, nil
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
	for _, kind := range []client.Object{&workv1alpha1.Work{}, &policyv1alpha1.OverridePolicy{}} {
		if err := indexer.IndexField(ctx, kind, indexBinding, func(object client.Object) []string {
			key := bindingOf(object)
			return onlyIf(key.Name != "", key.String())
		}); err != nil {
			return err
		}
	}
	return indexer.IndexField(ctx, &workv1alpha1.Work{}, indexName, func(object client.Object) []string {
		return []string{object.GetName()}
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
