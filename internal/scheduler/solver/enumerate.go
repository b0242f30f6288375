package solver

import (
	"math"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

const (
	// smallFleet is the most placements that are all tried: nine replicas on ten clusters, or five on twenty.
	smallFleet = 50_000
	// lastResort bounds, in tree nodes, the search for any valid placement on a larger fleet.
	lastResort = 1_000_000
)

// isSmall reports whether there are few enough placements to try them all.
func (p *problem) isSmall() bool {
	free := int(p.replicas)
	for _, c := range p.clusters {
		free -= int(c.Min)
	}
	if free > model.MaxMembers {
		return false
	}
	// ways[n] counts the ways of putting n replicas on the clusters so far.
	ways := make([]int64, free+1)
	ways[0] = 1
	for _, c := range p.clusters {
		for n := free; n > 0; n-- {
			for own := 1; own <= min(n, int(c.Max-c.Min)); own++ {
				ways[n] = min(ways[n]+ways[n-own], smallFleet+1)
			}
		}
		if ways[free] > smallFleet {
			return false
		}
	}
	return true
}

// enumeration tries placements depth first, and drops a branch that is already worse than the best.
type enumeration struct {
	*problem
	// order lists the leaves by rank, and roomFrom the room in each tail of it.
	order       []int32
	roomFrom    []int64
	loads, best placement
	budget      int
}

// enumerate returns the best of the incumbent, which may be nil, and the placements that it tries.
func (p *problem) enumerate(incumbent placement) placement {
	e := &enumeration{problem: p, best: incumbent, budget: lastResort, roomFrom: make([]int64, len(p.clusters)+1)}
	if p.isSmall() {
		e.budget = math.MaxInt
	}
	e.order = p.leavesByRank()
	for i, leaf := range slices.Backward(e.order) {
		e.roomFrom[i] = e.roomFrom[i+1] + int64(p.clusterAt(leaf).Max-p.clusterAt(leaf).Min)
	}
	e.loads = p.placementOf(func(leaf int) int32 { return p.clusters[leaf].Min })
	e.visit(0)
	return e.best
}

// visit adds the remaining replicas to the clusters from a place in the order on. It returns false if the branch is hopeless.
func (e *enumeration) visit(from int) bool {
	e.budget -= len(e.loads)
	if e.overloaded(e.loads) || e.best != nil && e.compare(e.loads, e.best, e.rules) > 0 {
		return false
	}
	left := e.replicas - e.loads[0]
	if left == 0 && e.valid(e.loads) {
		e.best = slices.Clone(e.loads)
	}
	for i := from; left > 0 && e.roomFrom[i] >= int64(left) && e.budget > 0; i++ {
		leaf := e.order[i]
		c := e.clusterAt(leaf)
		count := int32(max(0, int64(left)-e.roomFrom[i+1]-1))
		e.addTo(e.loads, leaf, count)
		// What is hopeless with some replicas here is so with more.
		for hopeful := true; hopeful && count < min(left, c.Max-c.Min) && e.budget > 0; count++ {
			e.addTo(e.loads, leaf, 1)
			hopeful = e.visit(i + 1)
		}
		e.addTo(e.loads, leaf, -count)
	}
	return true
}
