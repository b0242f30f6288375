package main

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// fault begins now, and is over after the given time.
type fault func(w *world, lasting time.Duration)

// blows give the scheduler something to do, and hindrances get in its way while it does.
var (
	blows = []fault{
		(*world).loseCluster, (*world).loseCluster, (*world).loseRegion, (*world).partition, (*world).flap,
		(*world).failPod, (*world).deletePod, (*world).shrinkCapacity, (*world).editClusters, (*world).editClusters,
		(*world).scale, (*world).scale, (*world).editTemplate, (*world).editTemplate, (*world).meddle, (*world).recreate,
		(*world).partitionMembers, (*world).partitionInMidChange, (*world).killNode, (*world).restoreHub,
		(*world).failInMidUpdate, (*world).repeatOldStatus, (*world).takeOverWithOldCache, (*world).deleteDocumentInMidChange,
		(*world).editInMidUpdate,
	}
	volumeBlows = []fault{(*world).loseVolume, (*world).staleVolume, (*world).loseMajority, (*world).startEmpty}
	hindrances  = []fault{
		(*world).slowLink, (*world).slowLink, (*world).slowCache, (*world).jumbleStatus, (*world).conflict, (*world).crash,
		(*world).slowPods, (*world).failPod, (*world).deletePod, (*world).shrinkCapacity, (*world).setClocks, (*world).partitionMembers,
	}
)

// planFaults draws a few faults, close enough together to land in each other's changes.
func (w *world) planFaults(setup setup) {
	chosen := setup.blows
	switch {
	case chosen != nil:
	case setup.rivals > 0:
		chosen = rivalBlows
	case setup.withAgents:
		chosen = slices.Concat(blows, volumeBlows)
	default:
		chosen = blows
	}
	plan := func(when instant, faults []fault) {
		inject, lasting := pick(w.clock, faults...), w.between(2*time.Second, pick(w.clock, 30*time.Second, 2*time.Minute, 6*time.Minute))
		w.faults, w.calm = w.faults+1, max(w.calm, when+lasting)
		w.at(when, func() { inject(w, lasting) })
	}
	when := time.Minute
	if w.chance(15) {
		when = w.between(0, 20*time.Second)
	} else if setup.blows == nil && setup.rivals == 0 && w.mode == v1alpha1.ModeQuorum && w.chance(3) {
		plan(0, []fault{(*world).meetInMidRecall})
	}
	for range pick(w.clock, 1, 2, 2, 3, 3, 4) {
		plan(when, chosen)
		for range w.IntN(3) {
			plan(max(0, when+w.between(-10*time.Second, 20*time.Second)), hindrances)
		}
		when += w.between(0, pick(w.clock, 5*time.Second, 30*time.Second, 2*time.Minute))
	}
}

// victim is a cluster, most often one that the workload is in.
func (w *world) victim() *cluster {
	if targets := w.hub.binding.Spec.Clusters; len(targets) > 0 && w.chance(75) {
		return w.cluster(pick(w.clock, targets...).Name)
	}
	return pick(w.clock, w.clusters...)
}

// cut takes a cluster out of the hub's reach. In an outage its pods stop too.
func (c *cluster) cut(outage bool, lasting time.Duration) {
	inForce, what := &c.partitions, "is cut off from the hub"
	if outage {
		inForce, what = &c.outages, "is down"
		for _, p := range c.pods {
			c.fail(p, c.now+lasting)
		}
	}
	c.note("FAULT: %s %s for %.0fs", c.name, what, lasting.Seconds())
	*inForce++
	c.reachChanged()
	c.after(lasting, func() {
		c.note("%s no longer %s", c.name, what)
		*inForce--
		c.reachChanged()
	})
}

func (w *world) loseCluster(lasting time.Duration) { w.victim().cut(true, lasting) }
func (w *world) partition(lasting time.Duration)   { w.victim().cut(false, lasting) }

func (w *world) loseRegion(lasting time.Duration) {
	region := w.victim().region
	for _, c := range w.clusters {
		if c.region == region {
			c.cut(true, lasting)
		}
	}
}

func (w *world) flap(lasting time.Duration) {
	c, outage, turn := w.victim(), w.chance(50), lasting/5
	for i := range 3 {
		w.after(time.Duration(2*i)*turn, func() { c.cut(outage, turn) })
	}
}

func (w *world) failPod(lasting time.Duration) {
	if c := w.victim(); len(c.pods) > 0 {
		p := pick(w.clock, c.pods...)
		w.note("FAULT: pod %d in %s fails for %.0fs", p.ordinal, c.name, lasting.Seconds())
		c.fail(p, w.now+lasting)
		w.ensemble.refresh()
	}
}

// deletePod is the user, or an eviction.
func (w *world) deletePod(time.Duration) {
	c := w.victim()
	if len(c.pods) == 0 || c.outages > 0 {
		return
	}
	if p := pick(w.clock, c.pods...); !p.terminating {
		w.note("FAULT: someone deletes pod %d in %s", p.ordinal, c.name)
		c.noteFailure(p)
		c.terminate(p)
		c.kubernetes.poke()
	}
}

func (w *world) setClocks(time.Duration) {
	c := w.victim()
	c.skew += pick(w.clock, time.Minute, -time.Minute)
	w.note("FAULT: the clocks of %s are set to be off by %s", c.name, c.skew)
	c.endReport()
	w.ensemble.refresh()
}

func (w *world) slowPods(lasting time.Duration) {
	c := pick(w.clock, w.clusters...)
	w.note("FAULT: no new pod starts in %s for %.0fs", c.name, lasting.Seconds())
	c.slowPodsUntil = max(c.slowPodsUntil, w.now+lasting)
}

func (w *world) shrinkCapacity(lasting time.Duration) {
	c := pick(w.clock, w.clusters...)
	w.note("FAULT: %s has no room for %.0fs", c.name, lasting.Seconds())
	c.first().clusters[c.index].shortages++
	c.summary.poke()
	w.after(lasting, func() {
		c.first().clusters[c.index].shortages--
		for same := range c.shared() {
			same.catchUp()
		}
	})
}

func (w *world) slow(l *link, lasting time.Duration) {
	l.slowBy, l.slowUntil = pick(w.clock, 10*time.Second, 30*time.Second, 90*time.Second), w.now+lasting
	w.note("FAULT: %s lags by up to %s for %.0fs", l.name, l.slowBy, lasting.Seconds())
}

func (w *world) slowLink(lasting time.Duration) { w.slow(pick(w.clock, w.links...), lasting) }

func (w *world) slowCache(lasting time.Duration) {
	ours, h := w.scheduler.watches, &w.hub
	w.slow(pick(w.clock, ours.bindings, ours.overrides, ours.works, ours.clusters, h.bindingWatch, h.overrideWatch), lasting)
}

func (w *world) jumbleStatus(lasting time.Duration) {
	c := w.victim()
	w.note("FAULT: what %s says arrives in any order", c.name)
	for _, l := range []*link{c.statusLink, c.reportLink} {
		w.slow(l, lasting)
		l.jumbledUntil = w.now + lasting
	}
	w.after(lasting, func() {
		c.sendStatus()
		c.endReport()
		w.ensemble.refresh()
	})
}

func (w *world) conflict(lasting time.Duration) {
	w.note("FAULT: writes meet conflicts for %.0fs", lasting.Seconds())
	w.scheduler.conflictsUntil = w.now + lasting
}

func (w *world) crash(lasting time.Duration) {
	w.note("FAULT: the scheduler keeps crashing for %.0fs", lasting.Seconds())
	w.scheduler.crashesUntil = w.now + lasting
}

func (w *world) editClusters(time.Duration) {
	names := w.someClusters()
	w.note("EDIT: the policy selects %v", names)
	w.hub.policy.placement = selecting(names)
	w.scheduler.policyChanged()
	w.hub.detector.poke()
}

func (w *world) setSetting(name, value string) {
	w.note("EDIT: %s is %q", name, value)
	annotations := maps.Clone(w.hub.policy.annotations)
	if annotations[name] = value; value == "" {
		delete(annotations, name)
	}
	w.hub.policy.annotations = annotations
	w.scheduler.policyChanged()
}

func (w *world) apply(edit func(*template)) {
	edit(&w.hub.template)
	w.hub.template.generation++
	w.note("EDIT: the workload has %d replicas of image %v", w.hub.template.replicas, w.hub.template.image)
	w.hub.detector.poke()
}

func (w *world) scale(time.Duration) {
	replicas := min(7, max(1, w.hub.template.replicas+pick[int32](w.clock, -2, -2, -1, 1, 2)))
	w.apply(func(t *template) { t.replicas = replicas })
	if w.hub.policy.minAvailable() > 0 && w.chance(80) {
		w.setSetting(v1alpha1.SettingMinAvailable, fmt.Sprint(w.drawMinAvailable(replicas)))
	}
}

// editTemplate rolls out an image. A broken one is corrected or rolled back in the end.
func (w *world) editTemplate(lasting time.Duration) {
	old, next := w.hub.template.image, image{tag: int(w.hub.template.generation), broken: w.chance(35)}
	w.apply(func(t *template) { t.image = next })
	w.after(lasting, func() {
		if next.broken && w.hub.template.image == next {
			w.apply(func(t *template) { t.image = pick(w.clock, image{tag: old.tag}, image{tag: next.tag}) })
		}
	})
}

// meddle makes one of the rarer edits.
func (w *world) meddle(lasting time.Duration) {
	switch replicas := w.hub.template.replicas; w.IntN(3) {
	case 0:
		w.apply(func(t *template) { t.replicas = 0 })
		w.after(lasting, func() { w.apply(func(t *template) { t.replicas = max(1, t.replicas, replicas) }) })
	case 1:
		w.setSetting(v1alpha1.SettingSpread, "Wildest")
		w.after(lasting, func() { w.setSetting(v1alpha1.SettingSpread, "") })
	default:
		level := "region"
		if w.hub.policy.annotations[v1alpha1.SettingSurvive] != "" {
			level = ""
		}
		w.setSetting(v1alpha1.SettingSurvive, level)
	}
}
