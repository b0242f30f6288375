package zonesets

import (
	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

// Record is what a document says of zones. The zero value says nothing.
type Record struct {
	Memory document.Zones
	// Now describes the clusters that have replicas, and Target those of the target.
	Now, Target []v1alpha1.ZoneSet
	Warnings    []string
}

// Conclude gives a set to the clusters that the step has brought in beside the target's, such as a detour.
// It returns the observation that has all sets, and what to write down. aimed is what For returned.
func (s *Sets) Conclude(aimed *observe.Observation, target model.Counts, outcome *steps.Outcome) (*observe.Observation, Record) {
	holders := outcome.Counts.Clone()
	for name, count := range outcome.Dispatch {
		holders[name] = max(holders[name], count)
	}
	for _, host := range outcome.State.Hosts {
		holders[host.Name] = max(holders[host.Name], 1)
	}
	fleet := closed(aimed.Fleet, holders).WithSpreads(func(c *clusters.Cluster) *framework.ZoneSpread {
		if s.isForgotten(outcome.State.Host(c.Name)) {
			return nil
		}
		return c.Location.Spread
	})

	record := Record{Memory: document.Zones{Counted: true, Sets: map[string]document.ZoneSet{}}}
	for name := range holders {
		set := s.stored.Sets[name]
		if c := fleet.Get(name); c != nil {
			set = s.remember(name, c.Location.Spread)
		}
		if host := outcome.State.Host(name); host != nil && set.IsEnforced() {
			set.Block = host.Block
		}
		if len(set.Zones) > 0 {
			record.Memory.Sets[name] = set
		}
	}
	record.Now, record.Target = s.describe(fleet, outcome.Counts), s.describe(fleet, target)
	seen := s.seen.WithFleet(fleet)
	record.Warnings = s.warnings(seen, target, outcome.Counts)
	return seen, record
}

// isForgotten reports whether a host, which may be nil, was learned from a report: only such a one is new and has already started.
// A restored hub does not know where its volumes are, and must give it no set, not even the one that the cluster had before.
func (s *Sets) isForgotten(host *steps.Host) bool {
	if host == nil || host.Started.IsZero() {
		return false
	}
	set := s.stored.Sets[host.Name]
	return s.isOpen(host.Name) || set.IsEnforced() && set.Block != host.Block
}

func (s *Sets) isOpen(cluster string) bool {
	spread := s.offered.Fleet.Get(cluster).Location.Spread
	return spread != nil && spread.Open
}

// isOurs reports whether a cluster's set is written into its pods, and not only credited to their own rules.
func (s *Sets) isOurs(cluster string) bool {
	return s.stored.Sets[cluster].IsEnforced() || s.isOpen(cluster)
}

func (s *Sets) remember(cluster string, spread *framework.ZoneSpread) document.ZoneSet {
	if spread == nil {
		return document.ZoneSet{}
	}
	set := document.ZoneSet{Zones: spread.Zones, Crowd: spread.Crowd}
	if !s.isOurs(cluster) {
		return set
	}
	if stored := s.stored.Sets[cluster]; stored.IsEnforced() {
		set.Zones = stored.Zones
	}
	template, settings := s.seen.Template, s.seen.Settings
	affinity := template.NodeAffinity(settings.Arch, settings.PreferArch)
	workload.RequireZones(affinity, set.Zones)
	set.AffinityPath, set.Affinity = delivery.AffinityPatch(template.Pod.Spec.Affinity, affinity)
	if !s.own.OnePerZone {
		set.Spread = delivery.SpreadPatch(template.EvenSpread(int32(len(set.Zones))))
	}
	return set
}

func (s *Sets) describe(fleet *clusters.Fleet, counts model.Counts) (sets []v1alpha1.ZoneSet) {
	for _, site := range fleet.Sites(counts) {
		if spread := topology.SpreadOf(site.Location); spread != nil {
			sets = append(sets, v1alpha1.ZoneSet{
				Cluster: site.Name, Zones: spread.Zones, MostInOne: topology.MostInOneZone(spread, site.Replicas), OwnRule: !s.isOurs(site.Name),
			})
		}
	}
	return sets
}
