package steps

import "time"

// Karmada sends every edit straight to an open host, and Kubernetes begins each template at the highest pod, even while a lower
// one restarts, or the host is due to close. No decision can come between the two. So the override that opens a host also pins
// the template that was admitted, and a later one ends the update, to be admitted in its turn.

// mayPin is false where the pin would undo another override.
func (s *situation) mayPin(h *host) bool {
	return s.rules.Template != "" && !s.seen.Cluster(h.name).TemplateOverridden
}

// pin takes the present template, unless one is in force. While no pod is ready or answers, it moves on to a new one,
// which may be the cure. It is never lifted for that: the pods may be back by the time of the next edit.
func (u *update) pin(s *situation) {
	if earlier := u.pinned; earlier == "" || !u.hasReadyPod(s) && s.health.ofHost(u.host.name).answering == 0 {
		if u.pinned = ""; s.mayPin(u.host) {
			u.pinned = s.rules.Template
		}
		if earlier != "" && earlier != s.rules.Template {
			u.since, u.fromOneRevision = s.timestamp(), false
			s.nudgeAndFence(u.host)
		}
	}
	switch {
	case u.pinned == "" || u.pinned == s.rules.Template && s.mayPin(u.host):
		u.overtaken = time.Time{}
	case u.overtaken.IsZero():
		u.overtaken = s.timestamp()
	}
}

// awaitVerdict keeps an update that a later template has overtaken, until counts show whether it is stuck on the highest pod.
// That pod may be about to be ready, or be so already beside a lower one that is terminating. A cure must not restart it then.
func (u *update) awaitVerdict(s *situation) answer {
	status, due := s.seen.Cluster(u.host.name).Status, u.overtaken.Add(restartAllowance)
	if s.report != nil || status == nil || status.Replicas == 1 || status.Updated > 1 || s.isPast(due) {
		return answer{result: abort}
	}
	waiting := u.waiting(s)
	waiting.until = earliest(waiting.until, due)
	return waiting
}

func (s *situation) warnOfUnpinned(h *host) string {
	if members, _ := s.countIn(h.name); members < 2 || !s.seen.Cluster(h.name).TemplateOverridden {
		return ""
	}
	return "another override changes the pod template in cluster " + h.name + ", so a second edit would reach its pods at once, " +
		"and could stop two members; let this update finish first, unless it is stuck"
}
