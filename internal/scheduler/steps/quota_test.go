package steps_test

import (
	"strings"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// refusePod has a cluster fail to create one of its pods, as under a quota.
func (s *site) refusePod(position int) { s.terminating[position], s.stuck, s.lagging = true, -1, false }

func (r *rig) expectStepsAfterTimeOuts(want string) {
	r.t.Helper()
	var all []string
	for range 4 {
		all = append(all, strings.Fields(r.run())...)
		r.now = r.now.Add(stepTimeout)
	}
	if got := strings.Join(all, " "); got != want {
		r.t.Fatalf("the steps are %q, want %q; it is %s %s: %s", got, want, r.Phase, r.Reason, r.Message)
	}
}

func (r *rig) loseC() {
	r.clusters["c"].Ready, r.cause = false, steps.CauseRepair
	r.run()
	r.pass(time.Minute)
}

func refusedInMidUpdate(r *rig) *rig {
	r.pins = true
	r.openA()
	r.clusters["a"].refusePod(1)
	return r
}

func TestAFailoverGoesOnBesideAPodThatCannotBeCreated(t *testing.T) {
	before, after := counts{"a": 2, "b": 2, "c": 1}, counts{"a": 2, "b": 2, "d": 1}
	t.Run("at once, with a report", func(t *testing.T) {
		r := refusedInMidUpdate(detailed(t, before))
		r.loseC()
		r.aim(after)
		r.expectSteps("-c +d")
	})
	t.Run("after a later template has ended the update", func(t *testing.T) {
		r := refusedInMidUpdate(detailed(t, before))
		r.run()
		r.template = 3
		r.run()
		r.loseC()
		r.aim(after)
		r.expectStepsAfterTimeOuts("-c +d")
	})
	t.Run("by counts alone", func(t *testing.T) {
		r := refusedInMidUpdate(running(t, v1alpha1.GateReady, before))
		r.loseC()
		r.aim(after)
		r.expectStepsAfterTimeOuts("-c +d")
	})
}

func TestAClusterThatRefusesPodsInMidUpdateCanBeDrained(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	r.pins, r.template = true, 2
	r.apply()
	r.decide()
	r.clusters["a"].refusePod(0)
	r.run()
	r.aim(counts{"b": 1, "c": 1, "d": 1})
	r.expectStepsAfterTimeOuts("+d -a ^b ^c")
	r.expect(v1alpha1.PhaseStable, "")
}

// The target stays, so the cluster is tried again after its cooldown.
func TestAJoinerWhosePodIsRefusedInAnOpenClusterIsTakenOut(t *testing.T) {
	r := detailed(t, counts{"a": 2, "b": 2, "c": 1})
	a := r.clusters["a"]
	r.template, a.failing[1] = 2, true
	r.expectSteps("^a")
	r.loseC()
	r.aim(counts{"a": 3, "b": 2})
	for range 10 {
		if r.apply(); r.Dispatch["a"] < 3 {
			r.decide()
		}
	}
	r.expectDispatch(counts{"a": 3, "b": 2, "c": 1})
	a.failing[1] = false
	a.refusePod(2)
	r.expectStepsAfterTimeOuts("-a +a")
}

func TestAnOrderToLeaveDoesNotWaitForEverOnAClusterThatLacksAPod(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 2, "b": 2, "c": 2})
	r.clusters["a"].refusePod(1)
	r.run()
	r.aim(counts{"a": 2, "b": 2, "c": 1})
	r.expectStepsAfterTimeOuts("-c")
	r.expectDispatch(counts{"a": 2, "b": 2, "c": 1})
}
