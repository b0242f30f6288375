package steps

import (
	"cmp"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps/route"
)

// Order says where a workload should go.
type Order struct {
	// Goal is nil when nothing should move. One with the counts of the current goal keeps that goal's steps and approval.
	Goal *Goal
	// Refusal says that no placement is valid, which holds the workload.
	Refusal *framework.Refusal
	// Survives gives the levels that some counts survive.
	Survives func(model.Counts) []v1alpha1.Level
	// Stops lists the clusters that a move may use, the best detours first.
	Stops func() []route.Stop
}

// planner changes an ensemble. The checks that it asks are pure, and it notes their answers in its findings.
type planner struct {
	situation
	// stored is the state as it came in.
	stored State
	// setAside is a begun goal that cannot be followed for now. It is stored again, so that
	// whatever takes its place knows where the change began.
	setAside *Goal
	findings findings
}

// Advance takes at most one step towards the order's goal.
func (p *Position) Advance(order Order) Outcome {
	next := p.follow(order)
	if next.rules.Mode == v1alpha1.ModeStateless {
		return next.conclude(next.moveStateless(next.takeStatelessStep))
	}
	return next.conclude(next.moveEnsemble(order.Stops, next.found, next.takeSteps))
}

// Forecast lists the steps to the order's goal, says what the first would wait for, and takes none.
// A new workload is shown as it would start, approved or not.
func (p *Position) Forecast(order Order) Outcome {
	next := p.follow(order)
	if next.rules.Mode == v1alpha1.ModeStateless {
		return next.conclude(next.moveStateless(next.showStatelessStep))
	}
	return next.conclude(next.moveEnsemble(order.Stops, next.showFounders, next.showSteps))
}

// Describe says where the workload stands, with no goal. It takes no step, and lists none but those under way.
func (p *Position) Describe() Outcome {
	next := p.follow(Order{})
	if next.ahead != nil {
		next.findings.overrule(refuse(v1alpha1.ReasonHubBehind, next.describeLag()))
	}
	return next.conclude(next.seen.Dispatched)
}

// follow returns a planner of its own, with the order's goal.
func (p *Position) follow(order Order) *planner {
	next, current := p.settled, p.Goal()
	next.ensemble, next.findings.warnings = next.clone(), slices.Clone(next.findings.warnings)
	next.goal = nil
	order.Refusal = cmp.Or(next.refuseCount(), order.Refusal)
	switch {
	case order.Refusal != nil:
		next.findings.holdFor(order.Refusal)
		if current.isUnderway(p.Counts()) {
			next.setAside = current
		}
	case order.Goal != nil:
		next.aim(current, *order.Goal, order.Survives)
	}
	return &next
}

// moveEnsemble founds the ensemble or changes it, and returns the new spec.clusters.
func (p *planner) moveEnsemble(stops func() []route.Stop, found, change func()) model.Counts {
	if edit := foreignEdit(p.stored, p.seen.Dispatched); edit != nil || p.ahead != nil {
		p.ensemble = decode(p.stored)
		p.abortUpdates()
		p.reassess()
		p.findings.overrule(edit)
		if p.ahead != nil {
			return p.catchUp()
		}
		return p.seen.Dispatched
	}
	warning, refusal := p.checkAddresses()
	p.findings.overrule(refusal)
	p.findings.warn(warning)
	switch {
	case p.rules.Replicas == 0:
		p.paused = true
	case !p.bootstrapped:
		p.resume()
		found()
	default:
		p.resume()
		p.planSteps(stops)
		change()
	}
	return p.dispatch()
}

func (p *planner) takeSteps() {
	p.trimSurplus(p.findings.lacksRoom())
	if next, may := p.nextMembershipStep(); may {
		p.beginMembershipStep(next)
	}
	p.rollOut()
	p.grantTurn()
}

func (p *planner) showSteps() {
	p.nextMembershipStep()
	p.dropUpdates()
}

// resume restarts the clocks that a pause stopped.
func (p *planner) resume() {
	if !p.paused {
		return
	}
	p.paused = false
	if p.bootstrapped {
		p.resumed, p.restarted = p.timestamp(), p.timestamp()
	}
	for _, step := range p.underway {
		step.record().since = p.timestamp()
	}
}

// mayBegin is false while a new step would be published wrongly: through an object that is not ours, or with a bad address.
func (p *planner) mayBegin() bool {
	hold := p.findings.hold
	return p.seen.Conflict == nil && (hold == nil || hold.Reason != v1alpha1.ReasonInvalidIdentity)
}
