package steps_test

import (
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// brokenInA has a's only member stuck on a template, and a's status from before that template once more.
func brokenInA(t *testing.T) *rig {
	r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 1, "c": 1})
	old := *r.clusters["a"].Status
	r.template, r.broken = 2, 2
	r.expectSteps("^a")
	r.clusters["a"].Status, r.clusters["a"].lagging = &old, true
	return r
}

func TestAStatusFromBeforeARestartLetsNoMemberGo(t *testing.T) {
	r := brokenInA(t)
	r.run()
	if r.Ready["a"] != 0 {
		t.Errorf("the ready members are %v", r.Ready)
	}
}

func TestALowerGenerationIsBelievedIfItLasts(t *testing.T) {
	r := brokenInA(t)
	r.run()
	if wait := r.Wake.Sub(r.now); wait != 5*time.Minute {
		t.Fatalf("the planner looks again in %s", wait)
	}
	if r.pass(5 * time.Minute); r.Ready["a"] != 1 {
		t.Errorf("the ready members are %v", r.Ready)
	}
}

func TestANewCopyOfTheWorkloadIsBelievedAtOnce(t *testing.T) {
	r := five(t, v1alpha1.GateReady)
	r.clusters["a"].generation = 1
	r.run()
	r.expect(v1alpha1.PhaseStable, "")
}

func TestAShortStepTimeoutLetsNoOldStatusPass(t *testing.T) {
	r := detailed(t, counts{"a": 2, "b": 1, "c": 1})
	r.rules.StepTimeout, r.clusters["a"].lagging = time.Minute, true
	r.aim(counts{"a": 1, "b": 1, "c": 1})
	r.expectSteps("-a")
	r.aim(counts{"a": 2, "b": 1, "c": 1})
	r.now = r.now.Add(4 * time.Minute)
	r.expectSteps("")
	r.clusters["a"].lagging = false
	r.expectSteps("+a")
}

func TestAMemberWhoseStatusIsOldIsNotTakenToBeDown(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 1, "c": 1})
	r.clusters["a"].Status.Generation--
	r.clusters["a"].lagging, r.rules.MinAvailable = true, 2
	r.aim(counts{"b": 1, "c": 1})
	r.expectSteps("")
}

func TestANewCopyDoesNotWaitOutTheFenceOfTheOldOne(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 1, "c": 1})
	r.aim(counts{"a": 2, "b": 1, "c": 1})
	for r.Dispatch["a"] < 2 {
		r.apply()
		r.decide()
	}
	r.clusters["a"].generation = 0
	r.run()
	r.expect(v1alpha1.PhaseStable, "")
}

func TestBootstrapDoesNotWaitOutTheFenceOfACopyThatWasReplaced(t *testing.T) {
	r := newRig(t, v1alpha1.GateReported)
	r.aim(counts{"a": 1})
	r.decide()
	r.clusters["a"].generation = 4
	r.apply()
	r.decide()
	r.expectDispatch(counts{"a": 1})
	r.clusters["a"].generation = 0
	r.run()
	r.aim(counts{"a": 2})
	r.expectSteps("+a")
}

func TestACountThatKarmadaHasRepeatedStillPassesItsFence(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	r.aim(counts{"a": 2, "b": 1, "c": 1})
	r.decide()
	// An old binding has the count already.
	r.Dispatch["a"] = 2
	r.applyIn("a", r.clusters["a"])
	r.Dispatch["a"] = 1
	r.decide()
	r.run()
	r.aim(counts{"a": 2, "b": 2, "c": 1})
	r.expectSteps("+b")
}

func TestARestoredDocumentTakesNoNewCopyForAnOldStatus(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 1, "c": 1})
	r.State.Restore(r.now)
	r.clusters["a"].generation = 1
	r.State.Host("a").Nudges++
	r.run()
	r.expect(v1alpha1.PhaseStable, "")
}
