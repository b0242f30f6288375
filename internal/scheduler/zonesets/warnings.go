package zonesets

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// warnings are about the placement that runs, and the target, which may be nil.
func (s *Sets) warnings(seen *observe.Observation, target, running model.Counts) []string {
	warnings := s.warnOfUnevenZones(seen, running)
	for _, name := range running.Names() {
		set := s.stored.Sets[name]
		if strays := s.straysIn(name, set.Zones); set.IsEnforced() && len(strays) > 0 {
			warnings = append(warnings, fmt.Sprintf("cluster %s has a pod in zone %q, outside its set %s, "+
				"so its replicas count against every zone; check the nodes' zone labels, or move the members to another cluster",
				name, strays[0], strings.Join(set.Zones, ", ")))
		}
		if against := s.contradiction(name, running[name]); against != "" {
			warnings = append(warnings, fmt.Sprintf("cluster %s keeps its pods to %s, and %s, so a pod that starts there may stay Pending; "+
				"undo that, or move the members to another cluster", name, strings.Join(set.Zones, ", "), against))
		}
	}
	if seen.SurvivesZone() && (target == nil || target.Total() > 0 && !slices.Contains(seen.Survives(target), v1alpha1.LevelZone)) {
		warnings = append(warnings, s.warnOfWholeClusters(seen, target)...)
	}
	return warnings
}

// contradiction says which later edit goes against a cluster's set, which cannot follow it, or returns "".
func (s *Sets) contradiction(cluster string, replicas int32) string {
	set, c := s.stored.Sets[cluster], s.seen.Fleet.Get(cluster)
	if !set.IsEnforced() || c == nil {
		return ""
	}
	outside := func(zones []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(set.Zones), func(zone string) bool { return slices.Contains(zones, zone) }), ", ")
	}
	switch ruledOut, unlisted := outside(s.seen.Template.AllowedZones(set.Zones)), outside(c.Location.Zones); {
	case ruledOut != "":
		return "their own selector rules out " + ruledOut
	case s.own.OnePerZone && int(replicas) > len(set.Zones):
		return fmt.Sprintf("their own anti-affinity allows only %d of its %d there", len(set.Zones), replicas)
	case unlisted != "":
		return "its spec.zones lacks " + unlisted
	}
	return ""
}

// warnOfWholeClusters says why clusters with several zones still count in full against each.
func (s *Sets) warnOfWholeClusters(seen *observe.Observation, target model.Counts) (warnings []string) {
	var reasons []string
	names := map[string][]string{}
	for _, c := range seen.Fleet.All() {
		if len(c.Location.Zones) < 2 || c.Location.Spread != nil || target != nil && target[c.Name] == 0 {
			continue
		}
		reason := s.whyWhole(c)
		if names[reason] == nil {
			reasons = append(reasons, reason)
		}
		names[reason] = append(names[reason], c.Name)
	}
	for _, reason := range reasons {
		warnings = append(warnings,
			fmt.Sprintf("the replicas in cluster %s count against each of its zones, since %s", model.ListSome(names[reason], ", "), reason))
	}
	return warnings
}

func (s *Sets) whyWhole(c *clusters.Cluster) string {
	ownRule := "give the pods required anti-affinity or a DoNotSchedule spread on topology.kubernetes.io/zone"
	if len(s.seen.Template.Claims) > 0 && s.hasRunIn(c.Name) {
		ownRule += " (only if their volumes are already spread that way, or a pod that restarts stays Pending)"
	}
	switch zones := s.seen.Template.AllowedZones(c.Location.Zones); {
	case len(zones) == 0:
		return "the pods' own selector allows none of them; correct it, or the Cluster's spec.zones"
	case s.lacksNodesIn(c, zones):
		return "no node's label topology.kubernetes.io/zone names one that the pods may use; correct the labels, or the Cluster's spec.zones"
	case s.own.Obstacle != "":
		return s.own.Obstacle
	case (s.own.OnePerZone || s.own.Spread != nil) && s.awaitsRollout(c.Name):
		return "some pods there may be older than their rule on zones; wait until all are ready on the present template"
	case s.own.Spread != nil:
		return "the pods' own spread skips a zone that has no node for them; give each zone one, and set its minDomains to the number of zones"
	case s.seen.Override.Ordinals:
		return "its pods were placed without a spread, and their template is left as it is; " + ownRule + ", or move them to another cluster"
	case s.seen.Settings.Kind == settings.KindDeployment:
		return "only an ensemble's pods are given a spread; " + ownRule + ", the latter with matchLabelKeys: [pod-template-hash]"
	}
	return "only an ensemble's pods are given a spread; " + ownRule
}

// warnOfUnevenZones is about clusters that have shrunk. The spread holds for a pod that restarts too, and its volume allows one zone only.
func (s *Sets) warnOfUnevenZones(seen *observe.Observation, running model.Counts) (warnings []string) {
	if len(seen.Template.Claims) == 0 || s.own.OnePerZone {
		return nil
	}
	for _, site := range seen.Fleet.Sites(running) {
		spread, peak := topology.SpreadOf(site.Location), s.mostEverIn(site.Name)
		if spread == nil || !s.isOurs(site.Name) || peak <= site.Replicas {
			continue
		}
		zones, fullest := int32(len(spread.Zones)), topology.MostInOneZone(spread, site.Replicas)
		emptiest := max(0, site.Replicas-(zones-1)*fullest)
		if pods, all := s.podsByZone(site.Name); all && len(pods) == len(spread.Zones) {
			emptiest = slices.Min(pods)
		}
		if fullest-emptiest > 1 {
			warnings = append(warnings, fmt.Sprintf("cluster %s has shrunk from %d members to %d, which may be uneven over %s; "+
				"if a pod that restarts there stays Pending, scale up again, or move the members to another cluster",
				site.Name, peak, site.Replicas, strings.Join(spread.Zones, ", ")))
		}
	}
	return warnings
}
