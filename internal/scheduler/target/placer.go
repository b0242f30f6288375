package target

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/candidates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

var errNoClusterFits = &framework.Refusal{
	Reason: v1alpha1.ReasonNoClusterFits, Message: "no cluster passes the filters; correct the policy, or the clusters' labels and taints",
}

// isFault tells a plugin's failure from its word that no placement is valid.
func isFault(err error) bool {
	_, refused := errors.AsType[*framework.Refusal](err)
	return err != nil && !refused
}

func isRefusal(err error) bool { return err != nil && !isFault(err) }

// Placer puts questions about one workload to the Assign plugin. Each starts from
// the candidates' own bounds, and relaxes or tightens a copy.
type Placer struct {
	seen     *observe.Observation
	assigner framework.AssignPlugin
	running  model.Counts
	buffer   *[]framework.Candidate
}

// buffers spares every decision an allocation of the fleet's size. An Assign plugin keeps nothing of its request.
var buffers = sync.Pool{New: func() any { return new([]framework.Candidate) }}

// NewPlacer returns a placer, which the caller must Close.
func NewPlacer(seen *observe.Observation, assigner framework.AssignPlugin, running model.Counts) *Placer {
	return &Placer{seen: seen, assigner: assigner, running: running, buffer: buffers.Get().(*[]framework.Candidate)}
}

// Close ends the life of the placer's last request.
func (p *Placer) Close() { buffers.Put(p.buffer) }

// Request returns the problem of placing the workload on a set, with the candidates in
// the set's order. The caller may change it, and it is valid until the next Request.
func (p *Placer) Request(set *candidates.Set, fewestMoves bool) *framework.Request {
	offered := slices.Grow((*p.buffer)[:0], len(set.All))[:len(set.All)]
	for i := range set.All {
		c, offer := &set.All[i], &offered[i]
		offer.Name, offer.Location, offer.Architectures = c.Name, &c.Location, c.Architectures()
		offer.Held, offer.Min, offer.Max = c.Running, c.Min.Replicas, c.Max.Replicas
		offer.Preferred, offer.Capacity, offer.Weight, offer.Score = c.Preferred, c.Capacity, c.Weight, c.Score
	}
	*p.buffer = offered
	request := p.seen.Settings.Request(p.seen.Key, p.seen.Spec.Replicas)
	request.FewestMoves, request.Candidates, request.Writes, request.AtLeast = fewestMoves, offered, p.seen.Writes, set.AtLeast
	return request
}

// Assign calls the Assign plugin, and trusts it with nothing that can be checked.
func (p *Placer) Assign(request *framework.Request) (model.Counts, error) {
	assigned, err := p.assigner.Assign(request)
	if err != nil {
		return nil, err
	}
	counts, valid := model.Counts{}, len(assigned) == len(request.Candidates)
	for i := 0; valid && i < len(assigned); i++ {
		candidate := &request.Candidates[i]
		valid = candidate.Min <= assigned[i] && assigned[i] <= candidate.Max
		if assigned[i] > 0 {
			counts[candidate.Name] = assigned[i]
		}
	}
	if !valid || counts.Total() != request.Replicas {
		return nil, fmt.Errorf("plugin %s assigned %v, which is not %d replicas within the candidates' bounds",
			p.assigner.Name(), counts, request.Replicas)
	}
	return counts, nil
}

// place finds a valid placement, giving up one preference after another.
func (p *Placer) place(set *candidates.Set, fewestMoves bool) (model.Counts, error) {
	if !set.Term.AdmitsAny() && !set.Any(func(c *candidates.Candidate) bool { return c.Max.Replicas > 0 }) {
		return nil, errNoClusterFits
	}
	if p.seen.Settings.Duplicated {
		return p.duplicate(set, p.seen.Settings.Groups)
	}
	request := p.Request(set, fewestMoves)
	excess := p.running.Total() - set.Lost.Total() - request.Replicas
	if excess > 0 && set.Any((*candidates.Candidate).AwaitsFailover) {
		// A scale-down takes from the clusters that are not ready first.
		adjust(request, set, (*candidates.Candidate).AwaitsFailover, func(c *candidates.Candidate, offer *framework.Candidate) {
			taken := min(excess, c.Running)
			excess -= taken
			offer.Min, offer.Max = c.Running-taken, c.Running-taken
		})
		if counts, err := p.Assign(request); err == nil || isFault(err) {
			return counts, err
		}
		adjust(request, set, (*candidates.Candidate).AwaitsFailover, func(c *candidates.Candidate, offer *framework.Candidate) {
			offer.Min, offer.Max = 0, c.Running
		})
	}
	counts, err := p.Assign(request)
	if isRefusal(err) && set.Any((*candidates.Candidate).IsLastResort) {
		allowLastResorts(request, set)
		counts, err = p.Assign(request)
	}
	if isRefusal(err) && set.Any((*candidates.Candidate).CanGrow) {
		return p.assignBeyondRoom(request, set)
	}
	return counts, err
}

// adjust edits what a request offers of the chosen candidates.
func adjust(
	request *framework.Request, set *candidates.Set,
	chosen func(*candidates.Candidate) bool, edit func(c *candidates.Candidate, offer *framework.Candidate),
) {
	for i := range set.All {
		if chosen(&set.All[i]) {
			edit(&set.All[i], &request.Candidates[i])
		}
	}
}

func allowLastResorts(request *framework.Request, set *candidates.Set) {
	adjust(request, set, (*candidates.Candidate).IsLastResort, func(c *candidates.Candidate, offer *framework.Candidate) {
		offer.Max = max(offer.Max, c.MaxBySummary)
	})
}

// relax leaves nothing of rule 1 but the filters, capacity and at-most.
func relax(request *framework.Request) {
	request.Survive, request.MajorityIn, request.Groups, request.AtLeast = nil, nil, nil, nil
	request.ToleratesExcess = len(request.AtMost) > 0
}

// withoutReservations is the placement that others' recent reservations stand in the way of, or nil.
func (p *Placer) withoutReservations(set *candidates.Set) model.Counts {
	reserved := func(c *candidates.Candidate) bool { return c.MaxUnreserved > 0 }
	if !set.Any(reserved) {
		return nil
	}
	request := p.Request(set, len(p.running) > 0)
	adjust(request, set, reserved, func(c *candidates.Candidate, offer *framework.Candidate) { offer.Max = max(offer.Max, c.MaxUnreserved) })
	counts, err := p.Assign(request)
	if err != nil {
		return nil
	}
	return counts
}

// repair replaces as many lost replicas as have a destination. The others stay where they are.
func (p *Placer) repair(set *candidates.Set) (model.Counts, error) {
	if p.seen.Settings.Duplicated {
		groups := slices.Clone(p.seen.Settings.Groups)
		for i := range groups {
			groups[i].Min = 0
		}
		return p.duplicate(set, groups)
	}
	if len(set.AtLeast) > 0 {
		// Giving up at-least may be enough, and then survive and the rest still hold.
		lenient := *set
		lenient.AtLeast = nil
		if counts, err := p.place(&lenient, true); !isRefusal(err) {
			return counts, err
		}
	}
	request := p.Request(set, true)
	relax(request)
	allowLastResorts(request, set)
	if len(request.AtMost) > 0 {
		return p.repairWithinBounds(request, set)
	}
	shortfall := int64(request.Replicas)
	for i := range request.Candidates {
		shortfall -= int64(request.Candidates[i].Max)
	}
	if shortfall > 0 && set.Any((*candidates.Candidate).CanGrow) {
		if counts, err := p.assignBeyondRoom(request, set); !isRefusal(err) {
			return counts, err
		}
	}
	if p.seen.Settings.Mode != v1alpha1.ModeQuorum || !keepEvicted(request, set, shortfall) {
		keepLost(request, set, shortfall)
	}
	return p.Assign(request)
}

// stillValid reports whether a goal obeys rule 1.
func (p *Placer) stillValid(goal *steps.Goal, set *candidates.Set) bool {
	replicas := p.seen.Spec.Replicas
	if goal.Policy != p.seen.PolicyDigest || goal.Counts.Total() != replicas || p.seen.Settings.Duplicated {
		return false
	}
	// A replica that was lost after the goal was set calls for a new one.
	for name := range set.Lost {
		c := set.Find(name)
		if c == nil && goal.Counts[name] > 0 || c != nil && goal.Counts[name] > c.Max.Replicas {
			return false
		}
	}
	excess := max(0, p.running.Total()-replicas)
	request := p.Request(set, true)
	used := request.Candidates[:0]
	for i := range set.All {
		c := &set.All[i]
		count, least := goal.Counts[c.Name], c.Min.Replicas
		if c.AwaitsFailover() {
			least -= excess
		}
		most := max(c.Max.Replicas, c.MaxBySummary)
		// A goal at a standstill has reserved nothing, so others' reservations come first.
		if goal.Begun || !p.seen.Stored.IsAtAStandstill() {
			most = max(most, c.MaxUnreserved)
		}
		if c.CanGrow() {
			most = c.MaxIfGrown
		}
		if count < least || count > most {
			return false
		}
		if count > 0 {
			offer := request.Candidates[i]
			offer.Held, offer.Min, offer.Max = count, count, count
			if goal.Relaxed && len(request.AtMost) > 0 {
				// Only what already runs may exceed at-most.
				offer.Min = min(count, c.Running)
			}
			used = append(used, offer)
		}
	}
	request.Candidates = used
	if goal.Relaxed {
		relax(request)
	}
	_, err := p.Assign(request)
	return err == nil
}
