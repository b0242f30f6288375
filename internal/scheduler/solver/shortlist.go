package solver

import (
	"cmp"
	"slices"
)

// shortlisted returns a smaller problem if only a few clusters of a large fleet
// may be used. Of the clusters that share all their domains it keeps those that
// hold replicas, and as many as may be used of the best by each measure.
func (p *problem) shortlisted() *problem {
	most := int(p.limitOnClusters().max)
	// A bound tells apart clusters that share all their nodes.
	if most == 0 || len(p.clusters) <= middlingFleet || hasBounds(p.request) {
		return p
	}
	room := func(c *cluster) int64 { return int64(min(c.Max, p.replicas)) }
	measures := []func(*cluster) int64{room, func(c *cluster) int64 { return c.Score }}
	if slices.ContainsFunc(p.clusters, func(c cluster) bool { return c.Weight > 0 }) {
		measures = append(measures, func(c *cluster) int64 { return c.Weight })
	}
	if slices.ContainsFunc(p.clusters, func(c cluster) bool { return c.Preferred > 0 }) {
		measures = append(measures, func(c *cluster) int64 { return min(int64(c.Preferred), room(c)) })
	}

	listed := make([]bool, len(p.request.Candidates))
	best := make([]*cluster, 0, most+1)
	alike := p.layers[len(p.layers)-2]
	for v := alike.from; v < alike.to; v++ {
		clusters := p.clustersUnder(v)
		for _, measure := range measures {
			order := func(a, b *cluster) int {
				if x, y := measure(a), measure(b); x != y {
					return cmp.Compare(y, x)
				}
				return compareRank(a, b)
			}
			best = best[:0]
			for i := range clusters {
				if c := &clusters[i]; len(best) < most || order(c, best[most-1]) < 0 {
					at, _ := slices.BinarySearchFunc(best, c, order)
					best = slices.Insert(best, at, c)[:min(len(best)+1, most)]
				}
			}
			for _, c := range best {
				listed[c.index] = true
			}
		}
	}
	kept := slices.DeleteFunc(slices.Clone(p.clusters), func(c cluster) bool {
		return !listed[c.index] && c.Held == 0 && c.Min == 0 && !p.isNamedToLead(&c)
	})
	if len(kept) == len(p.clusters) {
		return p
	}
	return newProblem(p.request, kept, int32(most))
}
