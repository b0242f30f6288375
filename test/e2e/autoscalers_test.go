package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/karmada-io/karmada/pkg/util"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func (p placed) warns(words ...string) bool {
	return slices.ContainsFunc(p.Warnings, func(warning string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(warning, word) })
	})
}

func (s *scene) awaitWarning(words ...string) placed {
	s.Helper()
	return s.await(fmt.Sprintf("a warning that says %q", words), func(p placed) bool { return p.warns(words...) })
}

// The fleet's pods use no CPU, so the autoscaler is driven by its bounds. It scales in the same way for a metric.
func TestFederatedHPAScalesADeployment(t *testing.T) {
	s := newParallelScene(t)
	s.create(s.deployment(app, 2), s.policy(nil, "a", "b"))
	s.stableAt("a1 b1")

	autoscaler := s.object(`{apiVersion: autoscaling.karmada.io/v1alpha1, kind: FederatedHPA,
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: zk}, minReplicas: 6, maxReplicas: 10}}`)
	s.create(autoscaler)
	s.stableAt("a3 b3")
	s.awaitPods(6)

	edit(s, autoscaler, func(hpa *unstructured.Unstructured) {
		must.Succeed(s, unstructured.SetNestedField(hpa.Object, int64(1), "spec", "minReplicas"))
		must.Succeed(s, unstructured.SetNestedField(hpa.Object, int64(4), "spec", "maxReplicas"))
	})
	s.stableAt("a2 b2")
	s.awaitPods(4)
	must.Succeed(s, world.Hub.Client.Delete(s.Context(), autoscaler))
}

func TestFailoverFinishesUnderRetainedReplicas(t *testing.T) {
	s := newScene(t)
	deployment := s.deployment(app, 4)
	deployment.Labels = map[string]string{util.RetainReplicasLabel: util.RetainReplicasValue}
	s.create(deployment, s.policy(settings{v1alpha1.SettingFailoverAfter: "0s"}, "a", "d"))
	s.stableAt("a2 d2")

	// This is the write that an HPA in the cluster makes.
	scaleInA := func(replicas int) {
		patch := client.RawPatch("application/merge-patch+json", fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas))
		must.Succeed(s, world.Cluster("a").Client.Patch(s.Context(), &appsv1.Deployment{ObjectMeta: s.meta(app)}, patch))
	}
	scaleInA(1)
	s.await("the cluster's own count to be no fault", func(p placed) bool {
		return p.Phase == v1alpha1.PhaseStable && p.warns("retain-replicas", "cluster a runs 1 of its 2")
	})

	s.stop("d")
	s.stableAt("a4")
	s.awaitWarning("cluster a runs 1 of its 4")
	scaleInA(5)
	s.await("no warning once the autoscaler has caught up", func(p placed) bool {
		return p.Phase == v1alpha1.PhaseStable && !p.warns("retain-replicas")
	})
}

func TestClusterThatRefusesTheWorkIsNamed(t *testing.T) {
	s := newParallelScene(t)
	inB := world.Cluster("b").Client
	quota := &corev1.ResourceQuota{ObjectMeta: s.meta("no-deployments"), Spec: corev1.ResourceQuotaSpec{
		Hard: corev1.ResourceList{"count/deployments.apps": resource.MustParse("0")},
	}}
	must.Succeed(s, inB.Create(s.Context(), quota))
	s.eventually("the quota to be counted", func() error {
		if err := inB.Get(s.Context(), client.ObjectKeyFromObject(quota), quota); err != nil || len(quota.Status.Used) > 0 {
			return err
		}
		return fmt.Errorf("its status is %v", quota.Status)
	})

	s.create(s.deployment(app, 2), s.policy(nil, "a", "b"))
	s.await("the cluster's own reason", func(p placed) bool {
		return p.Phase == v1alpha1.PhaseDegraded && strings.Contains(p.Message, "cluster b refuses the Deployment") &&
			p.warns("cluster b refuses the Deployment", "exceeded quota: no-deployments")
	})

	must.Succeed(s, inB.Delete(s.Context(), quota))
	if p := s.stableAt("a1 b1"); p.warns("refuses") {
		s.Errorf("it still warns: %q", p.Warnings)
	}
}
