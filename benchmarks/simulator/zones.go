package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
)

// With --zones, clusters span zones and policies have survive: zone. This file is the part of kube-scheduler
// that picks a pod's zone. It goes by the override's own JSON, and otherwise gathers the pods as best it can.

const ruleZones rule = "no zone holds more members than the document says"

var podSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"app": workloadName}}

// zoning is a world's zones. It is empty without --zones.
type zoning struct {
	// spans has each cluster's zones.
	spans [maxClusters][]string
	// zoneOf has the zone of each pod that was ever bound.
	zoneOf map[*pod]string
	// estimatesZones is false for estimators of the first release.
	estimatesZones bool
}

// drawZones crowds the fleet into few regions, and sets survive. It draws nothing unless asked, so other seeds play as before.
func (w *world) drawZones(settings map[string]string) {
	if !w.scheduler.setup.withZones {
		return
	}
	settings[v1alpha1.SettingSurvive] = string(v1alpha1.LevelZone)
	w.zoning.zoneOf = map[*pod]string{}
	if w != w.first() {
		w.zoning.spans = w.first().zoning.spans
		return
	}
	w.zoning.estimatesZones = w.chance(70)
	regions, three := pick(w.clock, 1, 1, 2, 3), []string{"z1", "z2", "z3"}
	for i, c := range w.clusters {
		c.region = fmt.Sprint("r", i%regions)
		w.zoning.spans[i] = pick(w.clock, three, three, three, three, three[:2], three[1:], three[2:], []string{"z1", "z2", "z3", "z4"})
		w.note("cluster %s is moved to region %s, and spans %v", c.name, c.region, w.zoning.spans[i])
	}
	if w.mode == v1alpha1.ModeQuorum && w.chance(20) {
		w.planShrinking(w.clusters[0])
	}
}

// planShrinking starts five members in one cluster, and later takes two away. The usual edits seldom leave a set uneven.
func (w *world) planShrinking(c *cluster) {
	c.usualRoom = 8
	w.note("cluster %s has room for %d after all", c.name, c.usualRoom)
	w.at(0, func() {
		w.note("EDIT: the policy selects only %s", c.name)
		w.hub.policy.placement = selecting([]string{c.name})
		w.setSetting(v1alpha1.SettingMinAvailable, "")
		w.apply(func(t *template) { t.replicas = 5 })
	})
	when := w.between(30*time.Second, 2*time.Minute)
	w.faults, w.calm = w.faults+1, max(w.calm, when)
	w.at(when, func() {
		w.setSetting(v1alpha1.SettingSurvive, pick(w.clock, "zone", ""))
		w.apply(func(t *template) { t.replicas = 3 })
	})
}

func (c *cluster) zones() []string { return c.zoning.spans[c.index] }

// allowedZones reads the node affinity of the cluster's workload, and reports whether it names zones.
func (c *cluster) allowedZones() (zones []string, confined bool) {
	var affinity corev1.Affinity
	if c.set == nil || json.Unmarshal([]byte(c.set.rule.Affinity), &affinity) != nil {
		return c.zones(), false
	}
	return affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchExpressions[0].Values, true
}

func (c *cluster) podsByZone() model.Counts {
	pods := model.Counts{}
	for _, p := range c.pods {
		if zone := c.zoning.zoneOf[p]; zone != "" && !p.terminating {
			pods[zone]++
		}
	}
	return pods
}

// pickZones is called as a pod is bound. Those that are about to follow it may get their zones first, as Parallel pods do.
func (c *cluster) pickZones(p *pod) {
	if len(c.zones()) == 0 || c.zoning.zoneOf[p] != "" {
		return
	}
	queue := slices.DeleteFunc(slices.Clone(c.pods), func(other *pod) bool { return other.bound || other.terminating })
	queue = append(queue[:min(len(queue), int(max(0, c.freeNodes())))], p)
	for _, i := range c.Perm(len(queue)) {
		c.pickZone(queue[i])
	}
}

// pickZone takes one of the zones that the template allows, most often the fullest.
func (c *cluster) pickZone(p *pod) {
	zones, _ := c.allowedZones()
	pods := c.podsByZone()
	byPods := func(a, b string) int { return int(pods[a] - pods[b]) }
	var spreads []corev1.TopologySpreadConstraint
	if c.set != nil && json.Unmarshal([]byte(c.set.rule.Spread), &spreads) == nil {
		least := pods[slices.MinFunc(zones, byPods)]
		if int32(len(zones)) < ptr.Deref(spreads[0].MinDomains, 1) {
			c.object(ruleZones, "the spread in %s asks for more zones than %v", c.name, zones)
		}
		zones = slices.DeleteFunc(slices.Clone(zones), func(zone string) bool { return pods[zone]+1-least > spreads[0].MaxSkew })
	}
	c.zoning.zoneOf[p] = pick(c.clock, slices.MaxFunc(zones, byPods), pick(c.clock, zones...))
	c.note("pod %d in %s is bound in zone %s", p.ordinal, c.name, c.zoning.zoneOf[p])
}

// answerByZone adds to an estimator's answer. The cluster's room can be used in any zone.
func (c *cluster) answerByZone(answer *client.Answer) {
	if !c.first().zoning.estimatesZones {
		return
	}
	answer.FitsByZone, answer.ScheduledByZone = map[string]int32{}, c.podsByZone()
	for _, zone := range c.zones() {
		answer.FitsByZone[zone] = answer.Fits
	}
}

// judgeZones holds a document to the zones that its members' pods are in.
func (r *referee) judgeZones(doc *document.Document) {
	if r.zoning.zoneOf == nil || doc.Reason == v1alpha1.ReasonHubBehind || r.hub.isSuspended() {
		return
	}
	inCluster, inRegion := map[string]model.Counts{}, model.Counts{}
	for _, member := range doc.Members {
		c := r.cluster(member.Cluster)
		p := c.pod(model.Ordinal(member.Name))
		if p == nil || !p.bound || p.terminating || p.orphaned || member.State != v1alpha1.MemberActive {
			continue
		}
		if inCluster[c.name] == nil {
			inCluster[c.name] = model.Counts{}
		}
		inCluster[c.name][r.zoning.zoneOf[p]]++
		inRegion[c.region+"/"+r.zoning.zoneOf[p]]++
	}
	for _, set := range doc.ZoneSets {
		for _, zone := range inCluster[set.Cluster].Names() {
			if members := inCluster[set.Cluster][zone]; members > set.MostInOne || !slices.Contains(set.Zones, zone) {
				r.object(ruleZones, "zone %s holds %d members of %s, for at most %d in each of %v",
					zone, members, set.Cluster, set.MostInOne, set.Zones)
			}
		}
	}
	var total int32
	for _, share := range doc.Clusters {
		total += share.Replicas
	}
	for _, zone := range inRegion.Names() {
		if slices.Contains(doc.Survives, v1alpha1.LevelZone) && total-inRegion[zone] < model.Majority(total) {
			r.object(ruleZones, "zone %s holds %d of %d members, and its loss is said to be survived", zone, inRegion[zone], total)
		}
	}
}

// judgeNewZones is called as a cluster's workload changes. Its zones must still have those of the pods that stay.
func (r *referee) judgeNewZones(c *cluster) {
	zones, confined := c.allowedZones()
	if !confined {
		return
	}
	for _, p := range c.pods {
		index, zone := p.ordinal-c.set.rule.OrdinalStart, r.zoning.zoneOf[p]
		if zone != "" && 0 <= index && index < c.set.replicas && !p.orphaned && !p.terminating && !slices.Contains(zones, zone) {
			r.object(ruleZones, "the set %v of %s leaves out zone %s, which has pod %d", zones, c.name, zone, p.ordinal)
		}
	}
}

func (p policy) survives(level v1alpha1.Level) bool {
	return strings.Contains(p.annotations[v1alpha1.SettingSurvive], string(level))
}

// doubtZones says why the pods of a Stable workload do not survive what they should, or returns "".
func (w *world) doubtZones() string {
	loads := model.Counts{}
	for _, c := range w.clusters {
		for _, p := range c.pods {
			if w.hub.policy.survives(v1alpha1.LevelZone) && !w.isVacant(c, p) {
				loads[c.region+"/"+w.zoning.zoneOf[p]]++
			}
		}
	}
	if slices.ContainsFunc(loads.Names(), func(zone string) bool { return loads[zone] > w.regionLimit() }) {
		return fmt.Sprintf("the pods %v should survive the loss of a zone", loads)
	}
	return ""
}

// zonesForbidPlacing tries every count in every cluster, with each single zone or all of them where the set is still free.
func (w *world) zonesForbidPlacing() bool {
	if !w.hub.policy.survives(v1alpha1.LevelZone) {
		return false
	}
	names, loads, counts := w.hub.policy.names(), model.Counts{}, model.Counts{}
	var place func(i int, left int32) bool
	place = func(i int, left int32) bool {
		if i == len(names) {
			return left == 0 && w.doubtBounds(counts) == ""
		}
		c := w.cluster(names[i])
		for count := range min(left, max(0, c.room()-c.promisedToRivals())) + 1 {
			counts[c.name] = count
			for _, way := range c.waysToHold(count) {
				fits := way.add(loads, c.region, 1) <= w.regionLimit() && place(i+1, left-count)
				if way.add(loads, c.region, -1); fits {
					return true
				}
			}
		}
		return false
	}
	return !place(0, w.hub.template.replicas)
}

// holding is some replicas in a set of zones, of which any one may have so many.
type holding struct {
	zones []string
	each  int32
}

func (h holding) add(loads model.Counts, region string, sign int32) (fullest int32) {
	for _, zone := range h.zones {
		loads[region+"/"+zone] += sign * h.each
		fullest = max(fullest, loads[region+"/"+zone])
	}
	return fullest
}

func (c *cluster) waysToHold(count int32) []holding {
	evenly := func(zones []string) int32 { return (count + int32(len(zones)) - 1) / int32(len(zones)) }
	doc := c.hub.document
	set, state := doc.Memory.Zones.Sets[c.name], doc.State()
	switch {
	case count == 0:
		return []holding{{}}
	case set.IsEnforced():
		return []holding{{set.Zones, min(count, max(set.Crowd, evenly(set.Zones)))}}
	case c.mode == v1alpha1.ModeStateless || state.Host(c.name) != nil:
		return []holding{{c.zones(), count}}
	}
	ways := []holding{{c.zones(), evenly(c.zones())}}
	for _, zone := range c.zones() {
		ways = append(ways, holding{[]string{zone}, count})
	}
	return ways
}
