package steps_test

import (
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

func TestAHungReportersLastWordsAreNotQuoted(t *testing.T) {
	r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
	r.clusters["d"].failing[0] = true
	r.aim(counts{"a": 1, "b": 1, "c": 1, "d": 1})
	r.expectSteps("+d")
	r.reports[0].Heartbeat, r.reports[0].Refusal = r.now.Add(-5*time.Minute), "waiting for the leader to add this member"
	r.reports[1].Refusal = "restart the sidecar of zk-0"
	r.decide()
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonWaitingForReport, "restart the sidecar of zk-0")
}

func TestAClockThatIsAheadOutranksNoNewerReport(t *testing.T) {
	for older := range 3 {
		r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
		for i := range r.reports {
			r.reports[i].Written = r.now
		}
		report := &r.reports[older]
		report.Heartbeat, report.Written, report.Reachable = r.now.Add(-10*time.Second), r.now.Add(time.Hour), []int32{1, 11}
		r.decide()
		r.expect(v1alpha1.PhaseStable, "")
	}
}

// The first report of a new ensemble, or after an election, comes before the other agents have looked again.
func TestAQuorumReadIsNoLostMajorityThoughFewAgentsAnswer(t *testing.T) {
	r := running(t, v1alpha1.GateReported, counts{"a": 1, "b": 1, "c": 1})
	r.reports = r.reports[:1]
	r.reports[0].Reachable = r.reports[0].Reachable[:1]
	r.aim(counts{"a": 2, "b": 2, "c": 1})
	if r.decide(); r.Phase == v1alpha1.PhaseHeld || len(r.State.Members) != 3 {
		t.Errorf("the placement is %s (%s), with the members %+v", r.Phase, r.Message, r.State.Members)
	}
	r.now = r.now.Add(v1alpha1.ReportInterval)
	r.decide()
	r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonNoMajority)
}
