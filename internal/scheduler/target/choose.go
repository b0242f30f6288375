package target

import (
	"errors"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/candidates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/deadline"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// retryInterval is how soon a decision that waits for another workload is made again.
const retryInterval = 5 * time.Second

// Position is where the workload stands.
type Position interface {
	candidates.Position
	// AllReady reports whether every member is Active and ready.
	AllReady() bool
	// Unstarted reports whether no pod is known to have run.
	Unstarted() bool
	// SuspectUntil says until when no rebalance should add to a cluster, or is zero.
	SuspectUntil(cluster string) time.Time
}

// Choice is what a target is chosen from.
type Choice struct {
	Seen       *observe.Observation
	Position   Position
	Candidates *candidates.Sets
	Assigner   framework.AssignPlugin
	// RebalancesFull says that as many other ensembles are rebalancing as may at once.
	RebalancesFull bool
}

// chooser is a Choice with what every branch needs. Its methods return values, and change nothing.
type chooser struct {
	Choice
	placer  *Placer
	running model.Counts
	// goal is the one being followed, or nil.
	goal *steps.Goal
	// term is the index of the affinity term that the placement follows, and current has its candidates.
	term    int
	current *candidates.Set
}

// Choose returns the target. What must change starts at once; what is only better waits. An error is a plugin's fault.
func Choose(choice Choice) (*Target, error) {
	running := choice.Position.Counts()
	term := currentTerm(choice.Seen, choice.Candidates, running)
	current, err := choice.Candidates.Under(term)
	if err != nil {
		return nil, err
	}
	placer := NewPlacer(choice.Seen, choice.Assigner, running)
	defer placer.Close()

	c := chooser{Choice: choice, placer: placer, running: running, goal: choice.Position.Goal(), term: term, current: current}
	target, err := c.choose()
	if err != nil {
		return nil, err
	}
	if refusal := c.checkSchema(target.Counts); refusal != nil {
		target = &Target{Refusal: refusal, Candidates: current}
	}
	target.Wake = deadline.Earliest(target.Wake, choice.Candidates.Wake())
	return target, nil
}

// currentTerm is the index of the term that the placement follows. A new workload starts at the first.
func currentTerm(seen *observe.Observation, sets *candidates.Sets, running model.Counts) int {
	terms := sets.Terms()
	if len(running) == 0 || len(terms) == 1 {
		return 0
	}
	name := seen.Stored.Memory.Term
	if name == "" {
		name = seen.Binding.Status.SchedulerObservedAffinityName
	}
	if i := slices.IndexFunc(terms, func(t candidates.Term) bool { return t.Name == name }); i >= 0 {
		return i
	}
	for i := range terms {
		if sets.KeepsAll(i) {
			return i
		}
	}
	return 0
}

func (c *chooser) choose() (*Target, error) {
	replicas := c.Seen.Spec.Replicas
	switch {
	case replicas == 0:
		return &Target{Counts: model.Counts{}, Goal: c.goal, Candidates: c.current}, nil
	case c.Seen.JobHasStarted() && c.running.Total() == replicas && !c.Seen.Settings.Duplicated:
		return &Target{Counts: c.running, Goal: c.goal, Candidates: c.current}, nil
	case c.goal != nil && c.goal.Begun && c.placer.stillValid(c.goal, c.current):
		return &Target{Counts: c.goal.Counts, Goal: c.goal, Candidates: c.current}, nil
	}

	best, err := c.placer.place(c.current, false)
	if isFault(err) {
		return nil, err
	}
	nearest := best
	// A bounded search can miss the running placement, so that gets a chance of its own.
	if len(c.running) > 0 && (err != nil || !best.Equal(c.running)) {
		nearest, err = c.placer.place(c.current, true)
	}
	if err == nil {
		return c.fromValid(nearest, best)
	}
	var refusal *framework.Refusal
	if !errors.As(err, &refusal) {
		return nil, err
	}
	return c.fromInvalid(refusal)
}

// fromValid goes to the nearest valid placement, or weighs the best one if the running placement is valid. best may be nil.
func (c *chooser) fromValid(nearest, best model.Counts) (*Target, error) {
	mustMove := !nearest.Equal(c.running)
	// Where the wait for a rebalance is already over, the nearest placement would only be a stop on the way to the best.
	if mustMove && !c.Seen.Clock.Skips(c.Seen.Settings.RebalanceAfter) {
		return c.require(c.current, nearest, false), nil
	}
	better, counts, err := c.firstValidTerm(c.term, false)
	if err != nil {
		return nil, err
	}
	if better == nil {
		better, counts = c.current, best
	}
	if counts == nil {
		counts = nearest
	} else if mustMove {
		return c.require(better, counts, false), nil
	}
	if counts.Equal(c.running) {
		return &Target{Counts: c.running, Candidates: better, Best: true}, nil
	}
	return c.rebalance(better, counts), nil
}

// fromInvalid tries the other terms, and then a repair that relaxes rule 1.
func (c *chooser) fromInvalid(refusal *framework.Refusal) (*Target, error) {
	other, counts, err := c.firstValidTerm(len(c.Candidates.Terms()), len(c.running) > 0)
	if err != nil {
		return nil, err
	}
	if other != nil {
		return c.require(other, counts, false), nil
	}
	if c.isRepair(c.current) {
		counts, err := c.placer.repair(c.current)
		if isFault(err) {
			return nil, err
		}
		if err == nil {
			target := c.require(c.current, counts, true)
			target.Infeasible = true
			target.Warnings = []string{"lost replicas are replaced as far as room allows, though no placement is valid: " + refusal.Message}
			return target, nil
		}
	}
	return c.refuse(*refusal)
}

// firstValidTerm finds a placement under one of the first few terms other than the current one, or returns nil.
func (c *chooser) firstValidTerm(few int, fewestMoves bool) (*candidates.Set, model.Counts, error) {
	for term := range few {
		if term == c.term {
			continue
		}
		set, err := c.Candidates.Under(term)
		if err != nil {
			return nil, nil, err
		}
		if c.cutsWaitShort(set) {
			continue
		}
		counts, err := c.placer.place(set, fewestMoves)
		if isFault(err) {
			return nil, nil, err
		}
		if err == nil {
			return set, counts, nil
		}
	}
	return nil, nil, nil
}

// cutsWaitShort reports whether going over to another term would replace replicas before their failover-after.
func (c *chooser) cutsWaitShort(other *candidates.Set) bool {
	return c.current.Any(func(here *candidates.Candidate) bool {
		if !here.AwaitsFailover() {
			return false
		}
		there := other.Find(here.Name)
		return there == nil || there.Max.Replicas == 0
	})
}

// isRepair reports whether replicas are lost, or were removed as lost and have yet to be replaced.
func (c *chooser) isRepair(set *candidates.Set) bool {
	return len(set.Lost) > 0 || c.goal.OwesReplacements(c.running)
}

// require makes a placement the goal at once.
func (c *chooser) require(set *candidates.Set, counts model.Counts, relaxed bool) *Target {
	if counts.Equal(c.running) {
		return &Target{Counts: counts, Candidates: set}
	}
	// Reservations are counted with a wide margin, and must not cost an ensemble its safety for good.
	if safer := c.placer.withoutReservations(set); safer != nil && len(c.Seen.Survives(safer)) > len(c.Seen.Survives(counts)) {
		return &Target{Candidates: set, Wake: c.Seen.Now.Add(retryInterval), Refusal: &framework.Refusal{
			Reason:  v1alpha1.ReasonInsufficientRoom,
			Message: "the room that a safer placement needs is reserved for other workloads' new replicas; waiting to see how much they take",
		}}
	}
	cause := steps.CauseRequired
	if c.isRepair(set) {
		cause = steps.CauseRepair
	}
	return c.aim(set, steps.Goal{Counts: counts, Cause: cause, Relaxed: relaxed})
}

// aim makes a goal the target. One that awaits approval stays while it is valid, so that the approval is not in vain.
func (c *chooser) aim(set *candidates.Set, goal steps.Goal) *Target {
	goal.Policy, goal.Term = c.Seen.PolicyDigest, set.Term.Name
	old := c.goal
	waitsForSame := old != nil && !old.Begun && old.Cause == goal.Cause && old.Term == goal.Term
	if waitsForSame && c.placer.stillValid(old, set) && len(c.Seen.Survives(old.Counts)) >= len(c.Seen.Survives(goal.Counts)) {
		return &Target{Counts: old.Counts, Goal: old, Candidates: set}
	}
	return &Target{Counts: goal.Counts, Goal: &goal, Candidates: set}
}
