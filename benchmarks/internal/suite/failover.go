package suite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/measure"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/report"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/seeded"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
)

const evictionTaint = "example.com/down"

// evictAtOnce is the quickest way to have Karmada move replicas off a cluster that is not ready.
const evictAtOnce = `
apiVersion: policy.karmada.io/v1alpha1
kind: ClusterTaintPolicy
metadata: {name: evict-at-once}
spec:
  addOnConditions: [{conditionType: Ready, operator: NotIn, statusValues: ["True"]}]
  removeOnConditions: [{conditionType: Ready, operator: In, statusValues: ["True"]}]
  taints: [{key: ` + evictionTaint + `, effect: NoExecute}]
`

func failover(ctx context.Context, o Options) (_ []report.Row, err error) {
	f, err := fleet.Start(ctx, twoClusters(o))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	if _, err := f.StartScheduler(ctx, ourScheduler); err != nil {
		return nil, err
	}
	// Ours is to act on the Ready condition, and not on the taint that is there for Karmada.
	tolerant := seeded.EqualWeights()
	tolerant.ClusterTolerations = seeded.Tolerating(evictionTaint)
	err = errors.Join(f.Hub.Apply(ctx, []byte(evictAtOnce)), createPolicy(ctx, f, ourScheduler, tolerant),
		createPolicy(ctx, f, karmadaScheduler, seeded.EqualWeights()))
	if err != nil {
		return nil, err
	}

	var ours, karmada []time.Duration
	for round := range o.Failovers {
		o.say("outage %d of %d", round+1, o.Failovers)
		delays, err := failOnce(ctx, f, fmt.Sprint("app-", round))
		if err != nil {
			return nil, err
		}
		ours, karmada = append(ours, delays[ourScheduler]), append(karmada, delays[karmadaScheduler])
	}
	median := timeRow(fmt.Sprintf("median of %d outages", o.Failovers), measure.Median(ours), measure.Median(karmada)).Under(1000)
	median.Headline = "From not ready to a patched binding"
	return []report.Row{median, timeRow("the slowest", slices.Max(ours), slices.Max(karmada)).Under(1000)}, nil
}

// failOnce gives each scheduler a Deployment on both clusters, stops one cluster, and returns each scheduler's delay.
func failOnce(ctx context.Context, f *fleet.Fleet, name string) (map[string]time.Duration, error) {
	lost, survivor := f.Clusters[0], f.Clusters[1]
	awaitLost := func(passes func(*clusterv1alpha1.Cluster) bool) func() ([]time.Time, error) {
		isLost := func(c *clusterv1alpha1.Cluster) bool { return c.Name == lost.Name && passes(c) }
		return arrivals(ctx, f.Hub.Client, &clusterv1alpha1.ClusterList{}, "", 1, isLost)
	}
	if err := lost.Start(ctx); err != nil {
		return nil, err
	}
	if _, err := awaitLost(func(c *clusterv1alpha1.Cluster) bool {
		return util.IsClusterReady(&c.Status) && len(c.Spec.Taints) == 0
	})(); err != nil {
		return nil, err
	}

	awaitMoved := map[string]func() ([]time.Time, error){}
	for _, scheduler := range []string{ourScheduler, karmadaScheduler} {
		deployment := seeded.Workload{Kind: seeded.Deployment, Namespace: scheduler, Name: name, Replicas: 2}.Object()
		if err := f.Hub.Client.Create(ctx, deployment); err != nil {
			return nil, err
		}
		// If it stayed it would only add to the next outage's work, so a failure to delete it spoils nothing.
		defer func() { _ = f.Hub.Client.Delete(ctx, deployment) }()
		holds := func(replicas int32) func() ([]time.Time, error) {
			return awaitBindings(ctx, f, scheduler, 1, func(b *workv1alpha2.ResourceBinding) bool {
				return b.Spec.Resource.Name == name && b.Spec.AssignedReplicasForCluster(survivor.Name) == replicas &&
					(replicas == b.Spec.Replicas || isHealthy(b))
			})
		}
		if _, err := holds(1)(); err != nil {
			return nil, err
		}
		awaitMoved[scheduler] = holds(2)
	}

	awaitMarked := awaitLost(func(c *clusterv1alpha1.Cluster) bool { return !util.IsClusterReady(&c.Status) })
	lost.Stop()
	marked, err := awaitMarked()
	if err != nil {
		return nil, err
	}
	delays := map[string]time.Duration{}
	for scheduler, await := range awaitMoved {
		moved, err := await()
		if err != nil {
			return nil, err
		}
		delays[scheduler] = moved[0].Sub(marked[0])
	}
	return delays, nil
}

func isHealthy(binding *workv1alpha2.ResourceBinding) bool {
	healthy := 0
	for _, item := range binding.Status.AggregatedStatus {
		if item.Health == workv1alpha2.ResourceHealthy {
			healthy++
		}
	}
	return isPlaced(binding) && healthy == len(binding.Spec.Clusters)
}
