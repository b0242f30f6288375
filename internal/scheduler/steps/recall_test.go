package steps_test

import (
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

const (
	firstFounders = "1=zk-0.a 11=zk-10.b 21=zk-20.c"
	patience      = 2 * time.Minute
)

// stuckFounders have pods in clusters a, b and c that never start. The user has moved them to c, d and e.
func stuckFounders(t *testing.T, gate v1alpha1.Gate) *rig {
	r := newRig(t, gate)
	for _, name := range []string{"a", "b", "c"} {
		r.clusters[name].failing[0] = true
	}
	r.aim(counts{"a": 1, "b": 1, "c": 1})
	r.run()
	r.aim(counts{"c": 1, "d": 1, "e": 1})
	r.run()
	return r
}

func (r *rig) expectMembers(want string) {
	r.t.Helper()
	if got := r.members(); got != want {
		r.t.Fatalf("the members are %s, want %s; it is %s %s: %s", got, want, r.Phase, r.Reason, r.Message)
	}
}

func TestFoundersThatWereNeverStartedAreReplacedUnderNewNames(t *testing.T) {
	r := newRig(t, v1alpha1.GateReady)
	r.aim(counts{"a": 1, "b": 1, "c": 1})
	r.decide()
	r.aim(counts{"a": 1, "b": 1, "d": 1})
	r.clusters["b"].HasPeers = true
	r.run()
	r.expect(v1alpha1.PhaseStarting, v1alpha1.ReasonWaitingForPods, "the earlier copy of the workload in cluster b")
	r.clusters["b"].HasPeers = false
	r.run()
	r.expectMembers("31=zk-30.a 41=zk-40.b 51=zk-50.d")
}

func TestAMinorityOfFoundersIsReplacedWithoutAWait(t *testing.T) {
	r := newRig(t, v1alpha1.GateReady)
	r.rules.StartOrder, r.clusters["a"].failing[0] = []string{"a"}, true
	r.aim(counts{"a": 1, "b": 1, "c": 1})
	r.run()
	r.aim(counts{"b": 1, "c": 1, "d": 1})
	r.run()
	r.expectDispatch(counts{"b": 1, "c": 1, "d": 1})
}

func TestStuckFoundersAreStoppedAndThenReplaced(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r := stuckFounders(t, gate)
		r.expectDispatch(counts{"a": 1, "b": 1, "c": 1})
		r.pass(patience)
		r.expectDispatch(counts{"a": 0, "b": 0, "c": 0})
		r.expectMembers(firstFounders)
		clear(r.clusters["c"].failing)
		r.pass(2 * time.Minute)
		if gate == v1alpha1.GateReady {
			r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonAwaitingApproval, "only you can know")
			r.approved = r.Awaiting
			r.run()
		}
		r.expectMembers("31=zk-30.c 41=zk-40.d 51=zk-50.e")
		r.expect(v1alpha1.PhaseStable, "")
	})
}

func TestUndoingTheEditStartsTheFoundersAgain(t *testing.T) {
	r := stuckFounders(t, v1alpha1.GateReady)
	r.pass(patience)
	r.aim(counts{"a": 1, "b": 1, "c": 1})
	r.run()
	r.expectDispatch(counts{"a": 1, "b": 1, "c": 1})
	r.expectMembers(firstFounders)
}

func TestFoundersStartAgainWithoutAnApproval(t *testing.T) {
	r := stuckFounders(t, v1alpha1.GateReady)
	r.pass(patience)
	r.now = r.Wake
	r.run()
	r.expectDispatch(counts{"a": 1, "b": 1, "c": 1})
	r.expectMembers(firstFounders)
}

// The clusters look ready, and their status is from before the pods started and took writes.
func TestFoundersBehindASilentCutAreNeverReplaced(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r := stuckFounders(t, gate)
		for _, s := range r.clusters {
			s.lagging = true
		}
		for range 5 {
			r.pass(stepTimeout)
			r.expectMembers(firstFounders)
		}
		r.clusters["a"].Ready, r.clusters["b"].Ready = false, false
		r.run()
		r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonNoMajority, "may be running")
		r.expectDispatch(counts{"a": 1, "b": 1, "c": 1})
	})
}

func TestSignsOfLifeKeepTheFounders(t *testing.T) {
	lonely := func(cluster string) steps.Report { return steps.Report{Cluster: cluster, Epoch: 1} }
	for name, c := range map[string]struct {
		reports []steps.Report
		ready   int32
		kept    bool
	}{
		"one founder ran":             {reports: []steps.Report{lonely("a")}},
		"a majority ran":              {reports: []steps.Report{lonely("a"), lonely("b")}, kept: true},
		"a quorum report, long stale": {reports: []steps.Report{{Cluster: "a", Epoch: 1, QuorumRead: true}}, kept: true},
		"a pod was ready":             {ready: 1, kept: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := stuckFounders(t, v1alpha1.GateReported)
			r.pass(patience)
			r.reports, r.clusters["a"].Status.Ready = c.reports, c.ready
			r.decide()
			r.pass(2 * time.Minute)
			if kept := r.members() == firstFounders && r.Dispatch["a"] == 1; kept != c.kept {
				t.Errorf("the founders are %s, and spec.clusters is %v", r.members(), r.Dispatch)
			}
		})
	}
}

func TestAReportThatTrailsTheStatusByOverAMinuteKeepsTheFounders(t *testing.T) {
	r := stuckFounders(t, v1alpha1.GateReported)
	r.pass(patience)
	r.pass(100 * time.Second)
	r.reports = []steps.Report{{Cluster: "a", Epoch: 1, QuorumRead: true}}
	r.decide()
	r.expectMembers(firstFounders)
}

func TestFoundersThatRanUnwatchedAreNotReplacedUnasked(t *testing.T) {
	r := newRig(t, v1alpha1.GateReported)
	r.setAllFailing(true)
	r.aim(counts{"a": 1})
	r.run()
	r.clusters["a"].ReadyChanged = r.now.Add(time.Minute)
	r.aim(counts{"b": 1})
	for range 20 {
		r.pass(time.Minute)
	}
	r.expectMembers("1=zk-0.a")
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonAwaitingApproval, "only you can know")
}

func TestADocumentRestoredInMidRecallAsksBeforeANewFounding(t *testing.T) {
	r := newRig(t, v1alpha1.GateReported)
	r.setAllFailing(true)
	r.aim(counts{"a": 1})
	r.run()
	r.aim(counts{"b": 1})
	r.pass(2 * time.Minute)
	r.State.Restore(r.now)
	r.pass(3 * time.Minute)
	r.expectMembers("1=zk-0.a")
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonAwaitingApproval, "only you can know")
}
