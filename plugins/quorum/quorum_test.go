package quorum

import (
	"errors"
	"slices"
	"testing"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	karmada "github.com/karmada-io/karmada/pkg/scheduler/framework"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// crowdedFleet has a member of another ensemble for each letter of a cluster's name.
type crowdedFleet struct{ framework.Fleet }

func (crowdedFleet) OtherMembers(cluster string) int32 { return int32(len(cluster)) }

func TestScorePrefersFewerOtherMembers(t *testing.T) {
	for mode, want := range map[v1alpha1.Mode][]int64{v1alpha1.ModeQuorum: {100, 75, 0}, v1alpha1.ModeStateless: {100, 100, 100}} {
		ctx := framework.WithWorkload(t.Context(), &framework.Workload{Mode: mode, Fleet: crowdedFleet{}})
		var scores karmada.ClusterScoreList
		for _, name := range []string{"", "a", "aaaa"} {
			score, _ := plugin{}.Score(ctx, nil, &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name}})
			scores = append(scores, karmada.ClusterScore{Score: score})
		}
		result := plugin{}.ScoreExtensions().NormalizeScore(ctx, scores)
		if !result.IsSuccess() ||
			!slices.EqualFunc(scores, want, func(got karmada.ClusterScore, want int64) bool { return got.Score == want }) {
			t.Errorf("%s: got %v, %v; want %v", mode, scores, result, want)
		}
	}
}

func TestAssign(t *testing.T) {
	request := &framework.Request{
		Key: "default/zk", Replicas: 5, Mode: v1alpha1.ModeQuorum, MinAvailable: 3,
		Levels: []v1alpha1.Level{v1alpha1.LevelRegion, v1alpha1.LevelCluster}, Survive: []v1alpha1.Level{v1alpha1.LevelRegion},
	}
	for i, name := range []string{"a", "b", "c"} {
		request.Candidates = append(request.Candidates, framework.Candidate{
			Name: name, Location: &framework.Location{Region: name}, Max: 5, Capacity: 5, Score: int64(i),
		})
	}
	if counts, err := (plugin{}).Assign(request); err != nil || !slices.Equal(counts, []int32{1, 2, 2}) {
		t.Errorf("over three regions: %v, %v", counts, err)
	}
	request.Candidates = request.Candidates[:2]
	var refusal *framework.Refusal
	if counts, err := (plugin{}).Assign(request); !errors.As(err, &refusal) || refusal.Reason != v1alpha1.ReasonUnsatisfiable {
		t.Errorf("over two regions: %v, %v", counts, err)
	}
}
