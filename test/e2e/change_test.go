package e2e

import (
	"fmt"
	"strings"
	"testing"

	appsv1alpha1 "github.com/karmada-io/karmada/pkg/apis/apps/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestMoveFourOfSevenAcrossKills(t *testing.T) {
	s := newParallelScene(t)
	kills := s.startCrashingScheduler(11)
	set := s.statefulSet(7)
	policy := s.ownPolicy(settings{v1alpha1.SettingMinAvailable: "5"})
	policy.Spec.Placement = weighted(map[string]int64{"a": 3, "b": 4})
	s.create(set, policy)
	equal(s, "the placement", s.stable(7).dispatched(), "a3 b4")
	s.requireCounts(7, 8)
	killsBefore := kills.Load()

	must.Succeed(s, world.Cluster("c").HoldPods(s.namespace))
	s.editPolicy(func(policy *policyv1alpha1.PropagationPolicy) {
		policy.Spec.Placement = weighted(map[string]int64{"a": 3, "c": 4})
	})
	waiting := func(p placed) bool { return p.dispatched() == "a3 b4 c1" && p.Reason == v1alpha1.ReasonWaitingForPods }
	p := s.await("the slow newcomer", waiting)
	var steps []string
	for _, step := range p.Steps {
		steps = append(steps, fmt.Sprint(step.Action, " ", step.Cluster))
	}
	equal(s, "the steps", strings.Join(steps, ", ")+", ", strings.Repeat("Add c, Remove b, ", 4))
	s.consistently("the move to wait", s.check(app, waiting))

	must.Succeed(s, world.Cluster("c").ReleasePods(s.namespace))
	s.stableAt("a3 c4")
	s.awaitPods(7)
	equal(s, "the pods", s.pods.now().names(), "a/zk-0 a/zk-1 a/zk-2 c/zk-20 c/zk-21 c/zk-22 c/zk-23")
	equal(s, "several kills during the move", kills.Load()-killsBefore >= 3, true)
}

func TestTwoLeadersTakeEachStepOnce(t *testing.T) {
	s := newParallelScene(t)
	s.startOwnScheduler("one")
	s.startOwnScheduler("two")
	set := s.statefulSet(3)
	policy := s.ownPolicy(nil, "a", "b", "c")
	s.create(set, policy)
	before := s.stable(3)
	s.requireCounts(3, 4)

	s.selectClusters("a", "b", "d")
	after := s.stableAt("a1 b1 d1")
	// Joining, Active, Leaving, gone.
	equal(s, "the epochs that the move took", after.Epoch-before.Epoch <= 4, true)
	equal(s, "every pod that ever existed", s.pods.ever().names(), "a/zk-0 b/zk-10 c/zk-20 d/zk-30")
}

func (s *scene) approve(digest string) {
	s.Helper()
	s.editBinding(func(binding *workv1alpha2.ResourceBinding) { binding.Annotations[v1alpha1.AnnotationApproved] = digest })
}

func TestApprovalAndStartOrder(t *testing.T) {
	s := newParallelScene(t)
	s.create(s.statefulSet(3), s.policy(settings{v1alpha1.SettingApproval: "Target", v1alpha1.SettingStartOrder: "c, a"}, "a", "b", "c"))
	first := s.await("a target to approve", func(p placed) bool { return p.Awaiting != "" })
	equal(s, "the target", fmt.Sprint(first.Target.Clusters), "[{a 1} {b 1} {c 1}]")
	s.consistently("nothing to be dispatched", s.check(app, func(p placed) bool { return p.dispatched() == "" && nothingOfOurs(s) == nil }))

	stop := s.require(func(p pods) error {
		if len(p.in("a")) > 0 && p.in("c").ready() == 0 || len(p.in("b")) > 0 && p.in("a").ready() == 0 {
			return fmt.Errorf("a cluster started out of order: %s", p.names())
		}
		return nil
	})
	must.Succeed(s, world.Cluster("c").HoldPods(s.namespace))
	s.approve(first.Awaiting)
	onlyC := func(p placed) bool { return p.dispatched() == "a0 b0 c1" }
	s.await("c to start", onlyC)
	s.consistently("the others to wait", s.check(app, onlyC))
	must.Succeed(s, world.Cluster("c").ReleasePods(s.namespace))
	s.stable(3)
	stop()

	s.selectClusters("a", "b", "d")
	second := s.await("a new target to approve", func(p placed) bool { return p.Awaiting != "" })
	s.consistently("the old approval to pass nothing", s.check(app, func(p placed) bool {
		return p.dispatched() == "a1 b1 c1" && p.Awaiting == second.Awaiting
	}))
	s.approve(second.Awaiting)
	s.stableAt("a1 b1 d1")
}

// awaitPartition waits for the last thing that a new ensemble gets.
func (s *scene) awaitPartition(clusters ...string) {
	s.Helper()
	for _, cluster := range clusters {
		s.eventually("template changes to be held in "+cluster, func() error {
			set := &appsv1.StatefulSet{ObjectMeta: s.meta(app)}
			_ = isGone(s, world.Cluster(cluster).Client, set)
			if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling == nil || *rolling.Partition == 0 {
				return fmt.Errorf("the strategy is %v", set.Spec.UpdateStrategy)
			}
			return nil
		})
	}
}

func TestBadImageStopsAfterOneCluster(t *testing.T) {
	s := newParallelScene(t)
	s.create(s.statefulSet(3), s.policy(settings{v1alpha1.SettingStartOrder: "b"}, "a", "b", "c"))
	s.stable(3)
	s.awaitPartition("a", "b", "c")
	s.requireCounts(2, 3)
	setImage := func(image string) {
		s.editSet(func(set *appsv1.StatefulSet) { set.Spec.Template.Spec.Containers[0].Image = image })
	}
	runs := func(image string, want string) func() error {
		return func() error {
			running := pods{}
			for key, pod := range s.pods.now() {
				if pod.Spec.Containers[0].Image == image {
					running[key] = pod
				}
			}
			if running.names() != want {
				return fmt.Errorf("%s runs in %q", image, running.names())
			}
			return nil
		}
	}

	bad := "server:" + fleet.NeverReadyTag
	setImage(bad)
	s.eventually("the bad image in b", runs(bad, "b/zk-10"))
	s.await("the stuck pod to be named", func(p placed) bool { return strings.Contains(p.Message, "pod zk-10") })
	s.consistently("it to go no further", runs(bad, "b/zk-10"))

	stuck := s.pods.now()["b/zk-10"]
	setImage("server:2")
	s.eventually("the fix to reach b", func() error {
		set := &appsv1.StatefulSet{ObjectMeta: s.meta(app)}
		_ = isGone(s, world.Cluster("b").Client, set)
		if image := set.Spec.Template.Spec.Containers[0].Image; image != "server:2" || set.Status.ObservedGeneration != set.Generation {
			return fmt.Errorf("b has %s", image)
		}
		return nil
	})
	// Kubernetes may have replaced the stuck pod by itself, and then there is nothing to delete.
	_ = world.Cluster("b").Clientset.CoreV1().Pods(s.namespace).Delete(s.Context(), stuck.Name,
		*metav1.NewPreconditionDeleteOptions(string(stuck.UID)))
	s.eventually("the fix everywhere", runs("server:2", "a/zk-0 b/zk-10 c/zk-20"))
	s.stable(3)
}

func TestStalledJoinerIsWithdrawn(t *testing.T) {
	s := newParallelScene(t)
	s.create(s.statefulSet(3), s.policy(nil, "a", "b", "c"))
	s.stable(3)
	s.requireCounts(3, 4)
	must.Succeed(s, world.Cluster("d").HoldPods(s.namespace))
	s.selectClusters("a", "b", "d")
	s.await("the joiner", func(p placed) bool { return p.dispatched() == "a1 b1 c1 d1" })
	s.editPolicy(func(policy *policyv1alpha1.PropagationPolicy) {
		policy.Annotations = settings{v1alpha1.SettingStepTimeout: "8s", v1alpha1.SettingSurvive: "region"}
	})
	s.await("the joiner to be taken out", func(p placed) bool {
		return p.dispatched() == "a1 b1 c1" && len(p.Members) == 3 && strings.Contains(p.Message, "failed to join")
	})
}

func TestWorkloadRebalancer(t *testing.T) {
	s := newParallelScene(t)
	s.create(s.statefulSet(3), s.policy(nil, "a", "b"))
	s.stable(3)
	s.requireCounts(3, 4)
	s.selectClusters("a", "b", "c")
	warned := func(p placed) bool {
		return p.Phase == v1alpha1.PhaseStable && strings.Contains(fmt.Sprint(p.Warnings), "a better placement")
	}
	s.await("a warning in place of a move", warned)

	s.create(&appsv1alpha1.WorkloadRebalancer{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}, Spec: appsv1alpha1.WorkloadRebalancerSpec{
		Workloads: []appsv1alpha1.ObjectReference{{APIVersion: "apps/v1", Kind: "StatefulSet", Namespace: s.namespace, Name: app}},
	}})
	p := s.stableAt("a1 b1 c1")
	equal(s, "the trigger is answered", p.binding.Status.LastScheduledTime.Before(p.binding.Spec.RescheduleTriggeredAt), false)
}

func TestNoExecuteTaintDrainsMemberByMember(t *testing.T) {
	s := newScene(t)
	s.create(s.statefulSet(3), s.policy(nil, "a", "b", "c"))
	s.stable(3)
	s.selectClusters("a", "b", "c", "d")
	s.requireCounts(3, 4)

	must.Succeed(s, world.Cluster("d").HoldPods(s.namespace))
	s.taint("c", corev1.Taint{Key: "maintenance", Effect: corev1.TaintEffectNoExecute})
	defer s.taint("c")
	waiting := func(p placed) bool {
		return p.dispatched() == "a1 b1 c1 d1" && len(p.binding.Spec.GracefulEvictionTasks) == 0
	}
	s.await("the replacement", waiting)
	s.consistently("Karmada's taint manager to leave c alone", s.check(app, waiting))
	must.Succeed(s, world.Cluster("d").ReleasePods(s.namespace))
	s.stableAt("a1 b1 d1")
}
