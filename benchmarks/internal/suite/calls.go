package suite

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	karmadaestimator "github.com/karmada-io/karmada/pkg/estimator/client"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/deciders"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/memoryhub"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/report"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/seeded"
	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
)

// countedEstimators stands in for every cluster's estimator, to both schedulers, and counts the calls.
type countedEstimators struct {
	karmadaestimator.ReplicaEstimator
	calls atomic.Int64
	// full has the clusters that fit nothing, whatever their summaries say. silent names one that does not answer.
	full   map[string]bool
	silent string
}

func (e *countedEstimators) fits(cluster string) int32 {
	if e.calls.Add(1); e.full[cluster] {
		return 0
	}
	return 500
}

func (*countedEstimators) Serves(*clusterv1alpha1.Cluster) bool { return true }

func (e *countedEstimators) Estimate(_ context.Context, clusters []*clusterv1alpha1.Cluster, _ client.Query) map[string]client.Answer {
	answers := make(map[string]client.Answer, len(clusters))
	for _, c := range clusters {
		answers[c.Name] = client.Answer{Source: client.SourceKarmada, Fits: e.fits(c.Name)}
		if c.Name == e.silent {
			answers[c.Name] = client.Answer{Err: errors.New("connection refused")}
		}
	}
	return answers
}

func (e *countedEstimators) MaxAvailableReplicas(
	_ context.Context, request karmadaestimator.ReplicaEstimationRequest,
) ([]workv1alpha2.TargetCluster, error) {
	answers := make([]workv1alpha2.TargetCluster, len(request.Clusters))
	for i, c := range request.Clusters {
		answers[i] = workv1alpha2.TargetCluster{Name: c.Name, Replicas: e.fits(c.Name)}
	}
	return answers, nil
}

// serveKarmada enters the estimators in Karmada's global list, until the function that it returns is called.
func (e *countedEstimators) serveKarmada() func() {
	const name = "counted"
	karmadaestimator.GetReplicaEstimators()[name] = e
	return func() { delete(karmadaestimator.GetReplicaEstimators(), name) }
}

func estimatorCalls(ctx context.Context, o Options) ([]report.Row, error) {
	rows, err := callsForDecisions(ctx, o)
	if err != nil {
		return nil, err
	}
	atRest, err := callsAtRest(ctx, o)
	return append(rows, atRest), err
}

func callsForDecisions(ctx context.Context, o Options) ([]report.Row, error) {
	const decisions, fullEvery = 100, 5
	random := rand.New(rand.NewPCG(o.Seed, 1))
	clusters := seeded.Clusters(random, o.EstateClusters, regions)
	estimators := &countedEstimators{full: map[string]bool{}}
	for _, c := range clusters {
		estimators.full[c.Name] = random.IntN(fullEvery) == 0
	}
	defer estimators.serveKarmada()()
	var rows []report.Row
	for _, job := range deciders.Jobs {
		pair, err := deciders.New()
		if err != nil {
			return nil, err
		}
		pair.UseEstimator(estimators)
		var calls [2][]int64
		for side, decider := range []deciders.Decider{pair.Ours, pair.Karmada} {
			stream, err := deciders.NewStream(decider, job, clusters, deciders.Known)
			for i := 0; i < decisions && err == nil; i++ {
				err = stream.Next(1)(ctx)
				calls[side] = append(calls[side], estimators.calls.Swap(0))
			}
			if err != nil {
				return nil, err
			}
		}
		slices.Sort(calls[0])
		slices.Sort(calls[1])
		row := func(which string, rank int) report.Row {
			return report.Row{Case: job.Name + ", " + which, Unit: report.Calls, Ours: float64(calls[0][rank]), Karmada: float64(calls[1][rank])}
		}
		rows = append(rows, row("the median decision", decisions/2).AtMost(50), row("the worst", decisions-1))
	}
	return rows, nil
}

func callsAtRest(ctx context.Context, o Options) (report.Row, error) {
	hub := memoryhub.New(hubKinds)
	defer hub.Close()
	o.say("placing %s workloads", thousands(o.Bindings[1]))
	e, err := newEstate(ctx, rand.New(rand.NewPCG(o.Seed, 1)), o.EstateClusters, o.Bindings[1], hub)
	if err != nil {
		return report.Row{}, err
	}
	estimators := &countedEstimators{silent: e.busiest().Name}
	defer estimators.serveKarmada()()
	rate := func(c contender) (float64, error) {
		var running sync.WaitGroup
		defer running.Wait()
		ctx, stop := context.WithTimeout(ctx, patience)
		defer stop()
		if err := e.offerTo(c, hub); err != nil {
			return 0, err
		}
		if err := e.bringToRest(ctx, o, &running, hub, c); err != nil {
			return 0, err
		}
		// Each of the first look's writes leads to one more look, which writes nothing.
		time.Sleep(o.LongRest / 2)
		estimators.calls.Store(0)
		time.Sleep(o.LongRest)
		return float64(estimators.calls.Load()) / o.LongRest.Seconds(), nil
	}
	row := report.Row{Case: "each second at rest, " + thousands(o.Bindings[1]) + " bindings, one estimator silent", Unit: report.Calls}
	if row.Karmada, err = rate(karmadaController{}); err == nil {
		row.Ours, err = rate(ourController{estimators})
	}
	return row.AtMost(100), err
}
