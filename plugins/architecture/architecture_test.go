package architecture

import (
	"strings"
	"testing"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
)

// namedFleet has a cluster for any list of architectures: "amd64 arm64" has those two.
type namedFleet struct{ framework.Fleet }

func (namedFleet) Architectures(cluster string) []string { return strings.Fields(cluster) }

func clusterWith(architectures string) *clusterv1alpha1.Cluster {
	return &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: architectures}}
}

func TestFilter(t *testing.T) {
	arm := []string{"arm64"}
	for name, c := range map[string]struct {
		workload framework.Workload
		has      string
		// refusal is part of the reason for which the cluster may gain nothing.
		refusal string
		evicts  bool
	}{
		"no requirement":          {has: "s390x"},
		"no requirement, unknown": {},
		"match":                   {workload: framework.Workload{Architectures: arm}, has: "arm64"},
		"mixed":                   {workload: framework.Workload{Architectures: arm}, has: "amd64 arm64"},
		"wrong": {
			workload: framework.Workload{Architectures: arm}, has: "amd64", refusal: "it has amd64 nodes, and the pods need arm64",
			evicts: true,
		},
		"unknown":          {workload: framework.Workload{Architectures: arm}, refusal: "unknown"},
		"unconfined, pure": {workload: framework.Workload{Architectures: arm, Unconfined: true}, has: "arm64"},
		"unconfined, mixed": {
			workload: framework.Workload{Architectures: arm, Unconfined: true}, has: "amd64 arm64", refusal: "selector of its own",
		},
		"unconfined, both wanted": {
			workload: framework.Workload{Architectures: []string{"amd64", "arm64"}, Unconfined: true}, has: "amd64 arm64",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.workload.Fleet = namedFleet{}
			ctx := framework.WithWorkload(t.Context(), &c.workload)
			gain := plugin{}.Filter(ctx, &workv1alpha2.ResourceBindingSpec{}, nil, clusterWith(c.has))
			if gain.IsSuccess() != (c.refusal == "") || c.refusal != "" && !strings.Contains(gain.Reasons()[0], c.refusal) {
				t.Errorf("asked to gain: %v, want %q", gain, c.refusal)
			}
			keep := plugin{}.Filter(ctx, &workv1alpha2.ResourceBindingSpec{Clusters: []workv1alpha2.TargetCluster{{Name: c.has}}}, nil,
				clusterWith(c.has))
			if keep.IsSuccess() == c.evicts {
				t.Errorf("asked to keep: %v", keep)
			}
		})
	}
}

func TestScore(t *testing.T) {
	ctx := framework.WithWorkload(t.Context(), &framework.Workload{PreferredArchitecture: "arm64", Fleet: namedFleet{}})
	for has, want := range map[string]int64{"arm64": 100, "amd64 arm64": 50, "amd64": 0, "": 0} {
		if got, result := (plugin{}).Score(ctx, nil, clusterWith(has)); got != want || !result.IsSuccess() {
			t.Errorf("%q scores %d, %v; want %d", has, got, result, want)
		}
	}
}

func TestIdleUnderAnotherScheduler(t *testing.T) {
	score, _ := plugin{}.Score(t.Context(), nil, clusterWith("arm64"))
	if result := (plugin{}).Filter(t.Context(), nil, nil, clusterWith("")); !result.IsSuccess() || score != 0 {
		t.Errorf("got %v and the score %d", result, score)
	}
}
