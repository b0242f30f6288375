package solver

import "slices"

// capForSurvival takes the first of rule 2's caps on the domains of a layer that leaves a placement.
func (s *state) capForSurvival(l *layer) {
	var tried int32
	for _, limit := range s.survivalCaps() {
		if limit > tried && s.tryCap(l, limit, thorough) {
			return
		}
		tried = max(tried, limit)
	}
}

// lowerLargestLoad finds the lowest cap on the domains of a layer that leaves a placement.
func (s *state) lowerLargestLoad(l *layer) {
	parts := s.mostDomainsUsed(l)
	low, high := (s.replicas+parts-1)/parts, s.span(l).hi
	low = leastFrom(low, high, func(limit int32) bool {
		copy(s.saved[:l.to], s.bounds)
		defer copy(s.bounds[:l.to], s.saved)
		return s.limitLoad(l, limit)
	})
	if l.overlaps {
		high = s.packer.capOf(l)
	}
	leastFrom(low, high, func(limit int32) bool { return s.tryCap(l, limit, quick) })
}

// mostDomainsUsed bounds how many ways the replicas can be divided at a layer.
func (p *problem) mostDomainsUsed(l *layer) int32 {
	most := l.size()
	for _, limit := range p.limits {
		switch {
		case limit.max == 0:
		case limit.layer == l || limit.layer == p.leafLayer():
			most = min(most, limit.max)
		case limit.layer.depth < l.depth && !limit.layer.overlaps:
			sizes := make([]int32, limit.layer.size())
			for v := l.from; v < l.to; v++ {
				sizes[p.ancestor(v, limit.layer)-limit.layer.from]++
			}
			slices.Sort(sizes)
			var sum int32
			for _, size := range sizes[max(0, len(sizes)-int(limit.max)):] {
				sum += size
			}
			most = min(most, sum)
		}
	}
	return most
}

// leastFrom returns the least number from low up that passes a test, or else
// high. It expects the answer near low, and the last number to pass is the answer.
func leastFrom(low, high int32, passes func(int32) bool) int32 {
	for next := low; low < high; next = min(2*low, (low+high)/2) {
		if passes(next) {
			high = next
		} else {
			low = next + 1
		}
	}
	return high
}

// tryCap caps the load of a layer's domains, unless no placement is then found.
func (s *state) tryCap(l *layer, limit int32, how effort) bool {
	copy(s.saved[:l.to], s.bounds)
	if s.limitLoad(l, limit) {
		if s.packer == nil {
			return true
		}
		before := s.packer.capOf(l)
		s.packer.setCap(l, min(limit, before))
		if s.packer.findWitness(how) {
			return true
		}
		s.packer.setCap(l, before)
		s.proven = false
	}
	copy(s.bounds[:l.to], s.saved)
	return false
}
