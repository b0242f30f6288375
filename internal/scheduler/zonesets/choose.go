package zonesets

import (
	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
)

// For returns the observation in which each cluster of a target has its set. The target may be nil.
//
// Where the target loses nothing by it, a new cluster keeps out of the zones of the members that it replaces.
// Both are there for a while, and one zone would then hold two.
func (s *Sets) For(target model.Counts) *observe.Observation {
	fleet, both := s.offered.Fleet, s.running.Clone()
	for name, count := range target {
		both[name] = max(both[name], count)
	}
	best, apart := closed(fleet, target), closed(fleet, both)
	_, least := topology.Heaviest(v1alpha1.LevelZone, best.Sites(target))
	if _, load := topology.Heaviest(v1alpha1.LevelZone, apart.Sites(target)); load <= least {
		best = apart
	}
	return s.seen.WithFleet(best)
}

// closed returns the fleet with a set for each cluster that has replicas and an open one.
func closed(fleet *clusters.Fleet, counts model.Counts) *clusters.Fleet {
	chosen := map[string]*framework.ZoneSpread{}
	for _, site := range topology.ChooseZones(fleet.Sites(counts)) {
		spread := topology.SpreadOf(site.Location)
		// No set has room. The pods that fit are at least spread as widely as can be.
		if spread != nil && spread.Open {
			spread = &framework.ZoneSpread{Zones: spread.Zones}
		}
		chosen[site.Name] = spread
	}
	return fleet.WithSpreads(func(c *clusters.Cluster) *framework.ZoneSpread {
		if spread, used := chosen[c.Name]; used {
			return spread
		}
		return c.Location.Spread
	})
}
