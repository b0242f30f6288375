package steps_test

import (
	"strings"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

func TestTheUserCanLetInATemplateThatWaitedWhenTheMajorityWent(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r := running(t, gate, counts{"a": 1, "b": 1, "c": 1})
		r.template, r.stepsPaused = 2, true
		r.run()
		r.broken, r.stepsPaused = 1, false
		r.run()
		if r.pass(stepTimeout - time.Second); r.Awaiting != "" {
			t.Fatalf("it asks already: %s", r.Message)
		}
		r.pass(time.Second)
		r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonNoMajority, "was waiting when the majority went")
		r.expectOpen("")
		// One answer does for all clusters, even where each step needs one.
		r.rules.Approval = v1alpha1.ApprovalStep
		r.approve()
		r.expect(v1alpha1.PhaseStable, "")
	})
}

func TestNoPodRestartsUnaskedWhileAnOrderToLeaveAwaitsAMajority(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r := running(t, gate, counts{"a": 1, "b": 1, "c": 1})
		r.clusters["c"].Ready = false
		r.aim(counts{"a": 1, "b": 1, "d": 1})
		r.apply()
		r.decide()
		r.setAllFailing(true)
		r.template = 2
		r.run()
		r.pass(time.Minute)
		r.expectOpen("")
		r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonNoMajority, "has been told to leave")
		r.approve()
		r.expectOpen("ab")
	})
}

func TestACureOfTheHighestPodDoesNotMoveDownWhenThatMemberLeaves(t *testing.T) {
	r := detailed(t, counts{"a": 3, "b": 1, "c": 1})
	r.pins, r.template, r.broken = true, 2, 2
	r.run()
	r.aim(counts{"a": 2, "b": 1, "c": 1})
	r.template = 3
	for range 10 {
		r.apply()
		if r.decide(); r.State.Members[2].State == v1alpha1.MemberLeaving {
			break
		}
	}
	r.expectOpen("")
	r.setAllFailing(true)
	r.apply()
	r.decide()
	r.expectOpen("")
}

func TestACorrectionReachesAPodThatStuckAfterTheHubsBackup(t *testing.T) {
	for name, correction := range map[string]int64{"a new template": 3, "a rollback": 1} {
		t.Run(name, func(t *testing.T) {
			r := detailed(t, counts{"a": 3})
			backup := r.State
			r.template, r.broken = 2, 2
			r.expectSteps("^a")
			r.State, r.clusters["a"].Suspended, r.now = backup, true, r.now.Add(time.Second)
			r.run()
			r.clusters["a"].Suspended, r.template = false, correction
			r.run()
			r.expectTemplatesInA(correction, correction, correction)
		})
	}
}

func TestARollbackReachesAForgottenStuckPodAboveAThirdRevision(t *testing.T) {
	r := detailed(t, counts{"a": 2, "b": 1})
	a := r.clusters["a"]
	a.pods, a.Suspended, r.template, r.broken = []int64{2, 3}, true, 3, 3
	r.run()
	a.Suspended, r.template = false, 2
	r.run()
	r.expectTemplatesInA(2, 2)
}

func TestCountsAloneGiveARestartedPodTimeThoughNoneIsReady(t *testing.T) {
	r := five(t, v1alpha1.GateReady)
	host, a := r.State.Host("a"), r.clusters["a"]
	host.Uniform, host.Interrupted, host.Tried = 0, r.now, steps.Attempt{Template: 1, Updated: 1}
	r.template, a.failing[0], a.terminating[1] = 2, true, true
	r.apply()
	r.decide()
	r.expectOpen("")
}

func TestCountsAloneAskWhichOfTwoPodsCameBack(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 2, "b": 1})
	a := r.clusters["a"]
	host := r.State.Host("a")
	host.Uniform, host.Interrupted, host.Tried = 0, r.now, steps.Attempt{Template: 2, Updated: 1}
	r.template, a.pods[1], a.failing[0], a.failing[1] = 3, 2, true, true
	r.run()
	a.failing[1] = false
	r.pass(time.Minute)
	r.expectTemplatesInA(1, 2)
	r.pass(stepTimeout)
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonAwaitingApproval, "If pod zk-1 is not ready")
}

func TestCountsAloneAskWhereAPodWasDownBeforeTheUpdate(t *testing.T) {
	r := five(t, v1alpha1.GateReady)
	a := r.clusters["a"]
	a.failing[0] = true
	r.openA()
	r.clusters["c"].failing[0] = true
	r.run()
	r.expectOpen("")
	a.pods[1], a.lagging = 2, false
	r.run()
	r.template = 3
	r.run()
	r.pass(time.Minute)
	r.expectTemplatesInA(1, 2)
}

func TestCountsAloneDoNotRestartAHighestPodThatIsBackAboveAStuckOne(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 3})
	a := r.clusters["a"]
	r.template = 2
	r.apply()
	r.decide()
	a.failing[1] = true
	r.run()
	r.rules.MinAvailable, a.failing[0] = 2, true
	r.run()
	r.expectOpen("")
	a.pods[2], a.failing[0] = 1, false
	r.run()
	r.template = 3
	r.run()
	r.pass(time.Minute)
	r.expectTemplatesInA(1, 2, 1)
}

func TestACureWithoutAMajorityGetsPastALostMembersPod(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 2, "b": 1})
	r.State.Host("a").Surplus, r.State.Host("a").Used, r.Dispatch["a"] = 1, 3, 3
	r.broken = 1
	r.run()
	r.template = 2
	r.run()
	r.pass(time.Minute)
	r.expect(v1alpha1.PhaseStable, "")
}

func TestATemplateReachesAVacantPodThatAJoinerIsStuckIn(t *testing.T) {
	r := detailed(t, counts{"a": 3, "b": 2, "c": 2})
	a := r.clusters["a"]
	r.loseInA(0, 1)
	r.aim(counts{"a": 1, "b": 2, "c": 2})
	r.expectSteps("-a -a")
	r.template = 2
	r.run()
	a.pods[1], a.failing[1], r.broken = 1, false, 1
	r.aim(counts{"a": 2, "b": 2, "c": 2})
	r.run()
	r.pass(30 * time.Second)
	if r.expect(v1alpha1.PhaseStable, ""); !strings.HasPrefix(r.members(), "2=zk-1.a 3=zk-2.a") {
		t.Errorf("the members are %s", r.members())
	}
}

func TestAnUpdatedVacantPodDoesNotPassForTheMemberAboveIt(t *testing.T) {
	r := vacated(t)
	r.template = 2
	r.run()
	a := r.clusters["a"]
	r.template, a.pods[0] = 3, 3
	r.apply()
	r.decide()
	r.decide()
	r.expectOpen("a")
	// The opening shows beside the old counts.
	a.Status.Generation++
	r.decide()
	r.expectOpen("a")
	r.run()
	r.pass(steps.NewsDelay)
	r.expectTemplatesInA(3, 3)
	r.expect(v1alpha1.PhaseStable, "")
}

func TestAStalledJoinerLeavesOnlyOnceItsClusterIsClosed(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	a := r.clusters["a"]
	a.failing[1] = true
	r.aim(counts{"a": 2, "b": 1, "c": 1})
	r.expectSteps("+a")
	a.failing[0], r.template = true, 2
	r.run()
	r.expectOpen("a")
	a.failing[0] = false
	r.run()
	r.now = r.now.Add(stepTimeout)
	r.apply()
	r.decide()
	if joiner := r.State.Members[1]; joiner.State != v1alpha1.MemberJoining {
		t.Fatalf("the joiner is %s beside a restart", joiner.State)
	}
	if begun := r.run(); !strings.HasPrefix(begun, "-a") {
		t.Errorf("the steps are %q", begun)
	}
}

func TestALeaverThatTheMajorityNeedsGetsTheCure(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1})
	r.aim(counts{"b": 1})
	r.decide()
	r.broken, r.template = 1, 2
	r.run()
	r.pass(time.Minute)
	r.approve()
	r.expect(v1alpha1.PhaseStable, "")
}

func TestAJoinerWithoutAPodKeepsNoTemplateFromTheMembersBelow(t *testing.T) {
	r := detailed(t, counts{"a": 3, "b": 1})
	r.template, r.clusters["a"].failing[0] = 2, true
	r.State.Host("a").Interrupted, r.State.Host("a").Uniform = r.now.Add(-stepTimeout), 0
	r.aim(counts{"a": 4, "b": 1})
	r.apply()
	r.decide()
	r.expectOpen("")
}

func TestAnEditIsNoProofThatAnOpeningWasTakenBack(t *testing.T) {
	r := running(t, v1alpha1.GateReported, counts{"a": 1, "b": 1, "c": 1})
	r.openA()
	r.clusters["b"].failing[0] = true
	r.run()
	a := r.clusters["a"]
	a.Delivered, a.Status.Generation = false, a.Status.Generation+2
	if r.decide(); !r.State.Host("a").Updating.IsZero() || r.State.Host("a").Fence == nil {
		t.Errorf("the host is %+v", r.State.Host("a"))
	}
}

func TestACorrectionGetsItsTimeInAClusterThatIsToBeEmptied(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	r.pins, r.template, r.broken = true, 2, 2
	r.expectSteps("^a")
	r.aim(counts{"b": 1, "c": 1, "d": 1})
	r.template, r.now = 3, r.now.Add(stepTimeout)
	r.apply()
	r.decide()
	r.apply()
	r.expectTemplatesInA(3)
}

func TestACureEndsOnceAPodIsReadyThoughNoReportSaysSo(t *testing.T) {
	r := detailed(t, counts{"a": 2, "b": 1, "c": 1, "d": 1})
	a := r.clusters["a"]
	r.template, a.failing[0], a.failing[1] = 2, true, true
	r.expectSteps("^a")
	a.Status.Ready, r.clusters["b"].Status.Ready, r.clusters["c"].Status.Ready = 1, 0, 0
	r.decide()
	r.expectOpen("")
}

func TestAReadyPodThatAReportMissesIsNotCured(t *testing.T) {
	r := detailed(t, counts{"a": 2, "b": 1})
	r.pins, r.template, r.broken = true, 2, 2
	r.run()
	r.template = 3
	r.apply()
	r.decide()
	r.apply()
	for i := range r.reports {
		r.reports[i].Reachable = []int32{11}
	}
	r.decide()
	r.expectOpen("")
}

func TestCountsAskAboutAPodThatStuckBeforeItsClusterWasClosed(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 2, "b": 1})
	r.State.Host("a").Uniform, r.clusters["a"].pods[1], r.broken, r.template = 0, 2, 2, 3
	r.pass(stepTimeout)
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonAwaitingApproval, "If pod zk-1 is not ready")
	r.approve()
	r.expectTemplatesInA(3, 3)
}

func TestAClusterIsNotTakenForClosedWhileItsWorkMayStillOpen(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 1, "c": 1})
	r.template = 2
	for range 2 {
		r.apply()
		r.decide()
	}
	a := r.clusters["a"]
	a.Delivered, a.Status.Generation = false, a.Status.Generation+1
	if r.decide(); r.State.Host("a").Uniform != 0 {
		t.Errorf("the host is %+v", r.State.Host("a"))
	}
}

func TestACureOfAJoinerEndsOnceItsPodIsReady(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 1, "c": 1})
	d := r.clusters["d"]
	d.failing[0] = true
	r.aim(counts{"a": 1, "b": 1, "c": 1, "d": 1})
	r.run()
	r.template = 2
	r.apply()
	r.decide()
	r.expectOpen("d")
	d.Status.Ready, r.clusters["a"].Ready = 1, false
	r.decide()
	r.expectOpen("")
}

func TestAnOvertakenUpdateFinishesAfterAllItsPodsWereDown(t *testing.T) {
	r, a := pinned(t, v1alpha1.GateReported)
	a.failing[1] = true
	r.run()
	r.template = 3
	r.run()
	a.failing[0], a.failing[2] = true, true
	r.run()
	clear(a.failing)
	r.run()
	r.expectTemplatesInA(3, 3, 3)
}

func TestEqualCountsBesideAVacancyCanShowAnOldMember(t *testing.T) {
	r := detailed(t, counts{"a": 4, "b": 1})
	a := r.clusters["a"]
	r.loseInA(1)
	r.aim(counts{"a": 3, "b": 1})
	r.expectSteps("-a")
	r.template = 2
	r.run()
	a.pods[3] = 1
	r.run()
	r.expectTemplatesInA(1, 2, 2, 2)
}

// The first release did not record that a host's pods are alike.
func TestADeletedPodIsNotTakenForAStuckOneAfterAnUpgrade(t *testing.T) {
	r := running(t, v1alpha1.GateReported, counts{"a": 2, "b": 1})
	r.State.Host("a").Uniform, r.template, r.clusters["a"].terminating[0] = 0, 2, true
	r.apply()
	r.reports = nil
	r.decide()
	r.expectOpen("")

	r = detailed(t, counts{"a": 2, "b": 1})
	r.State.Host("a").Uniform, r.clusters["a"].terminating[1] = 0, true
	r.expectSteps("")
}

func TestAnEditIsNoProofThatAnOpeningHasArrived(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 1, "c": 1})
	r.openA()
	a := r.clusters["a"]
	a.Delivered, a.Status.Generation = false, a.Status.Generation+1
	r.decide()
	r.clusters["c"].Ready, r.cause = false, steps.CauseRepair
	r.aim(counts{"a": 1, "b": 1, "d": 1})
	r.expectSteps("")
}

func TestCountsAloneCureNoPodThatAnUpdateWasNeverSeenToReach(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 3})
	r.State.Host("a").Uniform, r.State.Host("a").Interrupted = 0, r.now
	r.template, r.clusters["a"].terminating[0] = 2, true
	r.run()
	r.pass(time.Minute)
	r.expectTemplatesInA(1, 1, 1)
}

func TestNoPodIsCuredAsTheMajorityReturns(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r := running(t, gate, counts{"a": 1, "b": 1, "c": 1})
		r.setAllFailing(true)
		r.template = 2
		r.run()
		r.clusters["a"].failing[0], r.clusters["b"].failing[0] = false, false
		r.apply()
		r.decideNow()
		r.expectOpen("")
		r.pass(steps.NewsDelay)
		r.expectOpen("c")
	})
}

func TestAnOrderToLeaveGetsItsTimeFromTheMajoritysReturn(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	reports := r.reports
	r.aim(counts{"b": 1, "c": 1})
	r.decide()
	r.setAllFailing(true)
	r.template = 2
	r.run()
	r.pass(stepTimeout)
	r.reports, r.clusters["a"].Status.Ready, r.clusters["b"].Status.Ready = reports, 1, 1
	for range 2 {
		for i := range reports {
			reports[i].Heartbeat, reports[i].Reachable = r.now, []int32{1, 11}
		}
		r.decide()
		r.now = r.now.Add(time.Minute)
	}
	r.expectOpen("")
}
