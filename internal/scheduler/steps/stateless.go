package steps

import (
	"maps"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// batch is the steps of a Stateless move that begin together: additions of one rank in start-order, or all removals.
type batch struct {
	steps []v1alpha1.Step
	// awaited says that a later batch needs to know when these replicas are ready.
	awaited bool
}

// moveStateless adds all new replicas, waits until they are ready, and then removes the old. It returns the new spec.clusters.
func (p *planner) moveStateless(move func(dispatch model.Counts)) model.Counts {
	dispatch := p.seen.Dispatched.Clone()
	p.paused = p.rules.Replicas == 0
	if p.setAside == nil {
		// A gain that this goal does not need is remembered, since the next one may count on it.
		atRest := p.goal == nil && p.findings.hold == nil
		p.hosts = slices.DeleteFunc(p.hosts, func(h *host) bool { return atRest || p.hasReady(h, dispatch[h.name]) })
	}
	switch {
	case p.paused:
		for name := range dispatch {
			if !p.seen.Cluster(name).Suspended {
				dispatch[name] = 0
			}
		}
	case p.goal != nil && p.seen.Conflict == nil:
		move(dispatch)
	// An edit has ended the move where it stood.
	case p.goal == nil && p.findings.hold == nil && p.stored.Goal != nil && p.stored.Goal.Begun:
		p.dropEmptied(dispatch)
	}
	if !dispatch.Equal(p.seen.Dispatched) {
		p.epoch++
	}
	return dispatch
}

// hasReady reports whether a host is proven to have that many replicas ready, or all that it has been given.
func (s *situation) hasReady(h *host, replicas int32) bool {
	status := s.freshStatus(h)
	return replicas == 0 || status != nil && status.Ready >= min(status.Replicas, replicas)
}

func (p *planner) takeStatelessStep(dispatch model.Counts) {
	switch next, may := p.nextBatch(dispatch); {
	case !may:
	case next.steps[0].Action == v1alpha1.ActionAdd:
		p.add(dispatch, next)
	default:
		p.sequence++
		p.goal.Begun = true
		for _, step := range next.steps {
			dispatch[step.Cluster] -= step.Count
		}
	}
	p.finishStateless(dispatch)
}

func (p *planner) showStatelessStep(dispatch model.Counts) {
	if len(dispatch) == 0 {
		maps.Copy(dispatch, p.goal.Counts)
		p.approves(foundingStep)
		return
	}
	p.nextBatch(dispatch)
	p.finishStateless(dispatch)
}

// nextBatch returns the steps that come next, and whether they may begin. If not, the findings say why.
func (p *planner) nextBatch(dispatch model.Counts) (next batch, may bool) {
	adds, removes := p.statelessSteps(dispatch)
	if len(adds) > 0 && len(p.rules.AtMost) > 0 {
		shift := p.newShift(dispatch)
		if adds = shift.add(); len(adds) == 0 {
			return p.makeRoom(shift)
		}
	}
	next, rank := batch{steps: removes}, len(p.rules.StartOrder)+1
	if len(adds) > 0 {
		rank = p.startRank(adds[0].Cluster)
		next.steps = slices.DeleteFunc(slices.Clone(adds), func(s v1alpha1.Step) bool { return p.startRank(s.Cluster) > rank })
		next.awaited = len(removes) > 0 || len(next.steps) < len(adds)
	}
	return next, len(next.steps) > 0 && p.findings.note(p.awaitGains(rank)) && p.approves(next.steps[0])
}

// add gives every cluster of a batch its replicas, or none of them.
func (p *planner) add(dispatch model.Counts, next batch) {
	p.goal.Begun = true
	all := true
	for _, step := range next.steps {
		obstacle := p.awaitAddition(step, next.awaited)
		all = p.findings.note(obstacle) && all
		// The override reaches only a cluster that is listed.
		if obstacle.reason == v1alpha1.ReasonWaitingForDelivery {
			dispatch[step.Cluster] += 0
		}
	}
	if !all {
		return
	}
	p.sequence++
	if p.seen.Refused {
		p.giveUpLostReplicas(dispatch)
	}
	for _, step := range next.steps {
		dispatch[step.Cluster] += step.Count
		if !next.awaited {
			continue
		}
		h := p.host(step.Cluster)
		if h == nil {
			h = &host{name: step.Cluster}
			p.hosts = append(p.hosts, h)
		}
		h.gaining = p.timestamp()
		p.setFence(h)
		p.findings.note(p.waitForGain(h))
	}
}

// giveUpLostReplicas removes them together with the addition. A quota counts them too, and would refuse their replacements for ever.
func (s *situation) giveUpLostReplicas(dispatch model.Counts) {
	for name, count := range dispatch {
		if cluster := s.seen.Cluster(name); !cluster.Ready && !cluster.Suspended {
			dispatch[name] = min(count, s.goal.Counts[name])
		}
	}
}

func (s *situation) awaitAddition(step v1alpha1.Step, awaited bool) answer {
	cluster := s.seen.Cluster(step.Cluster)
	switch count, listed := s.seen.Dispatched[step.Cluster]; {
	// The status of the earlier copy would pass for that of the new replicas.
	case awaited && !listed && cluster.hasCopy():
		return waitForEarlierCopy(step.Cluster)
	// Taking back a removal that has not arrived would leave the generation short of the fence.
	case awaited && listed && cluster.Status != nil && cluster.Status.Replicas == count+step.Count:
		return waitForLastChange(step.Cluster)
	case s.rules.AwaitsOverride && !cluster.Delivered:
		return waitFor(v1alpha1.ReasonWaitingForDelivery, "waiting for the architecture affinity to reach cluster "+step.Cluster)
	}
	return answer{}
}

// awaitGains waits until the clusters ranked before the given rank have their new replicas ready.
func (s *situation) awaitGains(rank int) answer {
	for _, h := range s.hosts {
		if s.startRank(h.name) < rank && !s.hasReady(h, s.goal.Counts[h.name]) {
			return s.waitForGain(h)
		}
	}
	return answer{}
}

func (s *situation) waitForGain(h *host) answer {
	return s.timed(h.gaining, waitFor(v1alpha1.ReasonWaitingForPods, "waiting for the new replicas in cluster "+h.name+" to be ready"))
}

// finishStateless drops a goal that has been dispatched in full, and the clusters that it emptied.
func (s *situation) finishStateless(dispatch model.Counts) {
	if !s.goal.Counts.Equal(dispatch) {
		return
	}
	s.dropEmptied(dispatch)
	s.goal, s.hosts = nil, nil
}

func (s *situation) dropEmptied(dispatch model.Counts) {
	maps.DeleteFunc(dispatch, func(name string, count int32) bool { return count == 0 && !s.seen.Cluster(name).Suspended })
}

// statelessSteps returns what is left to do, the additions in start-order.
func (s *situation) statelessSteps(counts model.Counts) (adds, removes []v1alpha1.Step) {
	for _, name := range s.goal.Counts.Names() {
		if missing := s.goal.Counts[name] - counts[name]; missing > 0 {
			adds = append(adds, v1alpha1.Step{Action: v1alpha1.ActionAdd, Cluster: name, Count: missing})
		}
	}
	if len(s.rules.StartOrder) > 0 {
		slices.SortStableFunc(adds, func(a, b v1alpha1.Step) int { return s.startRank(a.Cluster) - s.startRank(b.Cluster) })
	}
	for _, name := range counts.Names() {
		if extra := counts[name] - s.goal.Counts[name]; extra > 0 {
			removes = append(removes, v1alpha1.Step{Action: v1alpha1.ActionRemove, Cluster: name, Count: extra})
		}
	}
	return adds, removes
}
