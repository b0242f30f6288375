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
	a := &attempt{input: &input, subject: observe.Read(objects, input.Now)}
	a.inquiry = estimates.NewInquiry(s.Estimator, input.Hub, input.SilencePatience)
	// Others' plugins may want any cluster's estimate.
	if input.Explain || s.Plugins.IsExtended() {
		a.inquiry.AskAll()
	}
	for {
		if decision, err := s.try(ctx, a); decision != nil || err != nil {
			return decision, err
		}
	}
}

// attempt is what one run of the cycle is given, and hands on to the next.
type attempt struct {
	input   *Input
	subject *observe.Subject
	inquiry *estimates.Inquiry
	// alone says that another decision once took the room first, and that the ledger is to be locked while the target is chosen.
	alone bool
}

// try returns nothing if the cycle has to run again, with more estimates or alone.
func (s *Scheduler) try(ctx context.Context, a *attempt) (*Decision, error) {
	ledger := s.ledger.Begin(a.subject.Key, a.input.Now)
	defer ledger.End()

	result, err := s.cycle(ctx, a, ledger)
	if refusal, is := errors.AsType[*framework.Refusal](err); is {
		result = held(a.subject, &estimates.Estimates{}, refusal, time.Time{})
	} else if result == nil || err != nil {
		return nil, err
	}
	decision := s.conclude(a.subject, result, ledger)
	a.alone = decision == nil
	return decision, nil
}

// cycle returns no result if more estimators have to be asked.
func (s *Scheduler) cycle(ctx context.Context, a *attempt, ledger *capacity.Transaction) (*result, error) {
	input, subject := a.input, a.subject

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
	known, err := a.inquiry.Ask(ctx, seen, terms.Admit)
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

	// 4. Bound and score the candidates, and choose the target.
	if a.alone {
		ledger.Lock()
	}
	promises := promisesFor(subject, ledger)
	from := candidates.Sources{Seen: seen, Terms: terms, Estimates: known, Position: position, Ledger: promises, Plugins: plugins}
	rebalancesFull := s.rebalancesFull(promises)
	made, err := s.choose(from, position, rebalancesFull)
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
	claimed := claimedBy(done.draft.Document)
	if a.inquiry.Widen(seen.Fleet, known, claimed, chosen.Forgone) {
		return nil, nil
	}
	done.claim, done.mayRebalance = chosen.Candidates.Claim(claimed), !rebalancesFull
	if input.Explain {
		done.verdicts, err = explain.Verdicts(made.seen, known, made.candidates, chosen, s.Plugins.Assigner())
	}
	return done, err
}

func (s *Scheduler) rebalancesFull(promises capacity.View) bool {
	return s.MaxRebalances > 0 && promises.OthersRebalancing() >= s.MaxRebalances
}

// result is what the cycle came to, however far it got.
type result struct {
	draft     compose.Draft
	estimates *estimates.Estimates
	wake      time.Time
	verdicts  []explain.Verdict
	// claim and mayRebalance are what the target was chosen on, of all that other decisions can take meanwhile. claim may be nil.
	claim        *candidates.Claim
	mayRebalance bool
}

func held(subject *observe.Subject, known *estimates.Estimates, refusal *framework.Refusal, wake time.Time) *result {
	return &result{draft: compose.Hold(subject, known, refusal), estimates: known, wake: wake}
}

// conclude is the one way out of the cycle, for a hold as for a step. It seals the document, and enters it in the ledger.
// It returns nil if another decision has taken the room or the turn that this one counted on.
func (s *Scheduler) conclude(subject *observe.Subject, r *result, ledger *capacity.Transaction) *Decision {
	annotation, tooLarge := r.draft.Seal(subject)
	if tooLarge != nil {
		return s.conclude(subject, held(subject, r.estimates, tooLarge, r.wake), ledger)
	}
	draft := &r.draft
	if draft.Document != nil {
		footprint := s.world.footprint(subject, draft.Document, r.estimates)
		now := ledger.Lock()
		if r.claim != nil && !r.claim.Holds(now) || footprint.Rebalancing && r.mayRebalance && s.rebalancesFull(now) {
			return nil
		}
		ledger.Record(footprint)
	}
	return &Decision{
		Document: draft.Document, Annotation: annotation, Clusters: draft.Clusters, Term: draft.Term, Held: draft.Held, Note: draft.Note,
		WantsRoom: draft.WantsRoom, Leader: draft.Leader, Previous: subject.Previous, Basis: subject.Stored, Wake: r.wake,
		MetSilence: r.estimates.HasSilent, Verdicts: r.verdicts, Reservation: ledger.Reservation(),
	}
}
