package steps_test

import (
	"slices"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

func TestAMovesStalledJoinerStaysUntilTheMoveIsTakenBack(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 2, "b": 1})
	r.rules.MinAvailable, r.clusters["b"].failing[1] = 3, true
	r.aim(counts{"a": 1, "b": 2})
	r.expectSteps("+b")
	r.now = r.now.Add(stepTimeout)
	r.expectSteps("")
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonStepStalled, "it may have joined")
	r.aim(counts{"a": 2, "b": 1})
	r.expectSteps("-b")
	r.expect(v1alpha1.PhaseStable, "")
}

// joined has a joiner in d that a report lists as a voter, and whose pod the status calls not ready.
func joined(t *testing.T) *rig {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	r.clusters["d"].failing[0] = true
	r.aim(counts{"a": 1, "b": 1, "c": 1, "d": 1})
	r.expectSteps("+d")
	r.clusters["d"].lagging = true
	clear(r.clusters["d"].failing)
	return r
}

func (r *rig) expectLastMember(want v1alpha1.MemberState) {
	r.t.Helper()
	if last := r.State.Members[len(r.State.Members)-1]; last.State != want {
		r.t.Fatalf("%s is %s, want %s; it is %s %s: %s", last.Name, last.State, want, r.Phase, r.Reason, r.Message)
	}
}

func TestAJoinerThatVotesIsNotTakenOutForALateOrder(t *testing.T) {
	r := joined(t)
	r.now = r.now.Add(stepTimeout)
	r.apply()
	for i := range r.reports {
		r.reports[i].Epoch--
	}
	r.decide()
	r.expectLastMember(v1alpha1.MemberJoining)
}

func TestAClusterInWhichAJoinerFoundNoNodeGetsNoOtherAtOnce(t *testing.T) {
	r := running(t, v1alpha1.GateReported, counts{"a": 1, "b": 1, "c": 1})
	r.clusters["d"].failing[0] = true
	r.aim(counts{"a": 1, "b": 1, "d": 1})
	r.expectSteps("+d")
	r.clusters["d"].Stranded, r.cause = 1, steps.CauseRepair
	r.aim(counts{"a": 1, "b": 1, "c": 1})
	r.expectSteps("-d")
	if _, barred := r.position().BarredUntil("d"); !barred {
		t.Error("cluster d may get another member")
	}
}

func TestThePodOfAJoinerThatMayVoteOutlastsTheOrder(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 1, "c": 1})
	r.clusters["c"].failing[1] = true
	r.aim(counts{"a": 1, "b": 1, "c": 2})
	r.expectSteps("+c")
	r.clusters["c"].Ready, r.cause = false, steps.CauseRepair
	r.aim(counts{"a": 2, "b": 2})
	r.decide()
	r.expectLastMember(v1alpha1.MemberLeaving)
	r.expectDispatch(counts{"a": 1, "b": 1, "c": 2})
}

func TestAFounderThatStartOrderHoldsBackStartsWhenTheOthersLoseTheirMajority(t *testing.T) {
	r := newRig(t, v1alpha1.GateReady)
	r.rules.StartOrder, r.clusters["b"].failing[2] = []string{"b", "c"}, true
	r.aim(counts{"b": 4, "c": 1})
	r.run()
	r.pass(time.Minute)
	r.expectDispatch(counts{"b": 4, "c": 0})
	r.clusters["b"].failing[0] = true
	r.run()
	r.expectDispatch(counts{"b": 4, "c": 1})
}

func TestNoMemberJoinsInAPodThatAnEarlierCountHasYetToDelete(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	a := r.clusters["a"]
	a.lagging, a.Status.Replicas, a.Status.Updated, a.Status.Current = true, 2, 2, 2
	r.aim(counts{"a": 2, "b": 1, "c": 1})
	r.expectSteps("")
	a.lagging = false
	r.expectSteps("+a")
}

func TestAJoinerThatLeavesAVacancyAgainTakesNoLostPodWithIt(t *testing.T) {
	r := vacated(t)
	r.State.Host("a").Surplus, r.State.Host("a").Used, r.Dispatch["a"] = 1, 3, 3
	r.State.Members = slices.Insert(r.State.Members, 0, v1alpha1.Member{ID: 1, Name: "zk-0", Cluster: "a", State: v1alpha1.MemberLeaving})
	r.State.Underway = []steps.Transition{{Member: 1, Epoch: r.State.Epoch, Since: r.now, Withdrawn: true}}
	r.aim(counts{"a": 1, "b": 2, "c": 1, "d": 1, "e": 1})
	if r.decide(); r.Dispatch["a"] != 3 || r.State.Members[0].ID == 1 {
		t.Errorf("spec.clusters is %v, and the members are %s", r.Dispatch, r.members())
	}
}

func TestALeaverStaysIfEveryOtherMemberIsTakenOut(t *testing.T) {
	r := detailed(t, counts{"a": 1})
	r.clusters["b"].failing[0] = true
	r.aim(counts{"b": 1})
	r.expectSteps("+b")
	r.State.Members[0].State = v1alpha1.MemberLeaving
	r.State.Underway = append(r.State.Underway, steps.Transition{Member: 1, Epoch: r.State.Epoch, Since: r.now})
	r.now = r.now.Add(stepTimeout)
	r.reports[0].Heartbeat = r.now
	if r.decide(); r.State.Members[0].State != v1alpha1.MemberJoining {
		t.Errorf("the members are %v", r.State.Members)
	}
}

func TestAFirstPodWaitsUntilItsControllerHasSeenWhatTheOverrideAddsToTheTemplate(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 1, "c": 1})
	d := r.clusters["d"]
	d.PatchesPods = true
	r.aim(counts{"a": 1, "b": 1, "c": 1, "d": 1})
	r.decide()
	r.apply()
	r.decide()
	d.Status.Generation, d.Status.Healthy = d.Status.Generation+1, false
	r.decide()
	r.expectDispatch(counts{"a": 1, "b": 1, "c": 1, "d": 0})
	r.run()
	r.expectDispatch(counts{"a": 1, "b": 1, "c": 1, "d": 1})
}

func TestAFirstPodDoesNotWaitForAStatusThatHasNoGeneration(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1})
	r.clusters["b"].PatchesPods = true
	r.aim(counts{"a": 1, "b": 1})
	r.decide()
	r.apply()
	r.clusters["b"].Status.Generation = 0
	r.decide()
	r.expectDispatch(counts{"a": 1, "b": 1})
}

func TestAJoinerWhosePodIsReadyIsNotTakenOutForALateStatus(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 1})
	d := r.clusters["d"]
	d.failing[0] = true
	r.aim(counts{"a": 1, "b": 1, "d": 1})
	r.expectSteps("+d")
	clear(d.failing)
	r.apply()
	r.now = r.now.Add(stepTimeout)
	r.State.Host("d").Fence = &steps.Fence{Generation: d.Status.Generation, Since: r.now}
	r.decide()
	r.expectLastMember(v1alpha1.MemberJoining)
	r.pass(stepTimeout)
	r.expect(v1alpha1.PhaseStable, "")
}
