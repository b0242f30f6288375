package controller

import (
	"sync"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/mirror"
)

// fleetKeeper keeps the cycle's view of the Clusters in step with the cache.
type fleetKeeper struct {
	mutex sync.Mutex
	fleet *clusters.Fleet
}

// current builds the fleet at its first call, when the cache is full.
func (k *fleetKeeper) current(cache *mirror.Cache) *clusters.Fleet {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.fleet == nil {
		var objects []*clusterv1alpha1.Cluster
		for _, cluster := range cache.Clusters.All() {
			objects = append(objects, cluster.Object)
		}
		k.fleet = clusters.NewFleet(objects...)
	}
	return k.fleet
}

// refresh reads a cluster from the cache, which is never older than the event that names it, and reports whether a filter's
// verdict could have changed. It returns the cluster as it was and as it is. Either is nil if there is none.
func (k *fleetKeeper) refresh(cache *mirror.Cache, name string) (before, after *clusters.Cluster, reshaped bool) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.fleet == nil {
		return nil, nil, false
	}
	before = k.fleet.Get(name)
	if cluster := cache.Clusters.Get(types.NamespacedName{Name: name}); cluster != nil {
		k.fleet, reshaped = k.fleet.With(cluster.Object)
	} else {
		k.fleet, reshaped = k.fleet.Without(name), true
	}
	return before, k.fleet.Get(name), reshaped
}
