package solver

import (
	"cmp"
	"slices"
)

// offer is the room that a subtree gains by using one more cluster.
type offer struct{ leaf, room int32 }

// narrowToFewest closes all but the fewest clusters that can hold the replicas.
func (s *state) narrowToFewest() {
	s.narrowDownward()
	used := make([]bool, len(s.parent))
	s.offersUnder(0, make([]offer, 0, len(s.clusters)), used)
	leaves := s.leafLayer()
	for v := leaves.from; v < leaves.to; v++ {
		if !used[v] {
			s.bounds[v].hi = 0
		}
	}
	s.narrowUpward(leaves)
}

// offersUnder marks the fewest clusters that give v its least load, and returns
// their room. It appends the offers of the others, cut to what v can still hold.
// Each further cluster gains no more than the last, so the largest offer is always right.
func (s *state) offersUnder(v int32, offers []offer, used []bool) (int32, []offer) {
	b, start := s.bounds[v], len(offers)
	var room int32
	if v >= s.firstLeaf() {
		offers = append(offers, offer{v, b.hi})
	} else if b.hi > 0 {
		from, to := s.children(v)
		for child := from; child < to; child++ {
			var childRoom int32
			childRoom, offers = s.offersUnder(child, offers, used)
			room = min(room+childRoom, b.hi)
		}
	}
	own := offers[start:]
	slices.SortFunc(own, func(x, y offer) int {
		if x.room != y.room {
			return cmp.Compare(y.room, x.room)
		}
		return compareRank(s.clusterAt(x.leaf), s.clusterAt(y.leaf))
	})
	for ; room < b.lo; own = own[1:] {
		used[own[0].leaf] = true
		room = min(room+own[0].room, b.hi)
	}
	offers = offers[:start]
	for i, left := 0, b.hi-room; i < len(own) && left > 0; i++ {
		gain := min(own[i].room, left)
		offers = append(offers, offer{own[i].leaf, gain})
		left -= gain
	}
	return room, offers
}
