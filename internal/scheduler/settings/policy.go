package settings

import (
	"fmt"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// readPlacement reads what Karmada's own fields say about dividing replicas.
func (s *Settings) readPlacement(placement *policyv1alpha1.Placement) {
	for _, constraint := range placement.SpreadConstraints {
		level := v1alpha1.Level(constraint.SpreadByField)
		if constraint.SpreadByLabel != "" {
			level = v1alpha1.Level(v1alpha1.LevelLabelPrefix + constraint.SpreadByLabel)
		} else if level == "" {
			level = v1alpha1.LevelCluster
		}
		const most = 1 << 20
		if constraint.MaxGroups == 1 {
			// Karmada's default. It also tells the user's own limit from a Job's, below.
			constraint.MinGroups = max(constraint.MinGroups, 1)
		}
		s.Groups = append(s.Groups, framework.GroupLimit{
			Level: level, Min: int32(min(constraint.MinGroups, most)), Max: int32(min(constraint.MaxGroups, most)),
		})
	}

	strategy := ptr.Deref(placement.ReplicaScheduling, policyv1alpha1.ReplicaSchedulingStrategy{})
	switch {
	case strategy.ReplicaSchedulingType == policyv1alpha1.ReplicaSchedulingTypeDuplicated:
		s.Duplicated = true
	case strategy.ReplicaDivisionPreference == policyv1alpha1.ReplicaDivisionPreferenceAggregated:
		s.Division = framework.DivideAmongFewest
	case strategy.WeightPreference != nil && strategy.WeightPreference.DynamicWeight != "":
		// As in Karmada, a dynamic weight takes the place of static ones.
		s.Division = framework.DivideByRoom
	case strategy.WeightPreference != nil:
		s.Weights = strategy.WeightPreference.StaticWeightList
	}
	// Karmada splits a Job's completions only when the policy says Divided.
	if s.Kind == KindJob && strategy.ReplicaSchedulingType == "" {
		s.Groups = append(s.Groups, framework.GroupLimit{Level: v1alpha1.LevelCluster, Max: 1})
	}
}

// refuseUnsupported names the first field of Karmada's that this scheduler will not act on.
func (s *Settings) refuseUnsupported(spec *workv1alpha2.ResourceBindingSpec) *framework.Refusal {
	refuse := func(field, why string) *framework.Refusal {
		return &framework.Refusal{Reason: v1alpha1.ReasonUnsupportedField, Message: fmt.Sprintf("%s is not supported: %s", field, why)}
	}
	for _, term := range spec.Placement.ClusterAffinities {
		if len(term.OverflowAffinities) > 0 {
			return refuse("the policy's overflowAffinities", "list those clusters in the term itself, or in a later term")
		}
	}
	quorum, failover := s.Mode == v1alpha1.ModeQuorum, ptr.Deref(spec.Failover, policyv1alpha1.FailoverBehavior{})
	switch {
	case spec.Placement.WorkloadAffinity != nil || spec.WorkloadAffinityGroups != nil:
		return refuse("the policy's workloadAffinity", "remove it, and choose clusters with clusterAffinity")
	case len(spec.Components) > 0 && s.Kind != KindUncounted:
		return refuse("the binding's components", "a workload with several pod templates cannot be divided; leave it to the default scheduler")
	case quorum && failover.Application != nil:
		return refuse("the policy's failover.application",
			"in Quorum mode it would evict all of a cluster's members at once; remove it, and use "+v1alpha1.SettingFailoverAfter)
	case quorum && failover.Cluster != nil:
		return refuse("the policy's failover.cluster",
			"in Quorum mode members are replaced one at a time; remove it, and use "+v1alpha1.SettingFailoverAfter)
	case quorum && len(spec.RequiredBy) > 0:
		return refuse("the binding's requiredBy",
			fmt.Sprintf("Karmada would copy the ensemble to every cluster of the binding %s; turn off propagateDeps in that one's policy",
				spec.RequiredBy[0].Name))
	case quorum && ptr.Deref(spec.PreserveResourcesOnDeletion, false):
		return refuse("the policy's preserveResourcesOnDeletion",
			"in Quorum mode it would leave removed members running; remove it, since volumes are kept anyway")
	}
	return nil
}

// IsOutageTaint reports whether a taint only repeats that a cluster is not ready.
func IsOutageTaint(taint corev1.Taint) bool {
	return taint.Key == clusterv1alpha1.TaintClusterNotReady || taint.Key == clusterv1alpha1.TaintClusterUnreachable
}

// Tolerated returns how long a NoExecute taint is tolerated, and whether it is at all.
func Tolerated(taint *corev1.Taint, tolerations []corev1.Toleration) (time.Duration, bool) {
	shortest, tolerated := Never, false
	for _, toleration := range tolerations {
		if !toleration.ToleratesTaint(klog.Background(), taint, false) {
			continue
		}
		tolerated = true
		if seconds := toleration.TolerationSeconds; seconds != nil && *seconds <= int64(maxWait.Seconds()) {
			shortest = min(shortest, time.Duration(max(0, *seconds))*time.Second)
		}
	}
	return shortest, tolerated
}

// toleratedOutage is the failover-after that the policy's tolerations ask for.
func toleratedOutage(tolerations []corev1.Toleration) time.Duration {
	shortest, found := Never, false
	for _, key := range []string{clusterv1alpha1.TaintClusterNotReady, clusterv1alpha1.TaintClusterUnreachable} {
		if duration, tolerated := Tolerated(&corev1.Taint{Key: key, Effect: corev1.TaintEffectNoExecute}, tolerations); tolerated {
			shortest, found = min(shortest, duration), true
		}
	}
	if !found {
		return defaultFailoverAfter
	}
	return shortest
}
