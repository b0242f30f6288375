package solver

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

const (
	// middlingFleet is the most clusters on which a placement is polished. With
	// more to choose from, the packer seldom misses anything.
	middlingFleet = 64
	// polishBudget bounds the work, in tree nodes.
	polishBudget = 300_000
)

// polish moves replicas from one cluster to another for as long as that gives a better valid placement.
func (p *problem) polish(best placement) placement {
	if len(p.clusters) > middlingFleet || p.replicas > model.MaxMembers {
		return best
	}
	leaves, trial, budget := p.leavesByRank(), slices.Clone(best), polishBudget
	try := func(from, to, replicas int32) bool {
		budget -= len(trial)
		p.addTo(trial, from, -replicas)
		p.addTo(trial, to, replicas)
		if p.compare(trial, best, p.rules) < 0 && p.valid(trial) {
			copy(best, trial)
			return true
		}
		copy(trial, best)
		return false
	}
	for improved := true; improved; {
		improved = false
		for _, from := range slices.Backward(leaves) {
			for _, to := range leaves {
				most := min(best[from]-p.clusterAt(from).Min, p.clusterAt(to).Max-best[to])
				// Under a group limit a cluster may have to be emptied before another is used.
				if from != to && most > 0 && budget > 0 && (try(from, to, 1) || most > 1 && try(from, to, most)) {
					improved = true
				}
			}
		}
	}
	return best
}
