package steps

import (
	"fmt"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// Outcome is the planner's answer.
type Outcome struct {
	State State
	// Dispatch is the new spec.clusters.
	Dispatch model.Counts
	// Counts is the placement now, and Ready how much of it is ready.
	Counts, Ready model.Counts
	// Voters is nil for a workload without members.
	Voters *v1alpha1.Voters
	// Behind says that the members have gone on from the state.
	Behind bool
	// Leader is zero unless a report that is believed names one.
	Leader   int32
	Unready  []v1alpha1.UnreadyMember
	Steps    []v1alpha1.Step
	Phase    v1alpha1.Phase
	Reason   v1alpha1.Reason
	Message  string
	Awaiting string
	Warnings []string
	// CertificateExpires is zero unless a report that is believed gives it.
	CertificateExpires time.Time
	// Wake is when time alone can change the answer, or zero.
	Wake time.Time
}

// conclude says where the workload stands after the decision.
func (p *planner) conclude(dispatch model.Counts) Outcome {
	out := Outcome{Dispatch: dispatch, Counts: model.Counts{}, Ready: model.Counts{}}
	if p.rules.Mode == v1alpha1.ModeQuorum {
		p.describeEnsemble(&out)
	} else {
		p.describeStateless(&out)
	}
	f := &p.findings
	switch {
	case f.hold != nil:
		out.Phase = v1alpha1.PhaseHeld
		f.announce(waitFor(f.hold.Reason, f.holdMessage()))
	case p.paused:
		out.Phase = v1alpha1.PhaseStable
		f.announce(waitFor(v1alpha1.ReasonPaused, "the workload has zero replicas"))
	case f.awaiting != "" || f.changes || p.bootstrapped && len(out.Steps) > 0:
		out.Phase = v1alpha1.PhaseChanging
	case !p.bootstrapped:
		out.Phase = v1alpha1.PhaseStarting
		f.note(waitFor(p.gateReason(), "waiting for the first replicas to be ready"+p.lastRefusal()))
	case out.Ready.Total() < out.Counts.Total() || f.wait.reason != "":
		out.Phase = v1alpha1.PhaseDegraded
		f.note(p.awaitReplicas(&out))
	default:
		out.Phase = v1alpha1.PhaseStable
	}
	if p.setAside != nil {
		p.goal = p.setAside
	}
	out.State, out.Reason, out.Message = p.encode(), f.wait.reason, f.wait.message
	out.Awaiting, out.Warnings, out.Wake = f.awaiting, f.warnings, f.wake
	p.putAlarmFirst(&out)
	return out
}

// putAlarmFirst lets no other hold, wait or question hide a split or an alarm, since their alerts go by the reason.
func (p *planner) putAlarmFirst(out *Outcome) {
	alarm := p.danger
	if alarm == nil && p.bootstrapped && !p.paused && out.Reason != v1alpha1.ReasonNoMajority && p.hasAlarm(v1alpha1.AlarmNoSpace) {
		alarm = refuse(waitForSpace.reason, waitForSpace.message)
	}
	if alarm != nil && alarm.Reason != out.Reason {
		out.Reason, out.Message = alarm.Reason, alarm.Message+". Also, "+out.Message
	}
}

func (p *planner) describeEnsemble(out *Outcome) {
	for _, member := range p.members {
		out.Counts[member.Cluster]++
		out.Ready[member.Cluster] = p.health.ofHost(member.Cluster).ready
	}
	if len(p.members) > 0 {
		out.Voters = new(v1alpha1.Voters(p.health.dependable()))
	}
	if out.Behind = p.isBehind(); out.Behind {
		p.countRealVoters(out)
	}
	if p.bootstrapped && !p.paused {
		waiting, lost := p.awaitMajority()
		p.findings.note(waiting)
		p.findings.holdFor(lost)
		p.findings.outrankRoom(lost)
		p.findings.note(p.awaitHealth())
		if p.hasAlarm(v1alpha1.AlarmNoSpace) {
			p.findings.note(waitForSpace)
		}
		p.findings.wakeAt(p.health.due)
		out.Unready = p.listUnready()
	}
	out.Steps = p.listSteps()
	if p.report != nil {
		out.Leader, out.CertificateExpires = p.report.Leader, p.report.certificateExpiry()
		p.findings.warn(p.report.Warnings...)
	}
	p.findings.warn(p.warnOfVacancies()...)
	p.findings.warn(warnOfExposure(out.Steps), warnOfRemovingFirst(out.Steps), p.warnOfBlockedRemoval(), p.warnOfSharedNames())
	p.findings.warn(p.warnOfReusedClaims()...)
	p.findings.warn(p.warnOfStuckPods()...)
}

// awaitMajority returns a hold once the majority is known to be lost.
func (s *situation) awaitMajority() (answer, *framework.Refusal) {
	voters := s.health.voters
	switch {
	case voters.HasMajority() && s.health.lacksReport:
		return waitFor(v1alpha1.ReasonWaitingForReport,
			"no fresh MembershipReport comes from a quorum read; check the agent or the operator that writes it"+s.lastRefusal()), nil
	case voters.HasMajority():
		return answer{}, nil
	}
	// While quorum reports keep coming, pods and agents that do not look ready yet raise no alarm. They still let no step begin.
	if s.report != nil {
		if next := s.nextReportDue(); !s.isPast(next) {
			return answer{until: next}, nil
		}
	}
	// The advice to recover is not for members that are only starting.
	if deadline := s.resumed.Add(s.rules.StepTimeout); !s.isPast(deadline) {
		waiting := waitFor(v1alpha1.ReasonWaitingForPods, fmt.Sprintf(
			"the members are starting again after a pause, and %d of %d voters are ready", voters.Ready, voters.Count)+s.lastRefusal())
		waiting.until = deadline
		return waiting, nil
	}
	return answer{}, refuse(v1alpha1.ReasonNoMajority, fmt.Sprintf(
		"%d of %d voters are ready and a majority is %d, so the membership will not change; %s",
		voters.Ready, voters.Count, model.Majority(voters.Count), s.limits().wayBack())+s.lastRefusal())
}

// listSteps has those that are under way first.
func (s *situation) listSteps() (steps []v1alpha1.Step) {
	for _, underway := range s.stepsUnderway() {
		steps = append(steps, underway.describe(s))
	}
	if s.goal != nil {
		steps = append(steps, s.goal.Steps...)
	}
	for _, h := range s.outdated() {
		steps = append(steps, v1alpha1.Step{Action: v1alpha1.ActionUpdate, Cluster: h.name})
	}
	return steps
}

func (p *planner) describeStateless(out *Outcome) {
	for name, count := range out.Dispatch {
		if count == 0 {
			continue
		}
		out.Counts[name] = count
		if p.seen.Dispatched[name] == 0 {
			continue
		}
		if cluster := p.seen.Cluster(name); cluster.Ready && cluster.Status != nil {
			out.Ready[name] = min(cluster.Status.Ready, count)
		}
	}
	p.bootstrapped = p.bootstrapped || out.Ready.Total() >= max(1, p.rules.MinAvailable)
	if p.goal != nil {
		var cutShort string
		out.Steps, cutShort = p.listRounds(out.Dispatch)
		p.findings.warn(warnOfRemovingFirst(out.Steps), cutShort)
	}
}
