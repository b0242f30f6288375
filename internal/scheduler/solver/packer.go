package solver

import (
	"slices"
)

// packer looks for a witness: loads that lie inside the intervals and keep what
// those cannot express, namely caps on overlapping or scattered domains, and group limits.
// It is greedy with a little repair, so it can miss one, but what it finds is valid.
//
// It loads the lowest layer that those constraints can tell apart, whose nodes it calls cells.
type packer struct {
	filling
	// widest is the first layer with several nodes, or else the cells'.
	widest *layer
	// cells is indexed by node, less the layer's first.
	cells []cell
	// caps and exposed hold the cap and the load of the domains of all overlapping layers.
	caps, exposed []int32
	// firstDomain is indexed by depth, and says where in those a layer's domains begin.
	firstDomain []int32
	groups      []*groupCount
	// witness holds the cells' loads in the last placement found, which is always inside the intervals.
	witness []int32
	// journal lists the additions since the last restart.
	journal []addition
	// narrowFirst and largeFirst are the orders in which cells are tried.
	narrowFirst, largeFirst []int32
	// repairs is the budget that quick searches share, in visits to a cell.
	repairs int
}

type cell struct {
	// risks lists the capped domains that its replicas count against.
	risks []int32
	best  *cluster
	room  int64
	held  int64
}

type addition struct{ node, replicas int32 }

// newPacker returns nil if the intervals say everything. A majority goes to the nodes of home, unless that is nil.
func newPacker(s *state, home []int32) *packer {
	overlapping := slices.DeleteFunc(slices.Concat(s.levels, s.survive), func(l *layer) bool { return !l.overlaps })
	scattered := slices.ContainsFunc(s.atMost, boundedDomain.isScattered) || slices.ContainsFunc(s.atLeast, boundedDomain.isScattered)
	if len(overlapping) == 0 && len(s.limits) == 0 && home == nil && !scattered {
		return nil
	}
	// Clusters in one node of the layer above the leaves differ only to a limit on clusters, or to a scattered domain.
	lowest := s.layers[max(len(s.layers)-2, 1)]
	alike := lowest
	if s.limitOnClusters().layer != nil || scattered {
		lowest = s.leafLayer()
	}
	p := &packer{filling: newFilling(s, lowest), firstDomain: make([]int32, len(s.layers)), repairs: quickRepairs}
	p.widest = s.layers[slices.IndexFunc(s.layers, func(l *layer) bool { return l.size() > 1 || l == lowest })]

	// The first domain is everywhere but home.
	p.caps = []int32{s.replicas - s.majority}
	overlapping = slices.DeleteFunc(slices.Clone(s.layers), func(l *layer) bool { return !slices.Contains(overlapping, l) })
	for _, l := range overlapping {
		p.firstDomain[l.depth] = int32(len(p.caps))
		p.caps = append(p.caps, slices.Repeat([]int32{s.replicas}, int(l.domainCount))...)
	}
	p.witness = make([]int32, lowest.size())
	p.cells = make([]cell, lowest.size())
	risks := make([]int32, 0, 4*alike.size())
	for v := lowest.from; v < lowest.to; v++ {
		if v > lowest.from && s.ancestor(v, alike) == s.ancestor(v-1, alike) {
			*p.cell(v) = newCell(s.clustersUnder(v), p.cell(v-1).risks)
			continue
		}
		from := len(risks)
		if home != nil && !slices.Contains(home, s.ancestor(v, s.layerOf(s.request.MajorityIn.Level))) {
			risks = append(risks, 0)
		}
		for _, l := range overlapping {
			for _, domain := range l.places[s.ancestor(v, l)-l.from].risks {
				risks = append(risks, p.firstDomain[l.depth]+domain)
			}
		}
		*p.cell(v) = newCell(s.clustersUnder(v), risks[from:])
	}
	p.capScatteredDomains()
	p.exposed = make([]int32, len(p.caps))
	for _, limit := range s.limits {
		p.groups = append(p.groups, newGroupCount(&s.tree, limit, lowest))
	}
	return p
}

func newCell(clusters []cluster, risks []int32) cell {
	c := cell{risks: risks, best: &clusters[0]}
	for i := range clusters {
		c.room += int64(clusters[i].Max)
		c.held += int64(clusters[i].Held)
		if i > 0 && compareRank(&clusters[i], c.best) < 0 {
			c.best = &clusters[i]
		}
	}
	return c
}

func (p *packer) cell(v int32) *cell { return &p.cells[v-p.layer.from] }

// capOf returns the cap on an overlapping layer's domains.
func (p *packer) capOf(l *layer) int32 {
	if !l.overlaps {
		return p.replicas
	}
	return p.caps[p.firstDomain[l.depth]]
}

func (p *packer) setCap(l *layer, limit int32) {
	for domain := int32(0); l.overlaps && domain < l.domainCount; domain++ {
		p.caps[p.firstDomain[l.depth]+domain] = limit
	}
}

// restart gives every cell its least load, and reports whether that is within the caps and limits.
func (p *packer) restart() bool {
	p.reset()
	p.journal = p.journal[:0]
	clear(p.exposed)
	for _, g := range p.groups {
		g.reset()
	}
	for v := p.layer.from; v < p.layer.to; v++ {
		if p.load[v] > 0 {
			p.count(v, p.load[v])
		}
	}
	return !p.overfull()
}

func (p *packer) overfull() bool {
	for domain, load := range p.exposed {
		if load > p.caps[domain] {
			return true
		}
	}
	return slices.ContainsFunc(p.groups, func(g *groupCount) bool { return g.max > 0 && g.used > g.max })
}

// done reports whether the loads are a witness, and keeps them if so.
func (p *packer) done() bool {
	if p.left > 0 || slices.ContainsFunc(p.groups, func(g *groupCount) bool { return g.known < g.min }) {
		return false
	}
	copy(p.witness, p.load[p.layer.from:])
	return true
}

// room is how many more replicas a cell can take.
func (p *packer) room(v int32) int32 {
	room := p.slack(v)
	if room > 0 {
		room = min(room, p.filling.room(v))
	}
	if room > 0 && len(p.groups) > 0 {
		room = min(room, p.groupRoom(v))
	}
	return room
}

// slack is how many more replicas the caps allow in a cell.
func (p *packer) slack(v int32) int32 {
	slack := p.replicas
	for _, domain := range p.cell(v).risks {
		if p.caps[domain] < p.replicas {
			slack = min(slack, p.caps[domain]-p.exposed[domain])
		}
	}
	return slack
}

func (p *packer) add(v, replicas int32) {
	if replicas > 0 {
		p.journal = append(p.journal, addition{v, replicas})
		p.shift(v, replicas)
	}
}

// undo takes back the additions after the first so many.
func (p *packer) undo(mark int) {
	for _, a := range slices.Backward(p.journal[mark:]) {
		p.shift(a.node, -a.replicas)
	}
	p.journal = p.journal[:mark]
}

func (p *packer) shift(v, replicas int32) {
	p.filling.add(v, replicas)
	p.count(v, replicas)
}

func (p *packer) count(v, replicas int32) {
	for _, domain := range p.cell(v).risks {
		p.exposed[domain] += replicas
	}
	for _, g := range p.groups {
		g.add(v, replicas)
	}
}
