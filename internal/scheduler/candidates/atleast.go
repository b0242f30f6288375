package candidates

import (
	"cmp"

	"github.com/karmada-io/karmada/pkg/util"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/bounds"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
)

// atLeastUnder names the domains of at-least. They are those of the clusters that a term selects, whatever their health:
// otherwise a workload that was placed during an outage would pass for valid without the replicas that the user asked for.
func atLeastUnder(term *Term, seen *observe.Observation) []framework.Bound {
	atLeast := seen.Settings.AtLeast()
	if len(atLeast) == 0 {
		return nil
	}
	affinity := cmp.Or(term.affinity, seen.Spec.Placement.ClusterAffinity)
	var selected []topology.Site
	for _, c := range seen.Fleet.All() {
		if !seen.Fleet.IsGone(c.Name) && (affinity == nil || util.ClusterMatches(c.Object, *affinity)) {
			selected = append(selected, topology.Site{Name: c.Name, Location: &c.Location})
		}
	}
	return bounds.Named(atLeast, selected)
}
