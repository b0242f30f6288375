package steps_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

const realMembers = "1=zk-0.a 2=zk-1.a 11=zk-10.b 12=zk-11.b 31=zk-30.d"

// restored has a hub whose backup was taken before a scale from three to five, and a move from c to d.
func restored(t *testing.T) *rig {
	three := counts{"a": 1, "b": 1, "c": 1}
	r := detailed(t, three)
	backup, dispatch := r.State, maps.Clone(r.Dispatch)
	r.aim(counts{"a": 2, "b": 2, "d": 1})
	r.run()
	r.expectMembers(realMembers)
	r.State, r.Dispatch = backup, dispatch
	r.aim(three)
	r.reports = slices.DeleteFunc(r.reports, func(report steps.Report) bool { return report.Cluster == "d" })
	r.clusters["d"].HasWork = false
	return r
}

func TestARestoredHubCountsTheRealVoters(t *testing.T) {
	r := restored(t)
	for _, want := range []v1alpha1.Voters{{Count: 5, Ready: 5}, {Count: 5, Ready: 3}} {
		for i := range r.reports {
			r.reports[i].Reachable = r.reports[i].Voters[:want.Ready]
		}
		if r.decide(); *r.Voters != want {
			t.Errorf("the voters are %+v, want %+v", *r.Voters, want)
		}
	}
}

func TestARestoredHubWithoutNewsCountsTheRealVotersThatItKnows(t *testing.T) {
	three, moved := counts{"a": 1, "b": 1, "c": 1}, counts{"a": 1, "b": 1, "d": 1}
	for name, c := range map[string]struct {
		backup, later counts
		lost          bool
		want          v1alpha1.Voters
	}{
		"after a scale in":              {counts{"a": 2, "b": 2, "c": 1}, three, false, v1alpha1.Voters{Count: 3, Ready: 3}},
		"after a move":                  {three, moved, false, v1alpha1.Voters{Count: 3, Ready: 2}},
		"from the middle of a failover": {three, moved, true, v1alpha1.Voters{Count: 3, Ready: 2}},
	} {
		t.Run(name, func(t *testing.T) {
			r := detailed(t, c.backup)
			r.clusters["c"].Ready = !c.lost
			r.run()
			r.aim(c.later)
			for tries := 0; c.lost && r.State.Members[2].State != v1alpha1.MemberLeaving && tries < 20; tries++ {
				r.apply()
				r.decide()
			}
			backup, dispatch := r.State, maps.Clone(r.Dispatch)
			r.run()
			r.State, r.Dispatch, r.now = backup, dispatch, r.now.Add(5*time.Minute)
			// `status` lowers the voters by what a cluster has lost since, so no cluster may count a retired member.
			if r.decide(); *r.Voters != c.want || r.Ready.Total() != c.want.Ready || !r.Behind {
				t.Errorf("the voters are %+v and the clusters have %v ready, want %+v", *r.Voters, r.Ready, c.want)
			}
		})
	}
}

// Karmada has applied the backup's counts, and the pods of two retired members run beside the real ones.
func TestARestoredHubCountsAReachedVoterBesideARetiredPod(t *testing.T) {
	r := detailed(t, counts{"a": 2, "b": 2, "c": 1})
	backup, dispatch := r.State, maps.Clone(r.Dispatch)
	one := counts{"a": 1, "b": 1, "c": 1}
	r.aim(one)
	r.run()
	r.State, r.Dispatch = backup, dispatch
	r.clusters["a"].Status.Replicas, r.clusters["b"].Status.Replicas = 2, 2
	if r.decide(); !r.Ready.Equal(one) {
		t.Errorf("the clusters have %v ready, want %v", r.Ready, one)
	}
}

func TestARestoredHubShowsASplitOrAnAlarmFirst(t *testing.T) {
	for reason, spoil := range map[v1alpha1.Reason]func(*steps.Report){
		v1alpha1.ReasonSplitEnsemble: func(report *steps.Report) { report.ApplicationID = report.Cluster },
		v1alpha1.ReasonCorruptData:   func(report *steps.Report) { report.Alarms = []string{v1alpha1.AlarmCorrupt} },
		v1alpha1.ReasonOutOfSpace:    func(report *steps.Report) { report.Alarms = []string{v1alpha1.AlarmNoSpace} },
	} {
		for _, raisedByHand := range []int32{0, 1} {
			r := restored(t)
			for i := range r.reports {
				spoil(&r.reports[i])
			}
			r.Dispatch["b"] += raisedByHand
			r.decide()
			r.expect(v1alpha1.PhaseHeld, reason, "as after a restore of the hub")
			if asks := r.Awaiting != ""; asks != (reason == v1alpha1.ReasonOutOfSpace) || !r.Behind {
				t.Errorf("%s: behind is %t, and it awaits %q", reason, r.Behind, r.Awaiting)
			}
		}
	}
}

func TestARestoredHubChangesNothingUntilItTakesTheMembersBack(t *testing.T) {
	for _, suspended := range []bool{false, true} {
		r := restored(t)
		for _, s := range r.clusters {
			s.Suspended = suspended
		}
		r.aim(counts{"a": 1, "b": 1, "e": 1})
		r.decide()
		r.decide()
		r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonHubBehind, "zk-30 in d awaits approval")
		r.expectMembers(firstFounders)
		r.expectDispatch(counts{"a": 1, "b": 1, "c": 1})

		r.aim(counts{"a": 2, "b": 2, "d": 1})
		r.approved = r.Awaiting
		r.decide()
		r.expectMembers(realMembers)
		// The lost hub may have been a step ahead of the reports.
		if r.State.Epoch <= r.reports[0].Epoch+2 {
			t.Errorf("the epoch is %d, and the members have seen %d", r.State.Epoch, r.reports[0].Epoch)
		}
		// Cluster d's pod runs, so d is listed at zero only where that cannot reach it.
		r.decide()
		if count, listed := r.Dispatch["d"]; !listed || (count == 0) != suspended {
			t.Errorf("before d's Work has its override, spec.clusters is %v", r.Dispatch)
		}
		r.clusters["d"].HasWork = true
		r.decide()
		if got := r.Dispatch; got["a"] != 2 || got["b"] != 2 || got["d"] != 1 {
			t.Errorf("spec.clusters is %v", got)
		}
		for _, s := range r.clusters {
			s.Suspended = false
		}
		r.expectSteps("")
		r.expect(v1alpha1.PhaseStable, "")
		r.expectDispatch(counts{"a": 2, "b": 2, "d": 1})
		r.aim(counts{"a": 1, "b": 1, "d": 1})
		r.expectSteps("-a -b")
	}
}

// The suspension must not be lifted on counts of zero.
func TestAHubRestoredToAPauseTakesTheCountsOfMembersThatRun(t *testing.T) {
	three := counts{"a": 1, "b": 1, "c": 1}
	r := detailed(t, three)
	r.aim(counts{})
	r.run()
	backup, dispatch := r.State, maps.Clone(r.Dispatch)
	r.aim(three)
	r.run()
	r.State, r.Dispatch = backup, dispatch
	for _, s := range r.clusters {
		s.Suspended = true
	}
	r.decide()
	r.expectDispatch(three)
	for _, s := range r.clusters {
		s.Suspended = false
	}
	r.run()
	if fence := r.State.Host("a").Fence; fence != nil {
		t.Errorf("cluster a has yet to pass generation %d", fence.Generation)
	}
}

// lostJoiner has a hub that was restored to before a join, which the application has yet to carry out.
func lostJoiner(t *testing.T) *rig {
	r := detailed(t, counts{"a": 1})
	backup, dispatch := r.State, maps.Clone(r.Dispatch)
	r.clusters["b"].failing[0] = true
	r.aim(counts{"a": 1, "b": 1})
	r.expectSteps("+b")
	r.State, r.Dispatch = backup, dispatch
	return r
}

// Left out, it could get its vote from agents that have yet to hear of the restore, and lose it again on nobody's order.
func TestARestoredHubTakesBackAJoinerThatHasNoVoteYet(t *testing.T) {
	r := lostJoiner(t)
	r.decide()
	r.approved = r.Awaiting
	r.decide()
	r.run()
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonWaitingForReport, "zk-10 in cluster b is a voter")
	clear(r.clusters["b"].failing)
	r.run()
	r.expect(v1alpha1.PhaseStable, "")
	r.expectMembers("1=zk-0.a 11=zk-10.b")
}

func TestARestoredHubKeepsOffTheNameOfAJoinerThatItHasLost(t *testing.T) {
	r := lostJoiner(t)
	// An operator need not tell of states.
	r.reports[0].Members[1].State = ""
	r.aim(counts{"a": 1})
	r.decide()
	r.approved = r.Awaiting
	r.decide()
	r.aim(counts{"a": 1, "c": 1})
	r.run()
	r.expectMembers("1=zk-0.a 31=zk-30.c")
}

func TestARestoredHubDoesNotWaitForACopyThatIsGone(t *testing.T) {
	r := detailed(t, counts{"a": 2, "b": 1, "c": 1})
	r.aim(counts{"a": 2, "b": 1})
	r.decide()
	r.apply()
	r.decide()
	r.expectDispatch(counts{"a": 2, "b": 1, "c": 0})
	c := r.clusters["c"]
	c.Suspended, c.Status, c.pods, c.generation = true, nil, nil, 0
	r.decide()
	c.Suspended = false
	r.run()
	r.expectDispatch(counts{"a": 2, "b": 1})
}

func TestARestoredHubDoesNotWaitForAStepThatAClusterHasTaken(t *testing.T) {
	r := detailed(t, counts{"a": 2, "b": 1, "c": 1})
	r.aim(counts{"a": 1, "b": 1, "c": 1})
	r.decide()
	backup, dispatch := r.State, maps.Clone(r.Dispatch)
	r.apply()
	r.decide()
	// The lower count has arrived, and the next peer list has not.
	r.applyIn("a", r.clusters["a"])
	r.State, r.Dispatch = backup, dispatch
	r.decide()
	r.run()
	r.expectDispatch(counts{"a": 1, "b": 1, "c": 1})
	if fence := r.State.Host("a").Fence; fence != nil {
		t.Errorf("cluster a has yet to pass generation %d", fence.Generation)
	}
}

func TestARestoredHubThatIsHeldDoesNotWaitForAClusterThatIsClosedAlready(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	r.template = 2
	r.apply()
	r.decide()
	backup, a := r.State, r.clusters["a"]
	r.apply()
	r.decide()
	r.apply()
	a.Suspended, r.now = true, r.now.Add(time.Minute)
	r.State = steps.Halt(backup, map[string]*steps.Status{"a": a.Status}, r.isSuspended, r.now)
	a.Suspended = false
	r.run()
	r.expect(v1alpha1.PhaseStable, "")
}

func TestARestoredHubDoesNotWaitForACountThatAClusterAlreadyHas(t *testing.T) {
	r := detailed(t, counts{"a": 2, "b": 1, "c": 1})
	backup, dispatch := r.State, maps.Clone(r.Dispatch)
	r.aim(counts{"a": 1, "b": 1, "c": 1})
	r.run()
	a := r.clusters["a"]
	r.State, r.Dispatch, a.Suspended, a.lagging = backup, dispatch, true, true
	r.decide()
	r.approved = r.Awaiting
	r.decide()
	r.run()
	a.Suspended = false
	r.run()
	r.expectDispatch(counts{"a": 1, "b": 1, "c": 1})
	a.lagging = false
	r.run()
	if fence := r.State.Host("a").Fence; fence != nil {
		t.Errorf("cluster a has yet to pass generation %d", fence.Generation)
	}
}

func TestAHubRestoredToBeforeABadTemplateLetsItsCorrectionThrough(t *testing.T) {
	r := detailed(t, counts{"a": 1})
	backup := r.State
	r.template, r.broken = 2, 2
	r.expectSteps("^a")
	r.State, r.clusters["a"].Suspended = backup, true
	r.decide()
	r.template, r.clusters["a"].Suspended, r.now = 3, false, r.now.Add(time.Minute)
	r.expectSteps("^a")
	r.expect(v1alpha1.PhaseStable, "")
}

func TestMembersAreTakenBackOnlyFromASoundReport(t *testing.T) {
	for name, spoil := range map[string]func(*steps.Report){
		"without a quorum":      func(r *steps.Report) { r.QuorumRead = false },
		"of an old agent":       func(r *steps.Report) { r.Members = nil },
		"with another's pod":    func(r *steps.Report) { r.Members[0].Name = "other-0" },
		"with one pod twice":    func(r *steps.Report) { r.Members[1].Name = "zk-0" },
		"with two blocks":       func(r *steps.Report) { r.Members[1].Name = "zk-50" },
		"with a bad address":    func(r *steps.Report) { r.Members[0].Address = "a b" },
		"with a bad cluster":    func(r *steps.Report) { r.Members[0].Cluster = "" },
		"with an id of nothing": func(r *steps.Report) { r.Voters = []int32{0} },
	} {
		t.Run(name, func(t *testing.T) {
			r := restored(t)
			for i := range r.reports {
				spoil(&r.reports[i])
			}
			r.decide()
			r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonHubBehind, "cannot be taken back yet")
			if r.Awaiting != "" {
				t.Error("it asks for an approval")
			}
		})
	}
}

func TestOneClustersWrongEpochHoldsNothing(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	r.reports[0].Epoch, r.reports[0].QuorumRead = 99, false
	r.decide()
	r.expect(v1alpha1.PhaseStable, "")
}

func TestAReportOfALaterEpochEndsNoStep(t *testing.T) {
	r := detailed(t, counts{"a": 1})
	r.clusters["a"].lagging = true
	r.aim(counts{"a": 2})
	r.expectSteps("+a")
	r.clusters["a"].lagging = false
	r.apply()
	for i := range r.reports {
		r.reports[i].Epoch++
	}
	r.decide()
	if len(r.State.Underway) != 1 {
		t.Errorf("the steps under way are %v", r.State.Underway)
	}
}

func TestARestoredHubClosesAClusterInAnotherWayThanTheLostOneDid(t *testing.T) {
	r := running(t, v1alpha1.GateReported, counts{"a": 1, "b": 1, "c": 1})
	r.template = 2
	r.apply()
	r.decide()
	backup := r.State
	r.apply()
	r.decide()
	lost := r.State.Host("a").Nudges
	r.State, r.clusters["a"].Suspended, r.now = backup, true, r.now.Add(time.Minute)
	r.decide()
	if host := r.State.Host("a"); !host.Updating.IsZero() || host.Nudges <= lost {
		t.Errorf("the host is %+v, and the lost hub closed it with %d nudges", host, lost)
	}
}

// The last order of the lost hub is carried out after the report that the members were taken from.
func TestMembersThatChangeAsTheyAreTakenBackAreTakenBackAgain(t *testing.T) {
	r := restored(t)
	r.aim(counts{"a": 2, "b": 2, "d": 1})
	for _, s := range r.clusters {
		s.Suspended = true
	}
	r.decide()
	r.approved = r.Awaiting
	r.decide()
	r.expectMembers(realMembers)

	for i := range r.reports {
		r.reports[i].Epoch, r.reports[i].Voters = r.State.Epoch, []int32{1, 2, 11, 12}
		r.reports[i].Members[4].State = v1alpha1.MemberLeaving
	}
	r.decide()
	r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonHubBehind, "other members than those that were taken back")
	r.approved = r.Awaiting
	r.decide()
	r.expectMembers("1=zk-0.a 2=zk-1.a 11=zk-10.b 12=zk-11.b")
}

// A member whose volume is lost is out of the member list for a while.
func TestMembersMayDifferOnceTheSuspensionIsLifted(t *testing.T) {
	r := restored(t)
	r.aim(counts{"a": 2, "b": 2, "d": 1})
	r.decide()
	r.approved = r.Awaiting
	r.decide()
	r.run()
	for i := range r.reports {
		r.reports[i].Voters = []int32{1, 2, 11, 12}
	}
	if r.decide(); r.Reason == v1alpha1.ReasonHubBehind {
		t.Error(r.Message)
	}
}

func TestARestoredHubCountsThePodOfAVoterThatIsDown(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	r.aim(counts{"a": 2, "b": 1, "c": 1})
	r.decide()
	backup, dispatch, a := r.State, maps.Clone(r.Dispatch), r.clusters["a"]
	r.decide()
	r.apply()
	r.State, r.Dispatch, a.Suspended = backup, dispatch, true
	for i := range r.reports {
		r.reports[i].Reachable = []int32{1, 11, 21}
	}
	r.expectDispatch(counts{"a": 1, "b": 1, "c": 1})
	r.decide()
	r.expectDispatch(counts{"a": 2, "b": 1, "c": 1})
}

func TestARestoredHubDoesNotWaitForAPauseThatNeverArrived(t *testing.T) {
	for _, resumeArrived := range []bool{false, true} {
		r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
		a := r.clusters["a"]
		r.rules.Replicas = 0
		r.decide()
		backup, dispatch := r.State, maps.Clone(r.Dispatch)
		if r.rules.Replicas = 3; resumeArrived {
			r.decide()
			r.applyIn("a", a)
		}
		r.State, r.Dispatch, a.Suspended, r.now = backup, dispatch, true, r.now.Add(10*time.Second)
		r.State.Host("a").Fence.Generation = a.generation
		r.decide()
		r.expectDispatch(counts{"a": 1, "b": 1, "c": 1})
		a.Suspended = false
		r.run()
		if fence := r.State.Host("a").Fence; fence != nil {
			t.Errorf("cluster a has yet to pass generation %d; the lost hub's resume arrived: %t", fence.Generation, resumeArrived)
		}
	}
}

func TestARestoredHubKeepsOffTheNamesOfMembersThatCameAndWent(t *testing.T) {
	three := counts{"a": 1, "b": 1, "c": 1}
	r := detailed(t, three)
	backup, dispatch := r.State, maps.Clone(r.Dispatch)
	r.aim(counts{"a": 1, "b": 1, "c": 1, "d": 1})
	r.expectSteps("+d")
	r.aim(three)
	r.expectSteps("-d")
	r.State, r.Dispatch = backup, dispatch
	r.decide()
	r.approved = r.Awaiting
	r.decide()
	r.aim(counts{"a": 1, "b": 1, "c": 1, "e": 1})
	if r.run(); len(r.State.Members) != 4 || r.State.Members[3].Name == "zk-30" {
		t.Errorf("the members are %s", r.members())
	}
}

func TestARestoredHubTakesALeaverBackThroughTheGate(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1, "d": 1})
	backup := r.State
	for i := range r.reports {
		r.reports[i].Epoch, r.reports[i].Members[3].State = backup.Epoch+1, v1alpha1.MemberLeaving
	}
	r.decide()
	r.approved = r.Awaiting
	r.decide()
	r.expectLastMember(v1alpha1.MemberJoining)
}

func TestARestoredDocumentDoubtsWhatTheLostOneMayHaveSeen(t *testing.T) {
	r := newRig(t, v1alpha1.GateReady)
	r.setAllFailing(true)
	r.aim(counts{"a": 1, "b": 1, "c": 1})
	r.run()
	r.State.Restore(r.now)
	r.aim(counts{"a": 1, "b": 1, "d": 1})
	r.pass(stepTimeout)
	r.expectDispatch(counts{"a": 1, "b": 1, "c": 1})
	r.approve()
	r.approve()
	r.expectDispatch(counts{"a": 1, "b": 1, "d": 1})

	r = running(t, v1alpha1.GateReady, counts{"a": 2, "b": 1})
	r.clusters["a"].failing[2], r.rules.MinAvailable = true, 3
	r.aim(counts{"a": 3, "b": 1})
	r.expectSteps("+a")
	r.State.Restore(r.now)
	r.aim(counts{"a": 2, "b": 1})
	r.pass(stepTimeout)
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonStepStalled, "it may have joined")
}

func TestAClusterIsNeverClosedAsAnEarlierEnsemblesWas(t *testing.T) {
	earlier, later := running(t, v1alpha1.GateReady, counts{"a": 1}), newRig(t, v1alpha1.GateReady)
	later.now = earlier.now.Add(time.Minute)
	later.aim(counts{"a": 1})
	later.run()
	if was, is := earlier.State.Host("a").Nudges, later.State.Host("a").Nudges; is <= was {
		t.Errorf("the nudges are %d, and were %d", is, was)
	}
}

func TestACountThatASuspensionHeldBackComesWithAnotherPartition(t *testing.T) {
	r := running(t, v1alpha1.GateReported, counts{"a": 2, "b": 1, "c": 1})
	a := r.clusters["a"]
	r.aim(counts{"a": 1, "b": 1, "c": 1})
	r.decide()
	a.Suspended = true
	r.run()
	before := r.State.Host("a").Nudges
	a.Suspended = false
	if r.decide(); r.Dispatch["a"] != 1 || r.State.Host("a").Nudges == before {
		t.Errorf("spec.clusters is %v, and the host is %+v", r.Dispatch, r.State.Host("a"))
	}
}

func TestACountIsNotLeftRightByChanceWhileItsWorkHasOtherNames(t *testing.T) {
	r := restored(t)
	for _, s := range r.clusters {
		s.Suspended = true
	}
	r.clusters["a"].OrdinalStart = 50
	r.decide()
	r.approved = r.Awaiting
	r.decide()
	r.expectDispatch(counts{"a": 0, "b": 1})
}

func TestASuspensionPassesOverTheBlockThatALostHubMayHaveHandedOut(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1})
	r.clusters["a"].Suspended = true
	r.run()
	r.clusters["a"].Suspended = false
	r.aim(counts{"a": 1, "b": 1})
	r.run()
	r.expectMembers("1=zk-0.a 21=zk-20.b")
	for i := range 60 {
		r.clusters["a"].Suspended, r.clusters["b"].Suspended = i%2 == 0, i%2 == 0
		r.decide()
	}
	if spent := len(r.State.Spent); spent != 12 {
		t.Errorf("thirty suspensions leave %d blocks spent", spent)
	}
}
