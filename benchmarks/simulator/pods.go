package main

import (
	"maps"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
)

// podSet is the StatefulSet or Deployment in one cluster.
type podSet struct {
	manifest
	generation, observed int64
	// current is the image of the last rollout that finished. Pods below the partition are created with it.
	current image
	counts  counts
	counted instant
	// orphaned marks the copy of a workload that has been deleted on the hub.
	orphaned bool
}

type counts struct{ replicas, ready, updated, current int32 }

// status is what Karmada reflects of a podSet.
type status struct {
	counts
	generation, templateGeneration int64
	healthy                        bool
	taken                          instant
}

func (s *podSet) update(next manifest) {
	// A pin changes nothing but the image.
	s.rule.Template = next.rule.Template
	if s.replicas != next.replicas || s.image != next.image || s.rule != next.rule {
		s.generation++
	}
	s.manifest = next
}

func (s *podSet) isHeld() bool { return s.rule.Partition >= delivery.BlockingPartition }

func (s *podSet) status() status {
	return status{
		counts: s.counts, generation: s.generation, templateGeneration: s.template.generation, taken: s.counted,
		healthy: s.observed == s.generation && s.counts.updated >= s.replicas && s.counts.ready >= s.counts.updated,
	}
}

type pod struct {
	ordinal                            int32
	image                              image
	bound, running, ready, terminating bool
	// orphaned marks the pod of a workload that has been deleted on the hub. It never runs again.
	orphaned                     bool
	created, startAt, readySince instant
	// nodeBackAt is when the pod's dead node returns.
	nodeBackAt instant
}

func (c *cluster) pod(ordinal int32) *pod {
	for _, p := range c.pods {
		if p.ordinal == ordinal {
			return p
		}
	}
	return nil
}

// syncPods is the cluster's workload controller, under podManagementPolicy Parallel, and its scheduler.
func (c *cluster) syncPods() {
	if c.outages > 0 {
		return
	}
	var first, end int32
	if c.set != nil {
		first, end = c.set.rule.OrdinalStart, c.set.rule.OrdinalStart+c.set.replicas
	}
	for _, p := range slices.Backward(c.pods) {
		if !p.terminating && (p.ordinal < first || p.ordinal >= end || p.orphaned && !c.set.orphaned) {
			c.referee.deleting(c, p)
			c.terminate(p)
		}
	}
	maps.DeleteFunc(c.failedAt, func(ordinal int32, _ instant) bool { return ordinal < first || ordinal >= end })
	maps.DeleteFunc(c.wasReady, func(ordinal int32, _ bool) bool { return ordinal < first || ordinal >= end })
	for ordinal := first; ordinal < end; ordinal++ {
		if c.pod(ordinal) == nil {
			c.create(ordinal)
		}
	}
	for ordinal := end - 1; c.set != nil && ordinal >= first+c.set.rule.Partition; ordinal-- {
		p := c.pod(ordinal)
		if p.image != c.set.image && !p.terminating {
			c.referee.restarting(c, p)
			if c.onRestart != nil {
				c.onRestart(c, p)
			}
			c.terminate(p)
		}
		if !p.ready {
			break
		}
	}
	c.bind()
	if c.set != nil {
		c.count()
		c.helpStuckPods()
	}
}

func (c *cluster) create(ordinal int32) {
	p := &pod{ordinal: ordinal, image: c.set.image, created: c.now, orphaned: c.set.orphaned}
	if ordinal < c.set.rule.OrdinalStart+c.set.rule.Partition {
		p.image = c.set.current
	}
	c.note("pod %d is created in %s with image %v", ordinal, c.name, p.image)
	c.referee.creating(c, p)
	c.pods, c.lacksPod = append(c.pods, p), false
	c.summary.poke()
}

func (c *cluster) boundPods() (bound int32) {
	for _, p := range c.pods {
		if p.bound {
			bound++
		}
	}
	return bound
}

func (c *cluster) bind() {
	for _, p := range c.pods {
		if !p.bound && !p.terminating && c.freeNodes() > 0 {
			p.bound = true
			c.pickZones(p)
			c.start(p, max(c.now, c.slowPodsUntil))
		}
	}
}

// start has a pod run a little after the given time, unless a fault puts that off.
func (c *cluster) start(p *pod, notBefore instant) {
	p.startAt = max(p.startAt, notBefore+c.between(200*time.Millisecond, 3*time.Second))
	c.at(p.startAt, func() {
		if c.now == p.startAt && c.outages == 0 && !p.terminating && !p.image.broken && !p.running && !p.orphaned {
			p.running = true
			c.readPlacement()
			c.note("pod %d runs in %s", p.ordinal, c.name)
			c.ensemble.refresh()
		}
	})
}

// fail stops a pod until the given time.
func (c *cluster) fail(p *pod, until instant) {
	c.noteFailure(p)
	p.running = false
	if p.bound {
		c.start(p, until)
	}
}

func (c *cluster) noteFailure(p *pod) {
	if p.running {
		c.failedAt[p.ordinal] = c.now
	}
}

func (c *cluster) terminate(p *pod) {
	c.note("pod %d is deleted in %s", p.ordinal, c.name)
	p.terminating, p.running = true, false
	c.ensemble.refresh()
	c.at(max(c.now, p.nodeBackAt)+c.between(100*time.Millisecond, time.Second), func() {
		c.pods = slices.DeleteFunc(c.pods, func(other *pod) bool { return other == p })
		c.lacksPod = c.set != nil && int32(len(c.pods)) < c.set.replicas && c.referee.rolling[c.index] == nil
		c.roomFreed()
		c.summary.poke()
	})
}

func (c *cluster) setReady(p *pod, ready bool) {
	if p.ready != ready {
		p.ready, p.readySince = ready, c.now
		if ready {
			c.wasReady[p.ordinal] = true
			delete(c.failedAt, p.ordinal)
		}
		c.kubernetes.poke()
	}
}

func (c *cluster) count() {
	set, now := c.set, counts{replicas: int32(len(c.pods))}
	for _, p := range c.pods {
		if p.ready {
			now.ready++
		}
		if p.image == set.image && !p.terminating {
			now.updated++
		}
		if p.image == set.current && !p.terminating {
			now.current++
		}
		// A Deployment's status leaves out the pods that are on their way out.
		if p.terminating && c.mode == v1alpha1.ModeStateless {
			now.replicas--
		}
	}
	if now == (counts{set.replicas, set.replicas, set.replicas, now.current}) {
		set.current, now.current = set.image, set.replicas
	}
	if now != set.counts || set.observed != set.generation {
		set.counts, set.observed, set.counted = now, set.generation, c.now
		c.sendStatus()
	}
}
