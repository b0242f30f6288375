package compose

import (
	"fmt"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/candidates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
)

// warnOfBounds names the domains of at-most that no cluster is in. That cannot be a hold: deleting a lost cluster would stop its failover.
func warnOfBounds(seen *observe.Observation) []string {
	var unknown []string
	for _, bound := range seen.Settings.AtMost() {
		isIn := func(c *clusters.Cluster) bool {
			return topology.Contains(bound.Level, bound.Domain, c.Name, &c.Location)
		}
		if bound.Domain != "" && !slices.ContainsFunc(seen.Fleet.All(), isIn) {
			unknown = append(unknown, bound.String())
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s has %s, and no cluster is known to be in that; check the name",
		v1alpha1.SettingAtMost, model.ListSome(unknown, " and "))}
}

// warnOfEmptyLevels names the entries of at-least that cover no domain, and so are met by any placement.
func warnOfEmptyLevels(seen *observe.Observation, set *candidates.Set) []string {
	var idle []string
	for _, bound := range seen.Settings.AtLeast() {
		if !slices.ContainsFunc(set.AtLeast, func(named framework.Bound) bool { return named.Level == bound.Level }) {
			idle = append(idle, bound.String())
		}
	}
	if len(idle) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s has %s, and no selected cluster has that level, so it has no effect; check the level and the Clusters",
		v1alpha1.SettingAtLeast, model.ListSome(idle, " and "))}
}
