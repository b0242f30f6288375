package capacity_test

import (
	"math/rand/v2"
	"testing"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
)

// usualGrades are the least that a node has free in the first of Karmada's default grades.
var usualGrades = []string{"cpu=0 memory=0", "cpu=1 memory=4Gi", "cpu=2 memory=16Gi", "cpu=4 memory=32Gi", "cpu=8 memory=64Gi"}

// modelled is a cluster with that much free, and a count of nodes for each grade.
func modelled(free string, grades []string, nodes ...int) *clusterv1alpha1.Cluster {
	summary := &clusterv1alpha1.ResourceSummary{Allocatable: list(free)}
	cluster := &clusterv1alpha1.Cluster{Status: clusterv1alpha1.ClusterStatus{ResourceSummary: summary}}
	for grade, least := range grades {
		model := clusterv1alpha1.ResourceModel{Grade: uint(grade)}
		for name, amount := range list(least) {
			model.Ranges = append(model.Ranges, clusterv1alpha1.ResourceModelRange{Name: name, Min: amount})
		}
		cluster.Spec.ResourceModels = append(cluster.Spec.ResourceModels, model)
	}
	for grade, count := range nodes {
		summary.AllocatableModelings = append(summary.AllocatableModelings, clusterv1alpha1.AllocatableModeling{Grade: uint(grade), Count: count})
	}
	return cluster
}

func withNodes(cluster *clusterv1alpha1.Cluster, ready, all int32) *clusterv1alpha1.Cluster {
	cluster.Status.NodeSummary = &clusterv1alpha1.NodeSummary{ReadyNum: ready, TotalNum: all}
	return cluster
}

func TestRoomOnNodes(t *testing.T) {
	withSidecar := pod("cpu=3")
	withSidecar.Add(list("cpu=2"))
	nearlyFull := withNodes(modelled("cpu=400", nil), 100, 100)
	nearlyFull.Status.ResourceSummary.Allocated = list("cpu=397")
	behind := modelled("cpu=3", nil)
	behind.Status.ResourceSummary.Allocated = list("cpu=100m")
	apart := &capacity.Pod{Size: replica("cpu=100m"), OnePerNode: true}
	for name, test := range map[string]struct {
		cluster  *clusterv1alpha1.Cluster
		pod      *capacity.Pod
		running  int32
		promised capacity.Resources
		want     int32
		basis    capacity.Basis
	}{
		"nodes that the models round down to nothing": {
			cluster: modelled("cpu=8 memory=12Gi", usualGrades, 4), pod: pod("cpu=250m memory=256Mi"), want: 32, basis: capacity.ByTotals,
		},
		"nodes with much CPU and little memory": {
			cluster: modelled("cpu=2048 memory=1024Gi", usualGrades, 0, 0, 64), pod: pod("cpu=1"), want: 2048, basis: capacity.ByTotals,
		},
		"leftovers of two nodes are no use": {
			cluster: modelled("cpu=100", usualGrades, 50, 20), pod: pod("cpu=2"), want: 0, basis: capacity.ByAverageNode,
		},
		"each node has a leftover": {
			cluster: withNodes(modelled("cpu=12", nil), 3, 3), pod: pod("cpu=2500m"), want: 3, basis: capacity.ByAverageNode,
		},
		"one large node among small ones": {
			cluster: modelled("cpu=40", usualGrades, 20, 0, 0, 0, 1), pod: pod("cpu=4"), want: 2, basis: capacity.ByModels,
		},
		"which may be the one that is not ready": {
			cluster: withNodes(modelled("cpu=40", usualGrades, 20, 0, 0, 0, 1), 20, 21), pod: pod("cpu=4"), basis: capacity.ByAverageNode,
		},
		"a promise displaces whole replicas from it": {
			cluster: modelled("cpu=40", usualGrades, 20, 0, 0, 0, 1), pod: pod("cpu=4"),
			promised: capacity.Resources{Pods: 9, CPU: 100}, want: 1, basis: capacity.ByModels,
		},
		"memory is not modelled": {
			cluster: modelled("cpu=30 memory=1Ti", []string{"cpu=0", "cpu=8"}, 20, 1), pod: pod("cpu=4 memory=1Gi"),
			want: 2, basis: capacity.ByModels,
		},
		"storage is modelled": {
			cluster: modelled("cpu=30 ephemeral-storage=1Ti", []string{"cpu=0", "cpu=8 ephemeral-storage=10Gi"}, 20, 1),
			pod:     pod("cpu=2 ephemeral-storage=4Gi"), want: 2, basis: capacity.ByModels,
		},
		"the totals still limit": {
			cluster: modelled("cpu=10", usualGrades, 0, 0, 0, 100), pod: pod("cpu=1"), want: 10, basis: capacity.ByTotals,
		},
		"GPUs are on few of the nodes": {
			cluster: modelled("cpu=80 example.com/gpu=8", usualGrades, 10), pod: pod("cpu=1 example.com/gpu=4"), want: 2, basis: capacity.ByTotals,
		},
		"half of the nodes are ready": {
			cluster: withNodes(modelled("cpu=16", nil), 2, 4), pod: pod("cpu=1"), want: 8, basis: capacity.ByAverageNode,
		},
		"a nearly full cluster without models": {cluster: nearlyFull, pod: pod("cpu=1"), want: 3, basis: capacity.ByTotals},
		"none is ready":                        {cluster: withNodes(modelled("cpu=16", nil), 0, 4), pod: pod(""), basis: capacity.ByNoReadyNode},
		"one pod per node": {
			cluster: withNodes(modelled("cpu=16", nil), 3, 4), pod: apart, running: 2, want: 3, basis: capacity.ByOnePerNode,
		},
		"the last node is free": {
			cluster: modelled("cpu=3", usualGrades, 3), pod: pod("cpu=1500m"), running: 2, want: 3, basis: capacity.ByAverageNode,
		},
		"Karmada has not counted the running sidecars": {
			cluster: modelled("cpu=8", nil), pod: withSidecar, running: 4, want: 4, basis: capacity.ByTotals,
		},
		"the summary is from before the replicas started": {
			cluster: behind, pod: pod("cpu=1"), running: 2, want: 3, basis: capacity.ByTotals,
		},
		"some of the replicas are Pending": {cluster: modelled("cpu=-3", nil), pod: pod("cpu=1"), running: 5, want: 2, basis: capacity.ByTotals},
	} {
		got := capacity.NodesOf(test.cluster).Limit(capacity.Summarize(test.cluster).Room(test.pod, test.running, test.promised), test.pod)
		if want := (capacity.Room{Replicas: test.want, Basis: test.basis}); got != want {
			t.Errorf("%s: room for %d by %s, want %d by %s", name, got.Replicas, got.Basis, want.Replicas, want.Basis)
		}
	}
}

// On equal nodes the count is exact, and stays so while the replicas are placed one by one.
func TestRoomOnEqualNodesIsExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		nodes, onEach, size := 1+random.Int64N(30), 100+random.Int64N(8000), 50+random.Int64N(4000)
		fits := nodes * (onEach / size)
		running := random.Int64N(fits + 1)
		cluster := modelled("", usualGrades, int(nodes))
		cluster.Status.ResourceSummary.Allocatable[corev1.ResourceCPU] = *resource.NewMilliQuantity(nodes*onEach-running*size, resource.DecimalSI)
		got := capacity.Summarize(cluster).Room(&capacity.Pod{Size: capacity.Resources{Pods: 1, CPU: size}}, int32(running), capacity.Resources{})
		if int64(got.Replicas) != fits {
			t.Fatalf("%d nodes of %dm with %d pods of %dm: room for %d, want %d", nodes, onEach, running, size, got.Replicas, fits)
		}
	}
}
