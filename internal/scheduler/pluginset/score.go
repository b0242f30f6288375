package pluginset

import (
	"fmt"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	karmada "github.com/karmada-io/karmada/pkg/scheduler/framework"
)

// Scored is a list of clusters that collect scores.
type Scored interface {
	Len() int
	Object(i int) *clusterv1alpha1.Cluster
	// Index returns a cluster's place in the list, and whether it has one.
	Index(name string) (int, bool)
	AddScore(i int, score int64)
}

// Score adds every Score plugin's result to a list. It calls the plugins itself,
// since Karmada's runtime times each call, which costs more than the call.
func (c *Call) Score(spec *workv1alpha2.ResourceBindingSpec, list Scored) error {
	var holders []int
	for _, holder := range spec.Clusters {
		if i, listed := list.Index(holder.Name); listed {
			holders = append(holders, i)
		}
	}
	buffer := make(karmada.ClusterScoreList, list.Len())
	for _, plugin := range c.set.scorers {
		if applies := plugin.traits.Scores; applies != nil && !applies(&c.workload) {
			continue
		}
		scores, index := buffer, func(n int) int { return n }
		if plugin.traits.ScoresOnlyHolders {
			scores, index = buffer[:len(holders)], func(n int) int { return holders[n] }
		}
		for n := range scores {
			scores[n].Cluster = list.Object(index(n))
		}
		if err := c.scoreWith(plugin.ScorePlugin, spec, scores); err != nil {
			return err
		}
		for n := range scores {
			list.AddScore(index(n), scores[n].Score)
		}
	}
	return nil
}

func (c *Call) scoreWith(plugin karmada.ScorePlugin, spec *workv1alpha2.ResourceBindingSpec, scores karmada.ClusterScoreList) error {
	for i := range scores {
		score, result := plugin.Score(c.ctx, spec, scores[i].Cluster)
		if !result.IsSuccess() {
			return fmt.Errorf("plugin %s scoring cluster %s: %w", plugin.Name(), scores[i].Cluster.Name, result.AsError())
		}
		scores[i].Score = score
	}
	if extensions := plugin.ScoreExtensions(); extensions != nil {
		if result := extensions.NormalizeScore(c.ctx, scores); !result.IsSuccess() {
			return fmt.Errorf("plugin %s normalizing scores: %w", plugin.Name(), result.AsError())
		}
	}
	return nil
}
