package solver

import (
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/model/latency"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

// lowerMean is rule 4a where any member may lead. Every member then counts, so a branch fixes the load of every region.
// A member's writes take at least what they would if the others were placed for it alone, which rules out most branches.
func (b *branching) lowerMean() {
	known := slices.Clone(b.sites)
	var least time.Duration
	for i := range known {
		s := &known[i]
		s.trip = b.leastTime(&seat{node: s.node, layer: b.regions, region: s.region})
		for range b.start[s.node].lo {
			least = latency.Sum(least, s.trip)
		}
	}
	if least == latency.Unknown {
		return
	}
	copy(b.bounds, b.start)
	b.floors.reset()
	b.sites = slices.DeleteFunc(known, func(s site) bool { return s.trip == latency.Unknown })
	b.sortSites()

	// Only the loads with the least mean are worth the later rules, unless the tree admits some that are not valid.
	m := meanSearch{branching: b, bound: b.cost.Time, finishes: b.packer != nil}
	if !m.finishes {
		m.spread(b.sites, least)
		b.budget, m.finishes = branchBudget, true
	}
	m.spread(b.sites, least)
}

type meanSearch struct {
	*branching
	// bound is the least mean that is known to be possible.
	bound time.Duration
	// finishes is false while only the bound is sought.
	finishes bool
	loaded   []topology.Site
}

// spread tries each way of adding the remaining members to some sites. least bounds the sum of the times of those already placed.
func (m *meanSearch) spread(sites []site, least time.Duration) {
	left := m.floors.left
	if left == 0 {
		m.weigh()
		return
	}
	for i, s := range sites {
		if (least+s.trip*time.Duration(left))/time.Duration(m.replicas) > m.bound || !m.spend(1) {
			return
		}
		for more := min(m.floors.room(s.node), left); more > 0; more-- {
			m.floors.add(s.node, more)
			m.spread(sites[i+1:], least+s.trip*time.Duration(more))
			m.floors.add(s.node, -more)
		}
	}
}

func (m *meanSearch) weigh() {
	m.loaded = m.loaded[:0]
	for _, s := range m.sites {
		if load := m.floors.load[s.node]; load > 0 {
			m.loaded = append(m.loaded, topology.Site{Location: s.best.Location, Replicas: load})
		}
	}
	m.spend(len(m.loaded))
	switch mean := latency.CostOf(m.request.Writes, m.loaded, m.majority).Time; {
	case mean > m.bound || mean == latency.Unknown:
	case m.finishes:
		m.finish()
		m.bound = min(m.bound, m.cost.Time)
	default:
		m.bound = mean
	}
}
