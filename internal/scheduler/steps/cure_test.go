package steps_test

import (
	"strings"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

func (r *rig) setAllFailing(failing bool) {
	for _, s := range r.clusters {
		s.failing[0], s.failing[1] = failing, failing
	}
}

func (r *rig) openHosts() (open string) {
	for _, host := range r.State.Hosts {
		if !host.Updating.IsZero() {
			open += host.Name
		}
	}
	return open
}

func TestATemplateIsNoCureForAMomentWithoutAMajority(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r := five(t, gate)
		r.setAllFailing(true)
		r.template = 2
		r.expectSteps("")
		if wait := r.Wake.Sub(r.now); wait != 30*time.Second {
			t.Errorf("the planner looks again in %s", wait)
		}
		r.now = r.now.Add(29 * time.Second)
		r.expectSteps("")
		r.now = r.now.Add(time.Second)
		r.expectSteps("^a ^b ^c")
	})
}

func TestNoClusterStaysOpenWhenTheMajorityReturnsBeforeItsCure(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1, "d": 1, "e": 1})
	reports := r.reports
	r.setAllFailing(true)
	r.template = 2
	r.run()
	r.now = r.now.Add(time.Minute)
	r.decide()
	if open := r.openHosts(); open != "abcde" {
		t.Fatalf("the open clusters are %q", open)
	}
	for i := range reports {
		reports[i].Heartbeat, r.clusters[reports[i].Cluster].Status.Ready = r.now, 1
	}
	r.reports = reports
	r.decide()
	if open := r.openHosts(); open != "" {
		t.Errorf("the open clusters are %q", open)
	}
}

func TestTwoClustersThatAreHalfCuredDoNotWaitForEachOther(t *testing.T) {
	r := five(t, v1alpha1.GateReady)
	r.template, r.broken = 2, 1
	for _, name := range []string{"a", "b"} {
		r.State.Host(name).Uniform, r.clusters[name].pods = 0, []int64{1, 2}
	}
	r.clusters["c"].pods = []int64{2}
	r.run()
	r.pass(stepTimeout)
	r.approved = r.Awaiting
	r.run()
	r.expect(v1alpha1.PhaseStable, "")
}

// The pod on top has a bad template. Once it has gone, Kubernetes would restart the one below, which the majority needs.
func TestNoCureBelowALeaver(t *testing.T) {
	r := detailed(t, counts{"a": 2, "b": 2, "c": 1})
	r.aim(counts{"a": 1, "b": 2, "c": 1})
	r.clusters["a"].failing[1], r.clusters["b"].failing[0] = true, true
	r.apply()
	r.decide()
	reports := r.reports
	r.template, r.State.Host("a").Interrupted = 2, r.now
	r.apply()
	r.reports = reports
	r.decide()
	if open := r.openHosts(); open != "" || len(r.State.Underway) != 1 {
		t.Errorf("the open clusters are %q, beside the steps %v", open, r.State.Underway)
	}
}

func TestAnOpenClusterIsClosedWhenItsUnreadyTopMemberLeaves(t *testing.T) {
	r := five(t, v1alpha1.GateReady)
	r.template, r.broken = 2, 2
	r.expectSteps("^a")
	r.clusters["a"].Stranded, r.cause = 1, steps.CauseRepair
	r.aim(counts{"a": 1, "b": 2, "c": 2})
	r.decide()
	if open := r.openHosts(); open != "" || r.State.Members[1].State != v1alpha1.MemberLeaving {
		t.Errorf("the open clusters are %q, and the members %v", open, r.State.Members)
	}
}

func TestNoCureBesideAClusterWhoseOpeningMayStillArrive(t *testing.T) {
	r := five(t, v1alpha1.GateReady)
	r.template = 2
	r.apply()
	r.decide()
	r.clusters["a"].lagging, r.clusters["b"].failing[0], r.clusters["b"].failing[1] = true, true, true
	r.expectSteps("")
	if open := r.openHosts(); open != "" {
		t.Errorf("the open clusters are %q", open)
	}
}

func TestARollbackReachesAStuckTopPodAboveOneThatHasItsTemplate(t *testing.T) {
	r := detailed(t, counts{"a": 4, "b": 1})
	a := r.State.Host("a")
	r.template, r.broken, a.Uniform, a.Interrupted = 2, 3, 0, r.now
	r.clusters["a"].pods, r.clusters["b"].pods = []int64{1, 3, 2, 3}, []int64{2}
	r.expectSteps("")
	r.now = r.now.Add(stepTimeout)
	r.expectSteps("^a")
	r.expect(v1alpha1.PhaseStable, "")
}

func TestNoClusterTakesItsTurnBesideACureThatHasJustBegun(t *testing.T) {
	r := five(t, v1alpha1.GateReady)
	r.template, r.clusters["a"].failing[0] = 2, true
	r.State.Host("a").Interrupted = r.now
	r.apply()
	r.decide()
	if open := r.openHosts(); open != "a" {
		t.Errorf("the open clusters are %q", open)
	}
}

func TestACureReachesOnlyTheStuckPodWhileNoMemberIsSpare(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r := five(t, gate)
		r.rules.MinAvailable, r.template, r.broken = 4, 2, 2
		r.expectSteps("^a")
		r.clusters["c"].failing[0] = true
		r.expectSteps("")
		r.template, r.now = 3, r.now.Add(30*time.Second)
		r.expectSteps("^a ^c")
		if pods := r.clusters["a"].pods; pods[0] != 1 || pods[1] != 3 {
			t.Errorf("the pods in a have the templates %v, want the correction only in the highest", pods)
		}
		clear(r.clusters["c"].failing)
		r.expectSteps("^a ^b")
		r.expect(v1alpha1.PhaseStable, "")
	})
}

func TestNoCureOfATopPodThatTheLastUpdateGotPast(t *testing.T) {
	r, a := stuckBelow(t, v1alpha1.GateReady, counts{"a": 2, "b": 2, "c": 1})
	r.clusters["a"].Ready = false
	r.run()
	r.clusters["a"].Ready, r.clusters["c"].failing[0] = true, true
	r.template = 3
	if r.run(); a.pods[1] != 2 {
		t.Errorf("the pods in a have the templates %v, so the ready one was restarted with no member spare", a.pods)
	}
}

func TestNoCureOfATopPodThatAnUpdateGotPastOutOfSight(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 3})
	a := r.clusters["a"]
	r.template = 2
	r.apply()
	r.decide()
	a.failing[2] = true
	r.run()
	a.Ready = false
	r.run()
	a.Ready, a.pods[1], a.failing[1], a.failing[2], r.template = true, 2, true, false, 3
	r.run()
	r.pass(time.Minute)
	r.expectTemplatesInA(1, 2, 2)
	r.pass(stepTimeout)
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonAwaitingApproval, "If pod zk-2 is not ready")
}

func TestARollbackCuresALowerPodThatComesBackWithABadTemplate(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r := running(t, gate, counts{"a": 2, "b": 1})
		r.pins, r.template, r.broken = true, 3, 9
		a := r.clusters["a"]
		a.current, a.pods[0], r.State.Host("a").Uniform = 9, 9, 0
		r.run()
		r.pass(stepTimeout)
		r.expectTemplatesInA(9, 1)
		if gate == v1alpha1.GateReported {
			r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonNoSpareMember, "roll the template back")
		}
		// The rig takes each generation for a new revision, so this is how a rollback looks.
		r.template, a.pods[1] = 4, 4
		r.run()
		r.pass(stepTimeout)
		r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonAwaitingApproval, "If none is, replacing those pods")
		r.approve()
		r.expectTemplatesInA(4, 4)
		r.expect(v1alpha1.PhaseStable, "")
	})
}

func TestNoRollbackIsAdvisedForAnotherClustersOutage(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	r.clusters["c"].Ready, r.clusters["c"].failing[0] = false, true
	r.run()
	r.template = 2
	r.run()
	if r.Reason != v1alpha1.ReasonNoSpareMember || strings.Contains(r.Message, "roll the template back") {
		t.Errorf("%s: %s", r.Reason, r.Message)
	}
}

func TestARollbackIsAdvisedOnlyForALowerPod(t *testing.T) {
	for _, c := range []struct {
		cluster string
		down    int
		advised bool
	}{{"a", 0, true}, {"b", 0, true}, {"a", 1, false}, {"b", 1, false}} {
		members := counts{"a": 1, "b": 1}
		members[c.cluster] = 2
		r := detailed(t, members)
		r.clusters[c.cluster].failing[c.down] = true
		r.run()
		r.template = 2
		r.run()
		if strings.Contains(r.Message, "cluster "+c.cluster+" sticks again, roll the template back") != c.advised {
			t.Errorf("%+v: %s: %s", c, r.Reason, r.Message)
		}
	}
}

func TestARollbackIsAdvisedForEachClusterThatMayLackALowerPod(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 2, "c": 2})
	r.clusters["b"].failing[1], r.clusters["c"].failing[0] = true, true
	r.run()
	r.template = 2
	r.run()
	if !strings.Contains(r.Message, "a lower pod in cluster b or c sticks again") {
		t.Errorf("%s: %s", r.Reason, r.Message)
	}
}

func TestACureEndsWhenAnOldPodComesBackByItself(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r := five(t, gate)
		r.rules.MinAvailable, r.template = 4, 2
		a := r.State.Host("a")
		a.Uniform, a.Updating, a.Repairs = 0, r.now, 2
		r.clusters["c"].failing[0], r.clusters["a"].lagging = true, true
		status := r.clusters["a"].Status
		status.TemplateGeneration, status.Updated, status.Current, status.Healthy = 2, 1, 1, false
		r.apply()
		if r.decide(); strings.Contains(r.openHosts(), "a") {
			t.Errorf("the open clusters are %q", r.openHosts())
		}
	})
}

func TestARollbackReachesTwoClustersThatAreStuckOnTop(t *testing.T) {
	r := detailed(t, counts{"a": 2, "c": 3})
	r.template, r.broken = 2, 2
	for _, name := range []string{"a", "c"} {
		host, pods := r.State.Host(name), r.clusters[name].pods
		host.Uniform, host.Interrupted, pods[len(pods)-1] = 0, r.now, 2
	}
	r.run()
	// The rig numbers a template by its generation, so a rollback gives the old pods the new number.
	r.template = 3
	r.clusters["a"].pods, r.clusters["c"].pods = []int64{3, 2}, []int64{3, 3, 2}
	r.clusters["a"].current, r.clusters["c"].current = 3, 3
	r.run()
	r.expect(v1alpha1.PhaseStable, "")
}

func TestACorrectionReachesAPodThatBrokeJustAfterItsUpdate(t *testing.T) {
	r := running(t, v1alpha1.GateReported, counts{"a": 2, "b": 1})
	a := r.State.Host("a")
	a.Uniform, a.Tried, r.clusters["a"].pods[1] = 0, steps.Attempt{Template: 1, Updated: 2}, 2
	r.template, r.broken = 3, 2
	r.run()
	r.expect(v1alpha1.PhaseStable, "")
}

func TestAClusterThatIsToBeEmptiedStillGetsACorrection(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	r.clusters["c"].failing[0], r.template, r.broken = true, 2, 2
	r.expectSteps("^c")
	clear(r.clusters["c"].failing)
	r.aim(counts{"a": 1})
	r.pass(stepTimeout)
	r.template = 3
	r.run()
	r.expect(v1alpha1.PhaseStable, "")
}

// halfUpdated has a's highest pod on the new template and its lowest on the old, one of them unready, and no member spare.
func halfUpdated(t *testing.T, gate v1alpha1.Gate, unready int) *rig {
	r := five(t, gate)
	r.rules.MinAvailable, r.template = 4, 2
	r.State.Host("a").Uniform, r.State.Host("a").Interrupted = 0, r.now
	r.clusters["a"].pods[1], r.clusters["a"].failing[unready] = 2, true
	r.clusters["c"].pods[0], r.clusters["c"].failing[0] = 2, true
	r.run()
	r.pass(stepTimeout)
	return r
}

func TestNobodyIsAskedAboutAnOldPodThatAReportReaches(t *testing.T) {
	if r := halfUpdated(t, v1alpha1.GateReported, 1); r.Awaiting != "" {
		t.Errorf("it asks: %s", r.Message)
	}
}

func TestAHoldHidesNoQuestion(t *testing.T) {
	r := halfUpdated(t, v1alpha1.GateReady, 1)
	r.refusal = &framework.Refusal{Reason: v1alpha1.ReasonInsufficientRoom, Message: "too few fit"}
	r.run()
	r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonInsufficientRoom, "too few fit. Meanwhile, in cluster a, 1 of 2 pods have the new template")
}

func TestNoCureWhileAnOrderToLeaveIsOnItsWay(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 1, "c": 1})
	r.aim(counts{"a": 1, "b": 1})
	r.decide()
	r.clusters["b"].failing[0] = true
	r.run()
	r.template, r.now = 2, r.now.Add(time.Minute)
	r.expectSteps("")
}

func TestACureThatWasShieldedGoesOnToTheLowerPods(t *testing.T) {
	r := running(t, v1alpha1.GateReported, counts{"a": 3, "b": 2})
	a := r.State.Host("a")
	a.Uniform, a.Updating, a.Repairs, a.ShieldedFor = 0, r.now, 1, 2
	r.template, r.clusters["a"].pods = 2, []int64{1, 2, 2}
	r.run()
	r.expect(v1alpha1.PhaseStable, "")
}

func TestADeletedPodIsNotTakenForOneThatIsStuckOnTop(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 2, "b": 1})
	r.State.Host("a").Uniform, r.template, r.clusters["a"].terminating[0] = 0, 2, true
	r.State.Host("a").Tried = steps.Attempt{Template: 1, Updated: 2}
	r.expectSteps("")
}

func TestACureOfTheTopPodThatCountsLeaveInDoubtAsksFirst(t *testing.T) {
	for _, approval := range []v1alpha1.Approval{v1alpha1.ApprovalNone, v1alpha1.ApprovalStep} {
		r := running(t, v1alpha1.GateReady, counts{"a": 3})
		a := r.State.Host("a")
		a.Uniform, a.Interrupted, a.Tried = 0, r.now, steps.Attempt{Template: 2, Updated: 2}
		r.rules.Approval, r.template, r.broken, r.clusters["a"].pods[2] = approval, 3, 2, 2
		r.run()
		r.pass(stepTimeout)
		r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonAwaitingApproval, "If pod zk-2 is not ready")
		r.expectTemplatesInA(1, 1, 2)
		r.approved = r.Awaiting
		r.run()
		r.expectTemplatesInA(3, 3, 3)
	}
}
