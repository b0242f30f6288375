package target

import (
	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/candidates"
)

// A repair may lack room for some replicas. That many then stay where they should not be.

// keepEvicted leaves live members in clusters that the policy gives up, if that is enough for every lost one to be replaced.
// Otherwise the move would take the last room, and might then wait for ever for the lost member to be ready.
func keepEvicted(request *framework.Request, set *candidates.Set, shortfall int64) (enough bool) {
	stays := make([]int32, len(set.All))
	for i := range set.All {
		if c := &set.All[i]; c.Eviction != nil && c.Ready && shortfall > 0 {
			stays[i] = int32(min(shortfall, int64(c.Running-set.Lost[c.Name])))
			shortfall -= int64(stays[i])
		}
	}
	if shortfall > 0 {
		return false
	}
	for i, count := range stays {
		if count > 0 {
			request.Candidates[i].Min, request.Candidates[i].Max = count, count
		}
	}
	return true
}

// keepLost leaves lost replicas where they are. A cluster that keeps its own can take another's, if a live member shows that it works.
// That frees the other cluster to take the first one's in turn.
func keepLost(request *framework.Request, set *candidates.Set, shortfall int64) {
	for i := range set.All {
		c, offer := &set.All[i], &request.Candidates[i]
		if c.MaxBesideLost > c.Running && shortfall > int64(c.Stuck) {
			more := int32(min(shortfall, int64(c.MaxBesideLost-offer.Max)))
			offer.Max += more
			offer.Min, shortfall = offer.Max, shortfall-int64(more)
		}
	}
	for i := range set.All {
		c, offer := &set.All[i], &request.Candidates[i]
		if stays := min(shortfall, int64(c.Stuck)); stays > 0 && offer.Max < c.Running {
			offer.Max += int32(stays)
			offer.Min, shortfall = offer.Max, shortfall-stays
		}
	}
}
