package e2e

import (
	"testing"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func (s *scene) deletePolicy() {
	s.Helper()
	must.Succeed(s, world.Hub.Client.Delete(s.Context(), s.policy(nil)))
	s.eventually("the policy to go", func() error { return isGone(s, world.Hub.Client, s.policy(nil)) })
}

// The StatefulSet runs in cluster a before Karmada knows of it. The test follows the advice of the hold.
func TestTakeOverStopsNoPod(t *testing.T) {
	s := newParallelScene(t)
	must.Succeed(s, world.Cluster("a").Client.Create(s.Context(), s.statefulSet(3)))
	s.awaitPods(3)
	s.requireUntouched()

	overwriting := func(scheduler string) *policyv1alpha1.PropagationPolicy {
		policy := s.policy(nil, "a")
		policy.Spec.SchedulerName, policy.Spec.ConflictResolution = scheduler, policyv1alpha1.ConflictOverwrite
		return policy
	}
	s.create(s.statefulSet(3), overwriting(v1alpha1.SchedulerName))
	equal(s, "the placement", s.held(v1alpha1.ReasonCannotAdopt, "default scheduler").dispatched(), "")

	s.deletePolicy()
	s.create(overwriting("default-scheduler"))
	s.await("the default scheduler's placement", func(p placed) bool {
		return p.dispatched() == "a3" && len(p.binding.Status.AggregatedStatus) == 1 && p.binding.Status.AggregatedStatus[0].Applied
	})
	s.deletePolicy()
	s.create(overwriting(v1alpha1.SchedulerName))
	equal(s, "the adopted members", memberPods(s.stable(3)), "a/zk-0 a/zk-1 a/zk-2")
	s.awaitPartition("a")
}
