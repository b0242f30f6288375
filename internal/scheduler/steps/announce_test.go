package steps_test

import (
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

func TestALeaversPodStaysUntilEveryClusterHasGivenItsReceipt(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 1, "c": 2})
	r.clusters["b"].AwaitsReceipt = true
	r.aim(counts{"a": 1, "b": 1, "c": 1})
	r.expectSteps("-c")
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonWaitingForDelivery, "waiting for cluster b to learn that member zk-21")
	r.expectDispatch(counts{"a": 1, "b": 1, "c": 2})
	r.clusters["b"].AwaitsReceipt = false
	r.run()
	r.expectDispatch(counts{"a": 1, "b": 1, "c": 1})
}

func TestNoReplacementJoinsBeforeEveryClusterKnowsOfTheLoss(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 1, "c": 1})
	r.clusters["b"].AwaitsReceipt, r.clusters["c"].AwaitsReceipt = true, true
	r.clusters["c"].Ready, r.cause = false, steps.CauseRepair
	r.aim(counts{"a": 1, "b": 1, "d": 1})
	r.expectSteps("-c")
	r.clusters["b"].AwaitsReceipt = false
	r.expectSteps("+d")
}

// lostWithoutReceipt gives up the member in c, and b has not confirmed the order.
func lostWithoutReceipt(t *testing.T) *rig {
	t.Helper()
	r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 1, "c": 1})
	r.clusters["b"].AwaitsReceipt, r.clusters["c"].Ready, r.cause = true, false, steps.CauseRepair
	r.aim(counts{"a": 1, "b": 1, "d": 1})
	r.expectSteps("-c")
	return r
}

func TestAClusterThatGivesNoReceiptDelaysAFailoverOnlyUntilTheTimeout(t *testing.T) {
	r := lostWithoutReceipt(t)
	r.now = r.now.Add(stepTimeout)
	r.expectSteps("+d")
}

func TestALostPodGivesUpItsRoomOnlyOnceTheOthersHaveTheOrder(t *testing.T) {
	r := lostWithoutReceipt(t)
	r.clusters["c"].Ready, r.refusal = true, &framework.Refusal{Reason: v1alpha1.ReasonInsufficientRoom}
	r.run()
	r.expectDispatch(counts{"a": 1, "b": 1, "c": 1})
	r.clusters["b"].AwaitsReceipt = false
	r.run()
	r.expectDispatch(counts{"a": 1, "b": 1})
}
