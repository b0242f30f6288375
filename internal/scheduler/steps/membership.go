package steps

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// nextMembershipStep returns the goal's next step, and whether it may begin. If not, the findings say why.
func (p *planner) nextMembershipStep() (next v1alpha1.Step, may bool) {
	if p.goal == nil || len(p.goal.Steps) == 0 {
		return next, false
	}
	next = p.goal.Steps[0]
	cost := p.addition()
	if next.Action == v1alpha1.ActionRemove {
		cost = p.removal(p.nextToLeave(next.Cluster))
	}
	return next, p.findings.note(p.awaitTurn(next)) && p.mayBegin() && p.boundsAllow(next, cost) &&
		p.findings.note(p.admit(cost)) && p.approves(next)
}

// nextToLeave is the highest of a cluster's members that are down, or else its highest, since that is how a StatefulSet shrinks.
func (s *situation) nextToLeave(cluster string) *v1alpha1.Member {
	staying := s.stayingIn(cluster)
	for _, member := range slices.Backward(staying) {
		if s.health.of(member.ID).down {
			return member
		}
	}
	return staying[len(staying)-1]
}

func (p *planner) beginMembershipStep(next v1alpha1.Step) {
	members, _ := p.countIn(next.Cluster)
	switch {
	case next.Action == v1alpha1.ActionRemove:
		leaver := p.nextToLeave(next.Cluster)
		isLost := p.health.of(leaver.ID).down
		// Its pod found no node, though the cluster seemed to have room. So it would seem again, as soon as the pod had gone.
		if leaver.State == v1alpha1.MemberJoining && p.seen.Cluster(next.Cluster).Ready {
			p.bar(next.Cluster)
		}
		p.beginLeave(leaver)
		if isLost {
			p.keepNeededLeaver()
		}
		p.findings.announce(waitFor(p.gateReason(), "waiting for "+describe(leaver)+" to leave"))
	// A cluster that comes back gets a fresh block, so that old volumes are not picked up.
	case members == 0 && p.host(next.Cluster) != nil:
		p.findings.note(waitForEarlierCopy(next.Cluster))
		return
	default:
		step, refusal := p.beginJoin(next.Cluster)
		if refusal != nil {
			p.findings.overrule(refusal)
			return
		}
		p.findings.note(p.timed(step.since, waitToStart(step.subject(&p.situation))))
	}
	p.reassess()
	p.sequence++
	p.goal.Begun, p.goal.Steps = true, p.goal.Steps[1:]
}

// awaitTurn waits for earlier steps to be over.
func (s *situation) awaitTurn(next v1alpha1.Step) answer {
	if next.Action == v1alpha1.ActionRemove && s.down(next.Cluster) > 0 {
		return s.awaitTurnOfLost(next.Cluster)
	}
	if len(s.underway) > 0 {
		return answer{result: wait}
	}
	for _, h := range s.hosts {
		joinsHere := next.Action == v1alpha1.ActionAdd && next.Cluster == h.name
		// Only a replacement may join during an update: a removal would count on members that are about to restart.
		// In the cluster that is being updated, only a report could tell the joiner's readiness from the others'.
		replaces := s.goal.Cause == CauseRepair && next.Action == v1alpha1.ActionAdd && (!joinsHere || s.rules.Gate == v1alpha1.GateReported)
		switch {
		case h.update != nil && s.seen.Cluster(h.name).Ready && !replaces:
			return answer{result: wait}
		// A joiner above a stuck pod could not be seen to be ready, and would be the first to restart for the correction.
		case joinsHere && !h.interrupted.IsZero() && s.rules.Gate == v1alpha1.GateReady:
			message := "waiting for the pods in cluster " + h.name + " to be ready after an update that did not finish"
			return s.timed(h.interrupted, waitFor(v1alpha1.ReasonWaitingForPods, message))
		// The new template's pod may be refused, as by a quota, and then the fence stands until it times out.
		case replaces && !joinsHere && h.update != nil && s.lacksPods(h):
		case s.podsLinger(h):
			return waitForLastChange(h.name)
		}
	}
	return answer{}
}

// awaitTurnOfLost makes the removal of a lost member wait only for a leaver in its own cluster or in one that is out of reach,
// since other steps may hang on the loss. So may a leaver that still answers: the application keeps it while the majority needs it.
func (s *situation) awaitTurnOfLost(cluster string) (turn answer) {
	for _, member := range s.members {
		if member.State != v1alpha1.MemberLeaving || member.Cluster != cluster && s.seen.Cluster(member.Cluster).Ready {
			continue
		}
		if !s.health.of(member.ID).answers {
			return answer{result: wait}
		}
		if due := s.leaveOf(member.ID).since.Add(restartAllowance); !s.isPast(due) {
			turn = answer{result: wait, until: due}
		}
	}
	return turn
}
