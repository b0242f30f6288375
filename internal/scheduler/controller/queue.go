package controller

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/mirror"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/reconciler"
)

// urgency orders bindings of one schedulePriority in the queue.
type urgency int

const (
	// routine work can only find a better placement, or note progress.
	routine urgency = iota
	// reporting work writes the status of a decision that is stored.
	reporting
	// delivering work writes the override and the ConfigMaps of one, which a repair waits for.
	delivering
	// prompt work answers a change that someone is waiting for.
	prompt
	urgencies
)

// longestBehind is how long a stored decision's other writes give way to new decisions, of which there may be no end.
const longestBehind = 10 * time.Second

type queue = priorityqueue.PriorityQueue[reconcile.Request]

func priorityOf(binding *mirror.Binding, how urgency) *int {
	return new(int(binding.Priority)*int(urgencies) + int(how))
}

func enqueue(q queue, binding *mirror.Binding, how urgency) {
	q.AddWithOpts(priorityqueue.AddOpts{Priority: priorityOf(binding, how)}, reconcile.Request{NamespacedName: binding.Key()})
}

// unlessBehind keeps the echoes of a stored decision from bringing its other writes ahead of the decisions that are still to make.
func unlessBehind(summary *reconciler.Summary, how urgency) urgency {
	switch {
	case !summary.Behind:
		return how
	case summary.Delivering:
		return delivering
	default:
		return reporting
	}
}

// isBusy reports whether more bindings wait than the workers are about to take.
func (c *controller) isBusy() bool { return c.queue.Len() > c.Workers }

// nextUrgency is that of the look which follows another. It returns false if that one failed or met a conflict, and so is still to do.
func nextUrgency(summary *reconciler.Summary, wait time.Duration, err error) (urgency, bool) {
	switch {
	case summary.Behind:
		return unlessBehind(summary, prompt), true
	case err != nil || wait < time.Second:
		return 0, false
	case summary.Timed && !summary.Settled && summary.Phase != v1alpha1.PhaseHeld:
		return prompt, true
	default:
		return routine, true
	}
}

// catchUpLater makes a binding prompt again if it is still behind after a while.
func (c *controller) catchUpLater(key types.NamespacedName) {
	time.AfterFunc(longestBehind, func() {
		if !c.reconciler.Summary(key).Behind {
			return
		}
		if binding := c.cache.Bindings.Get(key); binding != nil {
			enqueue(c.queue, binding, prompt)
		}
	})
}
