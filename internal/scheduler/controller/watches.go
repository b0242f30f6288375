package controller

import (
	"context"
	"maps"
	"slices"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
)

// roomDelay gathers the heartbeats of many clusters into one retry of the bindings that want room.
const roomDelay = time.Second

// changeHandler takes any event. before is nil for a new object, and after for a deleted one.
type changeHandler func(ctx context.Context, q queue, before, after client.Object)

func (c *controller) watches(informers cache.Cache) []source.Source {
	type anyQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	watch := func(kind client.Object, handle changeHandler) source.Source {
		return source.Kind(informers, kind, handler.Funcs{
			CreateFunc: func(ctx context.Context, e event.CreateEvent, q anyQueue) { handle(ctx, q.(queue), nil, e.Object) },
			UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q anyQueue) {
				handle(ctx, q.(queue), e.ObjectOld, e.ObjectNew)
			},
			DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q anyQueue) { handle(ctx, q.(queue), e.Object, nil) },
		})
	}
	return []source.Source{
		watch(&workv1alpha2.ResourceBinding{}, c.bindingChanged),
		watch(&workv1alpha2.ClusterResourceBinding{}, c.bindingChanged),
		watch(&policyv1alpha1.PropagationPolicy{}, c.policyChanged),
		watch(&policyv1alpha1.ClusterPropagationPolicy{}, c.policyChanged),
		watch(&clusterv1alpha1.Cluster{}, c.clusterChanged),
		watch(&policyv1alpha1.OverridePolicy{}, c.overrideChanged),
		source.Func(func(ctx context.Context, q anyQueue) error {
			c.queue = q.(queue)
			return c.store.works.watch(func(before, after *workDigest) { c.workChanged(ctx, c.queue, before, after) })
		}),
	}
}

func latest(before, after client.Object) client.Object {
	if after != nil {
		return after
	}
	return before
}

func (c *controller) indexed(ctx context.Context, index, value string) []*workv1alpha2.ResourceBinding {
	bindings, err := hub.ListBindings(ctx, c.client, client.MatchingFields{index: value})
	if err != nil {
		log.FromContext(ctx).Error(err, "Listing bindings", "index", index)
	}
	return bindings
}

func (c *controller) enqueueIndexed(ctx context.Context, q queue, index, value string, how urgency) {
	for _, binding := range c.indexed(ctx, index, value) {
		enqueue(q, binding, how)
	}
}

func (c *controller) bindingChanged(ctx context.Context, q queue, before, after client.Object) {
	binding := hub.AsBinding(latest(before, after))
	// A binding that another scheduler has taken over can still leave objects of ours behind.
	if after != nil && !c.reconciler.IsOurs(binding) && (before == nil || !c.reconciler.IsOurs(hub.AsBinding(before))) {
		return
	}
	how, summary := routine, c.reconciler.Summary(client.ObjectKeyFromObject(binding))
	if summary.Phase == v1alpha1.PhaseChanging || binding.Generation != binding.Status.SchedulerObservedGeneration {
		how = prompt
	}
	enqueue(q, binding, unlessBehind(&summary, how))
	// A policy's first workload frees the policy's other resources from its spread constraints.
	isNew := before == nil && len(binding.Spec.Clusters) == 0
	moved := before != nil && (after == nil || !slices.Equal(clusterNames(hub.AsBinding(before)), clusterNames(binding)))
	if (isNew || moved) && runsSomething(binding) {
		c.enqueueIndexed(ctx, q, indexFollowersOf, hub.PolicyKey(binding).String(), prompt)
	}
}

func (c *controller) policyChanged(ctx context.Context, q queue, before, after client.Object) {
	if after == nil || before != nil && sameSpecAndAnnotations(before, after) {
		return
	}
	for _, index := range []string{indexWorkloadsOf, indexFollowersOf} {
		c.enqueueIndexed(ctx, q, index, client.ObjectKeyFromObject(after).String(), prompt)
	}
}

// clusterChanged leaves settled bindings alone at a heartbeat.
func (c *controller) clusterChanged(ctx context.Context, q queue, before, after client.Object) {
	cluster := latest(before, after).(*clusterv1alpha1.Cluster)
	if after == nil && c.ClusterDeleted != nil {
		c.ClusterDeleted(cluster)
	}
	was, is, reshaped := c.store.fleet.refresh(ctx, c.client, cluster.Name)
	if !reshaped {
		old, updated := before.(*clusterv1alpha1.Cluster)
		if updated && !sameRoom(&old.Status, &cluster.Status) {
			for _, key := range c.reconciler.WantingRoom() {
				q.AddAfter(reconcile.Request{NamespacedName: key}, roomDelay)
			}
		}
		return
	}
	c.enqueueIndexed(ctx, q, indexCluster, cluster.Name, prompt)
	// It may have been some binding's target, or be named in a hold's message.
	c.enqueueUnsettled(q)
	switch {
	case is == nil:
	case !is.IsWhere(was):
		c.enqueueIndexed(ctx, q, indexScheduler, c.SchedulerName, routine)
	// A cluster that is down improves no placement.
	case is.Ready:
		c.enqueueSelecting(ctx, q, is)
	}
}

// enqueueSelecting wakes the bindings that could gain by a cluster.
func (c *controller) enqueueSelecting(ctx context.Context, q queue, cluster *clusters.Cluster) {
	// The cache has one Placement for all that are equal.
	selects := map[*policyv1alpha1.Placement]bool{}
	for _, binding := range c.indexed(ctx, indexScheduler, c.SchedulerName) {
		placement := binding.Spec.Placement
		if _, judged := selects[placement]; !judged {
			selects[placement] = cluster.IsSelectedBy(placement)
		}
		if selects[placement] {
			enqueue(q, binding, routine)
		}
	}
}

func sameRoom(a, b *clusterv1alpha1.ClusterStatus) bool {
	return equality.Semantic.DeepEqual(a.ResourceSummary, b.ResourceSummary) && equality.Semantic.DeepEqual(a.NodeSummary, b.NodeSummary)
}

func (c *controller) enqueueUnsettled(q queue) {
	var requests []reconcile.Request
	for key, summary := range c.reconciler.Summaries {
		if !summary.Settled || summary.Reason != "" {
			requests = append(requests, reconcile.Request{NamespacedName: key})
		}
	}
	q.AddWithOpts(priorityqueue.AddOpts{}, requests...)
}

func sameSpecAndAnnotations(a, b client.Object) bool {
	return a.GetGeneration() == b.GetGeneration() && maps.Equal(a.GetAnnotations(), b.GetAnnotations())
}

// overrideChanged wakes the binding of an override that is ours, or was.
func (c *controller) overrideChanged(ctx context.Context, q queue, before, after client.Object) {
	for _, override := range []client.Object{before, after} {
		if override != nil {
			c.enqueueKey(ctx, q, bindingOf(override))
		}
	}
}

// workChanged wakes the binding of a Work of ours, or of one that shows our override.
func (c *controller) workChanged(ctx context.Context, q queue, before, after *workDigest) {
	if after == nil {
		c.enqueueKey(ctx, q, before.binding)
		return
	}
	// Karmada has written a user's object into a Work of ours.
	if before != nil && before.binding != after.binding {
		c.enqueueKey(ctx, q, before.binding)
	}
	summary, ours := c.reconciler.Summary(after.binding), after.generated != nil
	if !ours && !summary.Delivering {
		return
	}
	if before != nil && before.binding == after.binding {
		if ours {
			c.reconciler.NoteReport(after.binding, &after.generated.GeneratedWork)
		}
		if !ours && before.generated == nil && before.view() == after.view() || summary.Settled && onlyHeartbeat(before, after) {
			return
		}
	}
	c.enqueueKey(ctx, q, after.binding)
}

// enqueueKey takes a key that may be empty, or that of a binding which is gone and may have left objects of ours behind.
func (c *controller) enqueueKey(ctx context.Context, q queue, key types.NamespacedName) {
	if key.Name == "" {
		return
	}
	switch binding, err := hub.GetBinding(ctx, c.client, key); {
	case err != nil:
		q.Add(reconcile.Request{NamespacedName: key})
	case c.reconciler.IsOurs(binding):
		summary := c.reconciler.Summary(key)
		enqueue(q, binding, unlessBehind(&summary, prompt))
	}
}
