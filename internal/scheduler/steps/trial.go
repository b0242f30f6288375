package steps

import (
	"cmp"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// A template that waits for its turn is on trial: it may be a bad one, and so is not taken for the cure of a majority that goes meanwhile.

func (s *situation) noteTrial(template int64) {
	if template > s.trial && s.rules.Gate == v1alpha1.GateReported {
		s.trialSince = s.timestamp()
	}
	s.trial, s.trialReplicas = max(s.trial, template), new(s.rules.Replicas)
}

// NewsDelay is how long a frozen or silent member takes to show in a report.
const NewsDelay = 15 * time.Second

// awaitNews keeps a template's first restart from meeting a fault that came with it. No restart is urgent, and a cure does not wait.
func (s *situation) awaitNews() answer {
	due := s.trialSince.Add(NewsDelay)
	if s.trialSince.IsZero() || s.isPast(due) {
		return answer{}
	}
	waiting := waitFor(v1alpha1.ReasonWaitingForReport, "the new template waits a moment, for news of any member that has just failed")
	waiting.until = due
	return waiting
}

// noteMajority keeps since when the majority has been missing, and for a while when it came back.
func (s *situation) noteMajority() {
	if s.health.hasMajority() {
		s.resumed = time.Time{}
	}
	switch {
	case s.health.hasMajority() && !s.majorityLost.IsZero():
		s.majorityBack = s.timestamp()
	case s.isPast(s.majorityBack.Add(s.rules.StepTimeout)):
		s.majorityBack = time.Time{}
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
