package steps_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

func five(t *testing.T, gate v1alpha1.Gate) *rig {
	return running(t, gate, counts{"a": 2, "b": 2, "c": 1})
}

func TestTemplateFollowsStartOrder(t *testing.T) {
	for name, delay := range map[string]func(*site){
		"b has yet to show it": func(*site) {},
		"b shows it beside old counts": func(b *site) {
			b.Status.TemplateGeneration, b.Status.Healthy = 2, false
			b.Status.Generation++
			b.generation++
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := five(t, v1alpha1.GateReady)
			b := r.clusters["b"]
			r.rules.StartOrder, r.template, b.lagging = []string{"b", "a", "c"}, 2, true
			delay(b)
			r.expectSteps("")
			r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonWaitingForPods, "cluster b to show the new template")
			b.lagging = false
			r.expectSteps("^b ^a ^c")
			r.expect(v1alpha1.PhaseStable, "")
		})
	}
}

func TestBadTemplateStopsAndItsCorrectionGoesThrough(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r := five(t, gate)
		r.template, r.broken = 2, 2
		r.expectSteps("^a")
		r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonWaitingForPods, "pod zk-1 stays unready")
		r.clusters["c"].failing[0] = true
		r.expectSteps("")
		clear(r.clusters["c"].failing)
		r.template = 3
		r.expectSteps("^b ^c")
		r.expect(v1alpha1.PhaseStable, "")
	})
}

func TestCorrectionNeedsNoSpareMember(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r := running(t, gate, counts{"a": 2, "b": 1, "c": 1})
		r.template, r.broken = 2, 2
		r.expectSteps("^a")
		// An outage closes a again, with its stuck pod.
		r.clusters["b"].Ready = false
		r.run()
		r.clusters["b"].Ready = true
		r.expectSteps("")
		r.template, r.now = 3, r.now.Add(30*time.Second)
		r.expectSteps("^a ^b ^c")
		r.expect(v1alpha1.PhaseStable, "")
	})
}

func TestCorrectionOfATemplateThatStuckBeforeBootstrap(t *testing.T) {
	r := newRig(t, v1alpha1.GateReady)
	a, b := r.clusters["a"], r.clusters["b"]
	a.failing[0], b.failing[0], b.failing[1] = true, true, true
	r.aim(counts{"a": 2, "b": 3})
	r.run()
	r.template, r.broken = 2, 2
	r.run()
	clear(a.failing)
	clear(b.failing)
	// Cluster a might have no ready pod on the old template, and stays open.
	r.expectSteps("^a")
	r.template = 3
	r.expectSteps("^b")
	r.expect(v1alpha1.PhaseStable, "")
}

func TestNoMemberJoinsAboveAStuckPod(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 2, "b": 2, "c": 1})
	r.template, r.broken = 2, 2
	r.expectSteps("^a")
	r.clusters["c"].Ready, r.rules.MinAvailable = false, 4
	r.run()
	r.aim(counts{"a": 3, "b": 2})
	r.expectSteps("-c")
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonWaitingForPods, "an update that did not finish")
	r.template = 3
	r.expectSteps("")
	r.now = r.now.Add(30 * time.Second)
	r.expectSteps("^a +a ^b")
}

func TestLastOldPodIsCuredWithoutASpareMember(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 2, "b": 1, "c": 1})
	// An update that was given up halfway has left cluster a with both templates.
	r.template, r.broken, r.State.Host("a").Uniform = 2, 1, 0
	r.clusters["a"].pods, r.clusters["b"].pods, r.clusters["c"].pods = []int64{1, 2}, []int64{2}, []int64{2}
	r.expectSteps("")
	r.now = r.now.Add(stepTimeout)
	r.expectSteps("")
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonAwaitingApproval, "in cluster a, 1 of 2 pods have the new template and 1 are ready")
	r.approved, r.rules.Approval = r.Awaiting, v1alpha1.ApprovalStep
	r.expectSteps("^a")
	r.expect(v1alpha1.PhaseStable, "")
}

func TestAnUpdateEndsWhenLinksBreakDuringARestart(t *testing.T) {
	r := detailed(t, counts{"a": 2, "b": 2, "c": 2})
	r.template, r.broken = 2, 2
	r.expectSteps("^a")
	r.cut = [][2]int32{{11, 21}, {11, 22}, {12, 21}, {12, 22}}
	r.run()
	if open := r.openHosts(); open != "" {
		t.Errorf("the open clusters are %q", open)
	}
}

func TestTemplatesWithoutAMajority(t *testing.T) {
	r := five(t, v1alpha1.GateReady)
	r.template, r.broken = 2, 2
	r.expectSteps("^a")
	for _, s := range r.clusters {
		s.failing[0], s.failing[1] = true, true
	}
	// The one that was stopped stays stopped, and a later one may be the cure.
	r.expectSteps("")
	r.template = 3
	r.now = r.now.Add(time.Minute)
	r.expectSteps("^b ^c")
	r.expectWarning("pod zk-10 in cluster b keeps the old template")
}

func TestRestartsNeedASpareMember(t *testing.T) {
	r := five(t, v1alpha1.GateReady)
	r.rules.MinAvailable, r.template, r.clusters["b"].failing[0] = 4, 2, true
	r.expectSteps("")
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonNoSpareMember)

	r.rules.MinAvailable = 5
	clear(r.clusters["b"].failing)
	r.apply()
	r.decide()
	r.expectWarning("there is no spare member")
	r.expectSteps("^b ^c")
}

func TestUpdateIsCalledOffWhenOthersFail(t *testing.T) {
	r := five(t, v1alpha1.GateReady)
	r.template = 2
	r.apply()
	r.decide()
	if r.State.Host("a").Updating.IsZero() {
		t.Fatal("cluster a is not opened")
	}
	// Another edit lifts the opening's fence. Taking the opening back before it arrives must not leave a's status in doubt.
	r.clusters["a"].generation++
	r.clusters["a"].Status.Generation++
	r.clusters["b"].Ready = false
	r.decide()
	r.expectSteps("")
	if got := r.clusters["a"].Status.Updated; got != 0 {
		t.Fatalf("%d pods in a have restarted with b down", got)
	}
	r.clusters["b"].Ready = true
	r.expectSteps("^a ^b ^c")
}

func TestTemplateWaitsForMembershipSteps(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r := five(t, gate)
		r.template = 2
		r.aim(counts{"a": 2, "b": 2, "d": 1})
		r.expectSteps("+d -c ^a ^b")
	})
}

func TestSurplusPodsHoldUpNoUpdate(t *testing.T) {
	r := running(t, v1alpha1.GateReported, counts{"a": 2, "b": 2, "c": 1})
	a := r.clusters["a"]
	a.Ready, r.clusters["d"].failing[0] = false, true
	r.aim(counts{"a": 1, "b": 2, "c": 1, "d": 1})
	r.expectSteps("-a +d")
	a.Ready, a.failing[0], a.failing[1], r.template = true, true, true, 2
	r.clusters["d"].lagging, r.clusters["d"].Status.Updated = true, 0
	// The joiner's cluster has no ready pod either, and gets the template out of turn.
	r.expectSteps("^d")
}

func TestRepairAddsDuringAnUpdateAndRemovesAfterIt(t *testing.T) {
	r := five(t, v1alpha1.GateReported)
	r.template, r.broken = 2, 2
	r.expectSteps("^a")
	r.cause, r.broken, r.clusters["a"].failing[1] = steps.CauseRepair, 0, true
	r.aim(counts{"a": 2, "b": 2, "d": 1})
	r.expectSteps("+d")
	clear(r.clusters["a"].failing)
	r.expectSteps("-c ^b")
}

func TestOpeningAHostWhoseHoldNeverArrived(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 3})
	r.template = 2
	r.apply()
	r.decide()
	// The pods were rolling all along, so the opening changes nothing and the generation stays.
	status := r.clusters["a"].Status
	status.Updated, status.Healthy = 3, true
	r.decide()
	r.expect(v1alpha1.PhaseStable, "")
}

func TestReportFromBeforeARestartLetsNoMemberGo(t *testing.T) {
	r := running(t, v1alpha1.GateReported, counts{"a": 1, "b": 1, "c": 1})
	r.template = 2
	r.apply()
	r.decide()
	r.clusters["a"].Ready = false
	r.aim(counts{"a": 1, "b": 1})
	r.decide()
	r.decide()
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonNoSpareMember, "removing member zk-20")
}

func TestADeletedPodIsNoTemplateChange(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r := five(t, gate)
		r.clusters["c"].terminating[0] = true
		r.expectSteps("")
		r.expect(v1alpha1.PhaseDegraded, v1alpha1.ReasonReplicaNotReady, "look at zk-20")
		clear(r.clusters["c"].terminating)
		r.clusters["a"].terminating[0] = true
		r.aim(counts{"a": 2, "b": 2, "d": 1})
		r.expectSteps("+d -c")

		// A real one is still seen beside it.
		r.template = 2
		r.run()
		clear(r.clusters["a"].terminating)
		r.run()
		r.expect(v1alpha1.PhaseStable, "")
		if pods := r.clusters["a"].pods; !slices.Equal(pods, []int64{2, 2}) {
			t.Errorf("the pods in a have the templates %v", pods)
		}
	})
}

func TestAnUpdateNeverBlamesAMemberThatAnswers(t *testing.T) {
	r := five(t, v1alpha1.GateReported)
	r.template, r.clusters["a"].failing[0] = 2, true
	r.expectSteps("^a")
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonWaitingForPods, "if pod zk-0 stays unready")
}

func TestAHoldClosesAnOpenCluster(t *testing.T) {
	r := five(t, v1alpha1.GateReady)
	r.template, r.broken = 2, 2
	r.expectSteps("^a")
	early := steps.Halt(r.State, map[string]*steps.Status{"a": r.clusters["a"].Status}, r.isSuspended, r.now)
	r.Dispatch["e"] = 1
	r.decide()
	r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonPlacementEdited)
	for hold, state := range map[string]steps.State{"an early hold": early, "a foreign edit": r.State} {
		if a := state.Host("a"); !state.HoldsTemplate(a) || a.Fence == nil || a.Interrupted.IsZero() {
			t.Errorf("after %s, cluster a is %+v", hold, a)
		}
	}
}

// Kubernetes waits for the pods that it has replaced, and not for the ones below.
func TestAnUpdateEndsWhenALowerPodOfItsClusterFails(t *testing.T) {
	for name, c := range map[string]struct {
		failing []int
		open    bool
	}{
		"only the new pod is not ready":       {[]int{2}, true},
		"the next to restart has failed too":  {[]int{2, 1}, true},
		"a pod below the next one has failed": {[]int{2, 0}, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := running(t, v1alpha1.GateReported, counts{"a": 3, "b": 1, "c": 1})
			r.template, r.rules.MinAvailable = 2, 4
			r.apply()
			r.decide()
			r.clusters["a"].failing[2] = true
			r.run()
			for _, position := range c.failing {
				r.clusters["a"].failing[position] = true
			}
			r.run()
			if open := !r.State.Host("a").Updating.IsZero(); open != c.open {
				t.Errorf("cluster a is open: %t; it is %s: %s", open, r.Phase, r.Message)
			}
		})
	}
}

func TestARollbackReachesAStuckPodAboveAVacantOne(t *testing.T) {
	r := detailed(t, counts{"a": 3, "b": 2, "c": 2})
	r.loseInA(0)
	r.aim(counts{"a": 2, "b": 2, "c": 2, "d": 1})
	r.expectSteps("-a +d")
	r.template, r.broken = 2, 2
	r.expectSteps("^a")
	r.rules.MinAvailable = 7
	r.clusters["b"].failing[0] = true
	r.run()
	r.rules.MinAvailable, r.template = 0, 1
	clear(r.clusters["b"].failing)
	r.expectSteps("^a")
	r.expect(v1alpha1.PhaseStable, "")
}

func TestAClusterThatNeverSawItsOpeningIsSeenToBeClosed(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 1, "c": 1})
	r.template = 2
	r.apply()
	r.decide()
	// The template is taken back, which raises the generation and leaves the pod up to date.
	a := r.clusters["a"]
	a.generation++
	a.Status.Generation, a.Status.Updated, a.Status.Healthy, a.pods[0] = a.generation, 1, true, 2
	r.decide()
	r.expectSteps("^b ^c")
}

func TestAnEditOfTheCountIsNoCureForALostMajority(t *testing.T) {
	r := five(t, v1alpha1.GateReady)
	r.template, r.broken = 2, 2
	r.expectSteps("^a")
	for _, s := range r.clusters {
		s.failing[0], s.failing[1] = true, true
	}
	r.aim(counts{"a": 2, "b": 2, "c": 2, "d": 1})
	r.template = 3
	r.expectSteps("")
	r.now = r.now.Add(time.Minute)
	r.expectSteps("")
	r.template = 4
	r.expectSteps("^b ^c")
}

func TestNoPodIsCuredWhileAReadyLeaverMayGoAtAnyMoment(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	r.aim(counts{"b": 1, "c": 1})
	r.decide()
	held := r.reports
	r.template, r.clusters["c"].failing[0] = 2, true
	for _, wait := range []time.Duration{0, stepTimeout} {
		r.now = r.now.Add(wait)
		r.apply()
		// The application holds the removal up, since it would cost the majority.
		for i := range held {
			held[i].Epoch, held[i].Heartbeat, held[i].Reachable = r.State.Epoch, r.now, []int32{1, 11}
		}
		r.reports = held
		r.decide()
		if isOpen := !r.State.Host("c").Updating.IsZero(); isOpen != (wait > 0) {
			t.Errorf("after %s, cluster c is open: %t", wait, isOpen)
		}
	}
}

func TestThePodThatKubernetesMayNotReplaceBesideAVacantOneIsNamed(t *testing.T) {
	r := vacated(t)
	r.template = 2
	r.apply()
	r.decide()
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonWaitingForPods, "if none has restarted in a minute, delete pod zk-1")
}

func TestAPodThatMayHaveTheOldTemplateAboveAVacantOneIsNamed(t *testing.T) {
	r := vacated(t)
	r.template = 2
	r.run()
	isDoubt := func(warning string) bool { return strings.Contains(warning, "earlier template") }
	if slices.ContainsFunc(r.Warnings, isDoubt) {
		t.Errorf("the warnings are %q", r.Warnings)
	}
	// An edit of the count raises the generation too, and so what was seen of this template no longer holds.
	r.State.Host("a").Renewed--
	r.clusters["a"].pods[1] = 1
	r.run()
	r.expectWarning("a pod in cluster a has an earlier template")
}

func TestAPodThatIsKnownToHaveTheOldTemplateAboveAVacantOneIsUpdated(t *testing.T) {
	r := vacated(t)
	r.template = 2
	r.run()
	// Kubernetes makes a deleted pod again as it was before the last rollout that it saw finish.
	r.clusters["a"].pods[1] = 1
	r.expectSteps("^a")
	if pods := r.clusters["a"].pods; !slices.Equal(pods, []int64{2, 2}) {
		t.Errorf("the pods have the templates %v", pods)
	}
	r.expect(v1alpha1.PhaseStable, "")
}

func TestNoPodIsCuredWhileAnotherClusterRestartsReadyVoters(t *testing.T) {
	r := detailed(t, counts{"a": 3, "b": 1, "c": 3})
	r.template = 2
	r.apply()
	r.decide()
	r.clusters["a"].lagging, r.clusters["b"].failing[0] = true, true
	r.expectSteps("")
	r.clusters["a"].lagging = false
	if steps := r.run(); !strings.HasPrefix(steps, "^b") {
		t.Errorf("the steps are %q", steps)
	}
}

func TestAnOldPodAboveANewVacancyIsUpdated(t *testing.T) {
	r := detailed(t, counts{"a": 3, "b": 1, "c": 1})
	a := r.clusters["a"]
	r.loseInA(0)
	r.aim(counts{"a": 2, "b": 1, "c": 1})
	r.expectSteps("-a")
	r.template = 2
	r.run()
	a.pods[2] = 1
	r.expectSteps("^a")
	if !slices.Equal(a.pods, []int64{2, 2, 2}) {
		t.Errorf("the pods have the templates %v", a.pods)
	}
}

func TestATemplateWaitsForNewsOfAMemberThatHasJustFailed(t *testing.T) {
	r := running(t, v1alpha1.GateReported, counts{"a": 1, "b": 1, "c": 1})
	r.template = 2
	for _, step := range []func(){func() {}, func() { r.now = r.now.Add(14 * time.Second) }, func() { r.clusters["c"].failing[0] = true }} {
		step()
		r.apply()
		r.decideNow()
	}
	r.now = r.now.Add(time.Minute)
	r.run()
	if a, b := r.clusters["a"].pods[0], r.clusters["b"].pods[0]; a != 1 || b != 1 {
		t.Errorf("with c down, a and b have the templates %d and %d", a, b)
	}
}
