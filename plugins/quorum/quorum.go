// Package quorum places replicas so that a majority outlives the loss of a failure domain.
package quorum

import (
	"context"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	karmada "github.com/karmada-io/karmada/pkg/scheduler/framework"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/solver"
)

// Name is the plugin's name in --plugins.
const Name = "Quorum"

type plugin struct{}

var (
	_ karmada.ScorePlugin    = plugin{}
	_ framework.AssignPlugin = plugin{}
)

// New returns the plugin.
func New() (karmada.Plugin, error) { return plugin{}, nil }

func (plugin) Name() string { return Name }

func (plugin) Assign(request *framework.Request) ([]int32, error) { return solver.Assign(request) }

// Score prefers a cluster with fewer members of other ensembles, so that one outage touches fewer of them.
func (plugin) Score(ctx context.Context, _ *workv1alpha2.ResourceBindingSpec, cluster *clusterv1alpha1.Cluster) (int64, *karmada.Result) {
	workload := framework.WorkloadFrom(ctx)
	if workload == nil || workload.Mode != v1alpha1.ModeQuorum {
		return 0, nil
	}
	return int64(workload.Fleet.OtherMembers(cluster.Name)), nil
}

func (p plugin) ScoreExtensions() karmada.ScoreExtensions { return p }

// NormalizeScore turns counts of members into scores: the fullest cluster gets the least.
func (plugin) NormalizeScore(_ context.Context, scores karmada.ClusterScoreList) *karmada.Result {
	most := int64(1)
	for _, score := range scores {
		most = max(most, score.Score)
	}
	for i := range scores {
		scores[i].Score = karmada.MaxClusterScore * (most - scores[i].Score) / most
	}
	return nil
}
