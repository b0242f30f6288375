package e2e

import (
	"fmt"
	"testing"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// No scheduler is quick enough to come between an edit and an open cluster. Here it does not even try.
func TestASecondTemplateDoesNotReachAnOpenClusterUnasked(t *testing.T) {
	s, a := newParallelScene(t), world.Cluster("a")
	created := s.statefulSet(3)
	created.Spec.Template.Spec.SecurityContext = &corev1.PodSecurityContext{RunAsUser: new(int64(1_000_660_000))}
	created.Spec.Template.Spec.Containers[0].Args = []string{"a <b> && c"}
	s.create(created, s.policy(settings{v1alpha1.SettingArch: "amd64"}, "a"))
	s.stable(3)
	s.awaitPartition("a")
	setImage := func(image string) {
		s.editSet(func(set *appsv1.StatefulSet) { set.Spec.Template.Spec.Containers[0].Image = image })
	}
	suspend := func(suspended bool) {
		s.editBinding(func(binding *workv1alpha2.ResourceBinding) {
			binding.Spec.Suspension = &workv1alpha2.Suspension{Scheduling: &suspended}
		})
	}
	has := func(generation, image string, updated int32) func() error {
		return func() error {
			set := &appsv1.StatefulSet{ObjectMeta: s.meta(app)}
			if err := a.Client.Get(s.Context(), client.ObjectKeyFromObject(set), set); err != nil {
				return err
			}
			sent, runs := set.Annotations[workv1alpha2.ResourceTemplateGenerationAnnotationKey], set.Spec.Template.Spec.Containers[0].Image
			if sent != generation || runs != image || set.Status.UpdatedReplicas != updated || set.Status.ObservedGeneration != set.Generation {
				return fmt.Errorf("a has generation %s with %s in %d pods", sent, runs, set.Status.UpdatedReplicas)
			}
			return nil
		}
	}
	revisions := func() int {
		var list appsv1.ControllerRevisionList
		must.Succeed(s, a.Client.List(s.Context(), &list, client.InNamespace(s.namespace)))
		return len(list.Items)
	}
	before := revisions()

	must.Succeed(s, a.HoldPods(s.namespace))
	setImage("server:2")
	s.eventually("the highest pod to be replaced", has("2", "server:2", 1))
	suspend(true)
	setImage("server:3")
	s.eventually("the edit to arrive without its template", has("3", "server:2", 1))
	must.Succeed(s, a.ReleasePods(s.namespace))
	s.eventually("the first update to finish", has("3", "server:2", 3))
	suspend(false)
	s.eventually("the second template everywhere", has("3", "server:3", 3))
	s.stable(3)
	s.awaitPartition("a")
	equal(s, "the new revisions, to which a pin adds none", revisions()-before, 2)
}
