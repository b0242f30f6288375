package solver

import (
	"slices"
)

// interval is the loads that a node may have.
type interval struct{ lo, hi int32 }

func (i interval) clamp(load int32) int32 { return min(max(load, i.lo), i.hi) }

// state is the placements that the rules so far have left. Between rules, a
// node's children can make up any load in its interval.
type state struct {
	*problem
	bounds, saved []interval
	// packer is nil when the intervals say everything.
	packer *packer
	// proven is cleared when a placement may have been missed.
	proven bool
}

// narrow applies all the rules, with a majority in home unless that is nil.
func (p *problem) narrow(home []int32) (found placement, proven bool) {
	nodes := len(p.parent)
	bounds := make([]interval, 2*nodes)
	s := &state{problem: p, bounds: bounds[:nodes], saved: bounds[nodes:], proven: true}
	if !s.require(home) {
		return nil, s.proven
	}
	for i, r := range p.rules {
		if r.kind == ruleWrites {
			found = s.fastest(p.rules[i+1:])
			return found, s.proven
		}
		s.apply(r)
	}
	return s.placement(), s.proven
}

// placement is the one that the last rule has left.
func (s *state) placement() placement {
	leaves := s.bounds[s.firstLeaf():]
	return s.placementOf(func(leaf int) int32 { return leaves[leaf].lo })
}

// require sets up rule 1, and reports whether a placement was found that keeps it.
func (s *state) require(home []int32) bool {
	for v := range s.firstLeaf() {
		s.bounds[v].hi = s.replicas
	}
	s.bounds[0].lo = s.replicas
	for i, c := range s.clusters {
		s.bounds[int(s.firstLeaf())+i] = interval{max(c.Min, 0), min(c.Max, s.replicas)}
	}
	if len(home) == 1 {
		b := &s.bounds[home[0]]
		b.lo, home = max(b.lo, s.majority), nil
	}
	if !s.boundNodes() || !s.limitLoad(s.leafLayer(), s.replicas) {
		return false
	}
	for _, l := range s.survive {
		if !s.limitLoad(l, s.spare) {
			return false
		}
	}
	if s.packer = newPacker(s, home); s.packer == nil {
		return true
	}
	for _, l := range s.survive {
		s.packer.setCap(l, s.spare)
	}
	s.proven = s.packer.findWitness(thorough)
	return s.proven
}

func (s *state) apply(r rule) {
	switch r.kind {
	case ruleSurvive:
		s.capForSurvival(r.layer)
	case ruleLargestLoad:
		s.lowerLargestLoad(r.layer)
	default:
		s.optimize(r)
	}
}

// optimize narrows to the placements of least cost. If none of them keeps what
// the tree cannot express, it first gives up choices until all that is left does.
func (s *state) optimize(r rule) {
	// Σ load² over the parts of a domain is only a guide to Σ load² over domains.
	s.proven = s.proven && (r.kind != ruleEven || !r.layer.split)
	if s.packer == nil {
		s.narrowBy(r)
		return
	}
	for {
		copy(s.saved, s.bounds)
		if !s.narrowBy(r) || s.packer.findWitness(quick) {
			return
		}
		ideal := slices.Clone(s.bounds)
		copy(s.bounds, s.saved)
		s.proven = s.proven && r.kind == ruleRank
		if len(s.packer.groups) == 0 {
			s.packer.shareCaps(r, ideal)
			s.narrowBy(r)
			s.packer.findWitness(quick)
			return
		}
		s.packer.chooseGroups(r)
	}
}

// narrowBy narrows as if the tree said everything. It returns false if the rule has nothing to say.
func (s *state) narrowBy(r rule) bool {
	switch r.kind {
	case rulePreferred, ruleAdded:
		return s.narrowToAllowance(r.kind)
	case ruleWeights, ruleByRoom:
		s.narrowToShares(r.kind)
	case ruleOdd:
		return s.narrowToOdd(r.layer)
	case ruleEven:
		s.narrowToEven(r.layer)
	case ruleFewest:
		s.narrowToFewest()
	default:
		s.narrowByRank()
	}
	return true
}

// limitLoad caps the nodes of a layer, and reports whether the tree still admits a placement.
func (s *state) limitLoad(l *layer, limit int32) bool {
	nodes := s.bounds[l.from:l.to]
	for i := range nodes {
		b := &nodes[i]
		if b.hi = min(b.hi, limit); b.lo > b.hi {
			return false
		}
	}
	return s.narrowUpward(l)
}

// narrowUpward narrows the nodes above a layer to what their children can make up, and reports whether all can.
func (s *state) narrowUpward(l *layer) bool {
	for v := l.from - 1; v >= 0; v-- {
		lo, hi := s.sumOfChildren(v)
		b := &s.bounds[v]
		if lo > int64(b.hi) || hi < int64(b.lo) {
			return false
		}
		*b = interval{max(b.lo, int32(lo)), int32(min(int64(b.hi), hi))}
	}
	return true
}

// narrowDownward narrows every node to what its parent and its siblings leave it.
func (s *state) narrowDownward() {
	for v := range s.firstLeaf() {
		lo, hi := s.sumOfChildren(v)
		up, down := int64(s.bounds[v].hi)-lo, hi-int64(s.bounds[v].lo)
		from, to := s.children(v)
		for i, b := range s.bounds[from:to] {
			s.bounds[int(from)+i] = interval{int32(max(int64(b.lo), int64(b.hi)-down)), int32(min(int64(b.hi), int64(b.lo)+up))}
		}
	}
}

func (s *state) sumOfChildren(v int32) (lo, hi int64) {
	from, to := s.children(v)
	for _, b := range s.bounds[from:to] {
		lo += int64(b.lo)
		hi += int64(b.hi)
	}
	return lo, hi
}

// span covers the intervals of all the nodes of a layer.
func (s *state) span(l *layer) interval {
	span := s.bounds[l.from]
	for _, b := range s.bounds[l.from:l.to] {
		span = interval{min(span.lo, b.lo), max(span.hi, b.hi)}
	}
	return span
}
