package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func shape(p placed) string {
	var counts []int
	for _, target := range p.binding.Spec.Clusters {
		counts = append(counts, int(target.Replicas))
	}
	slices.Sort(counts)
	return fmt.Sprint(counts)
}

func TestFiveReplicasSurviveARegion(t *testing.T) {
	s := newParallelScene(t)
	s.create(s.statefulSet(5), s.policy(nil))
	s.stable(5)
	p := s.await("the status", func(p placed) bool { return p.binding.Status.SchedulerObservedGeneration == p.binding.Generation })

	equal(s, "the counts", shape(p), "[1 2 2]")
	equal(s, "survives", fmt.Sprint(p.Survives), "[region zone cluster]")
	equal(s, "the quorum", p.Quorum, 3)
	equal(s, "the Scheduled condition", meta.IsStatusConditionTrue(p.binding.Status.Conditions, workv1alpha2.Scheduled), true)
	equal(s, "lastScheduledTime is set", p.binding.Status.LastScheduledTime != nil, true)
	s.awaitEvent("ScheduleBindingSucceed", ":2")
}

func TestArchitecture(t *testing.T) {
	onArm := func(s *scene) {
		for key, pod := range s.pods.ever() {
			cluster, _, _ := strings.Cut(key, "/")
			equal(s, "node affinity of "+key, pod.Spec.Affinity != nil, true)
			node := &corev1.Node{}
			must.Succeed(s, world.Cluster(cluster).Client.Get(s.Context(), client.ObjectKey{Name: s.pods.now()[key].Spec.NodeName}, node))
			equal(s, "architecture of "+key, node.Labels[corev1.LabelArchStable], "arm64")
		}
	}
	t.Run("StatefulSet", func(t *testing.T) {
		s := newParallelScene(t)
		s.create(s.statefulSet(5), s.policy(settings{v1alpha1.SettingArch: "aarch64"}))
		p := s.stable(5)
		equal(s, "the counts, over b and c", shape(p), "[2 3]")
		equal(s, "a warning of the region", strings.Contains(fmt.Sprint(p.Warnings), "loss of region"), true)
		onArm(s)
	})
	t.Run("Deployment", func(t *testing.T) {
		s := newParallelScene(t)
		s.create(s.deployment(app, 6), s.policy(settings{v1alpha1.SettingArch: "arm64"}))
		equal(s, "the placement", s.stable(6).dispatched(), "b3 c3")
		onArm(s)
	})
	t.Run("own selector", func(t *testing.T) {
		s := newParallelScene(t)
		deployment := s.deployment(app, 3)
		deployment.Spec.Template.Spec.NodeSelector = map[string]string{corev1.LabelArchStable: "amd64"}
		s.create(deployment, s.policy(nil))
		equal(s, "the placement", s.stable(3).dispatched(), "a1 c1 d1")
	})
	t.Run("Job", func(t *testing.T) {
		s := newParallelScene(t)
		s.kind = "Job"
		job := &batchv1.Job{ObjectMeta: s.meta(app), Spec: batchv1.JobSpec{Parallelism: ptr.To[int32](2), Template: podTemplate(app)}}
		job.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
		s.create(job, s.policy(settings{v1alpha1.SettingArch: "arm64"}))
		// Whole, and not in the mixed cluster, since a Job takes no affinity.
		s.stableAt("b2")
	})
}

func TestScalePauseAndResume(t *testing.T) {
	s := newParallelScene(t)
	s.create(s.statefulSet(3), s.policy(nil, "a", "b", "c"))
	founders := s.stable(3)

	stop := s.requireCounts(3, 6)
	s.scale(5)
	equal(s, "the counts", shape(s.stable(5)), "[1 2 2]")
	s.scale(3)
	equal(s, "the members", fmt.Sprint(s.stable(3).Members), fmt.Sprint(founders.Members))
	stop()

	names := s.pods.now().names()
	s.scale(0)
	equal(s, "the reason", s.stable(0).Reason, v1alpha1.ReasonPaused)
	s.scale(3)
	equal(s, "the members after a pause", fmt.Sprint(s.stable(3).Members), fmt.Sprint(founders.Members))
	equal(s, "the pods after a pause", s.pods.now().names(), names)
}

func TestHeldBindingRecovers(t *testing.T) {
	s := newParallelScene(t)
	s.create(s.statefulSet(3), s.policy(settings{v1alpha1.SettingSurvive: "region"}, "a", "b"))
	s.held(v1alpha1.ReasonUnsatisfiable, "three regions")
	equal(s, "pods while held", s.pods.ever().names(), "")

	s.selectClusters("a", "b", "c")
	s.stable(3)
	s.requireUntouched()

	s.editPolicy(func(policy *policyv1alpha1.PropagationPolicy) { policy.Annotations[v1alpha1.SettingSurvive] = "regoin" })
	s.held(v1alpha1.ReasonInvalidSetting, "the nearest is region")

	s.editPolicy(func(policy *policyv1alpha1.PropagationPolicy) {
		policy.Annotations = nil
		policy.Spec.Placement.ClusterAffinity.LabelSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"tpyo": "yes"}}
	})
	equal(s, "the placement after a typo", s.held(v1alpha1.ReasonNoClusterFits, "no cluster").dispatched(), "a1 b1 c1")

	s.selectClusters("a", "b", "c")
	s.stable(3)
}

func TestOtherResourcesFollow(t *testing.T) {
	s := newParallelScene(t)
	set := s.statefulSet(1)
	policy := s.policy(nil, "a", "b")
	policy.Spec.ResourceSelectors = append(policy.Spec.ResourceSelectors, policyv1alpha1.ResourceSelector{APIVersion: "v1", Kind: "Secret"})
	s.create(set, &corev1.Secret{ObjectMeta: s.meta(app)}, policy)
	host := s.stable(1).Members[0].Cluster
	secretIs := func(dispatched string) {
		s.Helper()
		s.kind = "Secret"
		s.await("the Secret in "+dispatched, func(p placed) bool { return p.dispatched() == dispatched })
		s.kind = "StatefulSet"
	}
	secretIs("a0 b0")

	must.Succeed(s, world.Cluster("c").HoldPods(s.namespace))
	s.selectClusters("c")
	secretIs(host + "0 c0")
	must.Succeed(s, world.Cluster("c").ReleasePods(s.namespace))
	s.stableAt("c1")
	secretIs("c0")
}

func TestClusterScopedResource(t *testing.T) {
	s := newParallelScene(t)
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}
	s.create(role, &policyv1alpha1.ClusterPropagationPolicy{ObjectMeta: role.ObjectMeta, Spec: policyv1alpha1.PropagationSpec{
		SchedulerName: v1alpha1.SchedulerName,
		ResourceSelectors: []policyv1alpha1.ResourceSelector{
			{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRole", Name: role.Name},
		},
		Placement: policyv1alpha1.Placement{ClusterAffinity: &policyv1alpha1.ClusterAffinity{ClusterNames: []string{"d"}}},
	}})
	s.eventually("the role in d", func() error {
		return world.Cluster("d").Client.Get(s.Context(), client.ObjectKeyFromObject(role), &rbacv1.ClusterRole{})
	})
}
