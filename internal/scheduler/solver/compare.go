package solver

import (
	"cmp"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/latency"
)

// placement holds the load of every node.
type placement []int32

func (p *problem) placementOf(count func(leaf int) int32) placement {
	loads := make(placement, len(p.parent))
	for i := range p.clusters {
		p.leaves(loads)[i] = count(i)
	}
	for v := len(loads) - 1; v > 0; v-- {
		loads[p.parent[v]] += loads[v]
	}
	return loads
}

func (p *problem) leaves(loads placement) []int32 { return loads[p.firstLeaf():] }

func (p *problem) addTo(loads placement, leaf, replicas int32) {
	for v := leaf; v > 0; v = p.parent[v] {
		loads[v] += replicas
	}
	loads[0] += replicas
}

// valid reports whether a placement of all the replicas, within each cluster's bounds, keeps rule 1.
func (p *problem) valid(loads placement) bool {
	if p.overloaded(loads) || p.breaksAtLeast(loads) {
		return false
	}
	for _, limit := range p.limits {
		if _, known := p.domainsUsed(loads, limit.layer); known < limit.min {
			return false
		}
	}
	return p.request.MajorityIn == nil || slices.ContainsFunc(p.homes, func(home []int32) bool {
		var load int32
		for _, v := range home {
			load += loads[v]
		}
		return load >= p.majority
	})
}

// overloaded reports a breach of rule 1 that more replicas cannot mend.
func (p *problem) overloaded(loads placement) bool {
	for _, l := range p.survive {
		if p.largestLoad(loads, l) > p.spare {
			return true
		}
	}
	for _, limit := range p.limits {
		if used, _ := p.domainsUsed(loads, limit.layer); limit.max > 0 && used > limit.max {
			return true
		}
	}
	return p.breaksAtMost(loads)
}

// compare is negative if a is better than b by the rules. If a lacks some
// replicas, it is positive only if no way of adding them makes a the better.
func (p *problem) compare(a, b placement, rules []rule) int {
	partial := a[0] < p.replicas
	for _, r := range rules {
		var order int
		switch {
		case r.kind == ruleWeights || r.kind == ruleByRoom:
			order = p.compareShares(a, b, r.kind)
		case r.kind == ruleWrites && partial:
			order = latency.Cost{}.Compare(p.writeCost(b))
		case r.kind == ruleWrites:
			order = p.writeCost(a).Compare(p.writeCost(b))
		case r.kind == ruleOdd && partial:
			order = cmp.Compare(0, p.measure(b, r))
		case r.kind == ruleRank && !partial:
			x, y := p.rankCosts(a), p.rankCosts(b)
			order = slices.Compare(x[:], y[:])
		case r.kind != ruleRank:
			order = cmp.Compare(p.measure(a, r), p.measure(b, r))
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

// measure returns a placement's cost under a rule whose costs are whole numbers.
func (p *problem) measure(loads placement, r rule) int64 {
	var sum int64
	switch r.kind {
	case ruleSurvive:
		caps, largest := p.survivalCaps(), p.largestLoad(loads, r.layer)
		for sum < int64(len(caps)) && largest > caps[sum] {
			sum++
		}
	case ruleLargestLoad:
		sum = int64(p.largestLoad(loads, r.layer))
	case rulePreferred, ruleAdded:
		for i, count := range p.leaves(loads) {
			if count > 0 {
				sum += int64(max(0, count-p.clusters[i].allowance(r.kind)))
			}
		}
	case ruleOdd:
		sum = 1 - countUsed(loads[r.layer.from:r.layer.to])%2
	case ruleEven:
		for _, load := range p.ownLoads(loads, r.layer) {
			sum += int64(load) * int64(load)
		}
	case ruleFewest:
		sum = countUsed(p.leaves(loads))
	}
	return sum
}

func countUsed(loads []int32) (used int64) {
	for _, load := range loads {
		used += int64(min(load, 1))
	}
	return used
}

func (p *problem) rankCosts(loads placement) (sum [3]int64) {
	for i, count := range p.leaves(loads) {
		for part, each := range p.clusters[i].rankCosts() {
			sum[part] += int64(count) * each
		}
	}
	return sum
}

// largestLoad is the most replicas that the loss of one domain can take.
func (p *problem) largestLoad(loads placement, l *layer) int32 {
	if p.zoneLoads != nil && l.level == v1alpha1.LevelZone {
		return p.fullestZone(loads)
	}
	nodes := loads[l.from:l.to]
	if !l.overlaps {
		return slices.Max(nodes)
	}
	exposed := p.zeros(l.domainCount)
	for i, load := range nodes {
		for j := 0; load > 0 && j < len(l.places[i].risks); j++ {
			exposed[l.places[i].risks[j]] += load
		}
	}
	return slices.Max(exposed)
}

// ownLoads counts each cluster once. The result is valid until the next use of zeros.
func (p *problem) ownLoads(loads placement, l *layer) []int32 {
	nodes := loads[l.from:l.to]
	if !l.split {
		return nodes
	}
	own := p.zeros(l.size())
	for i, load := range nodes {
		own[l.places[i].own] += load
	}
	return own
}

func (p *problem) domainsUsed(loads placement, l *layer) (used, known int32) {
	seen := p.zeros(l.domainCount)
	for i, load := range loads[l.from:l.to] {
		for _, domain := range l.places[i].in {
			if load > 0 && seen[domain] == 0 {
				seen[domain] = 1
				used++
				if l.places[i].known {
					known++
				}
			}
		}
	}
	return used, known
}

func (p *problem) zeros(n int32) []int32 {
	p.scratch = slices.Grow(p.scratch[:0], int(n))[:n]
	clear(p.scratch)
	return p.scratch
}
