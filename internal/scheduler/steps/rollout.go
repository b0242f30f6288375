package steps

import (
	"fmt"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// rollOut lets a changed pod template reach one cluster at a time.
func (p *planner) rollOut() {
	if !p.rules.Rolling {
		p.dropUpdates()
		return
	}
	busy := false
	for _, h := range p.hosts {
		if h.update != nil {
			p.settleUpdate(h)
			busy = true
		}
	}
	for _, h := range p.outdated() {
		if p.health.hasMajority() {
			p.noteTrial(p.freshStatus(h).TemplateGeneration)
		}
		if p.seen.StepsPaused {
			continue
		}
		if known, verdict := p.awaitCure(h); p.findings.note(verdict) {
			p.open(h, disruption{cures: true}, known)
			busy = busy || h.update != nil
			continue
		}
		if !busy && p.findings.note(p.awaitTurnOfUpdate(h)) && p.findings.note(p.awaitOneTemplate()) &&
			p.findings.note(p.awaitNews()) && p.mayBegin() {
			p.open(h, p.restart(h), cure{})
		}
		busy = true
	}
}

func (p *planner) settleUpdate(h *host) {
	if over := p.settle(h.update); !over {
		p.findings.warn(p.warnOfNoSpare(), p.warnOfUnpinned(h))
	} else if len(p.outdated()) > 0 {
		p.findings.note(waitForLastChange(h.name))
	}
}

// open begins a host's update, if that is admitted and approved.
func (p *planner) open(h *host, cost disruption, known cure) {
	if p.seen.Conflict != nil || !p.findings.note(p.admit(cost)) {
		return
	}
	// A cure in doubt has just been approved, and the binding holds one approval at a time.
	if p.rules.Approval == v1alpha1.ApprovalStep && !known.approved {
		details := fmt.Sprint(p.sequence, h.name, p.freshStatus(h).TemplateGeneration)
		if !p.findings.note(p.awaitApproval("the update of cluster "+h.name, details)) {
			return
		}
	}
	if p.beginUpdate(h, known.repairs); !cost.cures {
		h.update.down = p.unreadyVoters(h)
	}
	p.findings.note(h.update.waiting(&p.situation))
	p.findings.warn(p.warnOfNoSpare(), p.warnOfUnpinned(h))
}

func (s *situation) warnOfNoSpare() string {
	if all := s.health.voters.Count; (model.Voters{Count: all, Ready: all}).Spare(s.rules.MinAvailable) > 0 {
		return ""
	}
	return "there is no spare member, so each restart for the new template leaves fewer ready than the application needs"
}

// dropUpdates is for a workload whose template no partition holds back.
func (s *situation) dropUpdates() {
	for _, h := range s.hosts {
		h.update, h.interrupted = nil, time.Time{}
	}
	s.reassess()
}

// followInterruptions forgets an unfinished update once every pod of its host is ready, and any update once they are all alike.
func (s *situation) followInterruptions() {
	for _, h := range s.hosts {
		if status := s.freshStatus(h); status != nil && s.podsAreReady(h, status) {
			h.interrupted, h.severalDown = time.Time{}, false
		}
		if (h.update != nil || !h.interrupted.IsZero()) && s.unreadyVoters(h) > 1 {
			h.severalDown = true
		}
		if !h.interrupted.IsZero() {
			s.noteAttempt(h)
		} else if h.uniform != 0 {
			h.tried = Attempt{}
		}
	}
}

// noteAttempt keeps how far an unfinished update got. The counts no longer show that once there is another template.
func (s *situation) noteAttempt(h *host) {
	if status := s.seen.Cluster(h.name).Status; status != nil && (h.tried.Template == 0 || h.tried.Template == status.TemplateGeneration) {
		h.tried.Template, h.tried.Updated = status.TemplateGeneration, status.Updated
		h.tried.Replaced = max(h.tried.Replaced, status.Replicas-status.Current)
	}
}

// outdated returns the hosts that can be reached and are closed on an old template, in start-order.
func (s *situation) outdated() []*host {
	if !s.rules.Rolling || s.paused {
		return nil
	}
	var hosts []*host
	for _, h := range s.hosts {
		if !s.isClosed(h) || !s.mayBeOpen(h) || s.seen.Cluster(h.name).Suspended {
			continue
		}
		status := s.freshStatus(h)
		if status == nil || s.isUpdated(h, status) || h.onlyLacksPods(status) {
			continue
		}
		// A host that is to be emptied still gets a correction, since the removals may need its members.
		if h.interrupted.IsZero() || !s.isGivenUp(h) || status.TemplateGeneration > h.tried.Template {
			hosts = append(hosts, h)
		}
	}
	slices.SortStableFunc(hosts, func(a, b *host) int { return s.startRank(a.name) - s.startRank(b.name) })
	// The others wait for a suspect, whose unready pod may only lack the template.
	if i := slices.IndexFunc(hosts, s.isSuspect); i > 0 {
		return slices.Concat(hosts[i:i+1], hosts[:i], hosts[i+1:])
	}
	return hosts
}

// mayBeOpen is false of a host whose members all leave, and of one with a surplus pod: that is no member, may never be ready, and
// would be the first to restart. Without a majority or a ready pod that matters no more, and even a leaver may be needed.
func (s *situation) mayBeOpen(h *host) bool {
	members, staying := s.countIn(h.name)
	status := s.seen.Cluster(h.name).Status
	return staying > 0 && h.surplus == 0 || members > 0 && !s.health.hasMajority() && status != nil && status.Ready == 0
}

// noteUniform remembers the hosts whose pods all have one revision. While a host stays closed, new pods get that one too.
func (s *situation) noteUniform() {
	for _, h := range s.hosts {
		switch status := s.freshStatus(h); {
		case !s.rules.Rolling || !s.isClosed(h):
			h.uniform = 0
		case status != nil && status.Healthy && status.Replicas > 0 && min(status.Updated, status.Current) >= status.Replicas:
			h.uniform = status.TemplateGeneration
		// The hub may have been restored to before an update, whose stuck pod would then pass for a deleted one.
		case s.seen.Cluster(h.name).Suspended:
			h.uniform = 0
			s.noteAttempt(h)
		}
	}
}

// onlyLacksPods tells a deleted pod from an old one. Kubernetes counts a terminating pod as neither updated nor current,
// whereas after a new template the host's pods are all current, and none is updated.
func (h *host) onlyLacksPods(status *Status) bool {
	// A template that arrived just before the host was first closed can leave as many pods of each revision. They become ready.
	mayBeMixed := status.TemplateGeneration != h.uniform && status.Ready >= status.Replicas
	return h.uniform != 0 && status.Updated == status.Current && !mayBeMixed
}

// awaitSuspects waits while a member of another host has the new template and is not ready, perhaps because of it.
func (s *situation) awaitSuspects(except *host) answer {
	for _, h := range s.hosts {
		if h != except && s.isSuspect(h) {
			return waitFor(v1alpha1.ReasonWaitingForPods,
				"the new template goes no further while a member in cluster "+h.name+" has it and is not ready")
		}
	}
	return answer{}
}

func (s *situation) isSuspect(h *host) bool {
	_, staying := s.countIn(h.name)
	status := s.freshStatus(h)
	return status != nil && status.Updated > 0 && status.Ready < min(status.Replicas, staying)
}

// awaitTurnOfUpdate waits for the gap between two membership steps, and until every cluster is seen to be closed.
func (s *situation) awaitTurnOfUpdate(next *host) answer {
	if s.epoch != s.storedEpoch {
		return answer{result: wait}
	}
	if len(s.underway) > 0 {
		if gap := s.awaitJoinerInVacancy(next); gap.result != done {
			return gap
		}
	}
	// A cluster that the hub cannot reach keeps the opening that it had.
	if rival := s.rivalOf(next); rival != nil {
		waiting := waitForLastChange(rival.name)
		if rival.fence != nil && !s.isPast(s.fenceDeadline(rival)) {
			waiting.until = s.fenceDeadline(rival)
		}
		return waiting
	}
	for _, h := range s.hosts {
		cluster := s.seen.Cluster(h.name)
		if cluster.Ready && !cluster.Suspended && s.isClosed(h) && (!cluster.Delivered || s.freshStatus(h) == nil) {
			return waitForLastChange(h.name)
		}
	}
	return answer{}
}

// awaitOneTemplate waits until the status of every host that can be reached speaks of the same template.
// Until then, a host that comes first in start-order may not look outdated yet.
func (s *situation) awaitOneTemplate() answer {
	var newest int64
	for _, h := range s.hosts {
		if status := s.freshStatus(h); status != nil {
			newest = max(newest, status.TemplateGeneration)
		}
	}
	for _, h := range s.hosts {
		status := s.freshStatus(h)
		if status == nil || !s.isClosed(h) || s.seen.Cluster(h.name).Suspended {
			continue
		}
		// The generation can advance beside counts that are still old. Only the health gives that away.
		oldCounts := !status.Healthy && status.Updated >= status.Replicas && status.Ready >= status.Replicas
		if status.TemplateGeneration < newest || oldCounts {
			return waitFor(v1alpha1.ReasonWaitingForPods, "waiting for cluster "+h.name+" to show the new template")
		}
	}
	return answer{}
}
