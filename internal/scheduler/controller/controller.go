// Package controller runs the reconciler against Karmada's control plane. It holds the store over
// controller-runtime's cache and client, the watches that wake a binding, and the events and metrics.
package controller

import (
	"context"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimecontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/mirror"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/reconciler"
)

const (
	firstBackOff   = 50 * time.Millisecond
	longestBackOff = time.Minute
)

// Options configure the controller.
type Options struct {
	// SchedulerName selects the bindings.
	SchedulerName string
	Workers       int
	Scheduler     *scheduler.Scheduler
	// ClusterDeleted, if set, is told of every cluster that goes.
	ClusterDeleted func(*clusterv1alpha1.Cluster)
}

type controller struct {
	Options
	cache      *mirror.Cache
	store      *store
	reconciler *reconciler.Reconciler
	// queue is set before the first worker starts.
	queue queue
}

// store implements reconciler.Store.
type store struct {
	*hub.Reader
	// client reads from the cache, and live from the API server.
	client client.Client
	live   client.Reader
	cache  *mirror.Cache
	fleet  fleetKeeper
}

// ManagerOptions returns the scheme and the cache that the controller needs.
// Objects come out of that cache uncopied, so nothing here may change one that it has read.
func ManagerOptions(schedulerName string) manager.Options {
	return manager.Options{
		Scheme: hub.NewScheme(), NewCache: mirror.New(schedulerName),
		Cache: cache.Options{DefaultUnsafeDisableDeepCopy: new(true), DefaultTransform: cache.TransformStripManagedFields()},
		// The cache has only a digest of each Work.
		Client: client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&workv1alpha1.Work{}}}},
	}
}

// Add registers the controller with a manager that was made with ManagerOptions.
func Add(mgr manager.Manager, options Options) error {
	c := &controller{Options: options, cache: mgr.GetCache().(*mirror.Cache)}
	live := mgr.GetAPIReader()
	c.store = &store{Reader: hub.NewReader(mgr.GetClient(), live), client: mgr.GetClient(), live: live, cache: c.cache}
	c.reconciler = reconciler.New(reconciler.Options{
		SchedulerName: options.SchedulerName, Cycle: options.Scheduler, Store: c.store, Now: time.Now, Busy: c.isBusy,
		Listener: &listener{
			events:  mgr.GetEventRecorderFor(options.SchedulerName), //nolint:staticcheck // Karmada's tools read core events.
			metrics: newInstruments(metrics.Registry),
		},
	})
	metrics.Registry.MustRegister(gauges{c.reconciler})
	runner, err := runtimecontroller.New("binding", mgr, runtimecontroller.Options{
		Reconciler: c, MaxConcurrentReconciles: options.Workers,
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstBackOff, longestBackOff),
	})
	if err != nil {
		return err
	}
	for _, watch := range c.watches() {
		if err := runner.Watch(watch); err != nil {
			return err
		}
	}
	return nil
}

// Reconcile is first called once the caches are full. A request without a namespace is for a ClusterResourceBinding.
func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key := request.NamespacedName
	wait, err := c.reconciler.Reconcile(ctx, key)
	result, summary := reconcile.Result{RequeueAfter: wait}, c.reconciler.Summary(key)
	if summary.Behind {
		c.catchUpLater(key)
	}
	if how, changes := nextUrgency(&summary, wait, err); changes {
		if binding := c.cache.Bindings.Get(key); binding != nil {
			result.Priority = priorityOf(binding, how)
		}
	}
	return result, err
}
