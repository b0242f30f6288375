package suite

import (
	"context"
	"errors"
	"fmt"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/estimators"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/measure"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/report"
)

const podsPerNode = 20

// compareEstimators builds both estimators at each size. They last until ctx ends,
// so that one which is being freed cannot spoil the measure of the next.
func compareEstimators(
	ctx context.Context, o Options, compare func(size string, ours, karmada *estimators.Estimator) ([]report.Row, error),
) ([]report.Row, error) {
	var rows []report.Row
	for _, nodes := range o.Nodes {
		cluster := estimators.Cluster{Nodes: nodes, Pods: nodes * podsPerNode, Seed: o.Seed}
		size := thousands(nodes) + " nodes"
		o.say("%s and %s pods", size, thousands(cluster.Pods))
		ours, oursErr := estimators.Quorum(ctx, cluster)
		karmada, karmadaErr := estimators.Karmada(ctx, cluster)
		if err := errors.Join(oursErr, karmadaErr); err != nil {
			return nil, err
		}
		more, err := compare(size, ours, karmada)
		if err != nil {
			return nil, err
		}
		rows = append(rows, more...)
	}
	return rows, nil
}

func estimatorMemory(ctx context.Context, o Options) ([]report.Row, error) {
	rows, err := compareEstimators(ctx, o, func(size string, ours, karmada *estimators.Estimator) ([]report.Row, error) {
		return []report.Row{memoryRow(size, ours.HeapBytes, karmada.HeapBytes).Better(2)}, nil
	})
	if err == nil {
		last := &rows[len(rows)-1]
		last.Headline = "Estimator's memory at " + last.Case
	}
	return rows, err
}

func estimatorTime(ctx context.Context, o Options) ([]report.Row, error) {
	questions := estimators.Questions()
	rows, err := compareEstimators(ctx, o, func(size string, ours, karmada *estimators.Estimator) (rows []report.Row, _ error) {
		for _, question := range questions {
			var fits [2]int32
			times, err := o.timer().Interleave(ctx, 1, counting(ours, question, &fits[0]), counting(karmada, question, &fits[1]))
			if err != nil {
				return nil, err
			}
			if fits[0] == 0 || question.Comparable && fits[0] != fits[1] {
				return nil, fmt.Errorf("%s, %s: we count %d and Karmada %d, so the two did not do the same work",
					size, question.Name, fits[0], fits[1])
			}
			row := timeRow(size+", "+question.Name, times[0], times[1])
			if question.Comparable {
				row = row.Better(10)
			} else {
				row.Case += " (which Karmada ignores)"
			}
			rows = append(rows, row)
		}
		return rows, nil
	})
	if err == nil {
		rows[len(rows)-len(questions)].Headline = fmt.Sprintf("One estimate at %s nodes", thousands(o.Nodes[len(o.Nodes)-1]))
	}
	return rows, err
}

func counting(e *estimators.Estimator, question estimators.Question, fits *int32) measure.Side {
	return func(operations int) func(context.Context) error {
		count, err := e.Prepare(question)
		return func(ctx context.Context) error {
			for i := 0; i < operations && err == nil; i++ {
				*fits, err = count(ctx)
			}
			return err
		}
	}
}
