package steps

import (
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// step is a change that is under way. Each kind has a file: join.go, leave.go and update.go.
type step interface {
	// subject is the member that the step is waiting for, or nil if none is left.
	subject(*situation) *v1alpha1.Member
	// describe is the step as the document lists it.
	describe(*situation) v1alpha1.Step
	// observe records what has been seen, and may not be seen again.
	observe(*situation)
	// check answers done, wait or abort. It changes nothing.
	check(*situation) answer
	// end acts on an answer of done or abort.
	end(*situation, result)
}

// memberStep is a step that changes the member list.
type memberStep interface {
	step
	record() *stepRecord
}

// stepRecord is what a join and a leave have in common.
type stepRecord struct {
	member int32
	// epoch is the first at which a report can speak of the step.
	epoch int64
	since time.Time
}

func (r *stepRecord) record() *stepRecord { return r }

func (r *stepRecord) subject(s *situation) *v1alpha1.Member { return s.member(r.member) }

// isReported reports whether the report to believe was made with the step in view.
func (r *stepRecord) isReported(s *situation) bool {
	return s.report != nil && s.report.Epoch >= r.epoch
}

// settle takes a step as far as it can go, and reports whether it is over.
func (p *planner) settle(underway step) (over bool) {
	underway.observe(&p.situation)
	a := underway.check(&p.situation)
	if a.result != wait {
		underway.end(&p.situation, a.result)
	}
	p.reassess()
	p.findings.note(a)
	return a.result != wait
}

// dropStep forgets a member's join or leave.
func (s *situation) dropStep(member int32) {
	s.underway = slices.DeleteFunc(s.underway, func(step memberStep) bool { return step.record().member == member })
	s.raiseEpoch()
}

// stepsUnderway lists the joins and leaves, and then the updates.
func (e *ensemble) stepsUnderway() []step {
	var steps []step
	for _, step := range e.underway {
		steps = append(steps, step)
	}
	for _, h := range e.hosts {
		if h.update != nil {
			steps = append(steps, h.update)
		}
	}
	return steps
}
