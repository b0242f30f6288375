package clusters

import "sync/atomic"

// Shape stands for all that a remembered filter may read of a fleet. A heartbeat leaves a fleet the one that it had.
type Shape struct {
	// index has each cluster's place in the fleet, and versions has a number for each place that no other cluster or shape of it has had.
	index    map[string]int
	versions []uint64
}

var lastVersion atomic.Uint64

func shapeOf(clusters []*Cluster, index map[string]int) *Shape {
	shape := &Shape{index: index, versions: make([]uint64, len(clusters))}
	for i, c := range clusters {
		shape.versions[i] = c.version
	}
	return shape
}

// Find returns the place that a cluster had in this shape, and whether it was there and has kept its shape since.
// The place that it has now is tried first. The shape may be nil.
func (s *Shape) Find(c *Cluster, place int) (int, bool) {
	if s == nil {
		return 0, false
	}
	if place < len(s.versions) && s.versions[place] == c.version {
		return place, true
	}
	place, known := s.index[c.Name]
	return place, known && s.versions[place] == c.version
}
