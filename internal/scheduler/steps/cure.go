package steps

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// A template may be the cure for pods that are not ready, so it can reach their host out of turn, with no member spare.

// noteMajority keeps since when the majority has been missing.
func (s *situation) noteMajority() {
	if s.health.hasMajority() {
		s.resumed = time.Time{}
	}
	if s.health.hasMajority() || !s.bootstrapped || s.paused || !s.rules.Rolling {
		s.majorityLost = time.Time{}
	} else {
		s.majorityLost = cmp.Or(s.majorityLost, s.timestamp())
	}
}

// followTrial keeps a waiting template from passing for a new one after an edit of the count, which raises the generation too.
func (s *situation) followTrial() {
	mayWait := func(h *host) bool {
		status := s.freshStatus(h)
		return status == nil || !s.isUpdated(h, status)
	}
	switch {
	case s.trialReplicas == nil:
	case !s.paused && !slices.ContainsFunc(s.hosts, mayWait):
		s.trialReplicas, s.trialSince = nil, time.Time{}
	case *s.trialReplicas != s.rules.Replicas:
		s.trial, s.trialReplicas = s.trial+1, new(s.rules.Replicas)
	}
}

// awaitCure answers done for an outdated host that gets the template out of turn, because the pods that the template
// would replace are not ready and it may be their cure. repairs is how many of them that is known of.
func (s *situation) awaitCure(h *host) (repairs int32, cure answer) {
	status, members, notNow := s.freshStatus(h), s.membersIn(h.name), answer{result: wait}
	highestAnswers, othersDue := s.health.of(members[len(members)-1].ID).answers, s.disruptionsDue()
	patience := cmp.Or(s.majorityLost, s.timestamp()).Add(restartAllowance)
	switch {
	case s.podsAreReady(h, status):
		return 0, notNow
	// Only the unready pod on top may keep Kubernetes from the ready ones below, and that pod may be about to go.
	case status.Ready > 0 && len(s.stayingIn(h.name)) < len(members):
		return 0, notNow
	// The pods may have come back since their status, and would then stop together with another member.
	case !othersDue.IsZero() && !s.isPast(othersDue):
		return 0, answer{result: wait, until: othersDue}
	// The last template stuck on the highest pod, which is also the first to get this one.
	case !highestAnswers && s.isStuckOnTop(h, status):
		return 1, s.awaitLowerPods(h, status)
	// Counts do not say whether the stuck pod has this template already, so it gets its time first.
	case !h.interrupted.IsZero() && !highestAnswers && s.topMakesUpForRestarts(h, status):
		if due := h.interrupted.Add(s.rules.StepTimeout); !s.isPast(due) {
			return 0, answer{result: wait, until: due}
		}
		return 0, answer{}
	// This template was waiting before the majority was lost, so it is not the user's remedy for the loss.
	// If it is bad and reaches every cluster, the ensemble stays down after the outage.
	case !s.health.hasMajority() && status.TemplateGeneration <= s.trial:
		return 0, notNow
	// In an election or a short partition no pod is ready either, and a template applied just then would restart them all.
	case !s.health.hasMajority() && !s.isPast(patience):
		return 0, answer{result: wait, until: patience}
	// A host that the template has reached is a suspect itself, and two such hosts would wait for each other for ever.
	case s.health.hasMajority() && status.Updated == 0 && s.awaitSuspects(h).result != done:
		return 0, notNow
	case status.Ready == 0 && s.health.ofHost(h.name).ready == 0:
		return 0, answer{}
	case status.Ready > status.Updated && s.isInDoubtOnTop(h, status):
		return 1, s.awaitWordOnTopPod(h, status)
	case status.Ready == 0 || status.Ready > status.Updated || s.anyAnswers(h, 0, status.Replicas-status.Updated):
		return 0, notNow
	}
	return status.Replicas, s.awaitWordOnOldPods(h, status)
}

// isStuckOnTop reports whether an earlier template has replaced a host's highest pod, and gone no further.
func (s *situation) isStuckOnTop(h *host, status *Status) bool {
	switch {
	// That template may have come after an update had finished, and before the host was closed again.
	// Counts alone look the same when a lower pod has been deleted.
	case h.interrupted.IsZero():
		return s.rules.Gate == v1alpha1.GateReported && status.Updated == 0 && h.tried.Template != 0 &&
			status.Ready > 0 && status.Current == status.Replicas-1
	// After a rollback, the pods that it never reached count as updated.
	case status.Updated > 0 && status.TemplateGeneration <= h.tried.Template:
		return false
	case s.report != nil:
		return true
	}
	return (status.Updated == 0 || h.tried.Updated == 1) && status.Current < status.Replicas && h.tried.Updated-s.joinersIn(h) <= 1
}

// awaitLowerPods is for counts alone. Kubernetes may have gone on to a lower pod just as the host was closed, and that one comes back.
func (s *situation) awaitLowerPods(h *host, status *Status) answer {
	if due := h.interrupted.Add(restartAllowance); s.report == nil && status.Ready > 0 && !s.isPast(due) {
		return answer{result: wait, until: due}
	}
	return answer{}
}

// isInDoubtOnTop reports whether an unfinished update may be stuck on the highest pod, which could not be spared if it is not.
func (s *situation) isInDoubtOnTop(h *host, status *Status) bool {
	return s.rules.Gate == v1alpha1.GateReady && !h.interrupted.IsZero() && status.Current < status.Replicas &&
		s.health.hasMajority() && !s.affords(s.health.voters, s.restart(h))
}

func (s *situation) awaitWordOnTopPod(h *host, status *Status) answer {
	if deadline := h.interrupted.Add(s.rules.StepTimeout); !s.isPast(deadline) {
		return answer{result: wait, until: deadline}
	}
	members := s.membersIn(h.name)
	subject := fmt.Sprintf("cluster %s has a pod that is not ready, and counts do not say which. If a lower pod is stuck on an "+
		"earlier template, delete it. If pod %s is not ready, replacing that one", h.name, members[len(members)-1].Name)
	return s.awaitApproval(subject, fmt.Sprint("top", s.sequence, h.name, status.TemplateGeneration, status.Updated, status.Ready))
}

// topMakesUpForRestarts is for a host whose highest member is down. Kubernetes goes no lower until that one is ready.
func (s *situation) topMakesUpForRestarts(h *host, status *Status) bool {
	return s.report != nil && s.health.hasMajority() && status.Ready > 0 && status.Ready <= s.health.ofHost(h.name).answering &&
		s.awaitSuspects(h).result == done && !(&update{host: h}).endangers(s, status)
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
	for _, step := range s.underway {
		if l, is := step.(*leave); is && (l.announcing || s.report != nil && s.report.votesAndAnswers(l.member)) {
			due = latest(due, l.since.Add(s.rules.StepTimeout))
		}
	}
	for _, turn := range s.turns {
		if s.health.hasMajority() && s.health.of(turn.Member).answers {
			due = latest(due, turn.Since.Add(s.rules.StepTimeout))
		}
	}
	return due
}
