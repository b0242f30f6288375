// Package target chooses where a workload should be, and whether it may start to go there.
package target

import (
	"cmp"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/candidates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps/route"
)

// Target is where the workload should be.
type Target struct {
	// Counts is nil when Refusal says that no placement is valid.
	Counts  model.Counts
	Refusal *framework.Refusal
	// Goal is what to take steps towards. It is nil if the workload is where it should be, or may not start yet.
	Goal *steps.Goal
	// Candidates are those of the affinity term in use.
	Candidates *candidates.Set

	// BetterSince is when a better placement became available, or zero.
	BetterSince time.Time
	// Postponed says why the move to it may not start yet, or is nil. NotBefore is when it may, if only time is lacking.
	Postponed *framework.Refusal
	NotBefore time.Time
	// Forgone is a better placement to which the workload may never move, or nil.
	Forgone model.Counts
	// Best says that no placement is better, which is all that a WorkloadRebalancer asks for.
	Best bool

	// Infeasible says that no placement was valid, so that more room anywhere could help.
	Infeasible bool
	// LacksOnlyRoom says that Refusal would end if the clusters had room enough.
	LacksOnlyRoom bool
	Warnings      []string
	// Wake is when time alone can change the target, or zero.
	Wake time.Time
}

// Order tells package steps what to do about the target. running is the placement that the target was chosen from.
func (t *Target) Order(seen *observe.Observation, running model.Counts) steps.Order {
	return steps.Order{
		Goal: t.Goal, Refusal: t.Refusal, Survives: seen.Survives,
		Stops: func() []route.Stop { return stops(t.Candidates, seen.Fleet, running) },
	}
}

// stops lists the clusters that a move may use, the best detours first. The fleet has the sets of zones that the target was given.
func stops(set *candidates.Set, fleet *clusters.Fleet, running model.Counts) []route.Stop {
	byScore := make([]*candidates.Candidate, len(set.All))
	for i := range set.All {
		byScore[i] = &set.All[i]
	}
	slices.SortStableFunc(byScore, func(a, b *candidates.Candidate) int { return cmp.Compare(b.Score, a.Score) })
	stops := make([]route.Stop, 0, len(byScore))
	for _, c := range byScore {
		stop := route.Stop{Name: c.Name, Location: &fleet.Get(c.Name).Location, Min: c.Min.Replicas, Max: c.Max.Replicas}
		// A member that a detour took from a cluster that may gain none could not be put back.
		if c.Running > 0 && c.IsClosed() {
			stop.Min, stop.Max = c.Running, 0
		}
		stops = append(stops, stop)
	}
	for _, name := range running.Names() {
		if set.Find(name) == nil {
			stops = append(stops, route.Stop{Name: name})
		}
	}
	return stops
}
