package suite

import (
	"context"
	"errors"
	"fmt"
	"time"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/measure"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/report"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
)

// drainer is a scheduler, and how to start it.
type drainer struct {
	scheduler string
	start     func() (*fleet.Process, error)
}

func throughput(ctx context.Context, o Options) (_ []report.Row, err error) {
	f, karmada, err := startWithoutControllers(ctx, o, "--kube-api-qps=10000", "--kube-api-burst=10000")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	drainers := []drainer{ourDrainer(ctx, f), ourDrainer(ctx, f, "--concurrent-binding-syncs=1"), karmada}

	// Each goes first once.
	times := make([][]time.Duration, len(drainers))
	for round := range drainers {
		for turn := range drainers {
			i := (round + turn) % len(drainers)
			took, err := drainBacklog(ctx, o, f, drainers[i], fmt.Sprintf("backlog-%d-%d", round, turn))
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], took)
		}
	}
	rate := func(i int) float64 { return float64(o.Backlog) / measure.Median(times[i]).Seconds() }
	size := thousands(o.Backlog) + " Deployments"
	return []report.Row{
		report.Row{
			Case: size, Unit: report.PerSecond, Ours: rate(0), Karmada: rate(2), Headline: "Bindings scheduled from a backlog",
		}.Better(1.5),
		{Case: size + ", ours with one worker", Unit: report.PerSecond, Ours: rate(1), Karmada: rate(2)},
	}, nil
}

// drainBacklog returns the time from the first binding placed to the last one marked as scheduled.
func drainBacklog(ctx context.Context, o Options, f *fleet.Fleet, d drainer, namespace string) (time.Duration, error) {
	o.say("%s: %d Deployments", d.scheduler, o.Backlog)
	if err := createBacklog(ctx, f, namespace, d.scheduler, o.Backlog, unedited); err != nil {
		return 0, err
	}
	awaitFirst, awaitAll := awaitBindings(ctx, f, namespace, 1, isPlaced), awaitBindings(ctx, f, namespace, o.Backlog, isScheduled)
	running, err := d.start()
	if err != nil {
		return 0, err
	}
	first, firstErr := awaitFirst()
	all, allErr := awaitAll()
	running.Kill()
	if err := errors.Join(firstErr, allErr, deleteBindings(ctx, f, namespace)); err != nil {
		return 0, err
	}
	return all[len(all)-1].Sub(first[0]), nil
}

func isScheduled(binding *workv1alpha2.ResourceBinding) bool {
	return isPlaced(binding) && binding.Status.SchedulerObservedGeneration == binding.Generation &&
		meta.IsStatusConditionTrue(binding.Status.Conditions, workv1alpha2.Scheduled)
}
