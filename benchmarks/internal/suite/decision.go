package suite

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/deciders"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/report"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/seeded"
)

// regions is how many the larger fleets have.
const regions = 10

// decisions has one target for fleets of under 1,000 clusters, which may be zero for none, and one for the rest.
func decisions(novelty deciders.Novelty, small, large float64, headline string) func(context.Context, Options) ([]report.Row, error) {
	return func(ctx context.Context, o Options) ([]report.Row, error) {
		var rows []report.Row
		for _, size := range o.Clusters {
			o.say("%s clusters", thousands(size))
			clusters := seeded.Clusters(rand.New(rand.NewPCG(o.Seed, 1)), size, regions)
			for i, job := range deciders.Jobs {
				pair, err := deciders.New()
				if err != nil {
					return nil, err
				}
				ours, oursErr := deciders.NewStream(pair.Ours, job, clusters, novelty)
				karmada, karmadaErr := deciders.NewStream(pair.Karmada, job, clusters, novelty)
				if err := errors.Join(oursErr, karmadaErr); err != nil {
					return nil, err
				}
				times, err := o.timer().Interleave(ctx, deciders.KnownPolicies, ours.Next, karmada.Next)
				if err != nil {
					return nil, err
				}
				row := timeRow(fmt.Sprintf("%s clusters, %s", thousands(size), job.Name), times[0], times[1])
				if size >= 1000 {
					row = row.Better(large)
				} else if small > 0 {
					row = row.Better(small)
				}
				if size == 1000 && i == 0 {
					row.Headline = headline
				}
				rows = append(rows, row)
			}
		}
		return rows, nil
	}
}
