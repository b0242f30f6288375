package solver

import "github.com/quorum-scheduler/quorum-scheduler/framework"

// AssignUnaided returns the result of narrowing alone, and whether that
// is known to be the best.
func AssignUnaided(request *framework.Request) (counts []int32, proven bool) {
	if checkSize(request) != nil || checkBounds(request) != nil {
		return nil, true
	}
	p := newProblem(request, usableClusters(request), clusterLimit(request))
	best, proven := p.solve()
	if best == nil {
		return nil, proven
	}
	return p.counts(best), proven
}
