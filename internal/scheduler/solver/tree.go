package solver

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

// tree groups clusters level by level. Nodes are numbered layer by layer from the
// root, 0, so that a node's children are neighbours, and so are its leaves.
// Their order within a layer follows the request's, and must never break a tie.
type tree struct {
	// layers begins with the root's and ends with the clusters'.
	layers []*layer
	parent []int32
	// The children of v are firstChild[v] up to firstChild[v+1].
	firstChild []int32
	// clusters are the leaves, in order.
	clusters []cluster
}

// layer holds the nodes from..to. A node is the clusters that agree on this level and on all wider ones.
type layer struct {
	level    v1alpha1.Level
	depth    int
	from, to int32
	domains
}

func (l *layer) size() int32 { return l.to - l.from }

func newTree(clusters []cluster, levels []v1alpha1.Level) tree {
	t := tree{layers: []*layer{{to: 1}}, parent: make([]int32, 1, 2*len(clusters))}
	// nodes holds each cluster's node in the last layer, counted from the layer's first.
	nodes := make([]int32, len(clusters))
	names := newInterner()
	for i, level := range levels {
		if level == v1alpha1.LevelCluster || slices.Contains(levels[:i], level) {
			continue
		}
		names.reset()
		regionKnown := level == v1alpha1.LevelZone && slices.Contains(levels[:i], v1alpha1.LevelRegion)
		var parents []int32
		for j := range clusters {
			c := &clusters[j]
			key := nodes[j]
			if !regionKnown {
				key = names.extend(key, topology.Domain(level, c.Name, c.Location))
			}
			if level == v1alpha1.LevelZone {
				key = names.extendAll(key, topology.Zones(c.Location))
			}
			number, isNew := names.number(key)
			if isNew {
				parents = append(parents, nodes[j])
			}
			nodes[j] = number
		}
		position := t.addLayer(level, parents)
		for j, number := range nodes {
			nodes[j] = position[number]
		}
	}
	t.clusters = make([]cluster, len(clusters))
	for j, position := range t.addLayer(v1alpha1.LevelCluster, nodes) {
		t.clusters[position] = clusters[j]
	}
	t.firstChild = append(t.firstChild, int32(len(t.parent)))

	for _, l := range t.layers[1 : len(t.layers)-1] {
		t.describe(l, names)
	}
	t.leafLayer().domains = domains{domainCount: int32(len(clusters)), mostDomains: 1}
	return t
}

// addLayer adds a node under each of the parents, and returns where in the layer each went.
func (t *tree) addLayer(level v1alpha1.Level, parents []int32) []int32 {
	above := t.leafLayer()
	l := &layer{level: level, depth: len(t.layers), from: above.to, to: above.to + int32(len(parents))}
	t.layers = append(t.layers, l)
	position, starts := bucketSort(parents, above.size())
	for _, start := range starts {
		t.firstChild = append(t.firstChild, l.from+start)
	}
	t.parent = slices.Grow(t.parent, len(parents))[:l.to]
	for i, parent := range parents {
		t.parent[l.from+position[i]] = above.from + parent
	}
	return position
}

// bucketSort returns each key's position in a stable sort, and where each bucket starts.
func bucketSort(keys []int32, buckets int32) (position, starts []int32) {
	position, starts = make([]int32, len(keys)), make([]int32, buckets)
	for _, key := range keys {
		starts[key]++
	}
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	for i := len(keys) - 1; i >= 0; i-- {
		starts[keys[i]]--
		position[i] = starts[keys[i]]
	}
	return position, starts
}

func (t *tree) leafLayer() *layer { return t.layers[len(t.layers)-1] }

func (t *tree) layerOf(level v1alpha1.Level) *layer {
	return t.layers[slices.IndexFunc(t.layers, func(l *layer) bool { return l.level == level })]
}

func (t *tree) firstLeaf() int32 { return int32(len(t.firstChild) - 1) }

func (t *tree) clusterAt(leaf int32) *cluster { return &t.clusters[leaf-t.firstLeaf()] }

func (t *tree) children(v int32) (from, to int32) { return t.firstChild[v], t.firstChild[v+1] }

func (t *tree) leavesUnder(v int32) (from, to int32) {
	from, to = v, v+1
	for from < t.firstLeaf() {
		from, to = t.firstChild[from], t.firstChild[to]
	}
	return from, to
}

func (t *tree) clustersUnder(v int32) []cluster {
	from, to := t.leavesUnder(v)
	return t.clusters[from-t.firstLeaf() : to-t.firstLeaf()]
}

// ancestor returns the node of a layer that v is, or is under.
func (t *tree) ancestor(v int32, l *layer) int32 {
	for v >= l.to {
		v = t.parent[v]
	}
	return v
}
