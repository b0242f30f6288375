package suite

import (
	"context"
	"fmt"
	"math/rand/v2"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/deciders"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/report"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/seeded"
)

// smallFleet is an ensemble and the clusters to place it on. It is judged here, without any of the scheduler's code.
type smallFleet struct {
	replicas int32
	regions  int
	clusters []*clusterv1alpha1.Cluster
	sites    map[string]site
}

type site struct {
	region string
	room   int32
}

func newSmallFleet(random *rand.Rand) smallFleet {
	regions := 3 + random.IntN(3)
	f := smallFleet{
		replicas: 3 + 2*random.Int32N(3), regions: regions, clusters: seeded.Clusters(random, regions+random.IntN(8), regions),
		sites: map[string]site{},
	}
	for _, c := range f.clusters {
		room := 1 + random.Int32N(4<<random.IntN(5))
		seeded.LeaveRoom(c, room)
		c.Spec.Taints = nil
		f.sites[c.Name] = site{c.Spec.Region, room}
	}
	return f
}

func (f smallFleet) majority() int32 { return f.replicas/2 + 1 }

// widest is the most regions that the ensemble can be in.
func (f smallFleet) widest() int { return min(f.regions, int(f.replicas)) }

// canSurvive reports whether some placement of all replicas survives, with any number of clusters in a region or with one.
func (f smallFleet) canSurvive(onePerRegion bool) bool {
	room := map[string]int32{}
	for _, s := range f.sites {
		if onePerRegion {
			room[s.region] = max(room[s.region], s.room)
		} else {
			room[s.region] += s.room
		}
	}
	var placeable int32
	for _, each := range room {
		placeable += min(each, f.replicas-f.majority())
	}
	return placeable >= f.replicas
}

// survives reports whether a majority runs after any one region's loss. A replica without room does not run.
func (f smallFleet) survives(placement []workv1alpha2.TargetCluster) bool {
	var running, heaviest int32
	loads := map[string]int32{}
	for _, target := range placement {
		s := f.sites[target.Name]
		runs := min(target.Replicas, s.room)
		loads[s.region] += runs
		running, heaviest = running+runs, max(heaviest, loads[s.region])
	}
	return running-heaviest >= f.majority()
}

// placeBy returns no clusters for a workload that is refused, which thus survives nothing.
func (f smallFleet) placeBy(
	ctx context.Context, decider deciders.Decider, binding *workv1alpha2.ResourceBinding,
) (placement []workv1alpha2.TargetCluster, err error) {
	if err := decider.Load(f.clusters); err != nil {
		return nil, err
	}
	if placed, refusal := decider.Decide(ctx, binding); refusal == nil {
		placement = placed
	}
	decider.Forget(binding)
	return placement, nil
}

type strategy struct {
	name string
	// onePerRegion adds spread constraints: as many regions as possible, and one cluster in each. Of those tried, these serve Karmada best.
	onePerRegion bool
	weights      func() *policyv1alpha1.Placement
}

var strategies = []strategy{
	{"equal weights", false, seeded.EqualWeights},
	{"dynamic weights", false, seeded.DynamicWeights},
	{"one cluster in each region, dynamic weights", true, seeded.DynamicWeights},
	{"one cluster in each region, empty weightPreference", true, seeded.EmptyWeights},
}

func safety(ctx context.Context, o Options) ([]report.Row, error) {
	pair, err := deciders.New()
	if err != nil {
		return nil, err
	}
	var rows []report.Row
	for _, s := range strategies {
		safe, err := s.countSafe(ctx, o, pair)
		if err != nil {
			return nil, err
		}
		name := fmt.Sprintf("%s fleets, %s", thousands(o.SafetyFleets), s.name)
		rows = append(rows, shareRow(name, safe[pair.Ours], safe[pair.Karmada], o.SafetyFleets).AtLeast(100))
	}
	rows[0].Headline, rows[len(rows)-1].Headline = "Survives a region, at equal weights", "The same, at Karmada's best policy"
	return rows, nil
}

func (s strategy) countSafe(ctx context.Context, o Options, pair deciders.Pair) (map[deciders.Decider]int, error) {
	random, safe := rand.New(rand.NewPCG(o.Seed, 1)), map[deciders.Decider]int{}
	for tried := 0; tried < o.SafetyFleets && ctx.Err() == nil; {
		f := newSmallFleet(random)
		if !f.canSurvive(s.onePerRegion) {
			continue
		}
		tried++
		placement := s.weights()
		if s.onePerRegion {
			placement.SpreadConstraints = seeded.Spread(f.widest(), f.widest(), f.widest()).SpreadConstraints
		}
		ensemble := seeded.Workload{Kind: seeded.Ensemble, Namespace: "default", Name: fmt.Sprint("db-", tried), Replicas: f.replicas}
		binding := ensemble.Binding(random, "policy", placement)
		for _, decider := range []deciders.Decider{pair.Ours, pair.Karmada} {
			placed, err := f.placeBy(ctx, decider, binding)
			if err != nil {
				return nil, err
			}
			if f.survives(placed) {
				safe[decider]++
			}
		}
	}
	return safe, ctx.Err()
}
