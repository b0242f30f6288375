package compose

import (
	"fmt"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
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
