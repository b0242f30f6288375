package observe

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

func (o *Observation) writes() *framework.Writes {
	wanted := o.Settings.Writes
	if wanted == nil {
		return nil
	}
	// The document remembers it, or a report that is missing for a while would start a rebalance.
	cannotHandOver := o.Stored.CannotHandOver ||
		slices.ContainsFunc(o.Delivery.Reports, func(r steps.Report) bool { return r.CannotHandOver })
	return &framework.Writes{
		ClientsIn: wanted.ClientsIn, LeaderIn: wanted.LeaderIn, AnyLeader: cannotHandOver, RoundTrips: o.Fleet.Distances().RoundTrips,
	}
}
