package suite

import (
	"context"
	"math/rand/v2"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/deciders"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/measure"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/report"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/seeded"
)

// twoCores gives the decisions made on two cores for each that is made on one.
func twoCores(ctx context.Context, o Options) ([]report.Row, error) {
	size := o.Clusters[len(o.Clusters)/2]
	clusters := seeded.Clusters(rand.New(rand.NewPCG(o.Seed, 1)), size, regions)
	// Processor time would hide what is measured.
	timer := measure.Timer{Clock: measure.Wall, Rounds: o.Rounds, Round: 3 * o.Round}
	var rows []report.Row
	for _, job := range deciders.Jobs {
		pair, err := deciders.New()
		if err != nil {
			return nil, err
		}
		// Ours are two workers of one scheduler. Karmada's scheduler has one, and a second core only collects its garbage.
		var streams []*deciders.Stream
		for i, decider := range []deciders.Decider{pair.Ours, pair.SecondWorker(), pair.Karmada} {
			stream, err := deciders.NewStream(decider, job, clusters, deciders.Known)
			if err != nil {
				return nil, err
			}
			streams = append(streams, stream.Numbered(i))
		}
		times, err := timer.Interleave(ctx, 2*deciders.KnownPolicies,
			onCores(1, streams[0]), onCores(2, streams[:2]...), onCores(1, streams[2]), onCores(2, streams[2]))
		if err != nil {
			return nil, err
		}
		rows = append(rows, report.Row{
			Case: thousands(size) + " clusters, " + job.Name, Unit: report.Times,
			Ours: times[0].Seconds() / times[1].Seconds(), Karmada: times[2].Seconds() / times[3].Seconds(),
		}.AtLeast(1.7))
	}
	return rows, nil
}

// onCores divides decisions among streams that run at the same time.
func onCores(cores int, streams ...*deciders.Stream) measure.Side {
	return func(decisions int) func(context.Context) error {
		var parts []func(context.Context) error
		for _, stream := range streams {
			parts = append(parts, stream.Next(decisions/len(streams)))
		}
		return func(ctx context.Context) error {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
			var group errgroup.Group
			for _, part := range parts {
				group.Go(func() error { return part(ctx) })
			}
			return group.Wait()
		}
	}
}
