package steps_test

import (
	"slices"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// stuckBelow has template 2 on the top two pods of cluster a, and the lower of them is not ready on it.
func stuckBelow(t *testing.T, gate v1alpha1.Gate, placement counts) (*rig, *site) {
	r := running(t, gate, placement)
	a := r.clusters["a"]
	r.template = 2
	r.apply()
	r.decide()
	a.failing[len(a.pods)-2] = true
	r.run()
	return r, a
}

func TestACorrectionRestartsNoMemberAboveAStuckOne(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r, a := stuckBelow(t, gate, counts{"a": 2, "b": 1})
		r.template = 3
		r.run()
		r.pass(stepTimeout)
		r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonStepStalled, "before pod zk-0 is ready")
		if !slices.Equal(a.pods, []int64{2, 2}) {
			t.Fatalf("the pods have the templates %v", a.pods)
		}
		a.pods[0], a.failing[0] = a.current, false
		r.expectSteps("^b")
		r.expect(v1alpha1.PhaseStable, "")
		if !slices.Equal(a.pods, []int64{3, 3}) {
			t.Errorf("the pods have the templates %v", a.pods)
		}
	})
}

func TestAnUpdateGoesOnOnceTheMemberInTheMiddleIsBack(t *testing.T) {
	r, a := stuckBelow(t, v1alpha1.GateReported, counts{"a": 3})
	if !r.State.HoldsTemplate(r.State.Host("a")) {
		t.Error("cluster a is open")
	}
	clear(a.failing)
	r.run()
	r.expect(v1alpha1.PhaseStable, "")
}

func TestACorrectionGoesInAtOnceWhereItCostsNothing(t *testing.T) {
	for name, placement := range map[string]counts{"a spare member": {"a": 2, "b": 2, "c": 1}, "no majority": {"a": 2}} {
		r, a := stuckBelow(t, v1alpha1.GateReady, placement)
		r.template = 3
		if r.run(); !slices.Equal(a.pods, []int64{3, 3}) {
			t.Errorf("with %s, the pods have the templates %v", name, a.pods)
		}
	}
}

func TestAnOpeningThatWasTakenBackDoesNotPassForTheClosing(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 1, "c": 1})
	r.template = 2
	r.apply()
	r.decide()
	r.clusters["b"].Status.Ready = 0
	r.decide()
	r.clusters["b"].Status.Ready = 1
	r.clusters["a"].Status.Generation++
	r.decide()
	if open := r.openHosts(); open != "" {
		t.Fatalf("the open clusters are %q", open)
	}
	r.clusters["a"].Status.Generation++
	r.decide()
	if open := r.openHosts(); open != "a" {
		t.Errorf("after one more change, the open clusters are %q", open)
	}
}

func TestAnEditAndAnOpeningTogetherDoNotPassForTheClosing(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 1, "c": 1})
	r.openA()
	r.clusters["b"].Status.Ready = 0
	r.decide()
	r.clusters["b"].Status.Ready = 1
	for _, name := range []string{"a", "b", "c"} {
		r.clusters[name].Status.TemplateGeneration++
	}
	r.clusters["a"].Status.Generation += 2
	r.decide()
	r.expectOpen("")
	r.clusters["a"].Status.Generation++
	r.decide()
	r.expectOpen("a")
}

func TestNoShieldKeepsACorrectionFromAStuckTopPod(t *testing.T) {
	for deleted := range 2 {
		r := detailed(t, counts{"a": 3, "c": 2})
		r.template, r.broken = 2, 2
		r.expectSteps("^a")
		r.clusters["a"].pods[deleted] = 2
		r.run()
		r.template = 3
		r.run()
		r.expect(v1alpha1.PhaseStable, "")
	}
}

func TestAPinThatComesWithACorrectionLowersNoShield(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r, _ := stuckBelow(t, gate, counts{"a": 2, "b": 1})
		r.template, r.pins = 3, true
		r.decide()
		r.apply()
		r.expectTemplatesInA(2, 2)
	})
}

// A pod that is deleted behind a shield gets the earlier template, which may be the bad one.
func TestAPinnedUpdateNeedsNoShield(t *testing.T) {
	r, a := pinned(t, v1alpha1.GateReported)
	a.failing[1] = true
	if r.run(); r.State.HoldsTemplate(r.State.Host("a")) {
		t.Error("cluster a is closed")
	}
}
