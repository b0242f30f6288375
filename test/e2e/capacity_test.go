package e2e

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func (s *scene) onePerNode(replicas int32) *appsv1.StatefulSet {
	set := s.statefulSet(replicas)
	set.Spec.Template.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
			{LabelSelector: set.Spec.Selector, TopologyKey: corev1.LabelHostname},
		},
	}}
	return set
}

func TestOnePodPerNode(t *testing.T) {
	s := newParallelScene(t)
	s.create(s.onePerNode(6), s.policy(nil, "a", "b"))
	equal(s, "the placement", s.stable(6).dispatched(), "a2 b4")
	s.requireUntouched()
	s.scale(7)
	equal(s, "the placement while held", s.held(v1alpha1.ReasonInsufficientRoom, "room").dispatched(), "a2 b4")
}

func TestPinnedPod(t *testing.T) {
	for name, pin := range map[string]func(*corev1.PodSpec){
		"nodeName": func(spec *corev1.PodSpec) { spec.NodeName = "c-node-3" },
		"selector": func(spec *corev1.PodSpec) { spec.NodeSelector = map[string]string{corev1.LabelHostname: "c-node-3"} },
	} {
		t.Run(name, func(t *testing.T) {
			s := newParallelScene(t)
			s.kind = "Pod"
			pod := &corev1.Pod{ObjectMeta: s.meta(app), Spec: podTemplate(app).Spec}
			pin(&pod.Spec)
			s.create(pod, s.policy(nil))
			equal(s, "the placement", s.stable(1).dispatched(), "c1")
		})
	}
}

func TestRaceForTheLastSlot(t *testing.T) {
	s := newParallelScene(t)
	names := []string{"one", "two"}
	// Each needs more than half of the one node that it may use.
	for _, name := range names {
		deployment := s.deployment(name, 1)
		deployment.Spec.Template.Spec.NodeSelector = map[string]string{corev1.LabelHostname: "d-node-2"}
		deployment.Spec.Template.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("5")}
		s.create(deployment)
	}
	s.requireCounts(0, 1)
	s.create(s.policy(nil, "d"))

	var winner, loser string
	s.eventually("one to be placed and one held", func() error {
		one, _ := s.read(names[0])
		two, _ := s.read(names[1])
		switch {
		case one.Phase == v1alpha1.PhaseStable && two.Reason == v1alpha1.ReasonInsufficientRoom:
			winner, loser = names[0], names[1]
		case two.Phase == v1alpha1.PhaseStable && one.Reason == v1alpha1.ReasonInsufficientRoom:
			winner, loser = names[1], names[0]
		default:
			return fmt.Errorf("they are %v and %v", one, two)
		}
		return nil
	})
	must.Succeed(s, world.Hub.Client.Delete(s.Context(), &appsv1.Deployment{ObjectMeta: s.meta(winner)}))
	s.awaitOf(loser, "the freed slot to be taken", func(p placed) bool { return p.Phase == v1alpha1.PhaseStable })
}

func TestDeadEstimator(t *testing.T) {
	s := newScene(t)
	deployment := s.deployment(app, 4)
	s.create(deployment, s.policy(settings{v1alpha1.SettingRebalanceAfter: "0s"}, "a", "b"))
	equal(s, "the placement", s.stable(4).dispatched(), "a2 b2")
	s.require(func(p pods) error {
		if p.in("a").ready() < 2 {
			return fmt.Errorf("a has lost a replica: %s", p.names())
		}
		return nil
	})

	estimators.ByCluster["a"].Kill()
	edit(s, deployment, func(d *appsv1.Deployment) { d.Spec.Replicas = ptr.To[int32](6) })
	p := s.stable(6)
	equal(s, "the placement without a's estimator", p.dispatched(), "a2 b4")
	equal(s, "a warning", strings.Contains(fmt.Sprint(p.Warnings), "estimator of a"), true)

	must.Succeed(s, estimators.ByCluster["a"].Restart())
	s.stableAt("a3 b3")
}

func TestUnschedulableReplicaMoves(t *testing.T) {
	s := newScene(t)
	s.create(s.statefulSet(3), s.policy(settings{v1alpha1.SettingFailoverAfter: "2s"}, "a", "b", "c"))
	s.stable(3)
	s.selectClusters("a", "b", "c", "d")

	cluster := world.Cluster("a")
	cordon := func(verb string) {
		_, err := cluster.Kubectl(s.Context(), verb, "a-node-1", "a-node-2")
		must.Succeed(s, err)
	}
	cordon("cordon")
	defer cordon("uncordon")
	must.Succeed(s, cluster.Client.DeleteAllOf(s.Context(), &corev1.Pod{}, client.InNamespace(s.namespace),
		client.GracePeriodSeconds(0), client.PropagationPolicy(metav1.DeletePropagationBackground)))
	s.stableAt("b1 c1 d1")
}
