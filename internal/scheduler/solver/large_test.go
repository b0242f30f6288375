package solver_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// plantedRequest hides a placement that survives any region in a large fleet that is mostly in one region.
func plantedRequest(seed uint64) *framework.Request {
	random := rand.New(rand.NewPCG(seed, 3))
	r := &framework.Request{
		Key: fmt.Sprint(seed), Replicas: pick[int32](random, 3, 5, 7, 9, 21), Mode: v1alpha1.ModeQuorum, Levels: usualLevels(), OddSpread: true,
		Division: pick(random, framework.DivideEvenly, framework.DivideByRoom, framework.DivideAmongFewest),
	}
	regions := 3 + random.IntN(3)
	add := func(region int, room int32) {
		location := randomLocation(random, shape{regions: 1, tangled: true})
		if location == nil {
			location = &framework.Location{}
		}
		if location.Region = ""; region >= 0 {
			location.Region = fmt.Sprint("r", region)
		}
		r.Candidates = append(r.Candidates, framework.Candidate{
			Name: fmt.Sprint("c", len(r.Candidates)), Location: location, Max: room, Capacity: room + 1,
			Score: random.Int64N(3), Preferred: pick(random, 0, 0, room), Weight: int64(seed%2) * (1 + random.Int64N(9)),
		})
	}
	loads := make([]int32, regions)
	for member := range int(r.Replicas) {
		loads[member%regions]++
	}
	for region, load := range loads {
		for load > 0 {
			room := 1 + random.Int32N(load)
			add(region, room)
			load -= room
		}
	}
	planted := int32(len(r.Candidates))
	for range 100 + random.IntN(200) {
		add(pick(random, 0, 0, 0, 0, -1), 1+random.Int32N(10))
	}
	if random.IntN(2) == 0 {
		r.Groups = append(r.Groups, framework.GroupLimit{Level: v1alpha1.LevelRegion, Min: pick[int32](random, 0, 3), Max: int32(regions)})
	}
	if random.IntN(2) == 0 {
		r.Groups = append(r.Groups, framework.GroupLimit{Level: v1alpha1.LevelCluster, Min: pick(random, 0, planted), Max: planted})
	}
	if random.IntN(2) == 0 {
		r.Survive = []v1alpha1.Level{v1alpha1.LevelRegion}
	}
	return r
}

func TestLargeFleetsSurviveARegionWhenTheyCan(t *testing.T) {
	for seed := range uint64(1000) {
		r := plantedRequest(seed)
		counts := assign(t, r)
		if counts == nil || r.Replicas-worstLoss(r, v1alpha1.LevelRegion, counts) < needed(r) {
			t.Errorf("seed %d: %d replicas with %+v do not survive a region", seed, r.Replicas, r.Groups)
		}
	}
}

func TestLargeFleetsUseDisjointZones(t *testing.T) {
	r := largeRequest(300, 3, v1alpha1.ModeQuorum, 9)
	withMixedZones(r)
	if lost := worstLoss(r, v1alpha1.LevelZone, assign(t, r)); lost != 1 {
		t.Errorf("a zone can take %d of nine replicas in nine zones", lost)
	}
}

func TestManyReplicasFollowWeightsExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 5))
	for range 100 {
		r := largeRequest(100, 5, v1alpha1.ModeStateless, 1+random.Int32N(100_000))
		heaviest := pick[int64](random, 3, 1000, 1<<62)
		for i := range r.Candidates {
			r.Candidates[i].Weight = heaviest - random.Int64N(pick(random, 3, heaviest))
		}
		// No replica may cost more than one that another cluster could still take.
		var taken, offered []*big.Rat
		for i, count := range assign(t, r) {
			c := r.Candidates[i]
			if taken = append(taken, big.NewRat(2*int64(count)-1, c.Weight)); count < c.Max {
				offered = append(offered, big.NewRat(2*int64(count)+1, c.Weight))
			}
		}
		if dearest, cheapest := slices.MaxFunc(taken, (*big.Rat).Cmp), slices.MinFunc(offered, (*big.Rat).Cmp); dearest.Cmp(cheapest) > 0 {
			t.Fatalf("%d replicas: one costs %v, and could cost %v", r.Replicas, dearest, cheapest)
		}
	}
}

func TestNoSingleMoveImprovesAMiddlingFleet(t *testing.T) {
	for seed := range uint64(150) {
		r := randomRequest(seed, shape{clusters: 30, replicas: 9, regions: 3, tangled: true, groups: seed%2 == 0})
		counts := assign(t, r)
		if counts == nil || slices.Equal(counts, heldCounts(r)) {
			continue
		}
		best, _ := gradeOf(r, counts)
		for from := range counts {
			for to := 0; counts[from] > 0 && to < len(counts); to++ {
				moved := slices.Clone(counts)
				moved[from]--
				moved[to]++
				if !keepsRuleOne(r, moved) {
					continue
				}
				if g, _ := gradeOf(r, moved); g.compare(best) < 0 {
					t.Fatalf("seed %d: got %v, and %v is better", seed, counts, moved)
				}
			}
		}
	}
}
