package solver

import (
	"cmp"
	"slices"
	"strings"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
)

// cluster is a candidate that can hold a replica.
type cluster struct {
	*framework.Candidate
	// index is its place among the request's candidates.
	index int32
	hash  uint32
}

func usableClusters(request *framework.Request) []cluster {
	const offsetBasis = 14695981039346656037
	seed := fnv(fnv(offsetBasis, request.Key), "/")
	clusters := make([]cluster, 0, len(request.Candidates))
	candidates := request.Candidates
	if weighsWrites(request) {
		candidates = nearestFirst(request)
	}
	for i := range candidates {
		if c := &candidates[i]; c.Max > 0 {
			clusters = append(clusters, cluster{c, int32(i), scramble(fnv(seed, c.Name))})
		}
	}
	return clusters
}

// fnv continues an FNV-1a hash. Unlike hash/maphash it is the same in every process.
func fnv(hash uint64, text string) uint64 {
	for i := range len(text) {
		hash = (hash ^ uint64(text[i])) * 1099511628211
	}
	return hash
}

// scramble spreads a hash's last byte over all bits, or names that differ only there would always rank alike.
func scramble(hash uint64) uint32 {
	return uint32((hash ^ hash>>32) * 0x9e3779b97f4a7c15 >> 32)
}

// compareRank orders clusters by rule 9, the best first.
func compareRank(a, b *cluster) int {
	switch {
	case a.Score != b.Score:
		return cmp.Compare(b.Score, a.Score)
	case a.Capacity != b.Capacity:
		return cmp.Compare(b.Capacity, a.Capacity)
	case a.hash != b.hash:
		return cmp.Compare(a.hash, b.hash)
	}
	return strings.Compare(a.Name, b.Name)
}

func (t *tree) leavesByRank() []int32 {
	leaves := make([]int32, len(t.clusters))
	for i := range leaves {
		leaves[i] = t.firstLeaf() + int32(i)
	}
	slices.SortFunc(leaves, func(a, b int32) int { return compareRank(t.clusterAt(a), t.clusterAt(b)) })
	return leaves
}

// rankCosts is what one replica in the cluster costs under the three parts of rule 9.
func (c *cluster) rankCosts() [3]int64 {
	const largestScore = 1 << 44 // The sum over all replicas must not overflow.
	return [3]int64{-min(max(c.Score, -largestScore), largestScore), -int64(c.Capacity), int64(c.hash)}
}

// narrowByRank leaves one placement: each cluster in turn, from the best, takes all that it can.
func (s *state) narrowByRank() {
	s.narrowDownward()
	leaves := s.leafLayer()
	open := make([]int32, 0, leaves.size())
	for v := leaves.from; v < leaves.to; v++ {
		if s.bounds[v].lo < s.bounds[v].hi {
			open = append(open, v)
		}
	}
	f := newFilling(s, leaves)
	f.reset()
	s.fillByRank(&f, open)
	for v := leaves.from; v < leaves.to; v++ {
		s.bounds[v] = interval{f.load[v], f.load[v]}
	}
	s.narrowUpward(leaves)
}

// fillByRank is a quicksort that drops the leaves for which no room is left, which is most of them.
func (s *state) fillByRank(f *filling, leaves []int32) {
	for len(leaves) > 0 {
		pivot := leaves[len(leaves)/2]
		pivotCluster := s.clusterAt(pivot)
		better := 0
		for i, leaf := range leaves {
			if leaf != pivot && compareRank(s.clusterAt(leaf), pivotCluster) < 0 {
				leaves[i], leaves[better] = leaves[better], leaf
				better++
			}
		}
		s.fillByRank(f, leaves[:better])
		f.add(pivot, f.room(pivot))
		if f.left == 0 {
			return
		}
		worse := leaves[better:better]
		for _, leaf := range leaves[better:] {
			if f.room(leaf) > 0 {
				worse = append(worse, leaf)
			}
		}
		leaves = worse
	}
}
