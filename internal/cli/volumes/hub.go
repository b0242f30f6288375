package volumes

import (
	"context"
	"encoding/json"
	"fmt"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	"github.com/karmada-io/karmada/pkg/util/names"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

// work is Karmada's Work for the StatefulSet in one cluster.
type work struct {
	set       *appsv1.StatefulSet
	suspended bool
	// failure is why Karmada's last try to apply it failed, or "".
	failure string
}

func (g growth) readWork(ctx context.Context, hub client.Reader, cluster string) (work, error) {
	key := client.ObjectKey{
		Namespace: names.GenerateExecutionSpaceName(cluster), Name: names.GenerateWorkName("StatefulSet", g.set.Name, g.set.Namespace),
	}
	object := &workv1alpha1.Work{}
	if err := hub.Get(ctx, key, object); err != nil {
		return work{}, fmt.Errorf("reading the Work %s: %w", key, err)
	}
	found := work{set: &appsv1.StatefulSet{}, suspended: ptr.Deref(object.Spec.SuspendDispatching, false)}
	manifests := object.Spec.Workload.Manifests
	if object.DeletionTimestamp != nil || len(manifests) != 1 || json.Unmarshal(manifests[0].Raw, found.set) != nil {
		return work{}, live.Refusal(fmt.Sprintf("the Work %s is being deleted, or holds no StatefulSet: wait until the workload is Stable", key))
	}
	applied := meta.FindStatusCondition(object.Status.Conditions, workv1alpha1.WorkApplied)
	if applied != nil && applied.Status == metav1.ConditionFalse {
		found.failure = applied.Message
	}
	return found, nil
}

func (g growth) overrideName() string { return g.set.Name + "-" + g.template + "-size" }

// writeTo gives the size to Karmada in an override, and to the scheduler, which reads no override of the user's, in an annotation.
func (g growth) writeTo(ctx context.Context, hub client.Client) error {
	policy := &policyv1alpha1.OverridePolicy{ObjectMeta: metav1.ObjectMeta{Namespace: g.set.Namespace, Name: g.overrideName()}}
	if _, err := controllerutil.CreateOrUpdate(ctx, hub, policy, func() error { return g.fill(policy) }); err != nil {
		return fmt.Errorf("writing the OverridePolicy %s: %w", policy.Name, err)
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, workload.ClaimSizeAnnotation(g.template), &g.size)
	if err := hub.Patch(ctx, g.set.DeepCopy(), client.RawPatch(types.MergePatchType, patch)); err != nil {
		return fmt.Errorf("annotating the StatefulSet %s: %w", g.set.Name, err)
	}
	return nil
}

func (g growth) fill(policy *policyv1alpha1.OverridePolicy) error {
	// With an owner it goes when the StatefulSet does, and never overrules the manifest of a later one.
	owner := metav1.OwnerReference{APIVersion: appsv1.SchemeGroupVersion.String(), Kind: "StatefulSet", Name: g.set.Name, UID: g.set.UID}
	if owners := policy.OwnerReferences; policy.ResourceVersion != "" && (len(owners) != 1 || owners[0].Name != owner.Name) {
		return live.Refusal("one of that name exists, and this command did not make it: rename or delete it")
	}
	policy.OwnerReferences = []metav1.OwnerReference{owner}
	size := policyv1alpha1.PlaintextOverrider{
		Path:     fmt.Sprintf("/spec/volumeClaimTemplates/%d/spec/resources/requests/storage", g.indexIn(g.set)),
		Operator: policyv1alpha1.OverriderOpReplace, Value: apiextensionsv1.JSON{Raw: fmt.Appendf(nil, "%q", &g.size)},
	}
	policy.Spec = policyv1alpha1.OverrideSpec{
		ResourceSelectors: []policyv1alpha1.ResourceSelector{
			{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: g.set.Namespace, Name: owner.Name},
		},
		OverrideRules: []policyv1alpha1.RuleWithCluster{
			{Overriders: policyv1alpha1.Overriders{Plaintext: []policyv1alpha1.PlaintextOverrider{size}}},
		},
	}
	return nil
}
