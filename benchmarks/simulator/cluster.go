package main

import (
	"slices"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
)

// cluster is one cluster of the fleet, and Karmada's ways into and out of it.
type cluster struct {
	*world
	index        int
	name, region string

	// Faults overlap, so each of these counts those in force.
	outages, partitions, shortages int
	usualRoom                      int32
	slowPodsUntil                  instant
	// skew is how far the cluster's clocks are ahead of the hub's.
	skew time.Duration
	// broken has the links from this cluster's pods to each cluster's.
	broken [maxClusters]brokenLink

	// What the cluster holds.
	set  *podSet
	pods []*pod
	// wasReady has the ordinals of the replicas that are ready or have been, in whichever pod.
	wasReady map[int32]bool
	// failedAt is, by ordinal, when a fault stopped a pod, if no pod of that ordinal has been ready since.
	failedAt map[int32]instant
	// lacksPod says that a pod has gone through no order of the scheduler's, and that its successor has yet to be created.
	lacksPod  bool
	placement *v1alpha1.Placement
	reporting bool
	// report still has heartbeats, or is nil. lastReport stays when those end.
	report, lastReport *report
	// uncollected is the last that an agent wrote while the hub was cut off.
	uncollected *report

	// What the hub knows of it.
	ready      bool
	readySince instant
	reflected  *status

	workSync, generatedSync, kubernetes, summary loop
	statusLink, reportLink                       *link
}

func (w *world) newCluster(index int, region string, room int32) *cluster {
	const lag = 200 * time.Millisecond
	c := &cluster{world: w, index: index, name: string(rune('a' + index)), region: region, usualRoom: room}
	c.ready, c.readySince = true, -time.Hour
	c.wasReady, c.failedAt = map[int32]bool{}, map[int32]instant{}
	c.workSync = w.newLoop("the workload's Work for "+c.name, lag, c.applyWork)
	c.generatedSync = w.newLoop("our Works for "+c.name, lag, c.applyGenerated)
	c.kubernetes = w.newLoop("the controllers of "+c.name, lag, c.syncPods)
	c.summary = w.newLoop("the resource summary of "+c.name, 10*time.Second, func() {
		if c.reachable() {
			w.scheduler.clusterChanged(c)
		}
	})
	c.statusLink, c.reportLink = w.newLink("the status of "+c.name, lag), w.newLink("the reports of "+c.name, lag)
	c.skew = pick(w.clock, 0, 0, 0, time.Minute, -time.Minute, time.Hour, -time.Hour)
	w.note("cluster %s is in region %s, has room for %d, and has clocks that are off by %s", c.name, region, room, c.skew)
	return c
}

func (c *cluster) reachable() bool { return c.outages == 0 && c.partitions == 0 }

// room is how many pods can be bound. A shortage evicts nothing.
func (c *cluster) room() int32 {
	if c.first().clusters[c.index].shortages > 0 {
		return 0
	}
	return c.usualRoom
}

var servedAPIs = []clusterv1alpha1.APIEnablement{{GroupVersion: "apps/v1", Resources: []clusterv1alpha1.APIResource{
	{Name: "statefulsets", Kind: "StatefulSet"}, {Name: "deployments", Kind: "Deployment"},
}}}

// asObject returns the Cluster as Karmada would write it now.
func (c *cluster) asObject() *clusterv1alpha1.Cluster {
	pods := func(count int64) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(count, resource.DecimalSI)}
	}
	ready := metav1.Condition{
		Type: clusterv1alpha1.ClusterConditionReady, Status: metav1.ConditionFalse,
		LastTransitionTime: metav1.NewTime(beginning.Add(c.readySince).Truncate(time.Second)),
	}
	if c.ready {
		ready.Status = metav1.ConditionTrue
	}
	return &clusterv1alpha1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Name: c.name, Annotations: c.first().roundTrips[c.region]},
		Spec:       clusterv1alpha1.ClusterSpec{Region: c.region, Zones: c.zones()},
		Status: clusterv1alpha1.ClusterStatus{
			Conditions: []metav1.Condition{ready}, APIEnablements: servedAPIs,
			ResourceSummary: &clusterv1alpha1.ResourceSummary{Allocatable: pods(int64(c.room())), Allocated: pods(int64(c.allPods()))},
		},
	}
}

// reachChanged lets Karmada notice, after its threshold, that the cluster has gone or come back.
func (c *cluster) reachChanged() {
	reachable := c.reachable()
	c.after(c.between(2*time.Second, 40*time.Second), func() {
		if c.reachable() == reachable && c.ready != reachable {
			c.ready, c.readySince = reachable, c.now
			c.note("Karmada marks %s ready=%t", c.name, c.ready)
			c.scheduler.clusterChanged(c)
			c.catchUp()
		}
	})
	c.endReport()
	c.catchUp()
	c.ensemble.refresh()
}

func (c *cluster) catchUp() {
	if c.reachable() {
		c.workSync.poke()
		c.generatedSync.poke()
		c.summary.poke()
		c.sendStatus()
		c.collectReport()
	}
	c.kubernetes.poke()
}

// applyWork is Karmada's execution controller. A Work for a cluster that is out of reach just waits.
func (c *cluster) applyWork() {
	work := c.hub.spaces[c.index].work
	switch {
	case work == nil || !c.reachable() || !c.ready:
		return
	case work.terminating:
		c.set, c.reflected = nil, nil
		c.hub.setWork(c, nil)
		c.hub.builder.poke()
	case c.hub.cachedBinding.Spec.Suspension != nil:
		return
	case c.set == nil:
		c.set = &podSet{manifest: work.manifest, current: work.image, generation: 1}
	// The runbook for a restored hub can drop the Work that would have deleted an earlier workload's copy.
	case c.set.manifest != work.manifest || c.set.orphaned:
		c.set.orphaned = false
		c.set.update(work.manifest)
		// The new generation shows at once, beside counts that are still old.
		c.sendStatus()
	default:
		return
	}
	if set := c.set; set != nil {
		c.note("%s gets generation %d: %d replicas of image %v, with the partition %d",
			c.name, set.generation, set.replicas, set.image, set.rule.Partition)
	}
	c.referee.arrived(c)
	c.referee.judgeNewZones(c)
	c.kubernetes.poke()
}

func (c *cluster) applyGenerated() {
	if !c.reachable() || !c.ready {
		return
	}
	for _, kind := range []delivery.WorkKind{delivery.PeersWork, delivery.ReportWork} {
		stored := *c.hub.spaces[c.index].generated(kind)
		if stored == nil {
			continue
		}
		if kind == delivery.ReportWork {
			if c.reporting = !stored.Terminating; !c.reporting {
				c.uncollected = nil
			}
		} else if !stored.Terminating {
			c.placement = stored.placement
			c.readPlacement()
		}
		if stored.Terminating {
			c.hub.setGenerated(c, kind, nil)
			continue
		}
		// The condition has no generation, so it stays true through every later update.
		applied := *stored
		applied.Applied, applied.Receipt.Given = true, stored.Receipt.Asked != 0
		if !stored.Applied || applied.Receipt != stored.Receipt {
			c.hub.setGenerated(c, kind, &applied)
		}
		if !stored.Applied {
			// A new Work gets the report that the cluster already has.
			c.endReport()
		}
	}
	c.ensemble.refresh()
}

func (c *cluster) readPlacement() {
	if c.placement == nil || c.referee.told == nil || !slices.ContainsFunc(c.pods, func(p *pod) bool { return p.running }) {
		return
	}
	for _, member := range c.placement.Members {
		c.referee.told[identityOf(member)] = true
	}
}

// lagsBehindOurWorks reports whether a peer list that the hub has may have yet to reach the cluster.
func (c *cluster) lagsBehindOurWorks() bool {
	stored := c.hub.spaces[c.index].peers
	return stored != nil && !stored.Terminating && stored.placement != c.placement
}

func (c *cluster) sendStatus() {
	set := c.set
	if set == nil || set.observed == 0 || !c.reachable() {
		return
	}
	s := set.status()
	c.statusLink.send(func() {
		if c.set == set {
			c.reflected = &s
			c.hub.aggregator.poke()
		}
	})
}
