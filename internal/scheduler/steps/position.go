// Package steps finds the next safe step from a running placement to its target.
//
// It is pure. Settle takes the stored state and an observation, and ends the steps whose gates have passed.
// The caller chooses a goal from the resulting Position, and Advance returns the state and the spec.clusters
// to store in one write. Nothing is remembered between calls, so a crash at any point loses nothing.
package steps

import (
	"cmp"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// Position is where a workload stands before a goal is chosen. No method changes it.
type Position struct{ settled planner }

// Settle takes in an observation, and ends the joins and leaves whose gates have passed.
func Settle(state State, rules Rules, seen Observation) *Position {
	position := Assume(state, rules, seen)
	if p := &position.settled; rules.Mode == v1alpha1.ModeQuorum && !p.paused && rules.Replicas > 0 && p.ahead == nil {
		for _, step := range slices.Clone(p.underway) {
			p.settle(step)
		}
		// The last member that was to stay has failed to join.
		if len(p.underway) > 0 && p.counts().Total() == 0 {
			p.keepNeededLeaver()
			p.reassess()
		}
	}
	return position
}

// Assume takes in an observation that is only supposed, and so ends no step.
func Assume(state State, rules Rules, seen Observation) *Position {
	position := &Position{planner{
		situation: situation{ensemble: decode(state), rules: rules, seen: seen},
		stored:    state,
		findings:  findings{hold: seen.Conflict},
	}}
	p := &position.settled
	p.storedEpoch = state.Epoch
	if state.Bootstrapped && rules.Mode == v1alpha1.ModeQuorum && rules.Gate == v1alpha1.GateReported && !rules.Naming.LocalOrdinals {
		p.seen.Cluster = withoutDroppedPods(seen)
	}
	// Before bootstrap, even an old status is a sign that the founders have run.
	if state.Bootstrapped {
		p.findings.wakeAt(p.hideOldStatuses())
	}
	p.findings.wakeAt(p.expireCooldowns())
	p.clearSuspects()
	p.findings.wakeAt(p.liftFences())
	if rules.Mode == v1alpha1.ModeQuorum {
		p.observeEnsemble()
	}
	return position
}

func (p *planner) observeEnsemble() {
	if p.rules.Gate == v1alpha1.GateReported {
		reading := p.readReports()
		p.report = reading.report
		p.forgetTakingBack()
		p.ahead = cmp.Or(p.reportAhead(), p.reportOfOtherMembers())
		p.findings.wakeAt(reading.expires)
		p.findings.overrule(reading.split)
		p.danger = reading.split
	}
	if p.ahead == nil {
		p.passOverABlock()
	}
	p.danger = cmp.Or(p.danger, p.refuseCorruption())
	p.findings.holdFor(p.danger)
	p.noteUniform()
	p.followInterruptions()
	p.noteAbsences()
	p.noteRenewed()
	p.followTrial()
	p.hosts = slices.DeleteFunc(p.hosts, func(h *host) bool { return p.isRetired(h) && !p.seen.Cluster(h.name).hasCopy() })
	p.reassess()
	p.noteBootstrap()
	p.noteMajority()
	p.endTurns()
}

// Counts returns the counts that a new goal starts from: a Leaving member is as good as gone.
func (p *Position) Counts() model.Counts { return p.settled.counts() }

// Down counts a cluster's replicas that are known not to run, and that could be taken out without touching any other.
func (p *Position) Down(cluster string) int32 { return p.settled.down(cluster) }

// DownSince is when the last of those went down, from which failover-after runs. It is zero if they have had their wait.
func (p *Position) DownSince(cluster string) time.Time { return p.settled.downSince(cluster) }

// AllReady reports whether every member is Active and ready.
func (p *Position) AllReady() bool { return p.settled.allReady() }

// Unstarted reports whether no member has been seen to run.
func (p *Position) Unstarted() bool { return !p.settled.ran && !p.settled.bootstrapped }

// BarredUntil says until when a cluster gains no member, because one failed to join there.
func (p *Position) BarredUntil(cluster string) (until time.Time, barred bool) {
	return p.settled.barredUntil(cluster)
}

// Goal returns the goal that has yet to be reached, or nil. The caller must not change it.
func (p *Position) Goal() *Goal {
	s := &p.settled
	if s.goal == nil || len(s.underway) == 0 && s.goal.Counts.Equal(s.counts()) {
		return nil
	}
	return s.goal
}
