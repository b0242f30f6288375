package scheduler

import (
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/candidates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/target"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/zonesets"
)

// choice is a target, with what it was chosen from. The caller must close its candidates.
type choice struct {
	seen       *observe.Observation
	candidates *candidates.Sets
	target     *target.Target
	// zones is nil if each cluster was counted in full against all its zones.
	zones *zonesets.Sets
}

// choose is stage 4 of the cycle.
func (s *Scheduler) choose(from candidates.Sources, position target.Position, rebalancesFull bool) (*choice, error) {
	with := func(zones *zonesets.Sets) (*choice, error) {
		sources := from
		if zones != nil {
			sources.Seen = zones.Offered()
		}
		made := &choice{seen: sources.Seen, candidates: candidates.New(sources), zones: zones}
		err := made.candidates.CheckReturn()
		if err == nil {
			made.target, err = target.Choose(target.Choice{
				Seen: made.seen, Position: position, Candidates: made.candidates, Assigner: s.Plugins.Assigner(), RebalancesFull: rebalancesFull,
			})
		}
		if err != nil {
			made.candidates.Close()
			return nil, err
		}
		return made, nil
	}

	zones := zonesets.New(from.Seen, from.Estimates, position.Counts())
	if zones == nil || !zones.AreLastResort() {
		return with(zones)
	}
	plain, err := with(nil)
	if err != nil || !plain.target.Infeasible {
		return plain, err
	}
	spread, err := with(zones)
	if err == nil && spread.target.Infeasible {
		spread.candidates.Close()
		return plain, nil
	}
	plain.candidates.Close()
	return spread, err
}
