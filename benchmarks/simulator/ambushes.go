package main

import (
	"maps"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// An ambush makes work for the scheduler, and strikes at a moment of that work which chance seldom hits.

// ambush calls strike after each decision, until it has struck.
func (w *world) ambush(lasting time.Duration, strike func(*document.Document) (struck bool)) {
	w.onDecision = func(doc *document.Document) {
		if strike(doc) {
			w.onDecision, w.calm = nil, max(w.calm, w.now+lasting)
		}
	}
}

// partitionInMidChange may leave the member that goes with the only links.
// The order may then come so late that the agents know of the partition first.
func (w *world) partitionInMidChange(lasting time.Duration) {
	pick[fault](w.clock, (*world).scale, (*world).editClusters)(w, lasting)
	awaited := pick(w.clock, v1alpha1.MemberJoining, v1alpha1.MemberLeaving)
	w.ambush(lasting, func(doc *document.Document) bool {
		i := slices.IndexFunc(doc.Members, func(m v1alpha1.Member) bool { return m.State == awaited })
		switch {
		case i < 0:
		case awaited == v1alpha1.MemberJoining:
			w.split(lasting, onlyLinksOf(w.victim()))
		default:
			w.split(lasting, onlyLinksOf(w.cluster(doc.Members[i].Cluster)))
			for _, c := range w.clusters {
				w.slow(c.generatedSync.link, lasting)
			}
		}
		return i >= 0
	})
}

// failInMidUpdate stops the pods of one cluster while another is between two of its restarts.
func (w *world) failInMidUpdate(lasting time.Duration) {
	w.editTemplate(lasting)
	w.ambush(lasting, func(doc *document.Document) bool {
		i := slices.IndexFunc(doc.Memory.Hosts, func(h steps.Host) bool { return !h.Updating.IsZero() && len(doc.MembersIn(h.Name)) > 1 })
		if i < 0 {
			return false
		}
		open, other := w.cluster(doc.Memory.Hosts[i].Name), w.victim()
		w.note("FAULT: new pods are slow in %s, and the pods in %s fail for %.0fs", open.name, other.name, lasting.Seconds())
		open.slowPodsUntil = max(open.slowPodsUntil, w.now+lasting/2)
		for _, p := range other.pods {
			other.fail(p, w.now+lasting)
		}
		w.ensemble.refresh()
		return true
	})
}

// editInMidUpdate applies a second template just as a pod below its cluster's highest restarts for the first.
func (w *world) editInMidUpdate(lasting time.Duration) {
	w.editTemplate(lasting)
	w.onRestart = func(c *cluster, p *pod) {
		if c.pod(p.ordinal+1) != nil {
			w.onRestart, w.calm = nil, max(w.calm, w.now+2*time.Second+lasting)
			w.after(w.between(0, 2*time.Second), func() { w.editTemplate(lasting) })
		}
	}
}

// slowFounding outlasts the scheduler's patience with founders.
const slowFounding = 5 * time.Minute

// meetInMidRecall has slow founders start just as an edit has the scheduler stop them.
func (w *world) meetInMidRecall(lasting time.Duration) {
	w.note("FAULT: the founders are slow to start")
	w.calm = max(w.calm, w.now+slowFounding)
	for _, c := range w.clusters {
		c.slowPodsUntil = w.now + slowFounding
	}
	w.after(w.between(20*time.Second, time.Minute), func() { w.scale(lasting) })
	w.ambush(lasting, func(doc *document.Document) bool {
		if doc.Memory.Recalled.IsZero() {
			return false
		}
		for _, c := range w.clusters {
			w.slow(pick(w.clock, c.workSync.link, c.statusLink), lasting)
			c.slowPodsUntil = w.now
			for _, p := range c.pods {
				if p.bound && c.outages == 0 {
					p.startAt = p.nodeBackAt
					c.start(p, max(w.now, p.nodeBackAt))
				}
			}
		}
		return true
	})
}

// repeatOldStatus takes a replica away and gives it back. Just then, the status from before arrives once more.
func (w *world) repeatOldStatus(lasting time.Duration) {
	replicas := w.hub.template.replicas
	if replicas < 2 {
		return
	}
	var sets [maxClusters]*podSet
	var statuses [maxClusters]*status
	for _, c := range w.clusters {
		sets[c.index], statuses[c.index] = c.set, c.reflected
	}
	w.apply(func(t *template) { t.replicas-- })
	w.after(lasting, func() { w.apply(func(t *template) { t.replicas = max(t.replicas, replicas) }) })
	w.ambush(lasting, func(*document.Document) bool {
		for _, c := range w.clusters {
			old, count := statuses[c.index], w.hub.binding.Spec.AssignedReplicasForCluster(c.name)
			if old != nil && c.set == sets[c.index] && c.set.replicas < count && count == old.replicas && c.reachable() {
				w.note("FAULT: an old status of %s arrives again", c.name)
				c.reflected = old
				w.hub.aggregator.poke()
				w.slow(c.workSync.link, lasting)
				w.after(lasting, c.sendStatus)
				return true
			}
		}
		return false
	})
}

// takeOverWithOldCache has a new scheduler list the bindings from an API server that is behind.
func (w *world) takeOverWithOldCache(lasting time.Duration) {
	s := &w.scheduler
	old, drops := s.cache.binding, s.watches.bindings.drops
	w.scale(lasting)
	w.after(lasting, func() {
		isSameWorkload := !old.deleted && !w.hub.binding.deleted && old.Spec.Resource.UID == w.hub.binding.Spec.Resource.UID
		if s.process == nil || !isSameWorkload || s.watches.bindings.drops != drops {
			return
		}
		w.note("FAULT: a new scheduler starts with the binding of %.0fs ago", lasting.Seconds())
		s.watches.bindings.drop()
		s.cache.binding = old
		w.slow(s.watches.bindings, time.Second)
		s.bindingChanged()
		s.restart()
	})
}

// deleteDocumentInMidChange is the user, who deletes an ensemble's document, as the manual advises for a damaged one.
func (w *world) deleteDocumentInMidChange(lasting time.Duration) {
	pick[fault](w.clock, (*world).scale, (*world).editClusters)(w, lasting)
	w.crash(lasting)
	w.ambush(lasting, func(doc *document.Document) bool {
		if doc.Mode != v1alpha1.ModeQuorum || !doc.Bootstrapped || len(doc.Steps) == 0 || !w.chance(25) {
			return false
		}
		w.after(w.between(0, 5*time.Second), func() {
			w.note("FAULT: the user deletes the placement document")
			w.hub.editBinding(func(b *binding) {
				b.Annotations = maps.Clone(b.Annotations)
				delete(b.Annotations, v1alpha1.AnnotationPlacement)
			})
		})
		return true
	})
}
