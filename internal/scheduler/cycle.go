package scheduler

import (
	"context"
	"errors"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/candidates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/compose"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/deadline"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/estimates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/explain"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/target"
)

// Decide runs the cycle for one binding. An error is a fault to retry; a binding that cannot be placed is a Decision.
func (s *Scheduler) Decide(ctx context.Context, input Input) (*Decision, error) {
	objects := observe.Objects{Binding: input.Binding, Annotations: input.Annotations, Existing: &input.Existing, Fleet: input.Fleet}
	subject := observe.Read(objects, input.Now)
	ledger := s.ledger.Begin(subject.Key, input.Now)
	defer ledger.End()

	result, err := s.cycle(ctx, &input, subject, ledger)
	if refusal, is := errors.AsType[*framework.Refusal](err); is {
		result = held(subject, &estimates.Estimates{}, refusal, time.Time{})
	} else if err != nil {
		return nil, err
	}
	return s.conclude(subject, result, ledger), nil
}

func (s *Scheduler) cycle(ctx context.Context, input *Input, subject *observe.Subject, ledger *capacity.Transaction) (*result, error) {
	// 1. Observe the workload.
	seen, err := observe.Observe(ctx, subject, input.Hub)
	if err != nil {
		return nil, err
	}
	seen = s.world.observation(seen)

	// 2. Filter the clusters, ask the estimators of those that pass, and run the filters that need the answers.
	early := s.Plugins.Call(ctx, seen, &estimates.Estimates{}, ledger)
	terms, err := s.filter.Terms(early, seen)
	if err != nil {
		return nil, err
	}
	known, err := estimates.Ask(ctx, seen, terms.Admit, s.Estimator, input.Hub)
	if err != nil {
		return nil, err
	}
	known = s.world.estimates(known)
	plugins := s.Plugins.Call(ctx, seen, known, ledger)
	if terms, err = terms.Narrow(plugins, framework.FilterAfterEstimators, seen.Fleet); err != nil {
		return nil, err
	}
	wake := func(more ...time.Time) time.Time {
		return deadline.Earliest(early.Wake(), known.Wake, plugins.Wake(), deadline.Earliest(more...))
	}
	if !seen.HasReplicas() {
		copies, err := target.PlaceCopies(seen, terms, plugins, s.Plugins.Assigner(), input.Hosting)
		if err != nil {
			return nil, err
		}
		return &result{draft: compose.Copies(seen, copies), estimates: known, wake: wake(copies.Wake)}, nil
	}

	// 3. End the steps whose gates have passed.
	position, refusal := s.world.position(seen, known)
	if refusal != nil {
		return held(subject, known, refusal, wake()), nil
	}

	// 4. Bound and score the candidates, and choose the target. From here on, no other decision uses the ledger.
	promises := promisesFor(subject, ledger)
	from := candidates.Sources{Seen: seen, Terms: terms, Estimates: known, Position: position, Ledger: promises, Plugins: plugins}
	made, err := s.choose(from, position, s.MaxRebalances > 0 && promises.OthersRebalancing() >= s.MaxRebalances)
	if err != nil {
		return nil, err
	}
	defer made.candidates.Close()
	chosen := made.target
	if made.zones != nil {
		seen = made.zones.For(chosen.Counts)
	}

	// 5. Take at most one step towards the target.
	outcome := position.Advance(chosen.Order(seen, position.Counts()))

	// 6. Write it down.
	stages := compose.Stages{Seen: seen, Estimates: known, Position: position, Target: chosen, Outcome: &outcome}
	if made.zones != nil {
		stages.Seen, stages.Zones = made.zones.Conclude(seen, chosen.Counts, &outcome)
	}
	done := &result{draft: compose.Placement(stages), estimates: known, wake: wake(chosen.Wake, outcome.Wake)}
	if input.Explain {
		done.verdicts, err = explain.Verdicts(made.seen, known, made.candidates, chosen, s.Plugins.Assigner())
	}
	return done, err
}

// result is what the cycle came to, however far it got.
type result struct {
	draft     compose.Draft
	estimates *estimates.Estimates
	wake      time.Time
	verdicts  []explain.Verdict
}

func held(subject *observe.Subject, known *estimates.Estimates, refusal *framework.Refusal, wake time.Time) *result {
	return &result{draft: compose.Hold(subject, known, refusal), estimates: known, wake: wake}
}

// conclude is the one way out of the cycle, for a hold as for a step. It seals the document, and enters it in the ledger.
func (s *Scheduler) conclude(subject *observe.Subject, r *result, ledger *capacity.Transaction) *Decision {
	annotation, tooLarge := r.draft.Seal(subject)
	if tooLarge != nil {
		return s.conclude(subject, held(subject, r.estimates, tooLarge, r.wake), ledger)
	}
	draft := &r.draft
	if draft.Document != nil {
		ledger.Record(s.world.footprint(subject, draft.Document, r.estimates))
	}
	return &Decision{
		Document: draft.Document, Annotation: annotation, Clusters: draft.Clusters, Term: draft.Term, Held: draft.Held, Note: draft.Note,
		WantsRoom: draft.WantsRoom, Leader: draft.Leader, Previous: subject.Previous, Basis: subject.Stored, Wake: r.wake,
		Verdicts: r.verdicts, Reservation: ledger.Reservation(),
	}
}
