package controller

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/mirror"
)

// roomDelay gathers the heartbeats of many clusters into one retry of the bindings that want room.
const roomDelay = time.Second

func (c *controller) watches() []source.Source {
	type anyQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	policies := handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q anyQueue) { c.enqueueUnder(q.(queue), e.Object) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q anyQueue) {
			if !sameSpecAndAnnotations(e.ObjectOld, e.ObjectNew) {
				c.enqueueUnder(q.(queue), e.ObjectNew)
			}
		},
	}
	return []source.Source{
		source.Kind[client.Object](c.cache, &policyv1alpha1.PropagationPolicy{}, policies),
		source.Kind[client.Object](c.cache, &policyv1alpha1.ClusterPropagationPolicy{}, policies),
		source.Func(func(_ context.Context, q anyQueue) error {
			c.queue = q.(queue)
			c.cache.Bindings.Namespaced.Watch(c.bindingChanged)
			c.cache.Bindings.ClusterScoped.Watch(c.bindingChanged)
			c.cache.Clusters.Watch(c.clusterChanged)
			c.cache.Overrides.Watch(c.overrideChanged)
			c.cache.Works.Watch(c.workChanged)
			return nil
		}),
	}
}

// enqueueUnder wakes the bindings of a policy.
func (c *controller) enqueueUnder(q queue, policy client.Object) {
	for _, workloads := range []bool{true, false} {
		for _, binding := range c.cache.Bindings.In(mirror.PartOfPolicy{Policy: client.ObjectKeyFromObject(policy), Workloads: workloads}) {
			enqueue(q, binding, prompt)
		}
	}
}

func (c *controller) bindingChanged(before, after *mirror.Binding) {
	binding := cmp.Or(after, before)
	// A binding that another scheduler has taken over can still leave objects of ours behind.
	if after != nil && !after.Ours && (before == nil || !before.Ours) {
		return
	}
	how, summary := routine, c.reconciler.Summary(binding.Key())
	if summary.Phase == v1alpha1.PhaseChanging || binding.Unseen {
		how = prompt
	}
	enqueue(c.queue, binding, unlessBehind(&summary, how))
	// A policy's first workload frees the policy's other resources from its spread constraints.
	isNew := before == nil && len(binding.Clusters) == 0
	moved := before != nil && (after == nil || !slices.Equal(before.Clusters, after.Clusters))
	if (isNew || moved) && binding.Part.Workloads {
		for _, follower := range c.cache.Bindings.In(mirror.PartOfPolicy{Policy: binding.Part.Policy}) {
			enqueue(c.queue, follower, prompt)
		}
	}
}

// clusterChanged leaves settled bindings alone at a heartbeat.
func (c *controller) clusterChanged(before, after *mirror.Cluster) {
	cluster := cmp.Or(after, before).Object
	if after == nil && c.ClusterDeleted != nil {
		c.ClusterDeleted(cluster)
	}
	was, is, reshaped := c.store.fleet.refresh(c.cache, cluster.Name)
	if !reshaped {
		if wanting := c.reconciler.WantingRoom(); len(wanting) > 0 && before != nil && !sameRoom(&before.Object.Status, &cluster.Status) {
			for _, key := range wanting {
				c.queue.AddAfter(reconcile.Request{NamespacedName: key}, roomDelay)
			}
		}
		return
	}
	mayGain := gainers(was, is)
	for _, binding := range c.cache.Bindings.Ours() {
		if slices.Contains(binding.Clusters, cluster.Name) {
			enqueue(c.queue, binding, prompt)
		} else if mayGain(binding.Placement) {
			enqueue(c.queue, binding, routine)
		}
	}
	// It may have been some binding's target, or be named in a hold's message.
	c.enqueueUnsettled()
}

// gainers tells the placements that could gain by a cluster's change.
func gainers(was, is *clusters.Cluster) func(*policyv1alpha1.Placement) bool {
	hasMoved := is != nil && !is.IsWhere(was)
	// A cluster that is down improves no placement.
	if hasMoved || is == nil || !is.Ready {
		return func(*policyv1alpha1.Placement) bool { return hasMoved }
	}
	// The cache has one Placement for all that are equal.
	selects := map[*policyv1alpha1.Placement]bool{}
	return func(placement *policyv1alpha1.Placement) bool {
		if _, judged := selects[placement]; !judged {
			selects[placement] = is.IsSelectedBy(placement)
		}
		return selects[placement]
	}
}

func sameRoom(a, b *clusterv1alpha1.ClusterStatus) bool {
	return equality.Semantic.DeepEqual(a.ResourceSummary, b.ResourceSummary) && equality.Semantic.DeepEqual(a.NodeSummary, b.NodeSummary)
}

func (c *controller) enqueueUnsettled() {
	var requests []reconcile.Request
	for key, summary := range c.reconciler.Summaries {
		if !summary.Settled || summary.Reason != "" {
			requests = append(requests, reconcile.Request{NamespacedName: key})
		}
	}
	c.queue.AddWithOpts(priorityqueue.AddOpts{}, requests...)
}

func sameSpecAndAnnotations(a, b client.Object) bool {
	return a.GetGeneration() == b.GetGeneration() && maps.Equal(a.GetAnnotations(), b.GetAnnotations())
}

// overrideChanged wakes the binding of an override that is ours, or was.
func (c *controller) overrideChanged(before, after *mirror.Override) {
	for _, override := range []*mirror.Override{before, after} {
		if override != nil {
			c.enqueueKey(override.Binding)
		}
	}
}

// workChanged wakes the binding of a Work of ours, or of one that shows our override.
func (c *controller) workChanged(before, after *mirror.Work) {
	// Karmada may have written a user's object into a Work of ours.
	if before != nil && (after == nil || before.Group() != after.Group()) {
		c.enqueueKey(before.Group())
		before = nil
	}
	if after == nil {
		return
	}
	binding := after.Group()
	summary := c.reconciler.Summary(binding)
	if !after.IsOurs() && (!summary.Delivering || before != nil && *before == *after) {
		return
	}
	if before != nil && after.IsOurs() {
		c.reconciler.NoteReport(binding, new(after.WithoutTexts()))
		if summary.Settled && mirror.OnlyHeartbeat(before, after) {
			return
		}
	}
	c.enqueueKey(binding)
}

// enqueueKey takes a key that may be empty, or that of a binding which is gone and may have left objects of ours behind.
func (c *controller) enqueueKey(key types.NamespacedName) {
	if key.Name == "" {
		return
	}
	switch binding := c.cache.Bindings.Get(key); {
	case binding == nil:
		c.queue.Add(reconcile.Request{NamespacedName: key})
	case binding.Ours:
		summary := c.reconciler.Summary(key)
		enqueue(c.queue, binding, unlessBehind(&summary, prompt))
	}
}
