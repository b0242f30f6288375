package steps

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// A template may be the cure for pods that are not ready, so it can reach their host out of turn, with no member spare.

// cure is what is known of the pods that a template would replace out of turn.
type cure struct {
	// repairs is how many of them are known not to be ready.
	repairs int32
	// approved says that this is the user's word.
	approved bool
}

// awaitCure answers done for an outdated host that gets the template out of turn, because the pods that the template
// would replace are not ready and it may be their cure.
func (s *situation) awaitCure(h *host) (cure, answer) {
	status, members, notNow := s.freshStatus(h), s.membersIn(h.name), answer{result: wait}
	if moment := s.awaitMomentForCure(h, status); moment.result != done {
		return cure{}, moment
	}
	highestAnswers := s.health.of(members[len(members)-1].ID).answers
	patience := cmp.Or(s.majorityLost, s.timestamp()).Add(restartAllowance)
	switch {
	// The last template stuck on the highest pod, which is also the first to get this one.
	case !highestAnswers && !s.hasLeaverIn(h.name) && s.isStuckOnTop(h, status):
		return cure{repairs: 1}, s.awaitLowerPods(h, status)
	// Counts do not say whether the stuck pod has this template already, so it gets its time first.
	case !h.interrupted.IsZero() && !highestAnswers && s.topMakesUpForRestarts(h, status):
		if due := h.interrupted.Add(s.rules.StepTimeout); !s.isPast(due) {
			return cure{}, answer{result: wait, until: due}
		}
		return cure{}, answer{}
	// This template was waiting before the majority was lost, so it is not the user's remedy for the loss.
	// If it is bad and reaches every cluster, the ensemble stays down after the outage.
	case !s.health.hasMajority() && status.TemplateGeneration <= s.trial:
		return cure{approved: true}, s.awaitWordWithoutMajority(status, s.rules.StepTimeout,
			"a template that was waiting when the majority went stays out, since it may be a bad one")
	// The first majority to return carries out the order, and may then lack a pod that is still restarting.
	case !s.health.hasMajority() && status.Ready == 0 && s.hasOrderToLeave():
		return cure{approved: true}, s.awaitWordWithoutMajority(status, restartAllowance,
			"the new template stays out, since a member has been told to leave, and the majority may need all the others")
	// In an election or a short partition no pod is ready either, and a template applied just then would restart them all.
	case !s.health.hasMajority() && !s.isPast(patience):
		return cure{}, answer{result: wait, until: patience}
	// A host that the template has reached is a suspect itself, and two such hosts would wait for each other for ever.
	case s.health.hasMajority() && status.Updated == 0 && s.awaitSuspects(h).result != done:
		return cure{}, notNow
	case status.Ready == 0 && s.health.ofHost(h.name).ready == 0:
		return cure{}, answer{}
	case status.Ready > status.Updated && s.isInDoubtOnTop(h, status):
		return cure{repairs: 1, approved: true}, s.awaitWordOnTopPod(h, status)
	case status.Ready == 0 || status.Ready > status.Updated || s.anyAnswers(h, 0, status.Replicas-status.Updated):
		return cure{}, notNow
	}
	return cure{repairs: status.Replicas, approved: true}, s.awaitWordOnOldPods(h, status)
}

// awaitMomentForCure waits while no template may go out of turn, whichever of the host's pods are the unready ones.
func (s *situation) awaitMomentForCure(h *host, status *Status) answer {
	members, othersDue := s.membersIn(h.name), s.disruptionsDue()
	switch {
	case s.podsAreReady(h, status):
		return answer{result: wait}
	// Only the unready pod on top may keep Kubernetes from the ready ones below, and that pod may be about to go.
	case status.Ready > 0 && s.hasLeaverIn(h.name):
		return answer{result: wait}
	// Nor does a joiner keep it from them before it has a pod.
	case status.Ready > 0 && h.position(members[len(members)-1]) >= status.Replicas:
		return answer{result: wait}
	// The pods may have come back since their status, and would then stop together with another member.
	case !othersDue.IsZero() && !s.isPast(othersDue):
		return answer{result: wait, until: othersDue}
	// Pods become ready one after another as a majority returns, and their statuses later still.
	case s.health.hasMajority() && !s.isPast(s.majorityBack.Add(NewsDelay)):
		return answer{result: wait, until: s.majorityBack.Add(NewsDelay)}
	}
	return answer{}
}

// awaitWordWithoutMajority asks once for all hosts. Only the user can know that an earlier template is what stops the pods.
func (s *situation) awaitWordWithoutMajority(status *Status, patience time.Duration, why string) answer {
	if s.majorityLost.IsZero() || status.Ready > 0 {
		return answer{result: wait}
	}
	if due := s.majorityLost.Add(patience); !s.isPast(due) {
		return answer{result: wait, until: due}
	}
	subject := why + ". If it is sound, and no majority can form without it, letting it into every cluster without a ready pod"
	return s.awaitApproval(subject, fmt.Sprint("remedy", s.majorityLost.Unix(), status.TemplateGeneration))
}

// hasOrderToLeave reports whether the application may have yet to remove a member.
func (s *situation) hasOrderToLeave() bool {
	return slices.ContainsFunc(s.underway, func(step memberStep) bool { _, leaves := step.(*leave); return leaves })
}

// awaitWordOnOldPods is for counts that have two meanings. Either no old pod is ready, and replacing those costs nothing.
// Or an updated pod is not, and the moment that it is, Kubernetes would restart a ready voter that cannot be spared.
func (s *situation) awaitWordOnOldPods(h *host, status *Status) answer {
	if deadline := cmp.Or(h.interrupted, h.started).Add(s.rules.StepTimeout); !s.isPast(deadline) {
		return answer{result: wait, until: deadline}
	}
	subject := fmt.Sprintf("in cluster %s, %d of %d pods have the new template and %d are ready, and counts do not say which. "+
		"If a pod with an earlier template is ready, correct the template or bring other members back. If none is, replacing those pods",
		h.name, status.Updated, status.Replicas, status.Ready)
	return s.awaitApproval(subject, fmt.Sprint("cure", s.sequence, h.name, status.TemplateGeneration, status.Updated, status.Ready))
}

// disruptionsDue is when the steps that may stop a ready voter of a serving ensemble will have outlasted step-timeout, or zero.
func (s *situation) disruptionsDue() (due time.Time) {
	for _, h := range s.hosts {
		switch {
		case !s.health.hasMajority() || s.health.ofHost(h.name).ready == 0:
		case h.update != nil:
			due = latest(due, h.update.since.Add(s.rules.StepTimeout))
		case h.mayStillOpen():
			due = latest(due, h.interrupted.Add(s.rules.StepTimeout))
		}
	}
	// No order to leave is carried out without a majority, so that time does not count.
	for _, step := range s.underway {
		if l, is := step.(*leave); is && (l.announcing || s.report != nil && s.report.votesAndAnswers(l.member)) {
			due = latest(due, latest(l.since, s.majorityBack).Add(s.rules.StepTimeout))
		}
	}
	for _, turn := range s.turns {
		if s.health.hasMajority() && s.health.of(turn.Member).answers {
			due = latest(due, turn.Since.Add(s.rules.StepTimeout))
		}
	}
	return due
}
