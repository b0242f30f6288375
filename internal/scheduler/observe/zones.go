package observe

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
)

// SurvivesZone reports whether survive names zone.
func (o *Observation) SurvivesZone() bool {
	return slices.Contains(o.Settings.Survive, v1alpha1.LevelZone)
}

// CountsZones reports whether it matters in which of a cluster's zones the pods are. Sets outlast the setting, or its removal
// would restart the pods.
func (o *Observation) CountsZones() bool {
	if !o.Settings.Kind.TakesOverrides() || o.Settings.Duplicated {
		return false
	}
	hasSeveral := func(c *clusters.Cluster) bool { return len(c.Location.Zones) > 1 }
	return len(o.StoredZones().Sets) > 0 || o.SurvivesZone() && slices.ContainsFunc(o.Fleet.All(), hasSeveral)
}

// StoredZones returns the workload's sets, or those of the deleted ensemble whose volumes it is to take up.
func (o *Observation) StoredZones() document.Zones {
	if o.ReturningMembers() != nil {
		return o.Predecessor.Zones
	}
	return o.Stored.Memory.Zones
}

// WithFleet returns a copy that sees another view of the same clusters.
func (o *Observation) WithFleet(fleet *clusters.Fleet) *Observation {
	altered, subject := *o, *o.Subject
	altered.Subject, subject.Fleet = &subject, fleet
	return &altered
}
