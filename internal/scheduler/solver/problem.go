package solver

import (
	"cmp"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

// problem is a request in the form of a tree.
type problem struct {
	tree
	request *framework.Request
	// spare is how many of the replicas may be lost.
	replicas, majority, spare int32
	// levels are the layers of the request's Levels, and survive those that must be survived.
	levels, survive []*layer
	limits          []groupLimit
	// atMost and atLeast are the domains that those settings bound.
	atMost, atLeast []boundedDomain
	// homes are the domains that majority-in admits, each as the nodes that make it up.
	homes        [][]int32
	rules, gains []rule
	scratch      []int32
	// zoneLoads is nil unless the pods are spread over the zones of some cluster.
	zoneLoads *zoneLoads
}

// groupLimit bounds how many domains of a layer hold replicas.
type groupLimit struct {
	layer    *layer
	min, max int32
}

// newProblem builds the problem of placing a request on some of its candidates, at least one.
func newProblem(request *framework.Request, clusters []cluster, maxClusters int32) *problem {
	n := request.Replicas
	p := &problem{
		request:  request,
		replicas: n,
		majority: model.Majority(n),
		spare:    n - topology.Needed(request.Mode, n, request.MinAvailable),
	}
	groups := append(slices.Clip(request.Groups), framework.GroupLimit{Level: v1alpha1.LevelCluster, Max: maxClusters})
	levels := slices.Concat(request.Levels, request.Survive)
	if request.MajorityIn != nil {
		levels = append(levels, request.MajorityIn.Level)
	}
	for _, group := range groups {
		levels = append(levels, group.Level)
	}
	if weighsWrites(request) {
		levels = append(levels, writeLevels(request.Writes)...)
	}
	p.tree = newTree(clusters, levels)
	p.zoneLoads = newZoneLoads(p.clusters)

	for _, level := range request.Levels {
		p.levels = append(p.levels, p.layerOf(level))
	}
	for _, level := range request.Survive {
		p.survive = append(p.survive, p.layerOf(level))
	}
	for _, l := range p.layers[1:] {
		p.addLimit(l, groups)
	}
	if request.MajorityIn != nil {
		p.homes = p.findHomes(request.MajorityIn)
	}
	if hasBounds(request) {
		p.findBoundedDomains()
	}
	p.rules, p.gains = p.orderRules()
	return p
}

// addLimit merges the group limits of a layer, and keeps them unless every placement meets them.
func (p *problem) addLimit(l *layer, groups []framework.GroupLimit) {
	limit := groupLimit{layer: l}
	for _, group := range groups {
		if group.Level != l.level {
			continue
		}
		limit.min = max(limit.min, group.Min)
		if group.Max > 0 && (limit.max == 0 || group.Max < limit.max) {
			limit.max = group.Max
		}
	}
	if int64(limit.max) >= min(int64(l.domainCount), int64(p.replicas)*int64(l.mostDomains)) {
		limit.max = 0
	}
	if limit.min == 1 && !l.hasUnknown {
		limit.min = 0
	}
	if limit.min > 0 || limit.max > 0 {
		p.describeLeaves(l)
		p.limits = append(p.limits, limit)
	}
}

// limitOnClusters returns the limit on the leaves, which comes last, or else a zero one.
func (p *problem) limitOnClusters() groupLimit {
	if n := len(p.limits); n > 0 && p.limits[n-1].layer == p.leafLayer() {
		return p.limits[n-1]
	}
	return groupLimit{}
}

// findHomes returns the domains that can hold a majority, the most promising
// first. A cluster with several zones keeps nothing inside any one of them.
func (p *problem) findHomes(majorityIn *framework.MajorityIn) [][]int32 {
	type home struct {
		nodes                 []int32
		room, held, preferred int64
		best                  *cluster
	}
	l := p.layerOf(majorityIn.Level)
	p.describeLeaves(l)
	homes := make([]home, l.domainCount)
	for i, place := range l.places {
		node := l.from + int32(i)
		clusters := p.clustersUnder(node)
		if !place.known || len(place.in) > 1 ||
			majorityIn.Domain != "" && !topology.Contains(l.level, majorityIn.Domain, clusters[0].Name, clusters[0].Location) {
			continue
		}
		h := &homes[place.in[0]]
		h.nodes = append(h.nodes, node)
		for j := range clusters {
			c := &clusters[j]
			h.room += int64(c.Max)
			h.held += int64(c.Held)
			h.preferred += int64(min(c.Preferred, c.Max))
			if h.best == nil || compareRank(c, h.best) < 0 {
				h.best = c
			}
		}
	}
	enough := int64(p.majority)
	homes = slices.DeleteFunc(homes, func(h home) bool { return h.room < enough })
	slices.SortFunc(homes, func(a, b home) int {
		return cmp.Or(cmp.Compare(b.held, a.held),
			cmp.Compare(min(b.preferred, enough), min(a.preferred, enough)), compareRank(a.best, b.best))
	})
	nodes := make([][]int32, len(homes))
	for i, h := range homes {
		nodes[i] = h.nodes
	}
	return nodes
}
