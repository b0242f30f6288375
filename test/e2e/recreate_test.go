package e2e

import (
	"errors"
	"strings"
	"testing"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

const overrideName = "zk-statefulset-quorum"

// awaitRecord waits until the override is that of a deleted ensemble.
func (s *scene) awaitRecord() *policyv1alpha1.OverridePolicy {
	s.Helper()
	policy := &policyv1alpha1.OverridePolicy{}
	s.eventually("the override to become a record", func() error {
		*policy = policyv1alpha1.OverridePolicy{}
		err := world.Hub.Client.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: overrideName}, policy)
		if err == nil && !delivery.ReadOverride(policy).Record {
			err = errors.New("it is in force")
		}
		return err
	})
	return policy
}

func TestRecreatedWorkloadReturnsToItsLastMembers(t *testing.T) {
	s := newParallelScene(t)
	s.create(s.statefulSet(3), s.policy(nil, "a", "b", "c"))
	s.stable(3)
	s.selectClusters("b", "c", "d")
	last := s.stableAt("b1 c1 d1")
	deleteSet := func() {
		must.Succeed(s, world.Hub.Client.Delete(s.Context(), s.statefulSet(3)))
		s.awaitPods(0)
		s.awaitRecord()
	}
	deleteSet()

	// The claim of the retired founder, zk-0, is still in cluster a.
	s.require(func(p pods) error {
		if p["a/zk-0"] != nil {
			return errors.New("the retired founder runs again")
		}
		return nil
	})
	s.selectClusters("a", "b", "c")
	s.create(s.statefulSet(3))
	equal(s, "the placement while held", s.held(v1alpha1.ReasonCannotReturn, "cluster d").dispatched(), "")
	s.selectClusters("a", "b", "c", "d")
	again := s.stable(3)
	equal(s, "the members", memberPods(again), memberPods(last))
	equal(s, "the pods", s.pods.now().names(), memberPods(last))
	equal(s, "the ensemble is a new one", again.EnsembleID != last.EnsembleID, true)

	deleteSet()
	s.selectClusters("a", "b", "c")
	s.create(s.statefulSet(3))
	advice := "-n " + s.namespace + " annotate overridepolicy " + overrideName + " quorum-scheduler.io/start-empty=true"
	s.held(v1alpha1.ReasonCannotReturn, "kubectl "+advice)
	_, err := world.Hub.Kubectl(s.Context(), strings.Fields(advice)...)
	must.Succeed(s, err)
	equal(s, "the members of an empty start", memberPods(s.stable(3)), "a/zk-40 b/zk-50 c/zk-60")
}
