// Package controller runs the reconciler against Karmada's control plane. It holds the store over
// controller-runtime's cache and client, the watches that wake a binding, and the events and metrics.
package controller

import (
	"context"
	"fmt"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimecontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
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
	client     client.Client
	store      *store
	reconciler *reconciler.Reconciler
	// queue is set before the first worker starts.
	queue queue
}

// store implements reconciler.Store.
type store struct {
	*hub.Reader
	// client reads from the cache, and live from the API server.
	client        client.Client
	live          client.Reader
	schedulerName string
	fleet         fleetKeeper
	works         workCache
}

// Add registers the controller with a manager that was made with ManagerOptions.
func Add(ctx context.Context, mgr manager.Manager, options Options) error {
	c := &controller{Options: options, client: mgr.GetClient()}
	live := mgr.GetAPIReader()
	c.store = &store{Reader: hub.NewReader(c.client, live), client: c.client, live: live, schedulerName: options.SchedulerName}
	c.reconciler = reconciler.New(reconciler.Options{
		SchedulerName: options.SchedulerName, Cycle: options.Scheduler, Store: c.store, Now: time.Now, Busy: c.isBusy,
		Listener: &listener{
			events:  mgr.GetEventRecorderFor(options.SchedulerName), //nolint:staticcheck // Karmada's tools read core events.
			metrics: newInstruments(metrics.Registry),
		},
	})
	metrics.Registry.MustRegister(gauges{c.reconciler})
	err := c.addIndexes(ctx, mgr.GetFieldIndexer())
	if err == nil {
		c.store.works, err = newWorkCache(ctx, mgr.GetCache())
	}
	if err != nil {
		return fmt.Errorf("watching Karmada's API; check that --kubeconfig points at Karmada's API server: %w", err)
	}
	runner, err := runtimecontroller.New("binding", mgr, runtimecontroller.Options{
		Reconciler: c, MaxConcurrentReconciles: options.Workers,
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstBackOff, longestBackOff),
	})
	if err != nil {
		return err
	}
	for _, watch := range c.watches(mgr.GetCache()) {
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
		c.catchUpLater(ctx, key)
	}
	if how, changes := nextUrgency(&summary, wait, err); changes {
		if binding, err := hub.GetBinding(ctx, c.client, key); err == nil {
			result.Priority = priorityOf(binding, how)
		}
	}
	return result, err
}
