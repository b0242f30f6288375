package suite

import (
	"context"
	"errors"
	"fmt"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/report"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/seeded"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
)

const backlogReplicas = 2

func throughput(ctx context.Context, o Options) (_ []report.Row, err error) {
	options := twoClusters(o)
	options.DefaultSchedulerFlags = []string{"--kube-api-qps=10000", "--kube-api-burst=10000"}
	f, err := fleet.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	karmada := f.Hub.Component("karmada-scheduler")
	karmada.Kill()

	row := report.Row{
		Case: fmt.Sprintf("%s Deployments", thousands(o.Backlog)), Unit: report.PerSecond, Headline: "Bindings scheduled from a backlog",
	}
	// Karmada goes first, and so has the emptier fleet.
	if row.Karmada, err = drainBacklog(ctx, o, f, karmadaScheduler, karmada.Restart); err != nil {
		return nil, err
	}
	o.say("waiting for the fleet to come to rest")
	if _, err := awaitBindings(ctx, f, karmadaScheduler, o.Backlog, isHealthy)(); err != nil {
		return nil, err
	}
	karmada.Kill()
	row.Ours, err = drainBacklog(ctx, o, f, ourScheduler, func() error {
		_, err := f.StartScheduler(ctx, ourScheduler)
		return err
	})
	return []report.Row{row.Better(1.5)}, err
}

// drainBacklog returns the bindings scheduled in a second, from the first one placed to the last one marked as scheduled.
func drainBacklog(ctx context.Context, o Options, f *fleet.Fleet, scheduler string, start func() error) (float64, error) {
	o.say("%s: %d Deployments", scheduler, o.Backlog)
	if err := createPolicy(ctx, f, scheduler, seeded.EqualWeights()); err != nil {
		return 0, err
	}
	for i := range o.Backlog {
		deployment := seeded.Workload{Kind: seeded.Deployment, Namespace: scheduler, Name: fmt.Sprint("app-", i), Replicas: backlogReplicas}
		if err := f.Hub.Client.Create(ctx, deployment.Object()); err != nil {
			return 0, err
		}
	}
	if _, err := awaitBindings(ctx, f, scheduler, o.Backlog, func(*workv1alpha2.ResourceBinding) bool { return true })(); err != nil {
		return 0, err
	}

	awaitFirst := awaitBindings(ctx, f, scheduler, 1, isPlaced)
	awaitAll := awaitBindings(ctx, f, scheduler, o.Backlog, func(binding *workv1alpha2.ResourceBinding) bool {
		return isPlaced(binding) && meta.IsStatusConditionTrue(binding.Status.Conditions, workv1alpha2.Scheduled)
	})
	if err := start(); err != nil {
		return 0, err
	}
	first, firstErr := awaitFirst()
	all, allErr := awaitAll()
	if err := errors.Join(firstErr, allErr); err != nil {
		return 0, err
	}
	return float64(o.Backlog) / all[len(all)-1].Sub(first[0]).Seconds(), nil
}

func isPlaced(binding *workv1alpha2.ResourceBinding) bool {
	return util.GetSumOfReplicas(binding.Spec.Clusters) == binding.Spec.Replicas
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
