// Package solver divides replicas among clusters by the rules of docs/placement.md.
//
// The clusters are the leaves of a tree with a layer for each level. Every node
// has an interval of loads, and each rule in turn narrows the intervals to the
// placements that are best by that rule, until one is left. That is exact.
// Rule 4a alone branches: see fastest.go. Pods that are spread inside a cluster are searched for: see zones.go.
//
// Some constraints do not fit a tree: group limits, and domains that overlap or are no node.
// For those a packer looks for a witness, a placement inside the intervals that
// keeps them, and a rule may narrow only as far as a witness is found. Where that
// may have cost something, every placement is tried on a small fleet, and nearby
// ones on a middling fleet.
package solver

import (
	"github.com/quorum-scheduler/quorum-scheduler/framework"
)

// Assign returns a count for each of the request's candidates, or a
// *framework.Refusal when no placement is valid. Valid held counts are returned
// unless others are better under rules 2 to 5, and always under FewestMoves.
func Assign(request *framework.Request) ([]int32, error) {
	if refusal := checkSize(request); refusal != nil {
		return nil, refusal
	}
	if request.Replicas == 0 {
		return make([]int32, len(request.Candidates)), nil
	}
	if refusal := checkBounds(request); refusal != nil {
		return nil, refusal
	}
	p := newProblem(request, usableClusters(request), clusterLimit(request)).shortlisted()
	best := p.best()
	if best == nil {
		return nil, explain(request)
	}
	return p.counts(best), nil
}

// counts returns a placement in the order of the request's candidates.
func (p *problem) counts(loads placement) []int32 {
	counts := make([]int32, len(p.request.Candidates))
	for leaf, count := range p.leaves(loads) {
		counts[p.clusters[leaf].index] = count
	}
	return counts
}

// best returns the best placement found, or nil.
func (p *problem) best() placement {
	held := p.held()
	if held != nil && p.request.FewestMoves {
		return held
	}
	best, proven := p.solve()
	if held != nil && (best == nil || p.compare(best, held, p.gains) >= 0) {
		best = held
	}
	switch {
	case proven:
	case best == nil || p.isSmall():
		best = p.enumerate(best)
	default:
		best = p.polish(best)
	}
	if held != nil && weighsWrites(p.request) && !p.justifiesMove(best, held) {
		return held
	}
	return best
}

// held returns what runs now, if that is a valid placement.
func (p *problem) held() placement {
	var total int64
	for i := range p.request.Candidates {
		c := &p.request.Candidates[i]
		if c.Held < c.Min || c.Held > c.Max {
			return nil
		}
		total += int64(c.Held)
	}
	if total != int64(p.replicas) {
		return nil
	}
	held := p.placementOf(func(leaf int) int32 { return p.clusters[leaf].Held })
	if !p.valid(held) {
		return nil
	}
	return held
}

// majorityBudget bounds, in tree nodes, the work of trying one domain after another for majority-in.
const majorityBudget = 250_000

// solve narrows the tree once, or once for each domain that could hold the
// majority. It reports whether the answer is known to be the best by rules 1 to 8.
func (p *problem) solve() (best placement, proven bool) {
	if p.zoneLoads != nil {
		return p.solveWithSpreads(), false
	}
	// A limit on clusters is slow to search under, and a mere minimum is usually met anyway.
	if limit := p.limitOnClusters(); limit.min > 0 && limit.max == 0 {
		unlimited := *p
		unlimited.limits = p.limits[:len(p.limits)-1]
		if best, proven = unlimited.solve(); best != nil && p.valid(best) {
			return best, proven
		}
		best = nil
	}
	if p.request.MajorityIn == nil {
		return p.narrow(nil)
	}
	proven = true
	for tried, home := range p.homes {
		if best != nil && tried*len(p.parent) > majorityBudget {
			return best, false
		}
		found, exact := p.narrow(home)
		proven = proven && exact
		if found != nil && (best == nil || p.compare(found, best, p.rules) < 0) {
			best = found
		}
	}
	return best, proven
}
