package scheduler_test

import (
	"testing"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
)

func TestAnnotatingAClusterReleasesAHeldScale(t *testing.T) {
	s := newStory(t, 300)
	s.after(0, "")
	before := s.input.Fleet.Shape()
	s.editCluster("b", func(c *clusterv1alpha1.Cluster) {
		metav1.SetMetaDataAnnotation(&c.ObjectMeta, v1alpha1.AnnotationAutoscaled, "true")
	})
	if s.input.Fleet.Shape() == before {
		t.Error("the annotation passes for a heartbeat, which wakes no binding")
	}
	s.after(0, "a100 b200")
}

func TestARebalancerOutlivesAGoalThatHasToQueue(t *testing.T) {
	first := newStory(t, 3)
	first.input.Annotations[v1alpha1.SettingMode] = string(v1alpha1.ModeQuorum)
	second := first.another("second")
	// Each runs in one cluster of two, and is asked to spread. Nothing is delivered, so neither goal begins.
	for _, s := range []*story{first, second} {
		s.input.Binding.Spec.Clusters = []workv1alpha2.TargetCluster{{Name: "a", Replicas: 3}}
		s.input.Binding.Spec.RescheduleTriggeredAt = new(metav1.NewTime(s.input.Now))
		s.input.Existing.Works = map[string]delivery.Work{"a": {}}
		s.decide()
		s.decide()
		if goal := s.last.Document.Memory.Goal; goal == nil || goal.Begun {
			t.Fatalf("it should have a goal that has not begun: %s", s.last.Annotation)
		}
	}

	first.scheduler.MaxRebalances = 1
	first.decide()
	if first.last.Document.Reason != v1alpha1.ReasonRebalanceQueued {
		t.Fatalf("the first should queue: %s", first.last.Annotation)
	}
	first.scheduler.Forget("default/second")
	first.decide()
	if first.last.Document.Memory.Goal == nil {
		t.Errorf("with the turn free, the first should rebalance: %s", first.last.Annotation)
	}
}

func TestARebalancerIsAnsweredOnce(t *testing.T) {
	s := newStory(t, 2)
	s.input.Annotations[v1alpha1.SettingRebalanceAfter], s.input.Annotations[v1alpha1.SettingFailoverAfter] = "never", "0s"
	loseAndRegainB := func() {
		s.setReady("b", metav1.ConditionFalse)
		s.after(time.Minute, "a2")
		s.setReady("b", metav1.ConditionTrue)
		s.after(time.Hour, "a2")
	}
	loseAndRegainB()
	s.input.Binding.Spec.RescheduleTriggeredAt = new(metav1.NewTime(s.input.Now))
	s.after(0, "a1 b1")
	loseAndRegainB()
}
