package steps

import (
	"cmp"
	"fmt"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// Kubernetes begins a template at a host's highest pod, so a bad one mostly sticks there. Replacing that pod alone then costs no member.
// A report says whether it is the one that is down. Counts only suggest so.

// isStuckOnTop reports whether an earlier template has replaced a host's highest pod, and gone no further.
func (s *situation) isStuckOnTop(h *host, status *Status) bool {
	switch {
	// A ready pod that the report misses may be the highest.
	case s.report != nil && status.Ready > s.health.ofHost(h.name).answering:
		return false
	// That template may have come after an update had finished and before the host was closed again, or a restored hub has forgotten it.
	// Counts alone look the same when a lower pod has been deleted.
	case h.interrupted.IsZero():
		isLater := status.Updated == 0 || h.tried.Template != 0 && h.tried.Template != status.TemplateGeneration
		return s.report != nil && h.uniform == 0 && status.Ready > 0 && status.Current < status.Replicas && isLater
	// After a rollback, the pods that it never reached count as updated.
	case status.Updated > 0 && status.TemplateGeneration <= h.tried.Template:
		return false
	case s.report != nil:
		return true
	// Either of two pods may be the one that came back.
	case h.severalDown && status.Ready > 0 && s.health.hasMajority():
		return false
	}
	// A highest pod that was deleted as the host closed is back on the current revision, above the one that is stuck.
	// An update may also have gone on while its cluster was out of reach, and be first seen beside a later template.
	wentLower := max(h.tried.Updated-s.joinersIn(h), h.tried.Replaced, status.Replicas-status.Current) > 1
	// An update that was never seen to replace a pod may lack a lower one that is being deleted.
	return (status.Updated == 0 && h.tried.Updated > 0 || h.tried.Updated == 1) && status.Current < status.Replicas && !wentLower
}

// awaitLowerPods is for counts alone. Kubernetes may have gone on to a lower pod just as the host was closed, and that one comes back.
func (s *situation) awaitLowerPods(h *host, status *Status) answer {
	if due := h.interrupted.Add(restartAllowance); s.report == nil && status.Replicas > 1 && !s.isPast(due) {
		return answer{result: wait, until: due}
	}
	return answer{}
}

// isInDoubtOnTop reports whether an unfinished update may be stuck on the highest pod, which could not be spared if it is not.
func (s *situation) isInDoubtOnTop(h *host, status *Status) bool {
	return s.rules.Gate == v1alpha1.GateReady && h.uniform == 0 && status.Current < status.Replicas &&
		s.health.hasMajority() && !s.affords(s.health.voters, s.restart(h))
}

func (s *situation) awaitWordOnTopPod(h *host, status *Status) answer {
	if deadline := cmp.Or(h.interrupted, h.started).Add(s.rules.StepTimeout); !s.isPast(deadline) {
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
