package compose

import (
	"fmt"
	"maps"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
)

// warnOfQuotas says, before any move, that an ensemble's quota has no room for the move's extra member.
func warnOfQuotas(seen *observe.Observation) (warnings []string) {
	// The extra member is there already, or the count is on its way down.
	if seen.Dispatched.Total() > seen.Spec.Replicas || seen.Spec.Replicas == 0 {
		return nil
	}
	for i := range seen.Details.Quotas {
		quota, requests := &seen.Details.Quotas[i], seen.Spec.ReplicaRequirements.ResourceRequest
		for _, name := range slices.Sorted(maps.Keys(requests)) {
			limit, limited := quota.Spec.Overall[name]
			// The quota's status counts the members that are dispatched, unless it lags or comes from a file.
			all, more := requests[name].DeepCopy(), requests[name].DeepCopy()
			all.Mul(int64(seen.Spec.Replicas) + 1)
			more.Mul(int64(seen.Spec.Replicas-seen.Dispatched.Total()) + 1)
			more.Add(quota.Status.OverallUsed[name])
			if more.Cmp(all) > 0 {
				all = more
			}
			if limited && all.Cmp(limit) > 0 {
				warnings = append(warnings, fmt.Sprintf("a move adds a member before it removes one, and the FederatedResourceQuota %s "+
					"has no room for that; where it is enforced, raise its %s to %s. The loss of a whole cluster needs no more",
					quota.Name, name, all.String()))
			}
		}
	}
	return warnings
}
