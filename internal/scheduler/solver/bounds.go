package solver

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/bounds"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

// A bound on a domain that is one node of the tree is that node's interval, and so is met exactly. Any other domain
// is scattered, and left to the packer: at-most as a cap on its clusters, and at-least as a cap on all the others.

// boundedDomain is a domain under at-most or at-least.
type boundedDomain struct {
	// nodes has the one node that is the domain, or else its leaves, in order.
	nodes []int32
	count int32
}

func (d boundedDomain) isScattered() bool { return len(d.nodes) != 1 }

func (d boundedDomain) has(leaf int32) bool {
	_, found := slices.BinarySearch(d.nodes, leaf)
	return found
}

func (d boundedDomain) load(loads []int32) (load int32) {
	for _, v := range d.nodes {
		load += loads[v]
	}
	return load
}

func hasBounds(request *framework.Request) bool { return len(request.AtMost)+len(request.AtLeast) > 0 }

func (p *problem) findBoundedDomains() {
	fixed := make([]topology.Site, len(p.clusters))
	for i, c := range p.clusters {
		fixed[i] = topology.Site{Name: c.Name, Location: c.Location, Replicas: c.Min}
	}
	for _, scope := range bounds.Upper(p.request.AtMost, fixed) {
		if p.request.ToleratesExcess {
			scope.Count = max(scope.Count, int32(scope.Load(fixed)))
		}
		if scope.Count < p.replicas && len(scope.Sites) > 0 {
			p.atMost = append(p.atMost, p.domainOf(scope))
		}
	}
	for _, scope := range bounds.Lower(p.request.AtLeast, fixed) {
		p.atLeast = append(p.atLeast, p.domainOf(scope))
	}
}

// domainOf looks for a node only in the request's Levels, since rule 7 ignores the intervals of any other layer above its own.
func (p *problem) domainOf(scope bounds.Scope) boundedDomain {
	leaves := make([]int32, len(scope.Sites))
	for i, site := range scope.Sites {
		leaves[i] = p.firstLeaf() + int32(site)
	}
	slices.Sort(leaves)
	for i := 0; len(leaves) > 1 && i < len(p.levels); i++ {
		v := p.ancestor(leaves[0], p.levels[i])
		if from, to := p.leavesUnder(v); int(to-from) == len(leaves) && from == leaves[0] && to-1 == leaves[len(leaves)-1] {
			return boundedDomain{[]int32{v}, scope.Count}
		}
	}
	return boundedDomain{leaves, scope.Count}
}

func (p *problem) breaksAtMost(loads placement) bool {
	return slices.ContainsFunc(p.atMost, func(d boundedDomain) bool { return d.load(loads) > d.count })
}

func (p *problem) breaksAtLeast(loads placement) bool {
	return slices.ContainsFunc(p.atLeast, func(d boundedDomain) bool { return d.load(loads) < d.count })
}

// boundNodes narrows the intervals by the bounds, and reports whether none is left empty.
func (s *state) boundNodes() bool {
	for _, d := range s.atMost {
		for _, v := range d.nodes {
			b := &s.bounds[v]
			if b.hi = min(b.hi, d.count); b.lo > b.hi {
				return false
			}
		}
	}
	for _, d := range s.atLeast {
		if d.isScattered() {
			continue
		}
		b := &s.bounds[d.nodes[0]]
		if b.lo = max(b.lo, d.count); b.lo > b.hi {
			return false
		}
	}
	return true
}

// capScatteredDomains adds a cap for each. If there is any, the cells are the leaves.
func (p *packer) capScatteredDomains() {
	// Neighbours share their list of risks, so each gets its own before it grows.
	for i := 0; len(p.atMost)+len(p.atLeast) > 0 && i < len(p.cells); i++ {
		p.cells[i].risks = slices.Clip(p.cells[i].risks)
	}
	countInNextCap := func(v int32) { p.cell(v).risks = append(p.cell(v).risks, int32(len(p.caps))) }
	for _, d := range p.atMost {
		if !d.isScattered() {
			continue
		}
		for _, v := range d.nodes {
			countInNextCap(v)
		}
		p.caps = append(p.caps, d.count)
	}
	for _, d := range p.atLeast {
		if !d.isScattered() {
			continue
		}
		for v := p.layer.from; v < p.layer.to; v++ {
			if !d.has(v) {
				countInNextCap(v)
			}
		}
		p.caps = append(p.caps, p.replicas-d.count)
	}
}

// seedAtLeast gives each scattered domain its least. Otherwise the first cells could take the replicas that two others need.
func (p *packer) seedAtLeast(order []int32) {
	for _, d := range p.atLeast {
		if !d.isScattered() {
			continue
		}
		missing := d.count - d.load(p.load)
		for i := 0; missing > 0 && i < len(order); i++ {
			if v := order[i]; d.has(v) {
				more := max(0, min(p.room(v), missing))
				p.add(v, more)
				missing -= more
			}
		}
	}
}
