package controller

import (
	"context"
	"sync"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
)

// fleetKeeper keeps the cycle's view of the Clusters in step with the cache.
type fleetKeeper struct {
	mutex sync.Mutex
	fleet *clusters.Fleet
}

// current builds the fleet at its first call, when the cache is full.
func (k *fleetKeeper) current(ctx context.Context, cache client.Reader) (*clusters.Fleet, error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.fleet != nil {
		return k.fleet, nil
	}
	var list clusterv1alpha1.ClusterList
	if err := cache.List(ctx, &list); err != nil {
		return nil, err
	}
	objects := make([]*clusterv1alpha1.Cluster, len(list.Items))
	for i := range list.Items {
		objects[i] = &list.Items[i]
	}
	k.fleet = clusters.NewFleet(objects...)
	return k.fleet, nil
}

// refresh reads a cluster from the cache, which is never older than the event that names it, and reports whether a filter's
// verdict could have changed. It returns the cluster as it was and as it is. Either is nil if there is none.
func (k *fleetKeeper) refresh(ctx context.Context, cache client.Reader, name string) (before, after *clusters.Cluster, reshaped bool) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.fleet == nil {
		return nil, nil, false
	}
	before = k.fleet.Get(name)
	cluster := &clusterv1alpha1.Cluster{}
	switch err := cache.Get(ctx, client.ObjectKey{Name: name}, cluster); {
	case err == nil:
		k.fleet, reshaped = k.fleet.With(cluster)
	// Any other error says nothing about the cluster, and must not read as its deletion.
	case client.IgnoreNotFound(err) == nil:
		k.fleet, reshaped = k.fleet.Without(name), true
	}
	return before, k.fleet.Get(name), reshaped
}
