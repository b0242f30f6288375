// Package zonesets gives each cluster of a workload a set of zones, and remembers it for as long as the cluster has members.
//
// It works by showing the later stages a fleet whose locations say how this workload's pods are spread.
package zonesets

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/estimates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

// Sets is what one decision knows of a workload's zones. Its methods change nothing.
type Sets struct {
	seen    *observe.Observation
	known   *estimates.Estimates
	running model.Counts
	stored  document.Zones
	own     workload.ZoneRules
	// offered is seen with every cluster's spread. Those that have yet to get a set are open.
	offered *observe.Observation
}

// New returns nil where zones inside a cluster play no part. running is the placement that runs.
func New(seen *observe.Observation, known *estimates.Estimates, running model.Counts) *Sets {
	if !seen.CountsZones() {
		return nil
	}
	s := &Sets{
		seen: seen, known: known, running: running, stored: seen.StoredZones(),
		own: seen.Template.ZoneRules(seen.Settings.Kind, seen.Spec.Resource.Namespace),
	}
	s.offered = seen.WithFleet(seen.Fleet.WithSpreads(s.spreadIn))
	return s
}

// Offered is the observation under which a target is chosen.
func (s *Sets) Offered() *observe.Observation { return s.offered }

// AreLastResort reports whether the workload has done without sets so far. It then goes on so while it has a
// valid placement, since the better ones that sets allow would move members which nobody asked to move.
func (s *Sets) AreLastResort() bool {
	if s.stored.Counted || len(s.running) == 0 {
		return false
	}
	goal := s.seen.Stored.Memory.Goal
	return goal != nil && goal.Policy == s.seen.PolicyDigest || slices.Contains(s.seen.Survives(s.running), v1alpha1.LevelZone)
}

// spreadIn returns nil for a cluster whose replicas count in full against each of its zones.
func (s *Sets) spreadIn(c *clusters.Cluster) *framework.ZoneSpread {
	if set := s.stored.Sets[c.Name]; set.IsEnforced() {
		if strays := s.straysIn(c.Name, set.Zones); len(strays) > 0 {
			zones := slices.Compact(slices.Sorted(slices.Values(slices.Concat(set.Zones, c.Location.Zones, strays))))
			zones = slices.DeleteFunc(zones, func(zone string) bool { return zone == "" })
			return &framework.ZoneSpread{Zones: zones, Crowd: max(set.Crowd, s.seen.Dispatched[c.Name])}
		}
		return s.withCrowd(c, &framework.ZoneSpread{Zones: set.Zones, Room: s.roomIn(c, set.Zones)})
	}
	zones := s.seen.Template.AllowedZones(c.Location.Zones)
	switch {
	case len(c.Location.Zones) < 2 || len(zones) == 0 || !s.seen.SurvivesZone() || s.own.Obstacle != "" || s.lacksNodesIn(c, zones):
		return nil
	case s.seen.Override.Ordinals && !s.hasRunIn(c.Name):
		return &framework.ZoneSpread{Zones: zones, Open: true, Room: s.roomIn(c, zones)}
	case s.awaitsRollout(c.Name):
		return nil
	case s.own.OnePerZone:
		return s.withCrowd(c, &framework.ZoneSpread{Zones: zones, Room: slices.Repeat([]int32{1}, len(zones))})
	case s.own.Spread != nil && s.spreadsOverAll(c.Name, zones):
		return s.withCrowd(c, &framework.ZoneSpread{Zones: zones, Skew: s.own.Spread.MaxSkew})
	}
	return nil
}

// hasRunIn reports whether a cluster may have pods or volumes that were placed without a set. It then gets none.
func (s *Sets) hasRunIn(cluster string) bool {
	state := s.seen.Stored.State()
	return s.running[cluster] > 0 || s.seen.Dispatched[cluster] > 0 || state.Host(cluster) != nil ||
		slices.ContainsFunc(s.seen.ReturningMembers(), func(m v1alpha1.Member) bool { return m.Cluster == cluster })
}

// awaitsRollout reports whether a rule that is to be credited for the first time may be newer than some of a cluster's pods.
func (s *Sets) awaitsRollout(cluster string) bool {
	_, credited := s.stored.Sets[cluster]
	status := s.seen.Replicas.Statuses[cluster]
	return !credited && status != nil && status.Replicas > 0 &&
		(status.TemplateGeneration < s.seen.Template.Generation || status.Updated < status.Replicas || !status.Healthy)
}

// spreadsOverAll reports whether the pods' own spread counts every one of the zones. It skips those that have no node for them.
func (s *Sets) spreadsOverAll(cluster string, zones []string) bool {
	spread := s.own.Spread
	skipsTainted := ptr.Deref(spread.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor
	return int(ptr.Deref(spread.MinDomains, 1)) >= len(zones) ||
		!skipsTainted && !s.seen.Template.PicksNodes() && len(s.seen.Settings.Arch) == 0 && !s.hasEmptyZone(cluster, zones)
}

// hasEmptyZone reports whether an estimator sees a zone without nodes, before a rule is first credited.
// Later that may be an outage, which must not move the pods, and the estimator says where they are.
func (s *Sets) hasEmptyZone(cluster string, zones []string) bool {
	_, credited := s.stored.Sets[cluster]
	estimate := s.byZone(cluster)
	return !credited && estimate != nil && slices.ContainsFunc(zones, func(zone string) bool {
		_, hasNodes := estimate.FitsByZone[zone]
		return !hasNodes
	})
}

// byZone returns a cluster's estimate if that speaks of zones, or else nil.
func (s *Sets) byZone(cluster string) *estimates.Estimate {
	if estimate := s.known.Of(cluster); estimate.Answered() && len(estimate.FitsByZone) > 0 {
		return estimate
	}
	return nil
}

// straysIn lists the zones outside a set in which an estimator sees pods. The set is then not relied on.
func (s *Sets) straysIn(cluster string, set []string) (zones []string) {
	if estimate := s.byZone(cluster); estimate != nil {
		zones = model.Counts(estimate.ScheduledByZone).Names()
	}
	return slices.DeleteFunc(zones, func(zone string) bool { return slices.Contains(set, zone) })
}

// lacksNodesIn reports whether an estimator sees nodes, and none in the zones that the Cluster names.
func (s *Sets) lacksNodesIn(c *clusters.Cluster, zones []string) bool {
	estimate := s.byZone(c.Name)
	return estimate != nil && !slices.ContainsFunc(zones, func(zone string) bool {
		_, hasNodes := estimate.FitsByZone[zone]
		return hasNodes
	})
}

// roomIn returns how many of the pods each of the zones can hold, or nil if nothing is known to limit that.
func (s *Sets) roomIn(c *clusters.Cluster, zones []string) (room []int32) {
	estimate := s.byZone(c.Name)
	if estimate == nil || c.Autoscaled || s.seen.Settings.Room == v1alpha1.RoomPreferred {
		if s.own.OnePerZone {
			return slices.Repeat([]int32{1}, len(zones))
		}
		return nil
	}
	for _, zone := range zones {
		// Room beyond what a cluster may hold would only make alike clusters differ.
		fits := min(max(0, estimate.FitsByZone[zone]), model.MaxPerCluster)
		room = append(room, min(fits+max(0, estimate.ScheduledByZone[zone]), model.MaxPerCluster))
	}
	return room
}

// withCrowd adds to a spread the most pods that one zone may hold now.
func (s *Sets) withCrowd(c *clusters.Cluster, spread *framework.ZoneSpread) *framework.ZoneSpread {
	peak := s.seen.Dispatched[c.Name]
	set, remembered := s.stored.Sets[c.Name]
	if !remembered {
		peak = max(peak, s.mostEverIn(c.Name))
	}
	if s.own.OnePerZone {
		peak = min(peak, 1)
	}
	spread.Crowd = max(set.Crowd, topology.MostInOneZone(spread, peak))
	if pods, all := s.podsByZone(c.Name); all {
		spread.Crowd = slices.Max(pods)
	} else if len(pods) > 0 {
		spread.Crowd = max(spread.Crowd, slices.Max(pods))
	}
	return spread
}

// mostEverIn is the highest count that an ensemble's cluster has had.
func (s *Sets) mostEverIn(cluster string) int32 {
	state := s.seen.Stored.State()
	if host := state.Host(cluster); host != nil {
		return host.Used
	}
	return 0
}

// podsByZone returns the pods that an estimator sees in each zone that has some, and whether those are all, with no change under way.
func (s *Sets) podsByZone(cluster string) (pods []int32, all bool) {
	estimate := s.byZone(cluster)
	if estimate == nil {
		return nil, false
	}
	count := s.seen.Dispatched[cluster]
	atRest := s.seen.Stored.Memory.Goal == nil && count > 0 && count == s.running[cluster]
	return slices.Collect(maps.Values(estimate.ScheduledByZone)), atRest && model.Counts(estimate.ScheduledByZone).Total() == count
}
