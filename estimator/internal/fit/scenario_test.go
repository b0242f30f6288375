package fit_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/poddefaults"
	"github.com/quorum-scheduler/quorum-scheduler/estimator/server"
)

// scenario is one entry of a file in testdata. Unless it says otherwise, there is
// one node, a node has 4 CPUs and 8Gi, and the pod is labelled app=db and requests 1 CPU.
type scenario struct {
	Name  string
	Nodes map[string]struct {
		corev1.NodeSpec
		Labels      map[string]string
		Allocatable corev1.ResourceList
		Ready       corev1.ConditionStatus
	}
	// Pods request nothing unless they say so.
	Pods []struct {
		metav1.ObjectMeta
		corev1.PodSpec
		Status corev1.PodStatus
	}
	Objects []map[string]any

	Pod         corev1.PodSpec
	Annotations map[string]string
	Claims      []corev1.PersistentVolumeClaimSpec
	Owner       client.Owner
	Limit       int32

	Fits           int32
	ByArchitecture map[string]int32
	Scheduled      int32
	// ByZone, if it is given, has the question asked by zone.
	ByZone, ScheduledByZone map[string]int32
	// Each of these lists holds a part of every entry that is expected, in order.
	Refusals, Missing, NotModelled, Unschedulable []string
	Error                                         string
}

func TestScenarios(t *testing.T) {
	files, err := filepath.Glob("testdata/*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatal("no scenarios", err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		// Strict YAML would refuse a key that overrides a merged one.
		strict := func(d *json.Decoder) *json.Decoder { d.DisallowUnknownFields(); return d }
		var scenarios []scenario
		if err := yaml.Unmarshal(text, &scenarios, strict); err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		for _, s := range scenarios {
			t.Run(strings.TrimSuffix(filepath.Base(file), ".yaml")+"/"+s.Name, s.run)
		}
	}
}

func (s scenario) run(t *testing.T) {
	estimator, err := server.Offline("member", s.objects(t))
	if err != nil {
		t.Fatal(err)
	}
	query := client.Query{Namespace: "default", Owner: s.Owner, Limit: s.Limit, Template: &corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "db"}, Annotations: s.Annotations}, Spec: s.Pod,
	}}
	query.ByZone = s.ByZone != nil
	if s.Pod.Containers == nil {
		query.Template.Spec.Containers = []corev1.Container{{Name: "main", Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")},
		}}}
	}
	for i, spec := range s.Claims {
		query.ClaimTemplates = append(query.ClaimTemplates, corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("data", i)}, Spec: spec,
		})
	}
	clusters := []*clusterv1alpha1.Cluster{{ObjectMeta: metav1.ObjectMeta{Name: "member"}}}
	answer := client.InProcess{"member": estimator}.Estimate(t.Context(), clusters, query)["member"]
	if answer.Err != nil || s.Error != "" {
		if text := fmt.Sprint(answer.Err); s.Error == "" || !strings.Contains(text, s.Error) || !strings.Contains(text, "InvalidArgument") {
			t.Fatalf("got the error %v, want InvalidArgument with %q", answer.Err, s.Error)
		}
		return
	}

	if answer.Fits != s.Fits || answer.Scheduled != s.Scheduled {
		t.Errorf("%d fit and %d are scheduled, want %d and %d\n%+v", answer.Fits, answer.Scheduled, s.Fits, s.Scheduled, answer)
	}
	if s.ByArchitecture != nil {
		architectures := slices.Sorted(maps.Keys(s.ByArchitecture))
		if diff := gocmp.Diff(s.ByArchitecture, answer.FitsByArchitecture) + gocmp.Diff(architectures, answer.Architectures); diff != "" {
			t.Errorf("architectures (-want +got):\n%s", diff)
		}
	}
	if !maps.Equal(answer.FitsByZone, s.ByZone) || !maps.Equal(answer.ScheduledByZone, s.ScheduledByZone) {
		t.Errorf("by zone, %v fit and %v are scheduled, want %v and %v", answer.FitsByZone, answer.ScheduledByZone, s.ByZone, s.ScheduledByZone)
	}
	if s.Fits == 0 && len(answer.Refusals) == 0 {
		t.Error("nothing fits, and no reason is given")
	}
	if s.Refusals != nil {
		expect(t, "refusals", answer.Refusals, s.Refusals)
	}
	expect(t, "missing", answer.Missing, s.Missing)
	expect(t, "not modelled", answer.NotModelled, s.NotModelled)
	expect(t, "unschedulable", answer.Unschedulable, s.Unschedulable)
}

func expect[T any](t *testing.T, what string, got []T, want []string) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(entry T, part string) bool { return strings.Contains(fmt.Sprint(entry), part) }) {
		t.Errorf("%s: got %v, want %q", what, got, want)
	}
}

func (s scenario) objects(t *testing.T) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	add := func(kind string, object runtime.Object) {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			t.Fatal(err)
		}
		content["apiVersion"], content["kind"] = "v1", kind
		objects = append(objects, &unstructured.Unstructured{Object: content})
	}
	names := slices.Sorted(maps.Keys(s.Nodes))
	if s.Nodes == nil {
		names = []string{"a"}
	}
	for _, name := range names {
		short := s.Nodes[name]
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: short.Labels}, Spec: short.NodeSpec}
		node.Status.Allocatable = short.Allocatable
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: cmp.Or(short.Ready, corev1.ConditionTrue)}}
		poddefaults.Fill(&node.Status.Allocatable, corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourceMemory: resource.MustParse("8Gi"),
			corev1.ResourcePods: resource.MustParse("110"),
		})
		add("Node", node)
	}
	for i, short := range s.Pods {
		short.Name = cmp.Or(short.Name, fmt.Sprint("pod-", i))
		add("Pod", &corev1.Pod{ObjectMeta: short.ObjectMeta, Spec: short.PodSpec, Status: short.Status})
	}
	for _, content := range s.Objects {
		objects = append(objects, &unstructured.Unstructured{Object: content})
	}
	return objects
}
