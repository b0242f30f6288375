package compose

import (
	"fmt"
	"maps"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/latency"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/candidates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
)

func hasClients(seen *observe.Observation) bool {
	return seen.Writes != nil && len(seen.Writes.ClientsIn) > 0
}

// describeWrites gives a target its write time, now and after the loss of each of its regions.
func describeWrites(target *v1alpha1.Target, seen *observe.Observation, counts model.Counts) {
	if !hasClients(seen) || counts.Total() == 0 {
		return
	}
	sites, majority := seen.Fleet.Sites(counts), model.Majority(counts.Total())
	target.WriteMilliseconds = latency.Milliseconds(latency.CostOf(seen.Writes, sites, majority).Time)
	regions := map[string]bool{}
	for _, site := range sites {
		regions[latency.Region(site.Location)] = true
	}
	delete(regions, "")
	for _, region := range slices.Sorted(maps.Keys(regions)) {
		target.AfterLoss = append(target.AfterLoss, v1alpha1.RegionLoss{
			Region: region, LosesMajority: replicasAt(latency.Outside(region, sites)) < majority,
			WriteMilliseconds: latency.Milliseconds(latency.AfterLoss(seen.Writes, region, sites, majority)),
		})
	}
}

func replicasAt(sites []topology.Site) (total int32) {
	for _, site := range sites {
		total += site.Replicas
	}
	return total
}

// warnOfRoundTrips says what rule 4a had to do without.
func warnOfRoundTrips(seen *observe.Observation, set *candidates.Set) []string {
	if !hasClients(seen) {
		return nil
	}
	faults := seen.Fleet.Distances().Faults
	warnings := slices.Clone(faults[:min(len(faults), model.MaxListed)])
	var unlocated []string
	regions := map[string]bool{}
	for i := range set.All {
		if c := &set.All[i]; c.Location.Region == "" {
			unlocated = append(unlocated, c.Name)
		} else {
			regions[c.Location.Region] = true
		}
	}
	if len(unlocated) > 0 {
		warnings = append(warnings, fmt.Sprintf("no round trip to cluster %s is known, so it counts as the slowest; set its spec.region",
			model.ListSome(unlocated, " or ")))
	}
	if pairs := unknownPairs(seen.Writes, slices.Sorted(maps.Keys(regions))); len(pairs) > 0 {
		warnings = append(warnings, fmt.Sprintf("no round trip is known %s, which counts as slower than any other; "+
			"check the regions' names, or add it to a Cluster's annotation %s", model.ListSome(pairs, " or "), v1alpha1.AnnotationRoundTrips))
	}
	return warnings
}

// unknownPairs names the first few pairs without a round trip, those from the clients first.
func unknownPairs(writes *framework.Writes, regions []string) (pairs []string) {
	const few = 5
	done := map[string]bool{}
	for _, from := range slices.Concat(writes.ClientsIn, regions) {
		hasClusters := slices.Contains(regions, from)
		for _, to := range regions {
			if done[from] || done[to] && hasClusters || latency.Between(writes, from, to) != latency.Unknown {
				continue
			}
			if len(pairs) == few {
				return append(pairs, "between others")
			}
			pairs = append(pairs, fmt.Sprintf("from %s to %s", from, to))
		}
		done[from] = true
	}
	return pairs
}
