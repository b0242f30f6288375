package offline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	"github.com/karmada-io/karmada/pkg/util"
	"github.com/karmada-io/karmada/pkg/util/helper"
	"github.com/karmada-io/karmada/pkg/util/validation"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
)

// policy is a PropagationPolicy or, without a namespace, a ClusterPropagationPolicy.
type policy struct {
	*policyv1alpha1.PropagationPolicy
	// warnings go into the document of every workload that it selects.
	warnings []string
}

// addPolicy does what the CRD's schema and Karmada's webhooks would.
func (w *world) addPolicy(object *policyv1alpha1.PropagationPolicy) error {
	spec, placement := &object.Spec, &object.Spec.Placement
	if err := checkSchema(spec); err != nil {
		return err
	}
	spec.SchedulerName = cmp.Or(spec.SchedulerName, corev1.DefaultSchedulerName)
	for i := range spec.ResourceSelectors {
		spec.ResourceSelectors[i].Namespace = cmp.Or(spec.ResourceSelectors[i].Namespace, object.Namespace)
	}
	if strategy := placement.ReplicaScheduling; strategy != nil {
		strategy.ReplicaSchedulingType = cmp.Or(strategy.ReplicaSchedulingType, policyv1alpha1.ReplicaSchedulingTypeDivided)
	}
	helper.SetDefaultSpreadConstraints(placement.SpreadConstraints)
	helper.SetReplicaDivisionPreferenceWeighted(placement)
	spec.PropagateDeps = spec.PropagateDeps || helper.ContainsServiceImport(spec.ResourceSelectors)
	if spec.Failover != nil && spec.Failover.Application != nil {
		application := spec.Failover.Application
		application.PurgeMode = cmp.Or(application.PurgeMode, policyv1alpha1.PurgeModeGracefully)
		application.DecisionConditions.TolerationSeconds = cmp.Or(application.DecisionConditions.TolerationSeconds, new(int32(300)))
		helper.SetDefaultGracePeriodSeconds(application)
	}

	p := &policy{PropagationPolicy: object}
	for _, problem := range validation.ValidatePropagationSpec(*spec, object.Namespace) {
		p.warnings = append(p.warnings, fmt.Sprintf("Karmada would refuse the policy %s: %s: %s",
			object.Name, problem.Field, cmp.Or(problem.Detail, problem.ErrorBody())))
	}
	if spec.SchedulerName != w.SchedulerName {
		p.warnings = append(p.warnings, fmt.Sprintf("the policy %s names the scheduler %s; this plan holds only with schedulerName: %s",
			object.Name, spec.SchedulerName, w.SchedulerName))
	}
	w.policies = append(w.policies, p)
	return nil
}

// checkSchema refuses the values that the CRD's schema does, where the scheduler would take one for its default.
func checkSchema(spec *policyv1alpha1.PropagationSpec) error {
	var problems []error
	if len(spec.ResourceSelectors) == 0 {
		problems = append(problems, errors.New("it has no resourceSelectors; add one"))
	}
	for _, constraint := range spec.Placement.SpreadConstraints {
		problems = append(problems, oneOf("spreadByField", constraint.SpreadByField,
			policyv1alpha1.SpreadByFieldCluster, policyv1alpha1.SpreadByFieldRegion,
			policyv1alpha1.SpreadByFieldZone, policyv1alpha1.SpreadByFieldProvider))
	}
	strategy := spec.Placement.ReplicaScheduling
	if strategy == nil {
		return errors.Join(problems...)
	}
	problems = append(problems,
		oneOf("replicaSchedulingType", strategy.ReplicaSchedulingType, policyv1alpha1.ReplicaSchedulingTypeDivided,
			policyv1alpha1.ReplicaSchedulingTypeDuplicated),
		oneOf("replicaDivisionPreference", strategy.ReplicaDivisionPreference,
			policyv1alpha1.ReplicaDivisionPreferenceWeighted, policyv1alpha1.ReplicaDivisionPreferenceAggregated))
	if weights := strategy.WeightPreference; weights != nil {
		problems = append(problems, oneOf("dynamicWeight", weights.DynamicWeight, policyv1alpha1.DynamicWeightByAvailableReplicas))
		for i, weight := range weights.StaticWeightList {
			if weight.Weight < 1 {
				problems = append(problems, fmt.Errorf("staticWeightList[%d] has the weight %d; use 1 or more, or remove the item",
					i, weight.Weight))
			}
		}
	}
	return errors.Join(problems...)
}

func oneOf[T ~string](field string, value T, allowed ...T) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s is %q; use one of %q", field, value, allowed)
}

// policyFor returns the policy that Karmada would give a resource to, or nil.
func (w *world) policyFor(resource *unstructured.Unstructured) *policy {
	match := func(p *policy) util.ImplicitPriority {
		if p.Namespace != "" && p.Namespace != resource.GetNamespace() || !p.DeletionTimestamp.IsZero() {
			return util.PriorityMisMatch
		}
		return util.ResourceMatchSelectorsPriority(resource, p.Spec.ResourceSelectors...)
	}
	// A namespaced policy beats any cluster-wide one.
	rank := func(a, b *policy) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.ExplicitPriority(), b.ExplicitPriority()))
	}
	matching := slices.DeleteFunc(slices.Clone(w.policies), func(p *policy) bool { return match(p) == util.PriorityMisMatch })
	// The policy that has claimed a resource keeps it, unless one of a higher rank may preempt.
	if i := slices.IndexFunc(matching, func(p *policy) bool { return client.ObjectKeyFromObject(p) == hub.PolicyKey(resource) }); i >= 0 {
		owner := matching[i]
		matching = slices.DeleteFunc(matching, func(p *policy) bool {
			return p != owner && (p.Spec.Preemption != policyv1alpha1.PreemptAlways || rank(p, owner) <= 0)
		})
	}
	if len(matching) == 0 {
		return nil
	}
	return slices.MaxFunc(matching, func(a, b *policy) int {
		return cmp.Or(rank(a, b), cmp.Compare(match(a), match(b)), cmp.Compare(b.Name, a.Name))
	})
}
