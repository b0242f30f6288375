package steps_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// openA opens cluster a to a new template, which has yet to arrive.
func (r *rig) openA() {
	r.t.Helper()
	r.template = 2
	r.apply()
	r.decide()
	r.clusters["a"].lagging = true
	r.expectOpen("a")
}

func (r *rig) expectOpen(want string) {
	r.t.Helper()
	if open := r.openHosts(); open != want {
		r.t.Fatalf("the open clusters are %q, want %q; it is %s %s: %s", open, want, r.Phase, r.Reason, r.Message)
	}
}

func TestAPodThatWasDownBeforeTheUpdateIsNotTakenForItsRestart(t *testing.T) {
	r := five(t, v1alpha1.GateReady)
	r.clusters["a"].failing[0] = true
	r.openA()
	r.clusters["c"].failing[0] = true
	r.apply()
	r.decide()
	r.expectOpen("")
}

func TestADeletedLowerPodIsNotTakenForTheUpdatesRestart(t *testing.T) {
	r := detailed(t, counts{"a": 3, "b": 2})
	a := r.clusters["a"]
	r.pins, r.template, r.rules.MinAvailable = true, 2, 4
	r.apply()
	r.decide()
	r.expectOpen("a")
	a.failing[2], a.failing[0], a.pods[0] = true, true, 2
	r.apply()
	r.decide()
	r.expectOpen("")
}

func TestAnUpdateEndsWhenItsOwnMembersAreCutOff(t *testing.T) {
	r := detailed(t, counts{"a": 2, "b": 2, "c": 1, "d": 1})
	r.template, r.broken = 2, 2
	r.expectSteps("^a")
	r.cut = [][2]int32{{1, 11}, {1, 12}, {1, 31}, {31, 11}, {31, 12}}
	r.run()
	r.expectOpen("")
}

func TestAnUpdateEndsBesideALostMemberThatMayStillVote(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 1, "c": 1, "d": 1})
	r.openA()
	r.clusters["d"].Ready, r.cause = false, steps.CauseRepair
	r.aim(counts{"a": 1, "b": 1, "c": 1, "e": 1})
	r.decide()
	r.expectOpen("")
}

func TestTheShieldOutlastsAReportFromBeforeTheRestart(t *testing.T) {
	r := detailed(t, counts{"a": 2, "b": 2})
	before, a := r.reports, r.clusters["a"]
	r.template = 2
	r.apply()
	r.decide()
	a.failing[0] = true
	r.run()
	r.template = 3
	r.apply()
	for i := range before {
		before[i].Heartbeat = r.now
	}
	r.reports = before
	if r.decide(); !r.State.HoldsTemplate(r.State.Host("a")) {
		t.Error("the second template can reach the highest pod, while the lowest is down")
	}
}

func TestAnOldPodThatJoinedAboveALaterVacancyIsUpdated(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1, "d": 1})
	a := r.clusters["a"]
	r.template, a.failing[0] = 2, true
	for _, name := range []string{"a", "b", "c", "d"} {
		r.State.Host(name).Uniform, r.clusters[name].pods[0] = 0, 2
	}
	r.run()
	// zk-1 has joined in the closed cluster, and zk-0 has been lost.
	member := &r.State.Members[0]
	member.ID, member.Name, member.Address, r.voters[0] = 2, "zk-1", "zk-1.a", 2
	r.Dispatch["a"], r.State.Host("a").Used, a.pods = 2, 2, []int64{2, 1}
	if r.run(); !slices.Equal(a.pods, []int64{2, 2}) {
		t.Errorf("the pods have the templates %v; it is %s %s: %s", a.pods, r.Phase, r.Reason, r.Message)
	}
}

func TestAHalfUpdatedClusterThatTheOthersWaitForGoesFirst(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 3, "b": 1, "c": 3})
	r.template, r.broken = 3, 2
	r.State.Host("c").Uniform, r.clusters["c"].pods = 0, []int64{1, 2, 3}
	r.expectSteps("^c ^a ^b")
}

func TestACureBesideALeaverIsNotOpenedAndClosedWithoutEnd(t *testing.T) {
	r := detailed(t, counts{"a": 2, "c": 1})
	r.aim(counts{"c": 1})
	r.decide()
	r.setAllFailing(true)
	r.template = 2
	r.run()
	r.pass(time.Minute)
	r.approve()
	r.expectOpen("ac")
}

func TestNoFailoverRestsOnCountsFromBeforeAnUpdate(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r := running(t, gate, counts{"a": 1, "b": 1, "c": 1})
		r.openA()
		r.clusters["c"].Ready, r.cause = false, steps.CauseRepair
		r.aim(counts{"a": 1, "b": 1, "d": 1})
		r.expectSteps("")
		r.clusters["a"].lagging = false
		if steps := r.run(); !strings.HasPrefix(steps, "-c") {
			t.Errorf("the steps are %q", steps)
		}
	})
}

func TestNoClusterOpensBesideOneThatWasOpenWhenTheHubLostIt(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	r.openA()
	r.clusters["a"].Ready = false
	r.reports, r.now = r.reports[1:], r.now.Add(time.Second)
	for range 3 {
		for i := range r.reports {
			r.reports[i].Heartbeat = r.now
		}
		r.decide()
		r.expectOpen("")
		r.now = r.now.Add(time.Second)
	}
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonWaitingForPods, "cluster a to show its last change")

	r.now = r.now.Add(stepTimeout)
	for i := range r.reports {
		r.reports[i].Heartbeat = r.now
	}
	r.decide()
	r.expectOpen("b")
}

func TestAReadyPodIsNotLeftOpenBesideACureThatIsAboutToGoOn(t *testing.T) {
	r := detailed(t, counts{"a": 2, "b": 2, "c": 1})
	r.setAllFailing(true)
	r.template = 2
	r.run()
	r.pass(time.Minute)
	r.expectOpen("abc")
	// The ensemble is recovered from zk-10, which has the old template.
	r.clusters["b"].failing[0] = false
	r.apply()
	for i := range r.reports {
		r.reports[i].Voters, r.reports[i].Reachable, r.reports[i].QuorumRead = []int32{11}, []int32{11}, true
	}
	r.decide()
	r.expectOpen("ac")
}

func TestAnOpeningThatShowsBesideOldCountsAccountsForNoPod(t *testing.T) {
	r := five(t, v1alpha1.GateReady)
	r.rules.MinAvailable = 4
	r.openA()
	a := r.clusters["a"].Status
	a.Generation, a.Ready = a.Generation+1, a.Ready-1
	r.decide()
	r.expectOpen("")
}

func TestNoStepWaitsForTheGenerationOfACopyThatIsGone(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 1, "c": 1})
	r.State.Hosts = append(r.State.Hosts, steps.Host{Name: "d", Block: 3, Fence: &steps.Fence{Generation: 9, Since: r.now}})
	r.Dispatch["d"] = 0
	r.aim(counts{"a": 2, "b": 1, "c": 1})
	r.expectSteps("+a")
}
