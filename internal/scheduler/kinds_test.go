package scheduler_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

// oneTemplate is a hub on which every workload has the same template, and can be divided.
type oneTemplate struct {
	scheduler.Hub
	template workload.Template
}

func (h oneTemplate) Template(context.Context, settings.Kind, workv1alpha2.ObjectReference) (*workload.Template, error) {
	return &h.template, nil
}

func (oneTemplate) Divisible(context.Context, workv1alpha2.ObjectReference) (bool, error) {
	return true, nil
}

// becomes gives the story's workload another kind, which every cluster serves.
func (s *story) becomes(apiVersion, kind string) {
	s.input.Hub = oneTemplate{}
	s.input.Binding.Spec.Resource.APIVersion, s.input.Binding.Spec.Resource.Kind = apiVersion, kind
	for name := range s.clusters {
		s.editCluster(name, func(c *clusterv1alpha1.Cluster) {
			c.Status.APIEnablements = []clusterv1alpha1.APIEnablement{
				{GroupVersion: apiVersion, Resources: []clusterv1alpha1.APIResource{{Kind: kind}}},
			}
		})
	}
}

func (s *story) warns(words string) bool {
	return slices.ContainsFunc(s.last.Document.Warnings, func(warning string) bool { return strings.Contains(warning, words) })
}

// The first release took every custom kind for an ensemble, as this one does a kind of an unknown group.
func TestAnEnsembleOfTheFirstReleaseKeepsItsMembers(t *testing.T) {
	for _, c := range []struct{ apiVersion, kind, warning string }{
		{"apps.kruise.io/v1alpha1", "CloneSet", "stays in Quorum mode"},
		{"argoproj.io/v1alpha1", "Workflow", "kept whole"},
		{"apps.kruise.io/v1beta1", "StatefulSet", "keep the names"},
	} {
		s := newStory(t, 3)
		s.becomes("unknown.example.com/v1", c.kind)
		s.input.Binding.Spec.Clusters = []workv1alpha2.TargetCluster{{Name: "a", Replicas: 2}, {Name: "b", Replicas: 1}}
		s.after(0, "a2 b1")
		before := s.last.Document

		s.becomes(c.apiVersion, c.kind)
		s.after(time.Hour, "a2 b1")
		after := s.last.Document
		if after.Mode != v1alpha1.ModeQuorum || len(after.Members) != 3 || !slices.Equal(after.Members, before.Members) ||
			after.Memory.Override != before.Memory.Override || s.last.Held != nil || !s.warns(c.warning) {
			t.Errorf("a %s should keep its members, and warn that it %s: %s", c.kind, c.warning, s.last.Annotation)
		}
	}
}

func TestCopiesThatTheFirstReleaseHeldAreNotStopped(t *testing.T) {
	for _, c := range []struct{ apiVersion, kind string }{{"apps.kruise.io/v1alpha1", "CloneSet"}, {"argoproj.io/v1alpha1", "Workflow"}} {
		s := newStory(t, 2)
		s.becomes("unknown.example.com/v1", c.kind)
		s.input.Binding.Spec.Clusters = []workv1alpha2.TargetCluster{{Name: "a", Replicas: 2}, {Name: "b", Replicas: 2}}
		s.decide()

		s.becomes(c.apiVersion, c.kind)
		for range 2 {
			s.decide()
			if held := s.last.Held; held == nil || held.Reason != v1alpha1.ReasonCannotAdopt {
				t.Fatalf("a %s should stay held with its copies: %s", c.kind, s.last.Annotation)
			}
		}

		s.input.Annotations[v1alpha1.SettingMode] = string(v1alpha1.ModeStateless)
		s.decide()
		if s.last.Held != nil || !s.warns("4 pods become 2") {
			t.Errorf("a %s should shrink once that is asked for: %s", c.kind, s.last.Annotation)
		}
	}
}

func TestAMoveOfTheFirstReleaseGoesOn(t *testing.T) {
	s := newStory(t, 4)
	s.becomes("unknown.example.com/v1", "RayService")
	s.input.Annotations[v1alpha1.SettingMode] = string(v1alpha1.ModeStateless)
	s.input.Binding.Spec.Clusters = []workv1alpha2.TargetCluster{{Name: "a", Replicas: 4}}
	s.input.Binding.Spec.RescheduleTriggeredAt = new(metav1.NewTime(s.input.Now))
	s.decide()
	goal := s.last.Document.Memory.Goal
	if goal == nil || !goal.Begun {
		t.Fatalf("no move has begun: %s", s.last.Annotation)
	}

	s.becomes("ray.io/v1", "RayService")
	s.input.Binding.Status.AggregatedStatus = nil
	s.decide()
	if after := s.last.Document.Memory.Goal; after == nil || after.Policy != goal.Policy {
		t.Errorf("the goal was %+v, and is %+v", goal, after)
	}
	s.after(0, "a2 b2")
	if !s.warns("stays divided") {
		t.Errorf("no warning: %s", s.last.Annotation)
	}
}

func TestAFailoverFinishesWhereAClusterKeepsItsOwnCount(t *testing.T) {
	for retains, want := range map[bool]v1alpha1.Phase{true: v1alpha1.PhaseStable, false: v1alpha1.PhaseChanging} {
		s := newStory(t, 4)
		s.input.Hub = oneTemplate{template: workload.Template{RetainsReplicas: retains}}
		s.after(0, "a2 b2")
		s.setReady("b", metav1.ConditionFalse)
		s.input.Now = s.input.Now.Add(5 * time.Minute)
		for range 4 {
			s.input.Binding.Status.AggregatedStatus[0].Status = &runtime.RawExtension{Raw: []byte(`{"generation":7,"replicas":3,"readyReplicas":3}`)}
			s.decide()
		}
		if s.last.Document.Phase != want || s.warns("cluster a runs 3 of its 4") != retains {
			t.Errorf("retain-replicas is %t, so it should be %s: %s", retains, want, s.last.Annotation)
		}
	}
}

func TestARefusedWorkIsNamedOnlyInAClusterThatIsReady(t *testing.T) {
	for ready, want := range map[metav1.ConditionStatus]bool{metav1.ConditionTrue: true, metav1.ConditionFalse: false} {
		s := newStory(t, 2)
		s.after(0, "a1 b1")
		s.setReady("b", ready)
		s.input.Binding.Status.AggregatedStatus[1] = workv1alpha2.AggregatedStatusItem{ClusterName: "b", AppliedMessage: "webhook says no"}
		s.decide()
		const refusal = "cluster b refuses the Deployment: webhook says no"
		if s.warns(refusal) != want || strings.Contains(s.last.Document.Message, refusal) != want {
			t.Errorf("with Ready %s: %s", ready, s.last.Annotation)
		}
	}
}

func TestTheWarningOfASwitchOutlastsTheSwitch(t *testing.T) {
	s := newStory(t, 2)
	s.input.Binding.Spec.Clusters = []workv1alpha2.TargetCluster{{Name: "a", Replicas: 2}, {Name: "b", Replicas: 2}}
	for _, c := range []struct {
		wait  time.Duration
		warns bool
	}{{0, true}, {59 * time.Minute, true}, {2 * time.Minute, false}} {
		s.after(c.wait, "a1 b1")
		if s.warns("4 pods become 2") != c.warns {
			t.Errorf("after another %s: %s", c.wait, s.last.Annotation)
		}
	}
}

func TestACronJobFailsOverOnTimeAndStaysWhereItWent(t *testing.T) {
	s := newStory(t, 0)
	s.becomes("batch/v1", "CronJob")
	s.input.Annotations[v1alpha1.SettingFailoverAfter] = "1m"
	for _, name := range []string{"a", "b"} {
		s.input.Binding.Spec.Placement.ClusterAffinities = append(s.input.Binding.Spec.Placement.ClusterAffinities,
			policyv1alpha1.ClusterAffinityTerm{AffinityName: name, ClusterAffinity: policyv1alpha1.ClusterAffinity{ClusterNames: []string{name}}})
	}
	s.after(0, "a0")
	s.setReady("a", metav1.ConditionFalse)
	s.after(59*time.Second, "a0")
	s.wakesAfter(time.Second)
	s.after(time.Second, "b0")

	s.setReady("a", metav1.ConditionTrue)
	s.after(time.Hour, "b0")
	s.input.Binding.Status.LastScheduledTime = new(metav1.NewTime(s.input.Now.Add(-time.Minute)))
	s.input.Binding.Spec.RescheduleTriggeredAt = new(metav1.NewTime(s.input.Now))
	s.after(0, "a0")
}

func TestSurplusCopiesGoOnlyOnceTheConstraintsAreEdited(t *testing.T) {
	for _, kind := range [][2]string{{"batch/v1", "CronJob"}, {"apps/v1", "DaemonSet"}, {"v1", "PersistentVolumeClaim"}} {
		s := newStory(t, 0)
		s.becomes(kind[0], kind[1])
		spec := &s.input.Binding.Spec
		spec.Clusters = []workv1alpha2.TargetCluster{{Name: "a"}, {Name: "b"}}
		spec.Placement.SpreadConstraints = []policyv1alpha1.SpreadConstraint{{SpreadByField: "cluster", MinGroups: 1, MaxGroups: 1}}
		applied, err := json.Marshal(spec.Placement)
		if err != nil {
			t.Fatal(err)
		}
		s.input.Binding.Annotations[util.PolicyPlacementAnnotation] = string(applied)
		s.after(0, "a0 b0")

		s.input.Binding.Annotations[util.PolicyPlacementAnnotation] = "{}"
		if s.decide(); len(s.last.Clusters) != 1 {
			t.Errorf("the %s is in %v", kind[1], s.last.Clusters)
		}
	}
}
