package suite

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/estimators"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/report"
	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/estimator/server"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/accuracy"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
)

// accuracyClusters share the cases, each of which spends most of its time waiting.
const accuracyClusters = 3

func estimatorAccuracy(ctx context.Context, o Options) (_ []report.Row, err error) {
	options := fleet.Options{NoKarmada: true, Progress: o.Progress}
	for i := range accuracyClusters {
		options.Clusters = append(options.Clusters, fleet.ClusterSpec{Name: fmt.Sprint("member-", i)})
	}
	f, err := fleet.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	restore, err := estimators.EnableKarmadaQuotas()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, restore()) }()

	outcomes := make([]accuracy.Outcome, o.AccuracyCases+o.AccuracyCases/4)
	var begun atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for _, cluster := range f.Clusters {
		group.Go(func() error {
			karmada, err := estimators.WatchKarmada(ctx, cluster.Name, cluster.Config)
			ours := client.InProcess{cluster.Name: server.Watch(ctx, cluster.Name, cluster.Clientset, time.Hour)}
			runner := accuracy.Runner{Cluster: cluster, InProcess: []client.Estimator{ours, karmada}, WaitForEither: 3 * time.Second}
			for err == nil {
				i := int(begun.Add(1)) - 1
				if i >= len(outcomes) {
					break
				}
				if i%20 == 0 {
					o.say("case %d of %d", i+1, len(outcomes))
				}
				generate := accuracy.Generate
				if i >= o.AccuracyCases {
					generate = accuracy.GenerateEveryday
				}
				outcomes[i], err = runner.Run(ctx, generate(o.Seed+uint64(i)))
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	rows := accuracyRows("hard cases", outcomes[:o.AccuracyCases])
	rows[0].Headline = "Estimates that match kube-scheduler, in hard cases"
	return append(rows, accuracyRows("everyday pods", outcomes[o.AccuracyCases:])...), nil
}

func accuracyRows(kind string, outcomes []accuracy.Outcome) []report.Row {
	ours, karmada := accuracy.Tally(outcomes, client.SourceQuorum), accuracy.Tally(outcomes, client.SourceKarmada)
	cases := fmt.Sprintf("%s %s, ", thousands(len(outcomes)), kind)
	count := func(name string, ours, karmada int) report.Row {
		return report.Row{Case: cases + name, Unit: report.Cases, Ours: float64(ours), Karmada: float64(karmada)}
	}
	exact := shareRow(cases+"exact", ours.Exact, karmada.Exact, len(outcomes)).AtLeast(98)
	return []report.Row{exact, count("too high", ours.High, karmada.High).AtMost(0), count("too low", ours.Low, karmada.Low)}
}
