package steps_test

import (
	"slices"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// pinned has three members in cluster a, which has just been opened to template 2.
func pinned(t *testing.T, gate v1alpha1.Gate) (*rig, *site) {
	r := running(t, gate, counts{"a": 3})
	r.pins, r.template = true, 2
	r.apply()
	r.decide()
	r.expectOpen("a")
	return r, r.clusters["a"]
}

func (r *rig) expectTemplatesInA(want ...int64) {
	r.t.Helper()
	if got := r.clusters["a"].pods; !slices.Equal(got, want) {
		r.t.Fatalf("the pods have the templates %v, want %v; it is %s %s: %s", got, want, r.Phase, r.Reason, r.Message)
	}
}

func TestASecondTemplateWaitsForALowerPodThatNoDecisionHasSeenRestart(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r, a := pinned(t, gate)
		a.failing[1] = true
		r.apply()
		r.template = 3
		r.run()
		r.pass(time.Minute)
		if r.expectTemplatesInA(1, 2, 2); gate == v1alpha1.GateReported {
			r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonNoSpareMember, "if pod zk-1 or another is stuck")
		}
		clear(a.failing)
		r.run()
		r.expectTemplatesInA(3, 3, 3)
		r.expect(v1alpha1.PhaseStable, "")
	})
}

func TestACorrectionGetsPastThePin(t *testing.T) {
	for gate, wait := range map[v1alpha1.Gate]time.Duration{v1alpha1.GateReported: 0, v1alpha1.GateReady: 30 * time.Second} {
		r, _ := pinned(t, gate)
		r.broken = 2
		r.run()
		r.template = 3
		if r.run(); wait > 0 {
			r.expectTemplatesInA(1, 1, 2)
			r.pass(wait)
			r.pass(wait)
		}
		r.expectTemplatesInA(3, 3, 3)
		r.expect(v1alpha1.PhaseStable, "")
	}
}

func TestNoPinUndoesAnotherOverride(t *testing.T) {
	r, a := pinned(t, v1alpha1.GateReported)
	a.TemplateOverridden = true
	r.decide()
	r.expectOpen("")
	a.failing[2] = true
	r.run()
	if r.expectOpen("a"); r.State.Host("a").Pinned != "" {
		t.Error("the template is pinned again")
	}
	r.expectWarning("another override changes the pod template in cluster a")
}

func TestACureWithoutAMajorityIsPinnedToo(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r := running(t, gate, counts{"a": 1, "b": 1, "c": 1})
		r.pins, r.template = true, 2
		r.setAllFailing(true)
		r.run()
		r.pass(time.Minute)
		r.expectOpen("abc")
		r.template = 3
		r.run()
		r.expectTemplatesInA(3)

		// The pods are back, and the next edit arrives before any decision has seen that.
		r.setAllFailing(false)
		r.template = 4
		r.apply()
		r.expectTemplatesInA(3)
		r.expectSteps("^a ^b ^c")
		r.expectTemplatesInA(4)
	})
}

func TestASecondTemplateKeepsOffAReadyPodWithoutAMajority(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 2})
	r.pins, r.template = true, 2
	r.apply()
	r.decide()
	r.clusters["a"].failing[0] = true
	r.run()
	r.template = 3
	r.run()
	r.expectTemplatesInA(2, 2)
}

func TestThePinStaysWhileAReportReachesAPodThatTheStatusMisses(t *testing.T) {
	r, a := pinned(t, v1alpha1.GateReported)
	a.failing[1] = true
	r.apply()
	a.Status.Ready, r.template = 0, 3
	if r.decide(); r.State.Host("a").Pinned == "3" {
		t.Error("the pin has moved on")
	}
}

func TestAClusterStaysOpenUntilItsLastPodHasBeenCreatedAgain(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r, a := pinned(t, gate)
		a.terminating[0], r.template = true, 3
		r.run()
		r.expectOpen("a")
		r.pass(stepTimeout)
		r.expectOpen("")
	})
}
