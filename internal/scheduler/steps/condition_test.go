package steps_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

func (r *rig) expectHealth(count, ready int32, unready string) {
	r.t.Helper()
	var conditions []string
	for _, member := range r.Unready {
		conditions = append(conditions, fmt.Sprint(member.ID, " ", member.Condition))
	}
	if got := strings.Join(conditions, ", "); *r.Voters != (v1alpha1.Voters{Count: count, Ready: ready}) || got != unready {
		r.t.Fatalf("the voters are %+v, with %q; want %d, %d ready, with %q", *r.Voters, got, count, ready, unready)
	}
}

func TestEachMemberShowsItsOwnHealth(t *testing.T) {
	for gate, want := range map[v1alpha1.Gate]string{
		v1alpha1.GateReady:    "1 Unknown, 2 Unknown, 21 NotReady",
		v1alpha1.GateReported: "1 Unreachable, 21 Unreachable",
	} {
		r := five(t, gate)
		r.expectHealth(5, 5, "")
		r.clusters["a"].failing[0], r.clusters["c"].failing[0] = true, true
		r.run()
		r.expectHealth(5, 3, want)
	}
}

// Member 1 leads, and is all that the others reach.
func TestOnlyTheLeadersLinksAreUp(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	r.cut = [][2]int32{{11, 21}, {11, 31}, {21, 31}}
	r.run()
	r.expect(v1alpha1.PhaseDegraded, v1alpha1.ReasonMembersCutOff, "zk-10 does not reach zk-20")
	r.expectHealth(3, 2, "11 CutOff, 21 CutOff")

	r.aim(counts{"b": 1, "c": 1, "d": 1})
	r.expectSteps("+d")
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonMembersCutOff, "without member zk-0 in cluster a only 1 voters")
	r.cut = r.cut[:2]
	r.expectSteps("-a")
}

func TestNoRestartWhileTheOthersDoNotReachEachOther(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	r.cut, r.template = [][2]int32{{11, 21}}, 2
	r.expectSteps("")
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonMembersCutOff)
	r.cut = nil
	r.expectSteps("^a ^b ^c")
}

func TestVotersThatThePlacementLacksAreCounted(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	for i := range r.reports {
		r.reports[i].Voters = []int32{1, 2, 11, 12, 21}
	}
	r.decide()
	r.expect(v1alpha1.PhaseDegraded, v1alpha1.ReasonUnlistedVoter, "[2 12]")
	r.expectHealth(5, 3, "")
}

func TestAlarms(t *testing.T) {
	r := detailed(t, counts{"a": 2, "b": 2, "c": 1})
	r.alarms = []string{v1alpha1.AlarmNoSpace}
	r.run()
	r.expect(v1alpha1.PhaseDegraded, v1alpha1.ReasonOutOfSpace)

	// Not even a cluster without a ready pod gets the template.
	r.alarms, r.template, r.clusters["c"].failing[0] = []string{v1alpha1.AlarmCorrupt}, 2, true
	r.aim(counts{"a": 2, "b": 2, "d": 1})
	r.expectSteps("")
	r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonCorruptData)
	r.alarms = nil
	if got := r.run(); !strings.Contains(got, "+d") {
		t.Errorf("once the alarm is cleared the steps are %q", got)
	}
}

func TestNoHoldOrQuestionHidesAnAlarm(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	r.alarms, r.rules.Approval = []string{v1alpha1.AlarmNoSpace}, v1alpha1.ApprovalTarget
	r.aim(counts{"a": 1, "b": 1, "d": 1})
	r.run()
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonOutOfSpace, "awaits approval")

	for alarm, reason := range map[string]v1alpha1.Reason{
		v1alpha1.AlarmNoSpace: v1alpha1.ReasonOutOfSpace, v1alpha1.AlarmCorrupt: v1alpha1.ReasonCorruptData,
	} {
		r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
		r.alarms = []string{alarm}
		r.apply()
		r.Dispatch["b"]++
		r.decide()
		r.expect(v1alpha1.PhaseHeld, reason, "cluster b")
	}
}

func TestAHoldForWantOfClustersHidesNoOutage(t *testing.T) {
	r := detailed(t, counts{"a": 3, "b": 2})
	r.refusal = &framework.Refusal{Reason: v1alpha1.ReasonUnsatisfiable, Message: "add a region"}
	r.run()
	r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonUnsatisfiable)
	r.alarms = []string{v1alpha1.AlarmNoSpace}
	r.run()
	r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonOutOfSpace)
	r.clusters["a"].Ready = false
	r.run()
	r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonNoMajority)
	r.clusters["a"].Ready, r.alarms = true, nil
	r.run()
	r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonUnsatisfiable)
}

func TestCorruptionClosesAnOpenCluster(t *testing.T) {
	r := detailed(t, counts{"a": 2, "b": 2, "c": 1})
	r.template, r.broken = 2, 2
	r.expectSteps("^a")
	r.alarms = []string{v1alpha1.AlarmCorrupt}
	r.run()
	if !r.State.HoldsTemplate(r.State.Host("a")) {
		t.Error("cluster a is still open to templates")
	}
}

func TestCorruptionKeepsALostMembersPod(t *testing.T) {
	r := running(t, v1alpha1.GateReported, counts{"a": 2, "b": 2, "c": 1})
	r.clusters["a"].Ready, r.clusters["d"].failing[0] = false, true
	r.aim(counts{"a": 1, "b": 2, "c": 1, "d": 1})
	r.expectSteps("-a +d")
	r.alarms = []string{v1alpha1.AlarmCorrupt}
	clear(r.clusters["d"].failing)
	r.run()
	if kept := r.State.Host("a").Surplus; kept != 1 {
		t.Errorf("under the alarm cluster a keeps %d pods that are no members, want 1", kept)
	}
	r.alarms = nil
	r.run()
	if kept := r.State.Host("a").Surplus; kept != 0 {
		t.Errorf("after the alarm cluster a keeps %d pods that are no members, want none", kept)
	}
}
