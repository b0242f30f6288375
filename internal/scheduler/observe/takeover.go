package observe

import (
	"cmp"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// checkOverwrite refuses a first placement that Karmada may write over a workload which already runs. The hub cannot see
// such a workload. A cluster enters a placement with no replicas, and founders are divided anew, so pods would stop.
func (o *Observation) checkOverwrite() *framework.Refusal {
	placed := len(o.Dispatched) > 0 || len(o.Stored.Members) > 0 || o.Stored.Bootstrapped
	stopsPods := o.Settings.Mode == v1alpha1.ModeQuorum || o.Override != document.Override{}
	if placed || !stopsPods {
		return nil
	}
	// The workload's annotation outranks the policy.
	switch cmp.Or(o.Template.ConflictResolution, string(o.Spec.ConflictResolution)) {
	case workv1alpha2.ResourceConflictResolutionOverwrite, string(policyv1alpha1.ConflictOverwrite):
		return refusal(v1alpha1.ReasonCannotAdopt,
			"%s %s may overwrite one that already runs in a cluster, and a first placement would stop its pods; "+
				"if one runs, let Karmada's default scheduler take it over first, with the clusters and counts that it has, and then switch; "+
				"if none runs, remove conflictResolution from the policy, and the annotation %s from the workload",
			o.Spec.Resource.Kind, o.Spec.Resource.Name, workv1alpha2.ResourceConflictResolutionAnnotation)
	}
	return nil
}

// checkHeldCopies goes on holding the copies of a kind that an earlier release took for an ensemble, and would not adopt.
// By its nature it would be shrunk, so an upgrade alone would stop pods.
func (s *Subject) checkHeldCopies() *framework.Refusal {
	_, modeIsSet := s.Annotations[v1alpha1.SettingMode]
	heldAsEnsemble := s.Stored.Epoch == 0 && s.Stored.Mode == v1alpha1.ModeQuorum && s.Settings.Kind == settings.KindCustom
	wouldShrink := s.Settings.Mode == v1alpha1.ModeStateless && !s.Settings.Duplicated && len(s.Dispatched) > 1
	if !heldAsEnsemble || !wouldShrink || modeIsSet || s.Dispatched.Total() <= s.Spec.Replicas {
		return nil
	}
	return refusal(v1alpha1.ReasonCannotAdopt,
		"%s %s runs %d replicas in %d clusters and asks for %d, so placing it would stop pods; "+
			"set replicaSchedulingType to Duplicated to run the full count in each cluster, or %s to Stateless to stop the rest",
		s.Spec.Resource.Kind, s.Spec.Resource.Name, s.Dispatched.Total(), len(s.Dispatched), s.Spec.Replicas, v1alpha1.SettingMode)
}
