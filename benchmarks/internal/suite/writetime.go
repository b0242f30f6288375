package suite

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/deciders"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/report"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/seeded"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

const clientsRegion = "region-0"

// writeTimes is a placement's, in milliseconds.
type writeTimes struct{ bestLeader, anyLeader float64 }

// writeTimesOf is worked out here, without any of the scheduler's code.
func (f smallFleet) writeTimesOf(placement []workv1alpha2.TargetCluster, trips seeded.RoundTrips) writeTimes {
	var regions []string
	for _, target := range placement {
		regions = append(regions, slices.Repeat([]string{f.sites[target.Name].region}, int(target.Replicas))...)
	}
	var byLeader []float64
	var sum float64
	for _, leader := range regions {
		var acknowledgements []float64
		for _, member := range regions {
			acknowledgements = append(acknowledgements, trips[leader][member])
		}
		slices.Sort(acknowledgements)
		took := trips[clientsRegion][leader] + acknowledgements[f.majority()-1]
		byLeader, sum = append(byLeader, took), sum+took
	}
	return writeTimes{slices.Min(byLeader), sum / float64(len(regions))}
}

func writeTime(ctx context.Context, o Options) ([]report.Row, error) {
	pair, err := deciders.New()
	if err != nil {
		return nil, err
	}
	sides := [2]deciders.Decider{pair.WithSettings(map[string]string{v1alpha1.SettingClientsIn: clientsRegion}), pair.Karmada}
	random := rand.New(rand.NewPCG(o.Seed, 2))
	var means [2]writeTimes
	for counted := 0; counted < o.SafetyFleets && ctx.Err() == nil; {
		f := newSmallFleet(random)
		trips := seeded.AddRoundTrips(random, f.clusters)
		placements, err := f.placeBothWays(ctx, random, sides)
		if err != nil {
			return nil, err
		}
		// A placement that gives up survival can be as fast as it likes.
		if !f.survives(placements[0]) || !f.survives(placements[1]) {
			continue
		}
		counted++
		for side, placement := range placements {
			times := f.writeTimesOf(placement, trips)
			means[side].bestLeader += times.bestLeader / float64(o.SafetyFleets)
			means[side].anyLeader += times.anyLeader / float64(o.SafetyFleets)
		}
	}
	row := func(leaders string, ours, karmada float64) report.Row {
		name := fmt.Sprintf("%s fleets, %s", thousands(o.SafetyFleets), leaders)
		return report.Row{Case: name, Unit: report.Milliseconds, Ours: ours, Karmada: karmada}
	}
	ours, karmada := means[0], means[1]
	return []report.Row{
		row("our preferred leader, and any of Karmada's members", ours.bestLeader, karmada.anyLeader),
		row("the best leader on both sides", ours.bestLeader, karmada.bestLeader),
		row("any leader on both sides", ours.anyLeader, karmada.anyLeader),
	}, ctx.Err()
}

// placeBothWays gives Karmada the policy under which it is safest. Ours needs no spread constraint.
func (f smallFleet) placeBothWays(
	ctx context.Context, random *rand.Rand, sides [2]deciders.Decider,
) (placements [2][]workv1alpha2.TargetCluster, err error) {
	for side, decider := range sides {
		policy := seeded.EmptyWeights()
		if side == 1 {
			policy.SpreadConstraints = seeded.Spread(f.widest(), f.widest(), f.widest()).SpreadConstraints
		}
		ensemble := seeded.Workload{Kind: seeded.Ensemble, Namespace: "default", Name: "db", Replicas: f.replicas}
		binding := ensemble.Binding(random, "policy", policy)
		if placements[side], err = f.placeBy(ctx, decider, binding); err != nil {
			return placements, err
		}
	}
	return placements, nil
}
