package suite

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util"
	"github.com/karmada-io/karmada/pkg/util/names"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/seeded"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
)

func appliedWork() *workv1alpha1.Work {
	return &workv1alpha1.Work{
		TypeMeta:   metav1.TypeMeta{APIVersion: workv1alpha1.GroupVersion.String(), Kind: workv1alpha1.ResourceKindWork},
		ObjectMeta: metav1.ObjectMeta{Generation: 1},
		Status: workv1alpha1.WorkStatus{
			Conditions: []metav1.Condition{
				succeeded(workv1alpha1.WorkApplied, "AppliedSuccessful", "Manifest has been successfully applied"),
			},
		},
	}
}

// objectsOf returns a workload, Karmada's Works for it and, for an ensemble, our own objects.
func objectsOf(w seeded.Workload, binding *workv1alpha2.ResourceBinding, existing *delivery.Existing) ([]client.Object, error) {
	objects := []client.Object{w.Object()}
	override := &policyv1alpha1.OverridePolicy{
		TypeMeta: metav1.TypeMeta{APIVersion: policyv1alpha1.GroupVersion.String(), Kind: policyv1alpha1.ResourceKindOverridePolicy},
	}
	if existing.Override != nil {
		existing.Override.WriteTo(override)
		objects = append(objects, override)
	}
	for i := range existing.Generated {
		work := appliedWork()
		existing.Generated[i].WriteTo(work)
		objects = append(objects, work)
	}
	for _, item := range binding.Status.AggregatedStatus {
		share := w
		share.Replicas = binding.Spec.AssignedReplicasForCluster(item.ClusterName)
		work, manifest := appliedWork(), share.Object()
		work.Namespace, work.Name = names.GenerateExecutionSpaceName(item.ClusterName), names.GenerateWorkName(w.Kind, w.Name, w.Namespace)
		work.UID, work.Finalizers, work.Labels = binding.UID, []string{util.ExecutionControllerFinalizer}, binding.Labels
		work.Annotations = map[string]string{
			workv1alpha2.ResourceBindingNamespaceAnnotationKey: binding.Namespace,
			workv1alpha2.ResourceBindingNameAnnotationKey:      binding.Name,
		}
		work.Status.ManifestStatuses = []workv1alpha1.ManifestStatus{{Status: item.Status, Health: workv1alpha1.ResourceHealthy}}
		manifest.SetLabels(work.Labels)
		manifest.SetAnnotations(maps.Clone(work.Annotations))
		if err := applyOverride(override, item.ClusterName, manifest, work); err != nil {
			return nil, err
		}
		raw, err := json.Marshal(manifest)
		if err != nil {
			return nil, err
		}
		work.Spec.Workload.Manifests = []workv1alpha1.Manifest{{RawExtension: runtime.RawExtension{Raw: raw}}}
		objects = append(objects, work)
	}
	return objects, nil
}

// applyOverride does for a StatefulSet what Karmada does with our override, which sets only fields of its spec.
func applyOverride(override *policyv1alpha1.OverridePolicy, cluster string, manifest client.Object, work *workv1alpha1.Work) error {
	for _, rule := range override.Spec.OverrideRules {
		if rule.TargetCluster == nil || !slices.Contains(rule.TargetCluster.ClusterNames, cluster) {
			continue
		}
		for _, patch := range rule.Overriders.Plaintext {
			field := fmt.Appendf(nil, `{%q:%s}`, path.Base(patch.Path), patch.Value.Raw)
			if err := json.Unmarshal(field, &manifest.(*appsv1.StatefulSet).Spec); err != nil {
				return err
			}
		}
		overriders, err := json.Marshal(rule.Overriders)
		work.Annotations[util.AppliedOverrides] = fmt.Sprintf(`[{"policyName":%q,"overriders":%s}]`, override.Name, overriders)
		return err
	}
	return nil
}
