package main

import (
	"fmt"
	"iter"
)

// Workloads that compete for room are one world each. They share the clock, the scheduler's process and the clusters' nodes.

// rivalBlows leave out the faults of a whole cluster or hub, which are modelled for one workload at a time.
// They leave out the pause too, in which a workload gives up its room.
var rivalBlows = []fault{
	(*world).scale, (*world).scale, (*world).editClusters, (*world).editClusters, (*world).shrinkCapacity, (*world).failPod,
	(*world).editTemplate,
}

func (w *world) first() *world { return w.worlds[0] }

// namespace tells the workloads apart.
func (w *world) namespace() string {
	if w.number == 0 {
		return "default"
	}
	return fmt.Sprint("rival-", w.number)
}

func (w *world) label() string {
	if w.scheduler.setup.rivals == 0 {
		return ""
	}
	return w.namespace() + ": "
}

// shared yields this cluster as each workload has it.
func (c *cluster) shared() iter.Seq[*cluster] {
	return func(yield func(*cluster) bool) {
		for _, w := range c.worlds {
			if c.index < len(w.clusters) && !yield(w.clusters[c.index]) {
				return
			}
		}
	}
}

// allPods counts the pods of every workload.
func (c *cluster) allPods() (pods int32) {
	for same := range c.shared() {
		pods += int32(len(same.pods))
	}
	return pods
}

func (c *cluster) rivalsPods() int32 { return c.allPods() - int32(len(c.pods)) }

// promisedToRivals counts the pods that other workloads have here, or have been promised room for.
func (c *cluster) promisedToRivals() (pods int32) {
	for same := range c.shared() {
		if doc := same.hub.document; same != c && doc != nil {
			promised := max(int32(len(same.pods)), int32(len(doc.MembersIn(c.name))))
			if goal := doc.Memory.Goal; goal != nil && goal.Begun {
				promised = max(promised, goal.Counts[c.name])
			}
			pods += promised
		}
	}
	return pods
}

// hasGap reports whether some workload's room looks free only because a deleted pod has no successor yet.
func (c *cluster) hasGap() bool {
	for same := range c.shared() {
		if same.lacksPod {
			return true
		}
	}
	return false
}

// freeNodes is how many more pods can be bound.
func (c *cluster) freeNodes() int32 {
	free := c.room()
	for same := range c.shared() {
		free -= same.boundPods()
	}
	return max(0, free)
}

func (c *cluster) roomFreed() {
	for same := range c.shared() {
		same.kubernetes.poke()
	}
}
