package capacity_test

import (
	"strings"
	"testing"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
)

// list reads "cpu=2 memory=1Gi".
func list(text string) corev1.ResourceList {
	resources := corev1.ResourceList{}
	for field := range strings.FieldsSeq(text) {
		name, amount, _ := strings.Cut(field, "=")
		resources[corev1.ResourceName(name)] = resource.MustParse(amount)
	}
	return resources
}

func replica(requests string) capacity.Resources { return capacity.PerReplica(list(requests)) }

func pod(requests string) *capacity.Pod { return &capacity.Pod{Size: replica(requests)} }

func TestNoSummary(t *testing.T) {
	if summary := capacity.Summarize(&clusterv1alpha1.Cluster{}); summary != nil {
		t.Errorf("a Cluster that reports nothing has the summary %+v", summary)
	}
}

func TestRoomByTotals(t *testing.T) {
	for name, test := range map[string]struct {
		allocatable, allocated, allocating, requests string
		promised                                     capacity.Resources
		want                                         int32
	}{
		"CPU limits":         {allocatable: "cpu=10 memory=100Gi pods=100", requests: "cpu=1500m memory=1Gi", want: 6},
		"memory limits":      {allocatable: "cpu=10 memory=5Gi pods=100", requests: "cpu=1 memory=2Gi", want: 2},
		"pod slots limit":    {allocatable: "cpu=10 pods=110", allocated: "pods=107", requests: "cpu=1", want: 3},
		"no requests":        {allocatable: "cpu=1 pods=110", allocated: "cpu=1 pods=10", want: 100},
		"a request of zero":  {allocatable: "pods=4", requests: "cpu=0 example.com/gpu=0", want: 4},
		"pending pods count": {allocatable: "cpu=10 pods=100", allocated: "cpu=4", allocating: "cpu=3", requests: "cpu=1", want: 3},
		"overcommitted":      {allocatable: "cpu=10 pods=100", allocated: "cpu=14", requests: "cpu=1", want: 0},
		"an extended resource": {
			allocatable: "cpu=10 pods=100 example.com/gpu=8", allocated: "example.com/gpu=3", requests: "cpu=1 example.com/gpu=2", want: 2,
		},
		"a resource that it lacks": {allocatable: "cpu=10 pods=100", requests: "example.com/gpu=1", want: 0},
		"no nodes":                 {want: 0},
		"pod slots are left out":   {allocatable: "cpu=500", requests: "cpu=1", want: 500},
		"nothing limits":           {allocatable: "cpu=500", want: capacity.Unlimited},
		"more than an int32 holds": {allocatable: "memory=1Pi", requests: "memory=1", want: capacity.Unlimited},
		"promised CPU": {
			allocatable: "cpu=10 pods=100", requests: "cpu=1", promised: capacity.Resources{Pods: 1, CPU: 7500}, want: 2,
		},
		"promised slots": {allocatable: "cpu=10 pods=5", requests: "cpu=1", promised: capacity.Resources{Pods: 4}, want: 1},
		"promised extended resource": {
			allocatable: "pods=9 example.com/gpu=4", requests: "example.com/gpu=1", promised: replica("example.com/gpu=3"), want: 1,
		},
	} {
		cluster := &clusterv1alpha1.Cluster{Status: clusterv1alpha1.ClusterStatus{ResourceSummary: &clusterv1alpha1.ResourceSummary{
			Allocatable: list(test.allocatable), Allocated: list(test.allocated), Allocating: list(test.allocating),
		}}}
		if got := capacity.Summarize(cluster).Room(pod(test.requests), 0, test.promised).Replicas; got != test.want {
			t.Errorf("%s: room for %d, want %d", name, got, test.want)
		}
	}
}

func TestDisplaces(t *testing.T) {
	for name, test := range map[string]struct {
		taken    capacity.Resources
		requests string
		want     int32
	}{
		"nothing":                     {requests: "cpu=1", want: 0},
		"a small pod is still one":    {capacity.Resources{Pods: 3, CPU: 30}, "cpu=1", 3},
		"a part is a whole":           {capacity.Resources{Pods: 1, CPU: 2001}, "cpu=1", 3},
		"the scarcest resource":       {capacity.Resources{Pods: 1, CPU: 1000, Memory: 5 << 30}, "cpu=1 memory=1Gi", 5},
		"an extended resource":        {replica("example.com/gpu=4"), "example.com/gpu=1", 4},
		"one that it has no need for": {replica("example.com/gpu=4"), "cpu=1", 1},
	} {
		if got := test.taken.Displaces(replica(test.requests)); got != test.want {
			t.Errorf("%s: displaces %d, want %d", name, got, test.want)
		}
	}
}
