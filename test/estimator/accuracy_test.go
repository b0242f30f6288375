package estimator

import (
	"flag"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/accuracy"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/fleettest"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

var (
	cases     = flag.Int("cases", 50, "how many random cases to compare with kube-scheduler")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first case")
	peer      = flag.Bool("karmada", false, "score Karmada's estimator on the same cases")
)

func TestAgainstKubeScheduler(t *testing.T) {
	f := fleettest.Start(t, fleet.Options{NoKarmada: true, Clusters: []fleet.ClusterSpec{{Name: "only"}}})
	estimators, err := f.StartEstimators(t.Context())
	must.Succeed(t, err)
	runner := accuracy.Runner{
		Cluster:   f.Clusters[0],
		Client:    newClient(t, f, estimators.ClientFlags...),
		Addresses: []string{estimators.ByCluster["only"].Address},
	}
	if *peer {
		karmada, err := f.Clusters[0].StartKarmadaEstimator(t.Context(), "--feature-gates=ResourceQuotaEstimate=true")
		must.Succeed(t, err)
		runner.Addresses = append(runner.Addresses, karmada.Address)
	}

	var outcomes []accuracy.Outcome
	placed := 0
	for i := range uint64(*cases) {
		c := accuracy.Generate(*firstSeed + i)
		outcome, err := runner.Run(t.Context(), c)
		must.Succeed(t, err)
		outcomes = append(outcomes, outcome)
		if estimate := outcome.Estimates[client.SourceQuorum]; estimate != outcome.Bound {
			t.Logf("seed %d %q: estimated %d, kube-scheduler bound %d", outcome.Seed, outcome.Rules, estimate, outcome.Bound)
			if !c.OrderMayMatter {
				t.Errorf("seed %d is not exact, though every order of placement gives the same count", c.Seed)
			}
		}
		if outcome.Bound > 0 {
			placed++
		}
	}

	score := accuracy.Tally(outcomes, client.SourceQuorum)
	t.Logf("%d cases, %d with room for a pod: %+v", len(outcomes), placed, score)
	if *peer {
		t.Logf("Karmada's estimator: %+v", accuracy.Tally(outcomes, client.SourceKarmada))
	}
	if score.High > 0 {
		t.Errorf("%d estimates are too high", score.High)
	}
	// kube-scheduler breaks ties at random, so the share says little about a short run.
	if len(outcomes) >= 200 && score.Exact*100 < len(outcomes)*98 {
		t.Errorf("only %d of %d estimates are exact, want 98%%", score.Exact, len(outcomes))
	}
	if placed*2 < len(outcomes) {
		t.Errorf("only %d of %d cases have room for a pod, so they show little", placed, len(outcomes))
	}
}
