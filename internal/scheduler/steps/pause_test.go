package steps_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

func TestNoStepBeginsWhileStepsArePaused(t *testing.T) {
	var heldBack, ended int
	for seed := range uint64(200) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			r := running(t, gates[seed%2], randomPlacement(random))
			for range 60 {
				r.disturb(random)
				r.stepsPaused = r.stepsPaused != (random.IntN(6) == 0)
				r.apply()
				before := r.Outcome
				r.approved = r.Awaiting
				r.decide()
				if !r.stepsPaused {
					continue
				}
				if steps := begun(before, r.Outcome); len(steps) > 0 {
					t.Fatalf("the steps %v begin", steps)
				}
				heldBack += min(1, len(r.Steps))
				ended += min(1, len(before.State.Underway)-len(r.State.Underway))
			}
		})
	}
	if heldBack < 500 || ended < 20 {
		t.Errorf("too little happened to show anything: %d decisions held a step back, and %d ended one", heldBack, ended)
	}
}

func TestAPauseKeepsAStalledJoinerAndALostMembersPod(t *testing.T) {
	r := running(t, v1alpha1.GateReported, counts{"a": 1, "b": 1, "c": 1})
	r.clusters["c"].Ready, r.clusters["d"].failing[0] = false, true
	r.aim(counts{"a": 1, "b": 1, "d": 1})
	r.expectSteps("-c +d")
	r.stepsPaused = true
	r.now = r.now.Add(stepTimeout)
	r.expectSteps("")
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonStepStalled, "zk-30")
	clear(r.clusters["d"].failing)
	r.run()
	r.expectDispatch(counts{"a": 1, "b": 1, "c": 1, "d": 1})
	r.stepsPaused = false
	r.run()
	r.expectDispatch(counts{"a": 1, "b": 1, "d": 1})
}

func TestAPauseKeepsBackAFirstPlacement(t *testing.T) {
	for _, mode := range []v1alpha1.Mode{v1alpha1.ModeQuorum, v1alpha1.ModeStateless} {
		r := newRig(t, v1alpha1.GateReady)
		r.rules.Mode, r.stepsPaused = mode, true
		r.aim(counts{"a": 1, "b": 1, "c": 1})
		if r.run(); len(r.Dispatch) > 0 {
			t.Errorf("in %s mode, spec.clusters is %v", mode, r.Dispatch)
		}
		r.stepsPaused = false
		r.run()
		r.expectDispatch(counts{"a": 1, "b": 1, "c": 1})
	}
}

func TestMembersThatStartAgainAreNotToldToRecover(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r := running(t, gate, counts{"a": 1, "b": 1, "c": 1})
		r.rules.Replicas = 0
		r.run()
		r.rules.Replicas, r.broken = 3, 1
		r.run()
		r.expect(v1alpha1.PhaseDegraded, v1alpha1.ReasonWaitingForPods, "starting again")
		r.pass(stepTimeout)
		r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonNoMajority)
	})
}

func TestAMajorityThatIsLostSoonAfterAPauseIsToldAtOnce(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 1, "c": 1})
	for _, replicas := range []int32{0, 3} {
		r.rules.Replicas = replicas
		r.run()
	}
	r.broken = 1
	r.run()
	r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonNoMajority)
}

func TestReportsFromBeforeAPauseAreNotBelieved(t *testing.T) {
	r := running(t, v1alpha1.GateReported, counts{"a": 1, "b": 1, "c": 1})
	old := r.reports[2]
	old.ApplicationID, old.Alarms = "old", []string{v1alpha1.AlarmCorrupt}
	for _, replicas := range []int32{0, 3} {
		r.rules.Replicas = replicas
		r.pass(5 * time.Second)
	}
	r.reports[0].ApplicationID, r.reports[2] = "restored", old
	r.decide()
	r.expect(v1alpha1.PhaseStable, "")

	// A member that still serves the old data is another matter.
	r.reports[2].Heartbeat, r.reports[2].Alarms = r.now, nil
	r.decide()
	r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonSplitEnsemble)
}
