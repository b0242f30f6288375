package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/poll"
)

func (s *scene) taint(cluster string, taints ...corev1.Taint) {
	s.Helper()
	edit(s, &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: cluster}},
		func(c *clusterv1alpha1.Cluster) { c.Spec.Taints = taints })
}

// stop really stops a cluster. The returned function, or the end of the test, brings it back.
func (s *scene) stop(name string) (restart func()) {
	ctx, stopped := context.WithoutCancel(s.Context()), true
	world.Cluster(name).Stop()
	restart = func() {
		if !stopped {
			return
		}
		stopped = false
		must.Succeed(s, world.Cluster(name).Start(ctx))
		// Its watches would otherwise come back only after their back-off.
		must.Succeed(s, estimators.ByCluster[name].Restart())
		must.Succeed(s, poll.Until(ctx, patience, func(ctx context.Context) error {
			cluster := &clusterv1alpha1.Cluster{}
			err := world.Hub.Client.Get(ctx, client.ObjectKey{Name: name}, cluster)
			ready := meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1alpha1.ClusterConditionReady)
			if err == nil && (!ready || len(cluster.Spec.Taints) > 0) {
				err = fmt.Errorf("cluster %s is not ready", name)
			}
			return err
		}))
	}
	s.Cleanup(restart)
	return restart
}

func TestDeploymentFailsOverAndReturnsTwice(t *testing.T) {
	s := newScene(t)
	deployment := s.deployment(app, 2)
	policy := s.policy(settings{v1alpha1.SettingFailoverAfter: "0s", v1alpha1.SettingRebalanceAfter: "2s"})
	policy.Spec.Placement = weighted(map[string]int64{"a": 1, "d": 1})
	s.create(deployment, policy)
	s.stableAt("a1 d1")
	for range 2 {
		restart := s.stop("d")
		s.stableAt("a2")
		restart()
		s.stableAt("a1 d1")
	}
}

func TestLostMinorityAndMajority(t *testing.T) {
	s := newScene(t)
	s.create(s.statefulSet(3), s.policy(nil, "a", "b", "d"))
	before := s.stable(3)
	s.selectClusters("a", "b", "c", "d")
	unchanged := func(p placed) bool { return p.Epoch == before.Epoch && p.dispatched() == "a1 b1 d1" }

	s.stop("d")
	s.await("a message that names the setting", func(p placed) bool {
		return p.Phase == v1alpha1.PhaseDegraded && strings.Contains(p.Message, "failover-after") && unchanged(p)
	})

	restartB := s.stop("b")
	s.held(v1alpha1.ReasonNoMajority, "1 of 3")
	s.editPolicy(func(policy *policyv1alpha1.PropagationPolicy) {
		policy.Annotations = settings{v1alpha1.SettingFailoverAfter: "0s"}
	})
	s.consistently("no change without a majority", s.check(app, func(p placed) bool {
		return p.Phase == v1alpha1.PhaseHeld && unchanged(p)
	}))

	restartB()
	after := s.stableAt("a1 b1 c1")
	equal(s, "the members", memberPods(after), "a/zk-0 b/zk-10 c/zk-30")
}
