package solver

import (
	"slices"
)

// groupCount follows how many domains of a limited layer the packer has used.
type groupCount struct {
	groupLimit
	// nodes holds each cell's ancestor in the limited layer, counted from that layer's first.
	nodes     []int32
	firstCell int32
	loads     []int32
	// used counts towards max, and known, which leaves out unknown domains, towards min.
	used, known int32
}

func newGroupCount(t *tree, limit groupLimit, cells *layer) *groupCount {
	g := &groupCount{
		groupLimit: limit,
		nodes:      make([]int32, cells.size()),
		firstCell:  cells.from,
		loads:      make([]int32, limit.layer.domainCount),
	}
	for i := range cells.size() {
		g.nodes[i] = t.ancestor(cells.from+i, limit.layer) - limit.layer.from
	}
	return g
}

func (g *groupCount) placeOf(v int32) *place { return &g.layer.places[g.nodes[v-g.firstCell]] }

func (g *groupCount) reset() {
	clear(g.loads)
	g.used, g.known = 0, 0
}

// opens returns how many domains a replica in a cell would be the first in, and how many of those are known.
func (g *groupCount) opens(v int32) (used, known int32) {
	place := g.placeOf(v)
	for _, domain := range place.in {
		if g.loads[domain] == 0 {
			used++
		}
	}
	if place.known {
		return used, used
	}
	return used, 0
}

// admits reports whether a cell can be used within max.
func (g *groupCount) admits(v int32) bool {
	opens, _ := g.opens(v)
	return g.max == 0 || g.used+opens <= g.max
}

func (g *groupCount) add(v, replicas int32) {
	place := g.placeOf(v)
	for _, domain := range place.in {
		change := min(g.loads[domain]+replicas, 1) - min(g.loads[domain], 1)
		g.loads[domain] += replicas
		g.used += change
		if place.known {
			g.known += change
		}
	}
}

func (p *packer) hasMin() bool {
	return slices.ContainsFunc(p.groups, func(g *groupCount) bool { return g.min > 0 })
}

func (p *packer) hasMax() bool {
	return slices.ContainsFunc(p.groups, func(g *groupCount) bool { return g.max > 0 })
}

// groupRoom is how many more replicas the group limits allow in a cell. It keeps
// back the replicas, and the clusters, that the domains still missing will take.
func (p *packer) groupRoom(v int32) int32 {
	var missing int32
	for _, g := range p.groups {
		opens, known := g.opens(v)
		missing = max(missing, (g.min-g.known-known+g.layer.mostDomains-1)/g.layer.mostDomains)
		spare := g.max - g.used - opens
		// The limit on clusters comes last.
		if g.max > 0 && (spare < 0 || spare < missing && g.layer == p.leafLayer()) {
			return 0
		}
	}
	return p.left - missing
}

// seedGroups puts one replica in each of as many domains as are required.
func (p *packer) seedGroups(order []int32) {
	for _, g := range p.groups {
		for _, v := range order {
			if g.known >= g.min {
				break
			}
			if _, known := g.opens(v); known > 0 {
				p.add(v, min(p.room(v), 1))
			}
		}
	}
}

// fillGroups fills domain by domain, and passes over one that cannot take its
// fair part of what is left: it would use up a place that a larger one needs.
func (p *packer) fillGroups(order []int32, groups []*groupCount) {
	for len(groups) > 0 && groups[0].max == 0 {
		groups = groups[1:]
	}
	if len(groups) == 0 {
		p.fill(order)
		return
	}
	g := groups[0]
	for len(order) > 0 && p.left > 0 {
		end := 1
		for end < len(order) && g.placeOf(order[end]).own == g.placeOf(order[0]).own {
			end++
		}
		mark, left, used := len(p.journal), p.left, g.used
		if g.admits(order[0]) {
			p.fillGroups(order[:end], groups[1:])
		}
		if int64(left-p.left)*int64(g.max-used) < int64(left)*int64(g.used-used) {
			p.undo(mark)
		}
		order = order[end:]
	}
}
