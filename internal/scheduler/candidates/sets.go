package candidates

import (
	"hash/crc32"
	"slices"
	"sync"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/deadline"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/estimates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pluginset"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// Position is where the workload stands, once the steps whose gates have passed are over.
type Position interface {
	// Counts is the placement that runs.
	Counts() model.Counts
	// Down counts a cluster's replicas that are out of service.
	Down(cluster string) int32
	// DownSince is when the last of those went down. It is zero if they have had their wait.
	DownSince(cluster string) time.Time
	// Vacant counts a cluster's pods that are no members, and whose places its next members take.
	Vacant(cluster string) int32
	// BarredUntil says whether a cluster may gain no member for now, since one failed to join there.
	BarredUntil(cluster string) (time.Time, bool)
	// Goal is the target being followed, or nil.
	Goal() *steps.Goal
}

// Sources are what candidates are made from.
type Sources struct {
	Seen      *observe.Observation
	Terms     Terms
	Estimates *estimates.Estimates
	Position  Position
	Ledger    capacity.View
	Plugins   *pluginset.Call
}

// Sets has the candidates under each affinity term. Most decisions look at one term, so a Set is made when it is first asked for.
type Sets struct {
	from    Sources
	running model.Counts
	made    []*Set
}

// shortlistScore outweighs the plugins' scores. Of clusters that are equally good, it puts first those that have answered,
// so that the search ends, and last those that look full.
const shortlistScore = 10_000

// spareSets spares every decision an allocation of the fleet's size.
var spareSets = sync.Pool{New: func() any { return new(Set) }}

// New returns the candidates of one decision, which the caller must Close.
func New(from Sources) *Sets {
	return &Sets{from: from, running: from.Position.Counts(), made: make([]*Set, len(from.Terms))}
}

// Close ends the life of every Set that was asked for.
func (s *Sets) Close() {
	for _, set := range s.made {
		if set != nil {
			*set = Set{All: set.All[:0]}
			spareSets.Put(set)
		}
	}
}

// Terms returns the policy's affinity terms.
func (s *Sets) Terms() Terms { return s.from.Terms }

// Wake is when the next failover-after ends in the sets that were asked for, or zero.
func (s *Sets) Wake() (wake time.Time) {
	for _, set := range s.made {
		if set != nil {
			wake = deadline.Earliest(wake, set.Wake)
		}
	}
	return wake
}

// KeepsAll reports whether the filters let every running replica stay under the term at an index.
func (s *Sets) KeepsAll(term int) bool {
	return !slices.ContainsFunc(s.running.Names(), func(name string) bool {
		c := s.from.Seen.Fleet.Get(name)
		if c == nil {
			return false
		}
		eviction, err := s.from.Terms[term].Eviction(s.from.Plugins, c)
		return eviction != nil || err != nil
	})
}

// Under returns the candidates under the term at an index, with their scores.
func (s *Sets) Under(term int) (*Set, error) {
	if s.made[term] != nil {
		return s.made[term], nil
	}
	t := &s.from.Terms[term]
	evictions, err := s.evictions(t)
	if err != nil {
		return nil, err
	}
	set := s.build(t, evictions)
	if err := s.from.Plugins.Score(t.mayKeep.Spec, scored(set.All)); err != nil {
		return nil, err
	}
	s.made[term] = set
	return set, nil
}

// All returns the candidates under every term, in the policy's order.
func (s *Sets) All() ([]*Set, error) {
	for term := range s.made {
		if _, err := s.Under(term); err != nil {
			return nil, err
		}
	}
	return s.made, nil
}

// evictions asks the filters their second question: may a cluster that gains no replicas keep those that it has?
func (s *Sets) evictions(term *Term) (map[string]*model.Cause, error) {
	fleet := s.from.Seen.Fleet
	var evictions map[string]*model.Cause
	for name := range s.running {
		i, exists := fleet.Index(name)
		if !exists || term.refusals[i] == nil {
			continue
		}
		eviction, err := term.Eviction(s.from.Plugins, fleet.All()[i])
		if err != nil {
			return nil, err
		}
		if evictions == nil {
			evictions = map[string]*model.Cause{}
		}
		evictions[name] = eviction
	}
	return evictions, nil
}

func (s *Sets) build(term *Term, evictions map[string]*model.Cause) *Set {
	seen, limits := s.from.Seen, newLimits(&s.from, s.running)
	weighted := s.isWeighted(term, evictions)
	set := spareSets.Get().(*Set)
	set.Term, set.fleet, set.All = term, seen.Fleet, slices.Grow(set.All, len(seen.Fleet.All()))
	set.AtLeast, set.limits = atLeastUnder(term, seen), limits
	for i, cluster := range seen.Fleet.All() {
		running := s.running[cluster.Name]
		if term.refusals[i] != nil && running == 0 {
			continue
		}
		set.All = append(set.All, Candidate{Cluster: cluster, Estimate: s.from.Estimates.Of(cluster.Name), Running: running})
		c := &set.All[len(set.All)-1]

		verdict := verdict{refusal: term.refusals[i], eviction: evictions[c.Name]}
		if weighted {
			c.Weight = term.weights[i]
		}
		if weighted && c.Weight == 0 && verdict.eviction == nil {
			verdict.eviction = noWeight
		}
		// The solver wants a weight for every cluster that keeps replicas, and these keep theirs whatever the policy says.
		if seen.IsSuspended(c.Name) {
			if weighted {
				c.Weight = max(c.Weight, 1)
			}
		} else if limits.jobHasStarted && running > 0 && term.weights != nil {
			c.Weight = max(c.Weight, 1)
		}

		passedOver := s.from.Estimates.PassedOver
		c.passedOver = passedOver != nil && passedOver[i]
		c.Eviction = verdict.eviction
		var loss loss
		c.Bounds, loss = limits.of(c, verdict)
		switch {
		case passedOver != nil && c.Estimate.Answered():
			c.Score = shortlistScore
		case c.passedOver && c.Room.Replicas < c.Max.Replicas:
			c.Score = -shortlistScore
		// Clusters that only look free stay empty, and so gather at the top of every workload's ranking. A second choice is made by lot.
		case c.passedOver && s.from.Estimates.Widened:
			c.Score = int64(crc32.ChecksumIEEE([]byte(c.Name+seen.Key)) % (shortlistScore / 2))
		}
		c.Preferred = preferredIn(c, seen.Settings.PreferArch)
		set.noteLoss(c.Name, loss)
	}
	// Deleting a cluster that is down ends the wait for it.
	for name := range s.running {
		if seen.Fleet.Get(name) == nil && !seen.IsSuspended(name) {
			set.noteLoss(name, loss{replicas: s.from.Position.Down(name)})
		}
	}
	return set
}

func (s *Set) noteLoss(cluster string, loss loss) {
	if !loss.due.IsZero() {
		s.Wake = deadline.Earliest(s.Wake, loss.due)
	}
	if loss.replicas == 0 {
		return
	}
	if s.Lost == nil {
		s.Lost = model.Counts{}
	}
	s.Lost[cluster] = loss.replicas
}

// isWeighted reports whether static weights apply. As in Karmada, they do not if no cluster that could have replicas has one.
func (s *Sets) isWeighted(term *Term, evictions map[string]*model.Cause) bool {
	for i, weight := range term.weights {
		name := s.from.Seen.Fleet.All()[i].Name
		keeps := s.running[name] > 0 && (evictions[name] == nil || s.from.Seen.JobHasStarted())
		if weight > 0 && (term.refusals[i] == nil || keeps) {
			return true
		}
	}
	return false
}

func preferredIn(c *Candidate, preferred string) int32 {
	if preferred == "" {
		return 0
	}
	switch architectures := c.Architectures(); {
	case !slices.Contains(architectures, preferred):
		return 0
	case len(architectures) > 1 && c.Estimate.Answered():
		return min(c.Capacity, c.Running+c.Estimate.FitsByArchitecture[preferred])
	default:
		return c.Capacity
	}
}

// BegunCounts is where a goal is going if its first step has been taken, and otherwise nil. The goal may be nil.
func BegunCounts(goal *steps.Goal) model.Counts {
	if goal == nil || !goal.Begun {
		return nil
	}
	return goal.Counts
}
