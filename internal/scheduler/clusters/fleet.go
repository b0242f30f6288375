// Package clusters is the scheduler's view of Karmada's Clusters.
package clusters

import (
	"cmp"
	"slices"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

// Fleet is an immutable view of all Clusters. It never copies or changes the objects that it is given.
type Fleet struct {
	clusters []*Cluster
	shape    *Shape
	// distances is nil if no cluster gives round trips.
	distances func() Distances
}

// NewFleet returns the fleet of the given Clusters, whose names must differ.
func NewFleet(objects ...*clusterv1alpha1.Cluster) *Fleet {
	clusters := make([]*Cluster, len(objects))
	for i, object := range objects {
		clusters[i] = newCluster(object)
	}
	return fleetOf(clusters)
}

func fleetOf(clusters []*Cluster) *Fleet {
	slices.SortFunc(clusters, func(a, b *Cluster) int { return cmp.Compare(a.Name, b.Name) })
	index := make(map[string]int, len(clusters))
	for i, c := range clusters {
		index[c.Name] = i
	}
	return &Fleet{clusters: clusters, shape: shapeOf(clusters, index), distances: distancesOf(clusters)}
}

// With returns the fleet with a Cluster added or updated, and whether that could change any filter's verdict.
func (f *Fleet) With(object *clusterv1alpha1.Cluster) (*Fleet, bool) {
	clusters, updated := slices.Clone(f.clusters), newCluster(object)
	i, known := f.shape.index[object.Name]
	if !known {
		return fleetOf(append(clusters, updated)), true
	}
	clusters[i] = updated
	if sameShape(f.clusters[i], updated) {
		updated.version = f.clusters[i].version
		return &Fleet{clusters: clusters, shape: f.shape, distances: f.distances}, false
	}
	return &Fleet{clusters: clusters, shape: shapeOf(clusters, f.shape.index), distances: distancesOf(clusters)}, true
}

// Without returns the fleet with a Cluster deleted.
func (f *Fleet) Without(name string) *Fleet {
	return fleetOf(slices.DeleteFunc(slices.Clone(f.clusters), func(c *Cluster) bool { return c.Name == name }))
}

// WithSpreads returns one workload's view of the fleet, in which each location says how its pods are spread there.
func (f *Fleet) WithSpreads(spreadIn func(*Cluster) *framework.ZoneSpread) *Fleet {
	view := *f
	view.clusters = slices.Clone(f.clusters)
	for i, c := range f.clusters {
		if spread := spreadIn(c); spread != c.Location.Spread {
			view.clusters[i] = new(*c)
			view.clusters[i].Location.Spread = spread
		}
	}
	return &view
}

// All returns the clusters, sorted by name. The caller must not change them.
func (f *Fleet) All() []*Cluster { return f.clusters }

// Index returns a cluster's place in All, and whether the cluster exists.
func (f *Fleet) Index(name string) (int, bool) {
	i, known := f.shape.index[name]
	return i, known
}

// Get returns nil for a cluster that does not exist.
func (f *Fleet) Get(name string) *Cluster {
	if i, known := f.shape.index[name]; known {
		return f.clusters[i]
	}
	return nil
}

// Shape changes with anything that a remembered filter may read, and not with a heartbeat.
func (f *Fleet) Shape() *Shape { return f.shape }

// IsGone reports whether a cluster has been deleted, or is being.
func (f *Fleet) IsGone(name string) bool {
	c := f.Get(name)
	return c == nil || !c.Object.DeletionTimestamp.IsZero()
}

// Sites locates a placement's replicas.
func (f *Fleet) Sites(counts model.Counts) []topology.Site {
	sites := make([]topology.Site, 0, len(counts))
	for _, share := range counts.Shares() {
		site := topology.Site{Name: share.Name, Replicas: share.Replicas}
		if c := f.Get(share.Name); c != nil {
			site.Location = &c.Location
		}
		sites = append(sites, site)
	}
	return sites
}
