package steps_test

import (
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

func TestStepsWithinASystemsLimits(t *testing.T) {
	three, five := counts{"a": 1, "b": 1, "c": 1}, counts{"a": 2, "b": 2, "c": 1}
	moved, capped, noLearners := counts{"b": 2, "c": 1, "d": 2}, steps.Limits{MaxVoters: 5}, steps.Limits{NoLearners: true}
	for name, c := range map[string]struct {
		limits        steps.Limits
		from, to      counts
		minAvailable  int32
		down, failing string
		steps         string
		reason        v1alpha1.Reason
		says          string
	}{
		"below the limit, a move adds first": {limits: steps.Limits{MaxVoters: 6}, from: five, to: moved, steps: "+d -a +d -a"},
		"at the limit, it removes first":     {limits: capped, from: five, to: moved, steps: "-a +d -a +d"},
		"a failover at the limit":            {limits: capped, from: five, to: moved, down: "a", steps: "-a -a +d +d"},
		"growth to the limit":                {limits: capped, from: three, to: five, steps: "+a +b"},
		"growth past it": {
			limits: capped, from: three, to: counts{"a": 2, "b": 2, "c": 2},
			reason: v1alpha1.ReasonLimitExceeded, says: "has 6 replicas, and its system allows 5 voters",
		},
		"no member is spare at the limit": {
			limits: capped, from: five, to: moved, minAvailable: 5,
			reason: v1alpha1.ReasonNoSpareMember, says: "the system's limit on voters allows no addition until a replica has left cluster a",
		},
		"growth without learners": {limits: noLearners, from: three, to: five, steps: "+a +b"},
		"but not with a member down": {
			limits: noLearners, from: three, to: five, failing: "c",
			reason: v1alpha1.ReasonNoSpareMember, says: "a new member needs 3 others to be ready, and 2 are",
		},
		"nor from one": {limits: noLearners, from: counts{"a": 1}, to: three, reason: v1alpha1.ReasonLimitExceeded, says: "no learners"},
	} {
		t.Run(name, func(t *testing.T) {
			r := running(t, v1alpha1.GateReported, c.from)
			r.limits, r.rules.MinAvailable = c.limits, c.minAvailable
			if c.down != "" {
				r.clusters[c.down].Ready = false
			}
			if c.failing != "" {
				r.clusters[c.failing].failing[0] = true
			}
			r.aim(c.to)
			if r.expectSteps(c.steps); c.reason == "" {
				r.expect(v1alpha1.PhaseStable, "")
				r.expectDispatch(c.to)
			} else {
				r.expect(r.Phase, c.reason, c.says)
			}
		})
	}
}

func TestASystemThatCannotRecoverIsNotToldTo(t *testing.T) {
	r := running(t, v1alpha1.GateReported, counts{"a": 1, "b": 1, "c": 1})
	r.limits = steps.Limits{CannotRecover: true}
	r.clusters["a"].Ready, r.clusters["b"].Ready = false, false
	r.pass(time.Hour)
	r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonNoMajority, "or restore a backup")
}

// Their agents report, which is otherwise a sign that founders may have met.
func TestTooManyFoundersAreChosenAnew(t *testing.T) {
	r := newRig(t, v1alpha1.GateReported)
	r.limits, r.broken = steps.Limits{MaxVoters: 3}, r.template
	r.aim(counts{"a": 2, "b": 2, "c": 1})
	r.run()
	refusing := func() {
		for _, cluster := range []string{"a", "b", "c"} {
			r.reports = append(r.reports, steps.Report{Cluster: cluster, Epoch: 1, Heartbeat: r.now, Limits: r.limits})
		}
		r.decide()
	}
	refusing()
	r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonLimitExceeded, "lower the count")

	r.aim(counts{"a": 1, "b": 1, "c": 1})
	for range 10 {
		refusing()
		r.pass(time.Minute)
	}
	if founders := r.State.Members; len(founders) != 3 || founders[0].Since == 1 {
		t.Errorf("the founders are %+v: %s", founders, r.Message)
	}
}
