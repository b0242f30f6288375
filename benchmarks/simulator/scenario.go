package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

const workloadName = "db"

// policy is a PropagationPolicy. An edit makes a new one.
type policy struct {
	placement   *policyv1alpha1.Placement
	annotations map[string]string
}

func selecting(names []string) *policyv1alpha1.Placement {
	return &policyv1alpha1.Placement{ClusterAffinity: &policyv1alpha1.ClusterAffinity{ClusterNames: names}}
}

func (p policy) names() []string { return p.placement.ClusterAffinity.ClusterNames }

func (p policy) minAvailable() int32 {
	value, _ := strconv.ParseInt(p.annotations[v1alpha1.SettingMinAvailable], 10, 32) // Absent is zero.
	return int32(value)
}

// populate draws a fleet, a workload and its policy.
func (w *world) populate(withAgents bool) {
	c := w.clock
	w.mode, w.gate = v1alpha1.ModeQuorum, pick(c, v1alpha1.GateReady, v1alpha1.GateReported)
	if withAgents {
		w.gate = v1alpha1.GateReported
	} else if w.chance(25) {
		w.mode, w.gate = v1alpha1.ModeStateless, v1alpha1.GateReady
	}
	w.detailed = withAgents || w.gate == v1alpha1.GateReported && w.chance(75)
	names := w.drawFleet()
	if w.chance(50) {
		names = w.someClusters()
	}
	replicas := pick[int32](c, 1, 2, 3, 3, 3, 3, 3, 4, 5, 5, 5, 7)
	settings := w.drawSettings(replicas)
	w.drawZones(settings)
	w.drawBounds(settings, replicas)
	w.note("%s workload of %d replicas in clusters %v, with %v", w.mode, replicas, names, settings)
	w.hub.open(policy{selecting(names), settings}, replicas)
	if withAgents {
		w.ensemble.application = w.newAgents()
	} else {
		w.note("reports tell of each member: %t", w.detailed)
		w.ensemble.application = w.newBlind()
	}
	w.scheduler.install()
}

// drawFleet returns the clusters' names. A rival has the first workload's fleet.
func (w *world) drawFleet() (names []string) {
	if w != w.first() {
		for i, c := range w.first().clusters {
			w.clusters, names = append(w.clusters, w.newCluster(i, c.region, c.usualRoom)), append(names, c.name)
		}
		return names
	}
	regions := pick(w.clock, 2, 3, 3, 4, 4, maxClusters)
	for i := range pick(w.clock, 3, 4, 4, 5, maxClusters) {
		c := w.newCluster(i, fmt.Sprint("r", i%regions), pick[int32](w.clock, 1, 2, 3, 3, 4, 8, 8, 8))
		w.clusters, names = append(w.clusters, c), append(names, c.name)
	}
	return names
}

func (w *world) drawSettings(replicas int32) map[string]string {
	c, settings := w.clock, map[string]string{}
	set := func(percent int, name string, values ...string) {
		if w.chance(percent) {
			settings[name] = pick(c, values...)
		}
	}
	set(70, v1alpha1.SettingFailoverAfter, "0s", "20s", "1m")
	set(70, v1alpha1.SettingRebalanceAfter, "0s", "30s", "2m", "never")
	set(80, v1alpha1.SettingStepTimeout, "1m", "3m")
	set(15, v1alpha1.SettingSurvive, "region")
	set(12, v1alpha1.SettingApproval, "Target", "Step")
	set(12, v1alpha1.SettingStartOrder, strings.Join(w.someClusters(), ","))
	set(20, v1alpha1.SettingMinAvailable, fmt.Sprint(w.drawMinAvailable(replicas)))
	if w.gate == v1alpha1.GateReported {
		settings[v1alpha1.SettingGate] = string(w.gate)
	}
	return settings
}

func (w *world) drawMinAvailable(replicas int32) int32 {
	return min(replicas, model.Majority(replicas)+w.Int32N(2))
}

// someClusters names most of the fleet, in any order.
func (w *world) someClusters() []string {
	var names []string
	for _, i := range w.Perm(len(w.clusters)) {
		names = append(names, w.clusters[i].name)
	}
	return slices.Clip(names[:len(names)-pick(w.clock, 1, 1, 1, 2)])
}
