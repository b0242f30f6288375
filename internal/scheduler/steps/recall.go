package steps

import (
	"fmt"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// A status says only that no pod was ready some time ago, and a cluster that is cut off looks ready for a minute.
// So founders that have been started are replaced in two moves. They are stopped, so that no ensemble can still form.
// Then their clusters must confirm the stop, with no sign that a majority of them ran. Any such sign starts them again.

// startPatience is how long founders get to start before a changed placement stops them, unless step-timeout is shorter.
const startPatience = 2 * time.Minute

// reportPatience is how far a report may trail a status: Karmada watches each kind apart, and a watch can back off that long.
const reportPatience = 2 * time.Minute

// recallDeadline is when stopped founders start again. It leaves time to wait for a late report.
func (s *situation) recallDeadline() time.Time {
	deadline := s.recalled.Add(s.rules.StepTimeout + startPatience)
	if s.rules.Gate == v1alpha1.GateReported && !s.stopped.IsZero() {
		return latest(deadline, s.stopped.Add(reportPatience+restartAllowance))
	}
	return deadline
}

func isStarted(h *host) bool { return !h.started.IsZero() }

// countFounders counts the members of the hosts that pass a test.
func (s *situation) countFounders(test func(*host) bool) (founders int32) {
	for _, member := range s.members {
		if test(s.host(member.Cluster)) {
			founders++
		}
	}
	return founders
}

// couldMeet reports whether the started hosts that pass a test have a majority of the founders.
func (s *situation) couldMeet(test func(*host) bool) bool {
	return s.countFounders(func(h *host) bool { return isStarted(h) && test(h) }) >= model.Majority(int32(len(s.members)))
}

func (p *planner) recallFounders() {
	hasRun := func(h *host) bool { return h.ran }
	outOfReach := func(h *host) bool { return !p.seen.Cluster(h.name).Ready || p.seen.Cluster(h.name).Suspended }
	switch {
	case p.ran || p.couldMeet(hasRun):
		p.endRecall()
		p.findings.note(waitFor(v1alpha1.ReasonWaitingForPods,
			"members have already run, so the placement changes only after the first majority is ready"))
	case p.couldMeet(func(h *host) bool { return hasRun(h) || outOfReach(h) }):
		p.endRecall()
		p.findings.holdFor(refuse(v1alpha1.ReasonNoMajority, "a majority of the founders may be running, "+
			"and some are in clusters that are not ready or to which dispatch is suspended; bring those clusters back"))
	case p.recalled.IsZero():
		if p.findings.note(p.awaitFounders()) && !p.seen.StepsPaused && p.confirmsNoLife() && (p.goal == nil || p.approves(foundingStep)) {
			p.recalled = p.timestamp()
			p.findings.note(waitForStop)
		}
	// Founders that did meet must not stay stopped for want of an answer.
	case p.isPast(p.recallDeadline()):
		p.endRecall()
		for _, h := range p.hosts {
			if isStarted(h) {
				h.started = p.timestamp()
			}
		}
	default:
		p.noteStop()
		p.findings.wakeAt(p.recallDeadline())
		if p.findings.note(p.awaitProof()) {
			p.dismissFounders()
		}
	}
}

// confirmsNoLife asks the user for what a restored document may have forgotten.
func (p *planner) confirmsNoLife() bool {
	subject := "the document was restored, and may have forgotten that the founders ran. If none has ever been ready, stopping them"
	p.forgetful = p.forgetful && !p.findings.note(p.awaitApproval(subject, fmt.Sprint("forgetful", p.epoch, p.sequence)))
	return !p.forgetful
}

var waitForStop = waitFor(v1alpha1.ReasonWaitingForPods,
	"the founders have not met, and are being stopped; the placement is redone once their clusters confirm that")

// awaitFounders gives slow founders their time. If they meet, the change is made step by step, and nothing is stopped.
func (s *situation) awaitFounders() answer {
	if !s.couldMeet(isStarted) {
		return answer{}
	}
	var last time.Time
	for _, h := range s.hosts {
		last = latest(last, h.started)
	}
	deadline := last.Add(min(startPatience, s.rules.StepTimeout))
	if !s.isPast(deadline) {
		return answer{result: wait, reason: v1alpha1.ReasonWaitingForPods, until: deadline, message: fmt.Sprintf(
			"the founders may be starting, so the placement changes after their first majority, or is redone if none is ready by %s",
			deadline.Format(time.RFC3339))}
	}
	for _, h := range s.hosts {
		if isStarted(h) && s.seen.Cluster(h.name).Ready && s.freshStatus(h) == nil {
			return waitFor(v1alpha1.ReasonWaitingForPods, "waiting to see whether a pod has run in cluster "+h.name)
		}
	}
	return answer{}
}

// noteStop records since when too few founders are unaccounted for to make a majority.
func (s *situation) noteStop() {
	unaccounted := func(h *host) bool {
		status := s.freshStatus(h)
		return h.ran || status == nil || status.Replicas > 0
	}
	if s.seen.Dispatched.Total() > 0 || s.couldMeet(unaccounted) {
		s.stopped = time.Time{}
	} else if s.stopped.IsZero() {
		s.stopped = s.timestamp()
	}
}

// awaitProof waits until it is certain that the stopped founders never formed an ensemble.
func (s *situation) awaitProof() answer {
	provesNothing := func(h *host) bool {
		status := s.freshStatus(h)
		return status == nil || status.Generation == 0 || h.ran || h.unwatched
	}
	switch reported := s.stopped.Add(reportPatience); {
	case s.stopped.IsZero():
		return waitForStop
	case !s.couldMeet(isStarted):
		return answer{}
	// Counts keep no trace of a pod that was ready for a moment, and a status without a generation may be an old one.
	// No report is written while a cluster's API server is down.
	case s.rules.Gate == v1alpha1.GateReady || s.forgetful || s.couldMeet(provesNothing):
		subject := "no founder was seen to be ready and all are stopped, but only you can know that they took no write. " +
			"If they may have, undo your edit or just wait, and they start again. Otherwise a new founding on new claims"
		return s.awaitApproval(subject, fmt.Sprint("recall", s.epoch, s.recalled.Unix()))
	// A report stays in its cluster, but travels apart from the status.
	case !s.isPast(reported):
		return answer{result: wait, reason: v1alpha1.ReasonWaitingForReport, until: reported,
			message: "the founders are stopped; waiting for any report that they ran before the placement is redone"}
	}
	return answer{}
}

// dismissFounders leaves their hosts to retire. The next decision finds no members, and places the workload afresh.
//
// Their blocks stay spent, so that no new founder gets an earlier one's name or claim. That goes for a block without a pod too:
// a Work with the old rule would pass for delivered, while Karmada's cache had yet to show the override without that rule.
func (p *planner) dismissFounders() {
	p.members, p.reused, p.absences, p.forgetful = nil, nil, nil, false
	p.endRecall()
	p.raiseEpoch()
	p.reassess()
	p.findings.note(waitFor(v1alpha1.ReasonWaitingForPods, "the founders never formed an ensemble, and the placement is being redone"))
}

func (e *ensemble) endRecall() { e.recalled, e.stopped = time.Time{}, time.Time{} }
