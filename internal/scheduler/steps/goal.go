package steps

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps/route"
)

// OwesReplacements reports whether a repair has removed lost members that it has yet to replace. A nil goal owes none.
// One that has taken over from another repair owes them before it has begun a step of its own.
func (g *Goal) OwesReplacements(running model.Counts) bool {
	return g != nil && g.Cause == CauseRepair && running.Total() < g.Origin.Replicas
}

// isUnderway reports whether a later goal must know where this one's change began.
func (g *Goal) isUnderway(running model.Counts) bool {
	return g != nil && g.Begun || g.OwesReplacements(running)
}

// aim sets the goal. One with the counts of the current goal, which may be nil, keeps its steps and its approval.
func (s *situation) aim(current *Goal, goal Goal, survives func(model.Counts) []v1alpha1.Level) {
	// What waited as a failover may now be a move of a live member, and the other way round.
	if current != nil && current.Counts.Equal(goal.Counts) && (current.Begun || current.Cause == goal.Cause) {
		s.goal = new(*current)
		s.goal.Policy, s.goal.Term, s.goal.Relaxed = goal.Policy, goal.Term, goal.Relaxed
		return
	}
	running := s.counts()
	s.sequence++
	goal.Sequence = s.sequence
	if current.isUnderway(running) {
		goal.Origin = current.Origin
	} else if len(running) > 0 {
		goal.Origin = Origin{Replicas: running.Total(), Survives: survives(running)}
	}
	if before := goal.Origin.Survives; len(before) > 0 && s.rules.Mode == v1alpha1.ModeQuorum {
		after := survives(goal.Counts)
		goal.Keep = slices.DeleteFunc(slices.Clone(before), func(level v1alpha1.Level) bool { return !slices.Contains(after, level) })
		// A failover that survives less is no mistake: it moves only members that are down.
		movesLiveMember := slices.ContainsFunc(running.Names(), func(name string) bool {
			return running[name]-goal.Counts[name] > s.down(name)
		})
		goal.Weaker = s.bootstrapped && movesLiveMember && goal.Origin.Replicas == goal.Counts.Total() && len(goal.Keep) < len(before)
	}
	s.goal = &goal
}

// planSteps keeps the goal's steps while they still lead to it, and otherwise finds new ones.
func (s *situation) planSteps(allStops func() []route.Stop) {
	if s.goal == nil {
		return
	}
	running, stops := s.counts(), allStops()
	for i := range stops {
		stop := &stops[i]
		stop.From, stop.To = running[stop.Name], s.goal.Counts[stop.Name]
		if stop.From > 0 {
			stop.Down = s.down(stop.Name)
			// No detour leads through a cluster in which a member could not start.
			if _, barred := s.barredUntil(stop.Name); barred || stop.Down > 0 || !s.seen.Cluster(stop.Name).Ready {
				stop.Min, stop.Max = stop.From, 0
			}
		} else if _, suspect := cooldownOf(s.suspects, stop.Name); suspect {
			stop.Max = 0
		}
		stop.Min, stop.Max = min(stop.Min, stop.From, stop.To), max(stop.Max, stop.To)
	}
	if limits := s.limits(); !stepsAreValid(s.goal.Steps, stops, s.rules.AtMost, limits) {
		s.goal.Steps = route.Steps(route.Move{
			Stops: stops, Keep: s.goal.Keep, MinAvailable: s.rules.MinAvailable, AtMost: s.rules.AtMost,
			Ceiling: max(s.goal.Origin.Replicas, s.goal.Counts.Total()) + 1, MaxVoters: limits.MaxVoters,
		})
	}
}

// stepsAreValid reports whether steps end at the target, stay in bounds, remove the
// members that are down first, and otherwise add before they remove, unless at-most or the limits forbid that.
func stepsAreValid(steps []v1alpha1.Step, stops []route.Stop, atMost []framework.Bound, limits Limits) bool {
	if !keepsAtMost(steps, stops, atMost) {
		return false
	}
	at := make(map[string]*route.Stop, len(stops))
	var total, wanted, down int32
	for _, stop := range stops {
		stop.Down = max(0, min(stop.Down, stop.From-stop.To))
		at[stop.Name] = &stop
		total, wanted, down = total+stop.From, wanted+stop.To, down+stop.Down
	}
	floor := min(total-down, wanted)
	for _, step := range steps {
		stop := at[step.Cluster]
		if stop == nil || down > 0 && (step.Action != v1alpha1.ActionRemove || stop.Down == 0) {
			return false
		}
		change := int32(1)
		if step.Action == v1alpha1.ActionRemove {
			change = -1
		}
		if stop.Down > 0 {
			stop.Down, down = stop.Down-1, down-1
		}
		stop.From, total = stop.From+change, total+change
		if stop.From < stop.Min || change > 0 && (stop.From > stop.Max || !limits.allows(total)) || total < floor && step.ForcedBy == "" {
			return false
		}
	}
	for _, stop := range at {
		if stop.From != stop.To {
			return false
		}
	}
	return true
}
