package controller

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/reconciler"
)

// urgency orders bindings of one schedulePriority in the queue.
type urgency int

const (
	// routine work can only find a better placement, or note progress.
	routine urgency = iota
	// prompt work answers a change that someone is waiting for.
	prompt
	urgencies
)

// roomDelay gathers the heartbeats of many clusters into one retry of the bindings that want room.
const roomDelay = time.Second

type queue = priorityqueue.PriorityQueue[reconcile.Request]

// changeHandler takes any event. before is nil for a new object, and after for a deleted one.
type changeHandler func(ctx context.Context, q queue, before, after client.Object)

func (c *controller) watches(informers cache.Cache) []source.Source {
	watch := func(kind client.Object, handle changeHandler) source.Source {
		type anyQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]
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
		watch(&workv1alpha1.Work{}, c.deliveryChanged),
		watch(&policyv1alpha1.OverridePolicy{}, c.deliveryChanged),
	}
}

func latest(before, after client.Object) client.Object {
	if after != nil {
		return after
	}
	return before
}

func enqueue(q queue, binding *workv1alpha2.ResourceBinding, how urgency) {
	priority := int(binding.Spec.SchedulePriorityValue())*int(urgencies) + int(how)
	q.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(binding)})
}

func (c *controller) enqueueIndexed(ctx context.Context, q queue, index, value string, how urgency) {
	bindings, err := hub.ListBindings(ctx, c.client, client.MatchingFields{index: value})
	if err != nil {
		log.FromContext(ctx).Error(err, "Listing bindings", "index", index)
	}
	for _, binding := range bindings {
		enqueue(q, binding, how)
	}
}

func (c *controller) bindingChanged(ctx context.Context, q queue, before, after client.Object) {
	binding := hub.AsBinding(latest(before, after))
	// A binding that another scheduler has taken over can still leave objects of ours behind.
	if after != nil && !c.reconciler.IsOurs(binding) && (before == nil || !c.reconciler.IsOurs(hub.AsBinding(before))) {
		return
	}
	how := routine
	changing := c.reconciler.Summary(client.ObjectKeyFromObject(binding)).Phase == v1alpha1.PhaseChanging
	if changing || binding.Generation != binding.Status.SchedulerObservedGeneration {
		how = prompt
	}
	enqueue(q, binding, how)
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
	if !c.store.fleet.refresh(ctx, c.client, cluster.Name) {
		old, updated := before.(*clusterv1alpha1.Cluster)
		if updated && !sameRoom(&old.Status, &cluster.Status) {
			c.enqueueWhere(q, roomDelay, func(s *reconciler.Summary) bool { return s.WantsRoom })
		}
		return
	}
	c.enqueueIndexed(ctx, q, indexCluster, cluster.Name, prompt)
	// The event can be older than the cache, in which case a later one finds nothing changed.
	current := &clusterv1alpha1.Cluster{}
	err := c.client.Get(ctx, client.ObjectKeyFromObject(cluster), current)
	if err == nil && meta.IsStatusConditionTrue(current.Status.Conditions, clusterv1alpha1.ClusterConditionReady) {
		c.enqueueIndexed(ctx, q, indexScheduler, c.SchedulerName, routine)
	} else {
		// A cluster that is down improves no placement, but may have been some binding's target.
		c.enqueueWhere(q, 0, func(s *reconciler.Summary) bool { return !s.Settled || s.Reason != "" })
	}
}

func sameRoom(a, b *clusterv1alpha1.ClusterStatus) bool {
	return equality.Semantic.DeepEqual(a.ResourceSummary, b.ResourceSummary) && equality.Semantic.DeepEqual(a.NodeSummary, b.NodeSummary)
}

func (c *controller) enqueueWhere(q queue, delay time.Duration, matches func(*reconciler.Summary) bool) {
	var keys []types.NamespacedName
	for key, summary := range c.reconciler.Summaries {
		if matches(summary) {
			keys = append(keys, key)
		}
	}
	for _, key := range keys {
		q.AddAfter(reconcile.Request{NamespacedName: key}, delay)
	}
}

func sameSpecAndAnnotations(a, b client.Object) bool {
	return a.GetGeneration() == b.GetGeneration() && maps.Equal(a.GetAnnotations(), b.GetAnnotations())
}

// deliveryChanged wakes the binding of an object of ours, or of a Work that shows our override.
func (c *controller) deliveryChanged(ctx context.Context, q queue, before, after client.Object) {
	object := latest(before, after)
	key := bindingOf(object)
	_, ours := delivery.ReadOrigin(object)
	// Karmada has written a user's object into a Work of ours.
	if before != nil && bindingOf(before) != key && bindingOf(before).Name != "" {
		q.Add(reconcile.Request{NamespacedName: bindingOf(before)})
	}
	summary := c.reconciler.Summary(key)
	if key.Name == "" || !ours && !summary.Delivering && after != nil {
		return
	}
	if old, updated := before.(*workv1alpha1.Work); updated && after != nil {
		work := after.(*workv1alpha1.Work)
		generated := delivery.ReadGeneratedWork(work)
		if generated != nil {
			c.reconciler.NoteReport(key, generated)
		}
		if !ours && sameSpecAndAnnotations(old, work) || summary.Settled && onlyHeartbeat(delivery.ReadGeneratedWork(old), generated) {
			return
		}
	}
	switch binding, err := hub.GetBinding(ctx, c.client, key); {
	case err != nil:
		q.Add(reconcile.Request{NamespacedName: key})
	case c.reconciler.IsOurs(binding):
		enqueue(q, binding, prompt)
	}
}

// onlyHeartbeat changes its arguments, which may be nil.
func onlyHeartbeat(a, b *delivery.GeneratedWork) bool {
	if a == nil || b == nil || a.Report == nil || b.Report == nil {
		return false
	}
	a.Report.HeartbeatTime, b.Report.HeartbeatTime = metav1.Time{}, metav1.Time{}
	a.Version, b.Version = "", ""
	return reflect.DeepEqual(a, b)
}
