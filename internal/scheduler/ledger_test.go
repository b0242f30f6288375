package scheduler_test

import (
	"context"
	"fmt"
	"maps"
	"testing"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

// anyTemplate is a hub that knows only templates.
type anyTemplate struct{ scheduler.Hub }

func (anyTemplate) Template(context.Context, settings.Kind, workv1alpha2.ObjectReference) (*workload.Template, error) {
	return workload.FromRequirements(nil), nil
}

func TestPausedMembersDoNotCountTheirRoomTwice(t *testing.T) {
	s := newStory(t, 5)
	s.input.Hub, s.input.Annotations[v1alpha1.SettingMode] = anyTemplate{}, string(v1alpha1.ModeQuorum)
	for name := range s.clusters {
		s.editCluster(name, func(c *clusterv1alpha1.Cluster) {
			room := resource.MustParse(map[bool]string{true: "1", false: "9"}[name == "a"])
			c.Status.ResourceSummary = &clusterv1alpha1.ResourceSummary{Allocatable: corev1.ResourceList{corev1.ResourcePods: room}}
		})
	}
	var targets []string
	for _, replicas := range []int32{5, 0, 5} {
		s.input.Binding.Spec.Replicas = replicas
		s.decide()
		targets = append(targets, fmt.Sprint(s.last.Document.Target.Clusters))
	}
	if want := "[{a 1} {b 4}]"; targets[0] != want || targets[2] != want {
		t.Errorf("the targets before, during and after the pause are %v, want %s at both ends", targets, want)
	}
}

// another returns a second workload under the same scheduler, on the same clusters.
func (s *story) another(name string) *story {
	other := *s
	other.input.Annotations, other.input.Binding = maps.Clone(s.input.Annotations), s.input.Binding.DeepCopy()
	binding := other.input.Binding
	binding.Name, binding.Spec.Resource.Name = name, name
	binding.Annotations, binding.Spec.Clusters, binding.Status = map[string]string{}, nil, workv1alpha2.ResourceBindingStatus{}
	return &other
}

func TestARolledBackFirstPlacementFreesItsRoom(t *testing.T) {
	for _, stored := range []bool{true, false} {
		first := newStory(t, 150)
		second := first.another("second")
		first.decide()
		if stored {
			first.last.Reservation.Commit()
		}
		first.last.Reservation.Rollback()
		second.decide()
		if held := second.last.Held != nil; held != stored {
			t.Errorf("with room for one of two workloads, and the first stored: %t, the second is held: %t", stored, held)
		}
	}
}

// awaitingApproval has two clusters with room for two each. The first workload awaits approval for three, and the second is new.
func awaitingApproval(t *testing.T) (first, second *story) {
	t.Helper()
	first = newStory(t, 3)
	for name := range first.clusters {
		first.editCluster(name, func(c *clusterv1alpha1.Cluster) {
			c.Status.ResourceSummary.Allocatable[corev1.ResourcePods] = resource.MustParse("2")
		})
	}
	second = first.another("second")
	first.input.Hub, first.input.Annotations[v1alpha1.SettingMode] = anyTemplate{}, string(v1alpha1.ModeQuorum)
	first.input.Annotations[v1alpha1.SettingApproval] = string(v1alpha1.ApprovalTarget)
	first.decide()
	return first, second
}

func TestATargetThatAwaitsApprovalYieldsTheRoomThatAnotherHasReserved(t *testing.T) {
	first, second := awaitingApproval(t)
	full, want := "a", "[{a 1} {b 2}]"
	if fmt.Sprint(first.last.Document.Target.Clusters) == want {
		full, want = "b", "[{a 2} {b 1}]"
	}

	second.input.Binding.Spec.Replicas = 1
	second.input.Binding.Spec.Placement.ClusterAffinity = &policyv1alpha1.ClusterAffinity{ClusterNames: []string{full}}
	second.after(0, full+"1")
	first.decide()
	if got := fmt.Sprint(first.last.Document.Target.Clusters); got != want {
		t.Errorf("with one of the two places in %s reserved, the target is %s, want %s", full, got, want)
	}
}

func TestAHeldEnsembleGivesUpItsTurnToRebalance(t *testing.T) {
	first := newStory(t, 3)
	first.scheduler.MaxRebalances, first.input.Hub = 1, anyTemplate{}
	first.input.Annotations[v1alpha1.SettingMode] = string(v1alpha1.ModeQuorum)
	second := first.another("second")
	// Each runs in one cluster of two, and is asked to spread.
	for _, s := range []*story{first, second} {
		s.input.Binding.Spec.Clusters = []workv1alpha2.TargetCluster{{Name: "a", Replicas: 3}}
		s.input.Binding.Spec.RescheduleTriggeredAt = new(metav1.NewTime(s.input.Now))
		s.input.Existing.Works = map[string]delivery.Work{"a": {}}
		s.decide()
		s.decide()
	}
	rebalances := func(s *story) bool { return s.last.Document.Memory.Goal != nil }
	if !rebalances(first) || rebalances(second) {
		t.Fatalf("only the first should rebalance:\n%s\n%s", first.last.Annotation, second.last.Annotation)
	}

	first.input.Annotations[v1alpha1.SettingSurvive] = "regoin"
	first.decide()
	second.decide()
	if first.last.Held == nil || !rebalances(second) {
		t.Errorf("the first should be held, and the second rebalance:\n%s\n%s", first.last.Annotation, second.last.Annotation)
	}
}

func TestAHeldGoalThatHasNotBegunReservesNoRoom(t *testing.T) {
	first, second := awaitingApproval(t)
	first.input.Annotations[v1alpha1.SettingSurvive] = "regoin"
	if first.decide(); first.last.Held == nil || first.last.Document.Memory.Goal == nil {
		t.Fatalf("the first should be held with its goal: %s", first.last.Annotation)
	}
	second.input.Binding.Spec.Replicas = 4
	second.after(0, "a2 b2")
}
