package scheduler_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pluginset"
)

// story follows one Deployment over clusters a and b on a virtual clock. Its pods are ready as soon as they are dispatched.
type story struct {
	testing.TB
	scheduler *scheduler.Scheduler
	clusters  map[string]*clusterv1alpha1.Cluster
	input     scheduler.Input
	last      *scheduler.Decision
}

func newStory(t testing.TB, replicas int32) *story {
	plugins, err := pluginset.New([]string{"*"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	s := &story{TB: t, scheduler: scheduler.New(scheduler.Options{Plugins: plugins}), clusters: map[string]*clusterv1alpha1.Cluster{}}
	s.input = scheduler.Input{Now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), Fleet: clusters.NewFleet(), Annotations: map[string]string{}}
	s.input.Hub = plainPods{}
	s.input.Binding = &workv1alpha2.ResourceBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web-deployment", Annotations: map[string]string{}},
		Spec: workv1alpha2.ResourceBindingSpec{
			Resource: workv1alpha2.ObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "default", Name: "web"},
			Replicas: replicas, Placement: &policyv1alpha1.Placement{},
		},
	}
	for _, name := range []string{"a", "b"} {
		s.clusters[name] = &clusterv1alpha1.Cluster{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: clusterv1alpha1.ClusterSpec{Region: name},
			Status: clusterv1alpha1.ClusterStatus{
				APIEnablements: []clusterv1alpha1.APIEnablement{
					{GroupVersion: "apps/v1", Resources: []clusterv1alpha1.APIResource{{Name: "deployments", Kind: "Deployment"}}},
				},
				ResourceSummary: &clusterv1alpha1.ResourceSummary{Allocatable: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("100")}},
			},
		}
		s.setReady(name, metav1.ConditionTrue)
	}
	return s
}

func (s *story) editCluster(name string, edit func(*clusterv1alpha1.Cluster)) {
	s.clusters[name] = s.clusters[name].DeepCopy()
	edit(s.clusters[name])
	s.input.Fleet, _ = s.input.Fleet.With(s.clusters[name])
}

func (s *story) setReady(name string, status metav1.ConditionStatus) {
	s.editCluster(name, func(c *clusterv1alpha1.Cluster) {
		c.Status.Conditions = []metav1.Condition{
			{Type: clusterv1alpha1.ClusterConditionReady, Status: status, LastTransitionTime: metav1.NewTime(s.input.Now)},
		}
	})
}

func (s *story) taint(name, key string, effect corev1.TaintEffect) {
	s.editCluster(name, func(c *clusterv1alpha1.Cluster) {
		c.Spec.Taints = []corev1.Taint{{Key: key, Effect: effect, TimeAdded: ptr.To(metav1.NewTime(s.input.Now))}}
	})
}

// after lets time pass, decides until nothing changes, and expects spec.clusters, as in "a1 b1".
func (s *story) after(wait time.Duration, want string) {
	s.Helper()
	s.input.Now = s.input.Now.Add(wait)
	for rounds := 0; s.decide(); rounds++ {
		if rounds == 10 {
			s.Fatalf("it never rests: %s", s.last.Annotation)
		}
	}
	var got []string
	for _, target := range s.last.Clusters {
		got = append(got, fmt.Sprint(target.Name, target.Replicas))
	}
	if strings.Join(got, " ") != want {
		s.Fatalf("at %s it is %v, want %s: %s", s.input.Now.Format(time.TimeOnly), got, want, s.last.Annotation)
	}
}

func (s *story) decide() (changed bool) {
	var err error
	if s.last, err = s.scheduler.Decide(s.Context(), s.input); err != nil {
		s.Fatal(err)
	}
	binding := s.input.Binding.DeepCopy()
	changed = binding.Annotations[v1alpha1.AnnotationPlacement] != s.last.Annotation
	if s.last.Document != nil {
		binding.Annotations[v1alpha1.AnnotationPlacement] = s.last.Annotation
	}
	binding.Spec.Clusters, binding.Status.AggregatedStatus = s.last.Clusters, nil
	for _, target := range s.last.Clusters {
		status, err := json.Marshal(appsv1.DeploymentStatus{
			Replicas: target.Replicas, ReadyReplicas: target.Replicas, UpdatedReplicas: target.Replicas,
		})
		if err != nil {
			s.Fatal(err)
		}
		binding.Status.AggregatedStatus = append(binding.Status.AggregatedStatus, workv1alpha2.AggregatedStatusItem{
			ClusterName: target.Name, Applied: true, Health: workv1alpha2.ResourceHealthy, Status: &runtime.RawExtension{Raw: status},
		})
	}
	s.input.Binding = binding
	return changed
}

func (s *story) wakesAfter(want time.Duration) {
	s.Helper()
	if got := s.last.Wake.Sub(s.input.Now); got != want {
		s.Errorf("it asks to be woken after %s, want %s", got, want)
	}
}

func TestFailoverAndReturnAtEveryOutage(t *testing.T) {
	s := newStory(t, 2)
	s.after(0, "a1 b1")
	for range 3 {
		s.setReady("b", metav1.ConditionFalse)
		s.after(5*time.Minute-time.Second, "a1 b1")
		s.wakesAfter(time.Second)
		s.after(time.Second, "a2")

		s.setReady("b", metav1.ConditionTrue)
		s.after(0, "a2")
		s.wakesAfter(time.Minute)
		s.after(time.Minute-time.Second, "a2")
		s.after(time.Second, "a1 b1")
	}
}

func TestFlappingClusterNeitherLosesNorRegains(t *testing.T) {
	s := newStory(t, 2)
	s.after(0, "a1 b1")
	for range 5 {
		s.setReady("b", metav1.ConditionFalse)
		s.after(4*time.Minute, "a1 b1")
		s.setReady("b", metav1.ConditionTrue)
		s.after(time.Second, "a1 b1")
	}
	s.setReady("b", metav1.ConditionFalse)
	s.after(5*time.Minute, "a2")
	for range 5 {
		// The scheduler never sees the outages between these.
		s.setReady("b", metav1.ConditionTrue)
		s.after(0, "a2")
		s.after(50*time.Second, "a2")
	}
	s.after(10*time.Second, "a1 b1")
}

func TestScalingWhileAClusterIsDown(t *testing.T) {
	down := func(t *testing.T, replicas int32) *story {
		s := newStory(t, 4)
		s.after(0, "a2 b2")
		s.setReady("a", metav1.ConditionFalse)
		s.input.Binding.Spec.Replicas = replicas
		return s
	}
	t.Run("up", func(t *testing.T) {
		s := down(t, 6)
		s.after(0, "a2 b4")
		s.after(5*time.Minute, "b6")
	})
	t.Run("down", func(t *testing.T) { down(t, 2).after(0, "b2") })
}

func TestOldTolerationSetsTheFailoverDelay(t *testing.T) {
	s := newStory(t, 2)
	s.input.Binding.Spec.Placement.ClusterTolerations = []corev1.Toleration{{
		Key: clusterv1alpha1.TaintClusterNotReady, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute,
		TolerationSeconds: ptr.To[int64](30),
	}}
	s.after(0, "a1 b1")
	s.setReady("b", metav1.ConditionFalse)
	s.taint("b", clusterv1alpha1.TaintClusterNotReady, corev1.TaintEffectNoExecute)
	s.after(29*time.Second, "a1 b1")
	s.after(time.Second, "a2")
}

func TestToleratedTaintDrainsWhenItsTimeIsUp(t *testing.T) {
	s := newStory(t, 2)
	s.input.Binding.Spec.Placement.ClusterTolerations = []corev1.Toleration{
		{Key: "maintenance", Operator: corev1.TolerationOpExists, TolerationSeconds: ptr.To[int64](90)},
	}
	s.after(0, "a1 b1")
	s.taint("b", "maintenance", corev1.TaintEffectNoExecute)
	s.after(0, "a1 b1")
	s.wakesAfter(90 * time.Second)
	s.after(90*time.Second, "a2")
}

func TestSuspendedClusterKeepsItsCount(t *testing.T) {
	s := newStory(t, 4)
	s.after(0, "a2 b2")
	s.input.Binding.Spec.Suspension = &workv1alpha2.Suspension{Suspension: policyv1alpha1.Suspension{
		DispatchingOnClusters: &policyv1alpha1.SuspendClusters{ClusterNames: []string{"a"}},
	}}
	s.input.Binding.Spec.Replicas = 7
	s.after(0, "a2 b5")
	s.input.Binding.Spec.Replicas = 1
	s.after(0, "a2 b5")
	if s.last.Held == nil || s.last.Held.Reason != v1alpha1.ReasonDispatchSuspended {
		t.Errorf("got %v, want a hold for the suspension", s.last.Held)
	}
}

func TestEarlierAffinityTermWaitsForRebalance(t *testing.T) {
	s := newStory(t, 2)
	for _, name := range []string{"a", "b"} {
		s.input.Binding.Spec.Placement.ClusterAffinities = append(s.input.Binding.Spec.Placement.ClusterAffinities,
			policyv1alpha1.ClusterAffinityTerm{
				AffinityName: "in-" + name, ClusterAffinity: policyv1alpha1.ClusterAffinity{ClusterNames: []string{name}},
			})
	}
	s.after(0, "a2")
	s.setReady("a", metav1.ConditionFalse)
	s.after(5*time.Minute, "b2")
	if s.last.Term != "in-b" {
		t.Errorf("the term is %q, want in-b", s.last.Term)
	}
	s.setReady("a", metav1.ConditionTrue)
	s.after(0, "b2")
	s.after(time.Minute, "a2")
}

func TestOnlyAReadyClusterIsSaidToFailADelivery(t *testing.T) {
	s := newStory(t, 3)
	s.input.Hub, s.input.Annotations[v1alpha1.SettingMode] = anyTemplate{}, string(v1alpha1.ModeQuorum)
	s.decide()
	for _, write := range delivery.Plan(s.last.Document, &delivery.Existing{}) {
		write.Work.Failure = "failure in " + write.Work.Cluster
		s.input.Existing.Generated = append(s.input.Existing.Generated, *write.Work)
	}
	s.setReady("a", metav1.ConditionFalse)
	s.decide()
	warnings := strings.Join(s.last.Document.Warnings, "\n")
	if strings.Contains(warnings, "failure in a") || !strings.Contains(warnings, "failure in b") {
		t.Errorf("with a down and b ready, the warnings are:\n%s", warnings)
	}
}

func TestAFailoverWithNowhereToGoSaysWhatWouldHelp(t *testing.T) {
	s := newStory(t, 2)
	s.after(0, "a1 b1")
	s.setReady("a", metav1.ConditionFalse)
	s.setReady("b", metav1.ConditionFalse)
	s.after(time.Hour, "a1 b1")
	if message := s.last.Document.Message; !strings.Contains(message, "bring one back or add a cluster") {
		t.Errorf("the message is %q", message)
	}
}
