// Package route orders the steps that take an ensemble from one placement to
// another, so that it survives as much on the way as it does at both ends.
package route

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/bounds"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

// Stop is a cluster that a move starts in, ends in, or may pass through.
type Stop struct {
	Name     string
	Location *framework.Location
	// From and To are the members before and after the move.
	From, To int32
	// Min and Max bound the count on the way. They always admit To. A count
	// above Max may stay, but a place that is given up there is not taken again.
	Min, Max int32
	// Down is how many of its highest members are not running. Those that the move removes go first.
	Down int32
}

func (s *Stop) site() topology.Site { return topology.Site{Name: s.Name, Location: s.Location} }

// crowds reports whether a count on the way would fill a zone more than either end of the move does.
// The member that then leaves might be in another zone, and the target would survive less than it was chosen for.
func (s *Stop) crowds(count int32) bool {
	spread := topology.SpreadOf(s.Location)
	return spread != nil && !spread.Open && len(spread.Zones) > 1 &&
		topology.MostInOneZone(spread, count) > topology.MostInOneZone(spread, max(s.From, s.To))
}

// Headroom follows what at-most allows at each stop, from the start of a move.
func Headroom(atMost []framework.Bound, stops []Stop) *bounds.Headroom {
	if len(atMost) == 0 {
		return nil
	}
	sites := make([]topology.Site, len(stops))
	for i := range stops {
		sites[i] = stops[i].site()
		sites[i].Replicas = stops[i].From
	}
	return bounds.NewHeadroom(atMost, sites)
}

// Move asks for an order of steps in Quorum mode.
type Move struct {
	// Stops that are empty before and after are possible detours, the best first.
	Stops []Stop
	// Keep lists the levels that every step should survive.
	Keep []v1alpha1.Level
	// MinAvailable is the explicit min-available, or zero.
	MinAvailable int32
	// Ceiling, unless zero, is a total that no addition may exceed. It keeps a move
	// that is replanned while it has its extra member from taking a second.
	Ceiling int32
	// AtMost bounds every addition.
	AtMost []framework.Bound
	// MaxVoters, unless zero, is a total that the system itself cannot exceed.
	MaxVoters int32
}

// Steps returns the steps of a move, one member at a time: the fewest that all
// survive move.Keep, or else the direct ones with the fewest that do not.
//
// Only those may remove a member before its replacement joins, and only where move.AtMost or move.MaxVoters allows no addition.
// If that is not enough, as can happen where bounded domains cross, an addition breaks a bound. The caller must not take it.
func Steps(move Move) []v1alpha1.Step {
	var stops []Stop
	for _, stop := range move.Stops {
		if stop.From > 0 || stop.To > 0 {
			stops = append(stops, stop)
		}
	}
	var steps []v1alpha1.Step
	before := newTerrain(move, slices.Clone(stops))
	var drops []step
	for i := range stops {
		for range min(stops[i].Down, stops[i].From-stops[i].To) {
			drops = append(drops, step{int32(i), remove})
			stops[i].From--
		}
	}
	steps, _ = before.describe(steps, drops)

	direct := newTerrain(move, stops)
	direct.mayRemoveFirst = len(move.AtMost) > 0 || direct.isFull
	exposed, safe := direct.describe(slices.Clone(steps), direct.leastExposed())
	// No detour helps a target that is itself exposed.
	if safe || len(exposed[len(exposed)-1].Exposed) > 0 {
		return exposed
	}
	wide := newTerrain(move, append(stops, detours(move, stops)...))
	if path, found := wide.shortestSafe(); found {
		steps, _ = wide.describe(steps, path)
		return steps
	}
	return exposed
}
