package steps

import (
	"fmt"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/bounds"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

const (
	// removedFirstShare is the part of the replicas that one round may remove before their replacements, as in a Deployment's rollout.
	removedFirstShare = 4
	// listedRounds keeps the document small. A move with room for one more replica takes a round for each.
	listedRounds = 20
)

// shift is a Stateless move under at-most. It goes in rounds: add what the bounds allow, wait, and remove to make room for more.
type shift struct {
	*situation
	// sites has the replicas that count, in start-order. Those that are down and due to go are leftover pods, and do not.
	sites    []topology.Site
	headroom *bounds.Headroom
	// excess is how many more replicas count than the goal has.
	excess int32
}

func (s *situation) newShift(dispatch model.Counts) *shift {
	all := dispatch.Clone()
	for name := range s.goal.Counts {
		all[name] += 0
	}
	names := all.Names()
	slices.SortStableFunc(names, func(a, b string) int { return s.startRank(a) - s.startRank(b) })
	move := &shift{situation: s, excess: -s.goal.Counts.Total()}
	for _, name := range names {
		count := dispatch[name] - max(0, min(s.down(name), dispatch[name]-s.goal.Counts[name]))
		move.sites, move.excess = append(move.sites, s.siteOf(name, count)), move.excess+count
	}
	move.headroom = bounds.NewHeadroom(s.rules.AtMost, move.sites)
	return move
}

// missing is negative for a site that has too many.
func (m *shift) missing(site int) int32 {
	return m.goal.Counts[m.sites[site].Name] - m.sites[site].Replicas
}

func (m *shift) change(site int, replicas int32) {
	m.sites[site].Replicas, m.excess = m.sites[site].Replicas+replicas, m.excess+replicas
	m.headroom.Add(site, replicas)
}

// add makes the additions that the bounds allow.
func (m *shift) add() (steps []v1alpha1.Step) {
	for i, site := range m.sites {
		room, _ := m.headroom.At(i)
		if count := min(room, m.missing(i)); count > 0 {
			m.change(i, count)
			steps = append(steps, v1alpha1.Step{Action: v1alpha1.ActionAdd, Cluster: site.Name, Count: count})
		}
	}
	return steps
}

// blocked returns the first cluster that lacks replicas after add, with the bound that stops it, and what all such clusters lack.
func (m *shift) blocked() (cluster string, bound framework.Bound, missing int32) {
	for i, site := range slices.Backward(m.sites) {
		if m.missing(i) > 0 {
			_, bound = m.headroom.At(i)
			cluster, missing = site.Name, missing+m.missing(i)
		}
	}
	return cluster, bound, missing
}

// remove makes room with the replicas that have been replaced, or else with some of the spare ones. Full domains go first.
func (m *shift) remove(spare int32) (steps []v1alpha1.Step) {
	left, forcedBy := m.excess, ""
	if m.excess == 0 {
		_, bound, missing := m.blocked()
		left, forcedBy = min(spare, missing, max(1, m.goal.Counts.Total()/removedFirstShare)), bound.String()
	}
	var full, others []int
	for i := range m.sites {
		if m.headroom.IsFull(i) {
			full = append(full, i)
		} else {
			others = append(others, i)
		}
	}
	for _, i := range append(full, others...) {
		if count := min(left, -m.missing(i)); count > 0 {
			m.change(i, -count)
			left -= count
			steps = append(steps, v1alpha1.Step{Action: v1alpha1.ActionRemove, Cluster: m.sites[i].Name, Count: count, ForcedBy: forcedBy})
		}
	}
	return steps
}

func (m *shift) needed() int32 {
	return topology.Needed(v1alpha1.ModeStateless, 0, m.rules.MinAvailable)
}

// ready counts the replicas that count, and are known to be ready.
func (m *shift) ready() (ready int32) {
	for _, site := range m.sites {
		if cluster := m.seen.Cluster(site.Name); cluster.Ready && cluster.Status != nil {
			ready += min(cluster.Status.Ready, site.Replicas)
		}
	}
	return ready
}

// makeRoom is the next batch of a move in which the bounds allow no addition, and whether it may begin. If not, the findings say why.
func (p *planner) makeRoom(move *shift) (next batch, may bool) {
	if !p.findings.note(p.awaitGains(len(p.rules.StartOrder) + 1)) {
		return next, false
	}
	if move.excess < 0 {
		cluster, bound, _ := move.blocked()
		p.findings.holdFor(refuseEveryOrder(cluster, bound))
		return next, false
	}
	ready := move.ready()
	next.steps = move.remove(max(1, ready-move.needed()))
	if first := next.steps[0]; first.ForcedBy != "" && ready <= move.needed() {
		p.lackSpare(first, ready, p.goal.Counts.Total(), move.needed())
		return next, false
	}
	return next, p.approves(next.steps[0])
}

// listRounds lists what is left of a Stateless move, if every new replica becomes ready. The warning says that more steps follow.
func (s *situation) listRounds(dispatch model.Counts) (steps []v1alpha1.Step, warning string) {
	if len(s.rules.AtMost) > 0 {
		move := s.newShift(dispatch)
		for round := 0; ; round++ {
			steps = append(steps, move.add()...)
			if _, _, missing := move.blocked(); missing == 0 || move.excess < 0 {
				break
			}
			if round == listedRounds {
				return steps, fmt.Sprintf("at-most leaves so little room that the move takes more than %d rounds, and only those are listed; "+
					"raise the bound to speed it up", listedRounds)
			}
			steps = append(steps, move.remove(max(1, s.goal.Counts.Total()-move.needed()))...)
		}
		dispatch = dispatch.Clone()
		for _, step := range steps {
			if step.Action == v1alpha1.ActionRemove {
				step.Count = -step.Count
			}
			dispatch[step.Cluster] += step.Count
		}
	}
	adds, removes := s.statelessSteps(dispatch)
	return slices.Concat(steps, adds, removes), ""
}
