package scheduler

import (
	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/estimates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/target"
)

// world is the four places at which the cycle meets what runs. The actual world passes on what was observed, and a preview alters it.
type world interface {
	observation(seen *observe.Observation) *observe.Observation
	estimates(known *estimates.Estimates) *estimates.Estimates
	// position says where the workload stands, or why one that already runs cannot be taken over.
	position(seen *observe.Observation, known *estimates.Estimates) (position, *framework.Refusal)
	// footprint is the room that a document takes.
	footprint(subject *observe.Subject, doc *document.Document, known *estimates.Estimates) capacity.Footprint
}

// position is where a workload stands, and how it goes on from there.
type position interface {
	target.Position
	Advance(order steps.Order) steps.Outcome
}

type actual struct{}

func (actual) observation(seen *observe.Observation) *observe.Observation { return seen }

func (actual) estimates(known *estimates.Estimates) *estimates.Estimates { return known }

func (actual) position(seen *observe.Observation, known *estimates.Estimates) (position, *framework.Refusal) {
	state, rules, observed := seen.Stored.State(), seen.StepRules(), seen.StepObservation(known.Stranded)
	var refusal *framework.Refusal
	switch {
	case seen.RunsWithoutMembers():
		state, refusal = steps.Adopt(state, rules, observed)
	case seen.Predecessor != nil && seen.Predecessor.StartEmpty:
		state = steps.StartBeside(state, seen.Predecessor.State)
	case seen.Predecessor != nil:
		state, refusal = steps.Succeed(state, seen.Predecessor.State, rules, observed)
	}
	if refusal != nil {
		return nil, refusal
	}
	// Replicas that were there before any document are past their start.
	if seen.RunsStateless() && seen.Previous == nil {
		state.Bootstrapped = true
	}
	return steps.Settle(state, rules, observed), nil
}

func (actual) footprint(subject *observe.Subject, doc *document.Document, _ *estimates.Estimates) capacity.Footprint {
	return footprintOf(doc, subject.Replicas)
}
