package reconciler

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pluginset"
)

var plugins = sync.OnceValues(func() (*pluginset.Set, error) { return pluginset.New([]string{"*"}, nil) })

// scene is the real reconciler and cycle on a fake store, with clusters a to d of three pods each.
// A method that takes no name is about the workload "db".
type scene struct {
	*testing.T
	*fakeStore
	NoListener
	reconciler *Reconciler
	now        time.Time
	failures   []string
}

func newScene(t *testing.T) *scene {
	s := &scene{T: t, now: time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)}
	s.fakeStore = &fakeStore{fleet: clusters.NewFleet(), workloads: map[string]*fakeWorkload{}}
	for _, name := range []string{"a", "b", "c", "d"} {
		s.setCluster(name, metav1.ConditionTrue)
	}
	s.now = s.now.Add(time.Hour)
	s.restart()
	return s
}

func (s *scene) Failed(_ context.Context, _ *Binding, message string) {
	s.failures = append(s.failures, message)
}

func (s *scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *scene) restart() {
	built, err := plugins()
	s.must(err)
	s.reconciler = New(Options{
		SchedulerName: v1alpha1.SchedulerName, Cycle: scheduler.New(scheduler.Options{Plugins: built}),
		Store: s.fakeStore, Listener: s, Now: func() time.Time { return s.now },
	})
}

func (s *scene) setCluster(name string, ready metav1.ConditionStatus) {
	cluster := &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: clusterv1alpha1.ClusterSpec{Region: name}}
	cluster.Status = clusterv1alpha1.ClusterStatus{
		Conditions: []metav1.Condition{{Type: clusterv1alpha1.ClusterConditionReady, Status: ready, LastTransitionTime: metav1.NewTime(s.now)}},
		APIEnablements: []clusterv1alpha1.APIEnablement{
			{GroupVersion: "apps/v1", Resources: []clusterv1alpha1.APIResource{{Name: "statefulsets", Kind: "StatefulSet"}}},
		},
		ResourceSummary: &clusterv1alpha1.ResourceSummary{Allocatable: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("3")}},
	}
	s.fleet, _ = s.fleet.With(cluster)
}

// create adds a StatefulSet, with its policy and its binding.
func (s *scene) create(name string, replicas int32, clusters ...string) *fakeWorkload {
	version := s.nextVersion()
	w := s.workloads[name]
	if w == nil {
		w = &fakeWorkload{}
		s.workloads[name] = w
	}
	w.deleted, w.policy = false, &hub.Policy{Annotations: map[string]string{}, Spec: selecting(clusters...)}
	w.binding = &Binding{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "default", Name: name, ResourceVersion: version, Generation: 1, Annotations: map[string]string{},
		},
		Spec: workv1alpha2.ResourceBindingSpec{
			Resource: workv1alpha2.ObjectReference{
				APIVersion: "apps/v1", Kind: "StatefulSet", Namespace: "default", Name: name, UID: types.UID("uid-" + version),
			},
			SchedulerName: v1alpha1.SchedulerName, Placement: &w.policy.Spec.Placement,
			Replicas: replicas, ReplicaRequirements: &workv1alpha2.ReplicaRequirements{},
		},
	}
	return w
}

func (s *scene) selectClusters(clusters ...string) {
	policy := s.workloads["db"].policy
	policy.Spec = selecting(clusters...)
	s.edit("db", func(binding *Binding) { binding.Spec.Placement = &policy.Spec.Placement })
}

func keyFor(name string) types.NamespacedName {
	return types.NamespacedName{Namespace: "default", Name: name}
}

// reconcile runs the reconciler once. s.writes then has the writes of that run.
func (s *scene) reconcile(name string) (time.Duration, error) {
	s.writes = nil
	return s.reconciler.Reconcile(s.Context(), keyFor(name))
}

func (s *scene) mustReconcile(name string) time.Duration {
	s.Helper()
	wait, err := s.reconcile(name)
	s.must(err)
	return wait
}

// propagate does at once what Karmada and the clusters would: Works are built and applied, and every pod is ready.
func (s *scene) propagate() {
	s.now = s.now.Add(time.Second)
	w := s.workloads["db"]
	for i := range w.existing.Generated {
		work := &w.existing.Generated[i]
		work.Applied, work.Receipt.Given = true, work.Receipt.Asked != 0
	}
	w.existing.Works = map[string]delivery.Work{}
	var items []workv1alpha2.AggregatedStatusItem
	for _, target := range w.binding.Spec.Clusters {
		var rule delivery.Rule
		if override := w.existing.Override; override != nil {
			rule = override.Rules[target.Name]
		}
		w.existing.Works[target.Name] = delivery.Work{
			Name: workloadWork, Replicas: target.Replicas, OrdinalStart: rule.OrdinalStart, Rule: rule,
		}
		// A change of the count or of the partition raises the generation.
		status := fmt.Appendf(nil,
			`{"generation":%d,"resourceTemplateGeneration":1,"replicas":%d,"readyReplicas":%[2]d,"updatedReplicas":%[2]d}`,
			w.binding.Generation+int64(rule.Partition), target.Replicas)
		items = append(items, workv1alpha2.AggregatedStatusItem{
			ClusterName: target.Name, Applied: true, Health: workv1alpha2.ResourceHealthy, Status: &runtime.RawExtension{Raw: status},
		})
	}
	s.edit("db", func(binding *Binding) { binding.Status.AggregatedStatus = items })
}

// settle reconciles and propagates in turn, until there is nothing left to write.
func (s *scene) settle() {
	s.Helper()
	for quiet, turns := 0, 0; quiet < 2; turns++ {
		if turns > 50 {
			s.Fatalf("it does not settle, and still writes %q", s.writes)
		}
		s.mustReconcile("db")
		if quiet++; len(s.writes) > 0 {
			quiet = 0
		}
		s.propagate()
	}
}

func (s *scene) document(name string) *document.Document {
	s.Helper()
	doc, err := document.Decode(s.workloads[name].binding.Annotations[v1alpha1.AnnotationPlacement])
	s.must(err)
	return doc
}

// members is such as "Stable a:db-0 b:db-10".
func (s *scene) members() string {
	s.Helper()
	doc := s.document("db")
	words := []string{string(doc.Phase)}
	for _, member := range doc.Members {
		words = append(words, member.Cluster+":"+member.Name)
	}
	return strings.Join(words, " ")
}

// scheduled returns the reason of the binding's Scheduled condition, or "".
func (s *scene) scheduled() string {
	if condition := meta.FindStatusCondition(s.workloads["db"].binding.Status.Conditions, workv1alpha2.Scheduled); condition != nil {
		return condition.Reason
	}
	return ""
}

func equal[T comparable](s *scene, what string, got, want T) {
	s.Helper()
	if got != want {
		s.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (s *scene) wrote(want string) {
	s.Helper()
	equal(s, "the writes", strings.Join(s.writes, ", "), want)
}
