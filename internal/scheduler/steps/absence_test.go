package steps_test

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// detailed returns an ensemble whose reports tell of each member.
func detailed(t *testing.T, placement counts) *rig {
	r := running(t, v1alpha1.GateReported, placement)
	r.detailed = true
	r.run()
	return r
}

// loseInA fails the pods at those positions for long enough that their members count as down.
func (r *rig) loseInA(positions ...int) {
	r.t.Helper()
	for _, position := range positions {
		r.clusters["a"].failing[position] = true
	}
	r.run()
	r.pass(time.Minute)
}

func (r *rig) expectDownInA(count int32, since time.Time) {
	r.t.Helper()
	if at := r.position(); at.Down("a") != count || !at.DownSince("a").Equal(since) {
		r.t.Fatalf("%d members are down, since %v; want %d, since %v", at.Down("a"), at.DownSince("a"), count, since)
	}
}

// The cluster's API server has long been down, and its member is missed for a moment.
func TestFailoverRunsFromWhenTheMemberWasLastReached(t *testing.T) {
	for _, detail := range []bool{true, false} {
		r := running(t, v1alpha1.GateReported, counts{"a": 1, "b": 1, "c": 1})
		r.detailed = detail
		r.apply()
		a := r.clusters["a"]
		a.Ready, a.ReadyChanged = false, r.now.Add(-time.Hour)
		r.decide()
		r.expectDownInA(0, time.Time{})
		r.pass(time.Second)
		missed := r.now
		r.pass(5 * time.Second)
		r.expectDownInA(1, missed)
	}
}

func TestAnAbsenceThatNoSchedulerSawEndStartsAgain(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	r.clusters["a"].Ready = false
	r.run()
	first := r.now
	// The reporters' clock is a day ahead. Only the longest absence that any of them gives counts.
	report := func(absences ...time.Duration) {
		r.apply()
		for i := range r.reports {
			written := r.now.Add(24 * time.Hour)
			r.reports[i].Written, r.reports[i].Members = written, slices.Clone(r.reports[i].Members)
			r.reports[i].Members[0].UnreachableSince = metav1.NewTime(written.Add(-absences[i]))
		}
		r.decide()
	}
	r.now = r.now.Add(time.Hour)
	report(time.Second, time.Hour)
	r.expectDownInA(1, first)
	report(time.Second, 2*time.Second)
	r.expectDownInA(1, r.now.Add(-2*time.Second))
}

func TestAMemberDiesUnderALiveAPIServer(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	r.clusters["a"].failing[0] = true
	r.run()
	died := r.now
	r.expect(v1alpha1.PhaseDegraded, v1alpha1.ReasonReplicaNotReady, "look at zk-0")
	if want := died.Add(30 * time.Second); !r.Wake.Equal(want) {
		t.Errorf("it wakes at %v, want %v", r.Wake, want)
	}
	r.pass(29 * time.Second)
	r.expectDownInA(0, time.Time{})
	r.pass(time.Second)
	r.expectDownInA(1, died)

	// It leaves before its replacement joins, and its pod stays until then.
	r.clusters["d"].failing[0] = true
	r.aim(counts{"b": 1, "c": 1, "d": 1})
	r.expectSteps("-a +d")
	r.expectDispatch(counts{"a": 1, "b": 1, "c": 1, "d": 1})
	clear(r.clusters["d"].failing)
	r.run()
	r.expectDispatch(counts{"b": 1, "c": 1, "d": 1})
}

func TestWithoutDetailAMemberOfAReadyClusterIsNeverDown(t *testing.T) {
	r := running(t, v1alpha1.GateReported, counts{"a": 1, "b": 1, "c": 1})
	r.clusters["a"].failing[0] = true
	r.run()
	r.pass(time.Hour)
	r.expectDownInA(0, time.Time{})
}

func TestAMemberThatABadTemplateStoppedIsNotDown(t *testing.T) {
	r := detailed(t, counts{"a": 2, "b": 2, "c": 1})
	r.template, r.broken = 2, 2
	r.expectSteps("^a")
	r.pass(time.Hour)
	r.expectDownInA(0, time.Time{})
}

func TestAMemberThatWasAbsentBeforeATemplateChangeIsDown(t *testing.T) {
	for name, c := range map[string]struct {
		absentAfterUpdate time.Duration
		down              int32
	}{"before": {-time.Second, 1}, "in the same second": {0, 0}, "after": {time.Second, 0}} {
		t.Run(name, func(t *testing.T) {
			r := detailed(t, counts{"a": 2, "b": 2, "c": 1})
			r.template, r.clusters["a"].failing[1] = 2, true
			r.expectSteps("^a")
			absentSince := metav1.NewTime(r.now.Add(c.absentAfterUpdate))
			r.pass(time.Hour)
			for i := range r.reports {
				r.reports[i].Written, r.reports[i].Members[1].UnreachableSince = r.now, absentSince
			}
			if down := r.position().Down("a"); down != c.down {
				t.Errorf("%d members are down, want %d", down, c.down)
			}
		})
	}
}

// The lost member's pod is the highest and is never ready, so Kubernetes would update no other.
func TestAnUpdateEndsWhenItsClusterKeepsALostMembersPod(t *testing.T) {
	r := detailed(t, counts{"a": 2, "b": 2, "c": 1})
	r.template, r.clusters["a"].failing[1] = 2, true
	r.expectSteps("^a")
	absentSince := metav1.NewTime(r.now.Add(-time.Second))
	r.pass(time.Minute)
	for i := range r.reports {
		r.reports[i].Written, r.reports[i].Members[1].UnreachableSince = r.now, absentSince
	}
	r.clusters["d"].lagging = true
	r.aim(counts{"a": 1, "b": 2, "c": 1, "d": 1})
	r.decide()
	r.run()
	if host := r.State.Host("a"); host.Surplus != 1 || !host.Updating.IsZero() {
		t.Errorf("cluster a keeps %d pods of lost members, and is updating since %v", host.Surplus, host.Updating)
	}
}

func TestAClusterWhoseNodesDieInMidUpdateCanBeDrained(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	r.template = 2
	r.apply()
	r.decide()
	r.clusters["a"].terminating[0] = true
	r.run()
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonWaitingForPods, "take the cluster out of the policy")

	r.aim(counts{"b": 1, "c": 1, "d": 1})
	r.expectSteps("")
	r.now = r.now.Add(stepTimeout)
	r.expectSteps("+d -a ^b ^c")
	r.expect(v1alpha1.PhaseStable, "")
}

// vacated has lost zk-0 from below zk-1, and has replaced it in cluster d.
func vacated(t *testing.T) *rig {
	r := detailed(t, counts{"a": 2, "b": 2, "c": 1})
	r.clusters["a"].failing[0] = true
	r.run()
	r.pass(time.Minute)
	r.aim(counts{"a": 1, "b": 2, "c": 1, "d": 1})
	r.expectSteps("-a +d")
	return r
}

func TestALostMembersPodOutlastsTheStalledJoinerAboveIt(t *testing.T) {
	r := detailed(t, counts{"a": 2, "b": 2, "c": 1})
	r.clusters["a"].failing[2] = true
	r.aim(counts{"a": 3, "b": 2, "c": 1})
	r.expectSteps("+a")
	r.loseInA(1)
	r.aim(counts{"a": 2, "b": 2, "c": 1, "d": 1})
	r.expectSteps("-a")
	r.clusters["d"].failing[0] = true
	r.aim(counts{"a": 1, "b": 2, "c": 1, "d": 1})
	r.pass(stepTimeout)
	r.expectDispatch(counts{"a": 2, "b": 2, "c": 1, "d": 1})
}

func TestALostMemberGoesBeforeTheLeaverAboveItThatTheMajorityNeeds(t *testing.T) {
	r := detailed(t, counts{"a": 2, "b": 1})
	reports := r.reports
	r.aim(counts{"a": 1, "b": 1})
	r.decide()
	r.clusters["a"].Status.Ready = 1
	for range 3 {
		for i := range reports {
			reports[i].Heartbeat, reports[i].Reachable = r.now, []int32{2, 11}
		}
		r.decide()
		r.now = r.now.Add(20 * time.Second)
		r.aim(counts{"b": 1, "c": 1})
	}
	if lost := r.State.Members[0]; lost.State != v1alpha1.MemberLeaving {
		t.Errorf("%s is %s; it is %s %s: %s", lost.Name, lost.State, r.Phase, r.Reason, r.Message)
	}
}

func TestALostMemberBelowAnotherLeavesItsPod(t *testing.T) {
	r := vacated(t)
	r.expect(v1alpha1.PhaseStable, "")
	r.expectDispatch(counts{"a": 2, "b": 2, "c": 1, "d": 1})
	r.expectWarning("pod zk-0 in cluster a is no member")
	if got, want := r.members(), "2=zk-1.a 11=zk-10.b 12=zk-11.b 21=zk-20.c 31=zk-30.d"; got != want {
		t.Fatalf("the members are %s, want %s", got, want)
	}
	// The vacant pod holds up no template, and goes with the member above it.
	r.template = 2
	r.expectSteps("^a ^b ^c ^d")
	r.expect(v1alpha1.PhaseStable, "")
	r.aim(counts{"b": 2, "c": 2, "d": 1})
	r.expectSteps("+c -a")
	r.expectDispatch(counts{"b": 2, "c": 2, "d": 1})
}

func TestAClustersNextMemberTakesTheVacantOrdinal(t *testing.T) {
	r := vacated(t)
	if at := r.position(); at.Vacant("a") != 1 || at.Vacant("b") != 0 || at.Vacant("e") != 0 {
		t.Errorf("a, b and e have %d, %d and %d vacant pods, want 1, 0 and 0", at.Vacant("a"), at.Vacant("b"), at.Vacant("e"))
	}
	clear(r.clusters["a"].failing)
	r.aim(counts{"a": 2, "b": 2, "c": 1})
	r.expectSteps("+a -d")
	r.expectDispatch(counts{"a": 2, "b": 2, "c": 1})
	if first := r.State.Members[0]; first.Name != "zk-0" || first.Since == 1 {
		t.Errorf("the first member is %+v, want a new zk-0", first)
	}
}

func TestNoStepWaitsForAPodThatStaysTerminating(t *testing.T) {
	r := detailed(t, counts{"a": 2, "b": 2, "c": 1})
	r.clusters["a"].stuck = 1
	r.aim(counts{"a": 1, "b": 1, "c": 1})
	r.expectSteps("-a -b")
	r.template = 2
	r.expectSteps("^a ^b ^c")
	r.expect(v1alpha1.PhaseStable, "")
}

func TestARepairJoinsTheClusterThatIsBeingUpdated(t *testing.T) {
	r := detailed(t, counts{"a": 2, "b": 2, "c": 1})
	r.template, r.clusters["a"].failing[1] = 2, true
	r.expectSteps("^a")
	r.clusters["c"].Ready, r.cause = false, steps.CauseRepair
	r.run()
	r.clusters["a"].failing[1] = false
	r.aim(counts{"a": 3, "b": 2})
	if got := r.run(); got[:5] != "-c +a" {
		t.Errorf("the steps are %q", got)
	}
}

// zk-30 is told to leave, and zk-0 fails before the application has acted. The removal of zk-0 would set that of zk-30 off.
func TestAFailoverKeepsALeaverThatMinAvailableNeeds(t *testing.T) {
	for name, c := range map[string]struct {
		minAvailable int32
		hasLeft      bool
		want         v1alpha1.MemberState
	}{
		"it is needed":               {3, false, v1alpha1.MemberJoining},
		"enough are left without it": {2, false, v1alpha1.MemberLeaving},
		"there is no min-available":  {0, false, v1alpha1.MemberLeaving},
		"it no longer answers":       {3, true, v1alpha1.MemberLeaving},
	} {
		t.Run(name, func(t *testing.T) {
			r := detailed(t, counts{"a": 1, "b": 1, "c": 1, "d": 1})
			r.rules.MinAvailable = c.minAvailable
			r.aim(counts{"a": 1, "b": 1, "c": 1})
			r.decide()
			r.clusters["a"].Ready, r.cause = false, steps.CauseRepair
			report := r.reports[1]
			if report.Reachable = []int32{11, 21, 31}; c.hasLeft {
				report.Voters, report.Learners, report.Reachable = []int32{1, 11, 21}, []int32{31}, []int32{11, 21}
			}
			r.reports = []steps.Report{report}
			r.aim(counts{"b": 1, "c": 1, "e": 1})
			r.decide()
			if lost, leaver := r.State.Members[0], r.State.Members[3]; lost.State != v1alpha1.MemberLeaving || leaver.State != c.want {
				t.Fatalf("the lost member is %s and the leaver %s, want Leaving and %s", lost.State, leaver.State, c.want)
			}
			if c.want == v1alpha1.MemberJoining {
				r.expectSteps("+e -d")
			}
			r.run()
			r.expectDispatch(counts{"b": 1, "c": 1, "e": 1})
		})
	}
}

func TestAnEnsembleThatWasRecoveredFromALeaverGrowsAgain(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	r.aim(counts{"a": 1, "b": 1})
	r.decide()
	r.clusters["a"].Ready, r.clusters["b"].Ready, r.cause = false, false, steps.CauseRepair
	report := r.reports[2]
	report.Epoch, report.Voters, report.Reachable = r.State.Epoch, []int32{21}, []int32{21}
	r.reports = []steps.Report{report}
	r.aim(counts{"d": 1, "e": 1})
	r.decide()
	if got := r.State.Members[2].State; got != v1alpha1.MemberJoining {
		t.Errorf("the only voter is %s, and so no replacement can join: %s", got, r.Message)
	}
	state, _ := steps.Succeed(steps.State{}, r.State, r.rules, r.observation())
	if !slices.ContainsFunc(state.Members, func(m v1alpha1.Member) bool { return m.ID == 21 }) {
		t.Errorf("created again now, the workload would start without its only voter: %v", state.Members)
	}
}

func TestNoMemberTakesAPodWhoseDeletionIsStillOnItsWay(t *testing.T) {
	for hasMore, want := range map[bool]string{true: "", false: "+a"} {
		r := detailed(t, counts{"a": 2, "b": 1, "c": 1})
		r.clusters["a"].lagging, r.clusters["a"].WorkHasMore = true, hasMore
		r.aim(counts{"a": 1, "b": 1, "c": 1})
		r.expectSteps("-a")
		r.aim(counts{"a": 2, "b": 1, "c": 1})
		r.now = r.now.Add(stepTimeout)
		r.expectSteps("")
		r.clusters["a"].lagging = false
		r.expectSteps(want)
	}
}

func TestNoMemberTakesAPodThatItsControllerHasYetToDelete(t *testing.T) {
	for name, c := range map[string]struct {
		notTerminating int32
		want           string
	}{"running": {2, ""}, "terminating": {1, "+a"}} {
		t.Run(name, func(t *testing.T) {
			r := detailed(t, counts{"a": 2, "b": 1, "c": 1})
			a := r.clusters["a"]
			a.lagging = true
			r.aim(counts{"a": 1, "b": 1, "c": 1})
			r.expectSteps("-a")
			a.Status.Generation, a.Status.Updated, a.Status.Current = a.generation+1, c.notTerminating, c.notTerminating
			r.aim(counts{"a": 2, "b": 1, "c": 1})
			r.expectSteps(c.want)
		})
	}
}

func TestAMemberWithoutANodeIsNoPartOfTheMajorityThatRemovesIt(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1})
	r.clusters["a"].Stranded, r.cause = 1, steps.CauseRepair
	r.aim(counts{"b": 1})
	r.expectSteps("")
	r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonNoMajority)
}

func TestAMemberWhosePodIsReadyAgainGetsTimeToShowInAReport(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	r.clusters["a"].failing[0] = true
	r.run()
	since := r.now
	r.pass(time.Minute)
	r.clusters["a"].Status.Ready = 1
	r.decide()
	r.expectDownInA(0, time.Time{})
	r.now = r.now.Add(steps.NewsDelay)
	r.expectDownInA(1, since)
}

func TestTheLastMemberThatStaysIsNotLostBesideTwoLeavers(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	r.clusters["c"].Ready, r.cause = false, steps.CauseRepair
	r.apply()
	for i, id := range []int32{1, 11} {
		r.State.Members[i].State = v1alpha1.MemberLeaving
		r.State.Underway = append(r.State.Underway, steps.Transition{Member: id, Epoch: r.State.Epoch, Since: r.now})
	}
	r.aim(counts{"d": 1})
	if r.decide(); r.State.Members[0].State != v1alpha1.MemberJoining {
		t.Errorf("the members are %v", r.State.Members)
	}
}
