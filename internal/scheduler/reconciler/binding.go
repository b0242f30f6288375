package reconciler

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/history"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
)

// writeDecision stores the document and spec.clusters in one locked patch, so that only one scheduler
// can take a step. It returns the binding as it then is.
func (r *Reconciler) writeDecision(
	ctx context.Context, binding *Binding, policy *hub.Policy, decision *scheduler.Decision,
) (*Binding, error) {
	patch, err := patchFor(binding, policy, decision, r.options.Now())
	if err != nil || patch.Spec == nil && len(patch.Annotations) == 0 {
		return binding, err
	}
	stored, err := r.options.Store.PatchBinding(ctx, binding, patch)
	switch {
	case apierrors.IsForbidden(err) || apierrors.IsInvalid(err):
		refusal := fmt.Errorf("the API server refuses the placement, and it will be tried again: %w", err)
		return nil, r.reportFault(ctx, binding, string(v1alpha1.ReasonRefusedByAPIServer), refusal)
	case err != nil:
		return nil, err
	}
	r.memory.supersede(binding, stored)
	r.options.Listener.Stored(ctx, binding, decision)
	return stored, nil
}

func patchFor(binding *Binding, policy *hub.Policy, decision *scheduler.Decision, now time.Time) (BindingPatch, error) {
	applied, err := appliedPlacement(&binding.Spec)
	if err != nil {
		return BindingPatch{}, err
	}
	patch := BindingPatch{Annotations: map[string]string{}}
	annotate := func(name, value string) {
		if value != "" && value != binding.Annotations[name] {
			patch.Annotations[name] = value
		}
	}
	annotate(util.PolicyPlacementAnnotation, applied)
	annotate(v1alpha1.AnnotationPlacement, decision.Annotation)
	if decision.Document != nil {
		annotate(hub.AnnotationSeenSettings, policy.SeenSettings(binding))
		update := history.Update{Before: decision.Basis, After: decision.Document, Leader: decision.Leader, Now: now}
		annotate(history.Annotation, history.Record(binding.Annotations[history.Annotation], update))
	}
	if !SameClusters(binding.Spec.Clusters, decision.Clusters) {
		patch.Spec = &Spec{Clusters: decision.Clusters}
	}
	return patch, nil
}

// SameClusters compares two values of spec.clusters, in any order.
func SameClusters(a, b []workv1alpha2.TargetCluster) bool {
	if len(a) != len(b) {
		return false
	}
	replicas := make(map[string]int32, len(a))
	for _, target := range a {
		replicas[target.Name] = target.Replicas
	}
	return !slices.ContainsFunc(b, func(target workv1alpha2.TargetCluster) bool {
		count, listed := replicas[target.Name]
		return !listed || count != target.Replicas
	})
}

// appliedPlacement is what Karmada's other controllers read in place of the
// policy. It is edited so that they leave the moving of replicas to us.
func appliedPlacement(spec *workv1alpha2.ResourceBindingSpec) (string, error) {
	placement := *spec.Placement
	// The taint manager would remove a whole cluster at once. Only a policy that asks for it by name gets that.
	if spec.Failover == nil || spec.Failover.Cluster == nil {
		placement.ClusterTolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute}}
	}
	// The descheduler edits the counts of dynamic and aggregated placements.
	if placement.ReplicaSchedulingType() == policyv1alpha1.ReplicaSchedulingTypeDivided {
		placement.ReplicaScheduling = &policyv1alpha1.ReplicaSchedulingStrategy{
			ReplicaSchedulingType: policyv1alpha1.ReplicaSchedulingTypeDivided,
		}
	}
	text, err := json.Marshal(placement)
	return string(text), err
}
