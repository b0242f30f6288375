package estimates

import (
	"testing"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
)

func TestAVacantPodsRoomIsTheWorkloadsOwn(t *testing.T) {
	three := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("3")}
	full := &clusters.Cluster{Summary: capacity.Summarize(&clusterv1alpha1.Cluster{
		Status: clusterv1alpha1.ClusterStatus{ResourceSummary: &clusterv1alpha1.ResourceSummary{Allocatable: three, Allocated: three}},
	})}
	for vacant, want := range []int32{2, 3} {
		demand := Demand{Pod: &capacity.Pod{Size: capacity.PerReplica(nil)}, Running: 2, Vacant: int32(vacant)}
		if total, _ := new(Estimates).Capacity(full, nil, demand, capacity.Resources{}); total != want {
			t.Errorf("a full cluster with 2 members and %d vacant pods can hold %d members, want %d", vacant, total, want)
		}
	}
}
