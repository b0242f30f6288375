package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
)

// With --bounds, policies also have at-most, at-least and clients-in. This file reads them without the product's code.

const ruleAtMost rule = "no step of ours takes a domain above its at-most"

// drawBounds adds to a policy's first settings, and plans edits of them. It draws nothing unless asked, so other seeds play as before.
func (w *world) drawBounds(settings map[string]string, replicas int32) {
	if !w.scheduler.setup.withBounds {
		return
	}
	w.drawRoundTrips()
	for name, value := range w.someBounds(replicas) {
		if value != "" {
			settings[name] = value
		}
	}
	for range w.IntN(3) {
		when := w.between(30*time.Second, 4*time.Minute)
		w.faults, w.calm = w.faults+1, max(w.calm, when)
		w.at(when, w.editBounds)
	}
}

func (w *world) editBounds() {
	if w.chance(60) {
		w.moveWithoutHeadroom()
		return
	}
	next := w.someBounds(max(1, w.hub.template.replicas))
	for _, name := range []string{v1alpha1.SettingAtMost, v1alpha1.SettingAtLeast, v1alpha1.SettingClientsIn} {
		w.setSetting(name, next[name])
	}
}

// moveWithoutHeadroom bounds each region by what it is to hold, and takes one cluster out. Such a move must remove first.
func (w *world) moveWithoutHeadroom() {
	doc, out := w.hub.document, w.victim()
	isNeighbour := func(c *cluster) bool { return c != out && c.region == out.region }
	if doc == nil || doc.Target == nil || !slices.ContainsFunc(w.clusters, isNeighbour) {
		return
	}
	regions := model.Counts{}
	var names, entries []string
	for _, c := range w.clusters {
		if regions[c.region] += 0; c != out {
			names = append(names, c.name)
		}
	}
	for _, share := range doc.Target.Clusters {
		regions[w.cluster(share.Name).region] += share.Replicas
	}
	for _, region := range regions.Names() {
		entries = append(entries, fmt.Sprintf("region=%s:%d", region, regions[region]))
	}
	w.setSetting(v1alpha1.SettingAtLeast, "")
	w.setSetting(v1alpha1.SettingAtMost, strings.Join(entries, ","))
	w.note("EDIT: the policy selects %v", names)
	w.hub.policy.placement = selecting(names)
	w.scheduler.policyChanged()
	w.hub.detector.poke()
}

// drawRoundTrips leaves some pairs unknown.
func (w *world) drawRoundTrips() {
	w.roundTrips = map[string]map[string]string{}
	for i, c := range w.clusters {
		var trips []string
		for _, other := range w.clusters[:i] {
			if other.region != c.region && w.chance(90) {
				trips = append(trips, fmt.Sprintf("%s=%dms", other.region, pick(w.clock, 2, 12, 65, 80, 150)))
			}
		}
		if len(trips) > 0 {
			w.roundTrips[c.region] = map[string]string{v1alpha1.AnnotationRoundTrips: strings.Join(trips, ",")}
		}
	}
}

// someBounds is mostly just enough for the replicas. Its at-least never contradicts its at-most. A setting that is left out is "".
func (w *world) someBounds(replicas int32) map[string]string {
	regions := map[string]bool{}
	for _, c := range w.clusters {
		regions[c.region] = true
	}
	enough := func(domains int) int32 {
		return (replicas+int32(domains)-1)/int32(domains) + pick[int32](w.clock, 0, 0, 0, 1)
	}
	shuffled := w.Perm(len(w.clusters))
	small, wanted := w.clusters[shuffled[0]], w.clusters[shuffled[1]]
	some := func(percent int, format string, args ...any) string {
		if !w.chance(percent) {
			return ""
		}
		return fmt.Sprintf(format, args...)
	}
	join := func(entries ...string) string {
		return strings.Join(slices.DeleteFunc(entries, func(entry string) bool { return entry == "" }), ",")
	}
	return map[string]string{
		v1alpha1.SettingAtMost: join(
			some(65, "region:%d", enough(len(regions))), some(15, "cluster:%d", enough(len(w.clusters)-1)),
			some(30, "cluster=%s:%d", small.name, w.IntN(2)), some(20, "region=%s:%d", small.region, 1+w.IntN(2)),
		),
		v1alpha1.SettingAtLeast:   join(some(12, "region:1"), some(12, "%s:1", pick(w.clock, "cluster="+wanted.name, "region="+wanted.region))),
		v1alpha1.SettingClientsIn: some(40, "%s", wanted.region),
	}
}

// bound is an entry of at-most or at-least. Its domain is "" for every one.
type bound struct {
	level, domain string
	count         int32
}

type boundList []bound

func (p policy) bounds(setting string) (all boundList) {
	for entry := range strings.FieldsFuncSeq(p.annotations[setting], func(r rune) bool { return r == ',' }) {
		where, number, _ := strings.Cut(entry, ":")
		level, domain, _ := strings.Cut(where, "=")
		count, _ := strconv.ParseInt(number, 10, 32) // The model wrote it.
		all = append(all, bound{level, domain, int32(count)})
	}
	return all
}

func (b bound) domainOf(c *cluster) string {
	if b.level == "region" {
		return c.region
	}
	return c.name
}

func (b bound) covers(c *cluster) bool { return b.domain == "" || b.domain == b.domainOf(c) }

// loadAround sums the counts in a cluster's domain.
func (b bound) loadAround(c *cluster, counts model.Counts) (load int32) {
	for name, count := range counts {
		if b.domainOf(c.cluster(name)) == b.domainOf(c) {
			load += count
		}
	}
	return load
}

// exceeded reports whether, with some more replicas in a cluster, one of its domains would hold too many.
func (atMost boundList) exceeded(c *cluster, counts model.Counts, more int32) bool {
	return slices.ContainsFunc(atMost, func(b bound) bool { return b.covers(c) && b.loadAround(c, counts)+more > b.count })
}

// judgeBounds holds a decision to at-most, and reports whether the bounds leave it no way but to remove before it adds.
func (r *referee) judgeBounds(doc *document.Document, before, after *workv1alpha2.ResourceBindingSpec, k *knowledge) (removesFirst bool) {
	if len(k.atMost) == 0 {
		return false
	}
	target := model.Counts{}
	if doc.Target != nil {
		for _, share := range doc.Target.Clusters {
			target[share.Name] = share.Replicas
		}
	}
	had, has, gaining := r.countMembers(doc)
	if r.mode == v1alpha1.ModeStateless {
		had, has, gaining = r.countReplicas(before, after, target, k)
	}
	for _, c := range gaining {
		if k.atMost.exceeded(c, has, 0) {
			r.object(ruleAtMost, "%s gains a replica, which makes %v under %v", c.name, has, k.atMost)
		}
	}
	lacking := slices.DeleteFunc(slices.Clone(r.clusters), func(c *cluster) bool { return had[c.name] >= target[c.name] })
	removesFirst = len(lacking) > 0 && had.Total() >= k.replicas &&
		!slices.ContainsFunc(lacking, func(c *cluster) bool { return !k.atMost.exceeded(c, had, 1) })
	if removesFirst {
		r.note("at-most allows no addition to the %s workload", r.mode)
	}
	switch {
	case !removesFirst:
	case r.mode == v1alpha1.ModeQuorum:
		r.floor = min(r.floor, max(active(doc), k.replicas-1))
	case dispatched(after) < min(dispatched(before), max(1, k.minAvailable)):
		r.object(ruleEarly, "replicas are removed first, which leaves %d, fewer than min-available", dispatched(after))
	}
	return removesFirst
}

func dispatched(spec *workv1alpha2.ResourceBindingSpec) (total int32) {
	for _, target := range spec.Clusters {
		total += target.Replicas
	}
	return total
}

// countMembers returns the members that were to stay, all that there are now, and the clusters of the new ones.
func (r *referee) countMembers(doc *document.Document) (had, has model.Counts, gaining []*cluster) {
	had, has = model.Counts{}, model.Counts{}
	for _, member := range doc.Members {
		has[member.Cluster]++
		_, listed := r.listed[identityOf(member)]
		// An ensemble that is created again goes back to its data, wherever that is.
		if !listed && (member.State == v1alpha1.MemberJoining || !doc.Bootstrapped && !doc.InheritsClaims) {
			gaining = append(gaining, r.cluster(member.Cluster))
		}
		toldBefore := r.hub.document != nil && slices.ContainsFunc(r.hub.document.Members, func(m v1alpha1.Member) bool {
			return m.ID == member.ID && m.State != v1alpha1.MemberActive
		})
		if member.State != v1alpha1.MemberLeaving || !toldBefore {
			had[member.Cluster]++
		}
	}
	return had, has, gaining
}

// countReplicas is countMembers for Stateless mode. It leaves out the replicas that are down and due to go, which are leftover pods.
func (r *referee) countReplicas(before, after *workv1alpha2.ResourceBindingSpec, target model.Counts, k *knowledge) (
	had, has model.Counts, gaining []*cluster,
) {
	had, has = model.Counts{}, model.Counts{}
	for _, c := range r.clusters {
		old, next := before.AssignedReplicasForCluster(c.name), after.AssignedReplicasForCluster(c.name)
		down := int32(len(c.pods)) - c.boundPods()
		if !k.ready[c.index] {
			down = old
		}
		had[c.name], has[c.name] = old, max(next-down, min(next, target[c.name]))
		if !k.ready[c.index] {
			had[c.name] = min(old, target[c.name])
		}
		if next > old {
			gaining = append(gaining, c)
		}
	}
	return had, has, gaining
}

// boundsAdmitAPlacement adds up the least and the most that each cluster, and then each region, may hold.
func (w *world) boundsAdmitAPlacement(surviveRegion bool, taken func(*cluster) int32) bool {
	type span struct{ least, most int32 }
	atMost, atLeast := w.hub.policy.bounds(v1alpha1.SettingAtMost), w.hub.policy.bounds(v1alpha1.SettingAtLeast)
	if len(atMost)+len(atLeast) == 0 {
		return true
	}
	possible := true
	narrow := func(s span, level string, c *cluster, selected bool) span {
		for _, b := range atMost {
			if b.level == level && b.covers(c) {
				s.most = min(s.most, b.count)
			}
		}
		for _, b := range atLeast {
			if b.level == level && b.covers(c) && (selected || b.domain != "") {
				s.least = max(s.least, b.count)
			}
		}
		possible = possible && s.least <= s.most
		return s
	}
	regions, selected := map[string]span{}, map[string]bool{}
	for _, c := range w.clusters {
		var own span
		isSelected := slices.Contains(w.hub.policy.names(), c.name)
		if isSelected {
			own.most, selected[c.region] = max(0, c.room()-taken(c)), true
		}
		own = narrow(own, "cluster", c, isSelected)
		regions[c.region] = span{regions[c.region].least + own.least, regions[c.region].most + own.most}
	}
	var all span
	for _, c := range w.clusters {
		region, uncounted := regions[c.region]
		if !uncounted {
			continue
		}
		if delete(regions, c.region); surviveRegion {
			region.most = min(region.most, w.regionLimit())
		}
		region = narrow(region, "region", c, selected[c.region])
		all = span{all.least + region.least, all.most + region.most}
	}
	return possible && all.least <= w.hub.template.replicas && w.hub.template.replicas <= all.most
}

// cannotRemoveFirst reports whether at-most stops every addition to the target, and no replica could ever be spare.
func (w *world) cannotRemoveFirst() bool {
	doc, running := w.hub.document, model.Counts{}
	for _, share := range doc.Clusters {
		running[share.Name] = share.Replicas
	}
	mayGain := func(share v1alpha1.Share) bool {
		return share.Replicas > running[share.Name] && !w.hub.policy.bounds(v1alpha1.SettingAtMost).exceeded(w.cluster(share.Name), running, 1)
	}
	return doc.Target != nil && !slices.ContainsFunc(doc.Target.Clusters, mayGain) && w.regionLimit() <= 0
}

// mayReplace reports whether at-most lets a cluster have the replacement of a lost member.
func (w *world) mayReplace(lost server, cluster string) bool {
	others := model.Counts{lost.home.name: -1}
	for _, member := range w.hub.document.Members {
		others[member.Cluster]++
	}
	return !w.hub.policy.bounds(v1alpha1.SettingAtMost).exceeded(w.cluster(cluster), others, 1)
}

// doubtBounds says which bound the pods of a Stable workload break, or returns "".
func (w *world) doubtBounds(running model.Counts) string {
	for _, c := range w.clusters {
		if w.hub.policy.bounds(v1alpha1.SettingAtMost).exceeded(c, running, 0) {
			return fmt.Sprintf("the pods %v break at-most", running)
		}
		for _, b := range w.hub.policy.bounds(v1alpha1.SettingAtLeast) {
			applies := b.covers(c) && (b.domain != "" || slices.Contains(w.hub.policy.names(), c.name))
			if applies && b.loadAround(c, running) < b.count && w.hub.template.replicas > 0 {
				return fmt.Sprintf("the pods %v break at-least", running)
			}
		}
	}
	return ""
}
