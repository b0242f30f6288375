package solver_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/solver"
)

func atMost(level v1alpha1.Level, domain string, count int32) option {
	return func(r *framework.Request) {
		r.AtMost = append(r.AtMost, framework.Bound{Level: level, Domain: domain, Count: count})
	}
}

func atLeast(level v1alpha1.Level, domain string, count int32) option {
	return func(r *framework.Request) {
		r.AtLeast = append(r.AtLeast, framework.Bound{Level: level, Domain: domain, Count: count})
	}
}

func TestPlacementsWithinBounds(t *testing.T) {
	tolerant := func(r *framework.Request) { r.ToleratesExcess = true }
	providers := each([]string{"p", "q", "p", "q"}, func(c *framework.Candidate, name string) { c.Location.Provider = name })
	for name, c := range map[string]struct {
		request *framework.Request
		want    []int32
	}{
		"a tie-breaker":            {quorum(5, "edge east west", atMost("cluster", "a", 1)), []int32{1, 2, 2}},
		"a cluster without any":    {quorum(3, "east west north south", atMost("cluster", "a", 0)), []int32{0, 1, 1, 1}},
		"at-most before survival":  {quorum(7, "east west north", atMost("region", "west", 1), atMost("cluster", "c", 1)), []int32{5, 1, 1}},
		"at-least before survival": {quorum(5, "east west north", atLeast("region", "north", 3)), []int32{1, 1, 3}},
		"before weights":           {stateless(10, "east west", weights(9, 1), atMost("region", "", 6)), []int32{6, 4}},
		"the spare region is used": {quorum(5, "east west north south", atLeast("region", "south", 1)), []int32{2, 2, 0, 1}},
		"a level that crosses":     {stateless(4, "east east west west", providers, atMost("provider", "p", 0)), []int32{0, 2, 0, 2}},
		"a new bound moves one": {
			quorum(5, "east west north", holding(2, 2, 1), atMost("cluster", "a", 1), fewestMoves), []int32{1, 2, 2},
		},
		"no region might be east": {stateless(4, "- east west", atMost("region", "east", 0)), []int32{0, 0, 4}},
		"several zones are none":  {stateless(2, "east/1+2 east/1", atLeast("zone", "east/1", 2)), []int32{0, 2}},
		"a failover beside an excess": {
			quorum(5, "east east west", frozen(3), atMost("region", "", 2), tolerant), []int32{3, 0, 2},
		},
	} {
		for i := range c.request.Candidates {
			c.request.Candidates[i].Score = int64(-i)
		}
		if got, err := solver.Assign(c.request); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v and %v, want %v", name, got, err, c.want)
		}
	}
}

func TestRefusalsNameTheBound(t *testing.T) {
	manyRacks := stateless(1000, strings.Repeat("east ", 101))
	for i := range manyRacks.Candidates {
		manyRacks.Candidates[i].Location.Labels = map[string]string{"rack": fmt.Sprint(i)}
		atLeast("label:rack", fmt.Sprint(i), 1)(manyRacks)
	}
	for want, r := range map[string]*framework.Request{
		"at-most: region:2 leaves too little room for 5 replicas, and the clusters that can hold one are in 2: east, west": quorum(
			5, "east west", atMost("cluster", "a", 4), atMost("region", "", 2)),
		"at-most: cluster=a:2, cluster=b:2 leaves too little": quorum(5, "east west", atMost("cluster", "a", 2), atMost("cluster", "b", 2)),
		"set spec.region on Cluster c":                        quorum(3, "east west -", atMost("region", "", 1)),
		"at-most: region:2 is exceeded by clusters whose count cannot fall, which hold 3": quorum(
			5, "east west north", frozen(3), atMost("region", "", 2)),
		"at-least: region=eats:1 takes room for 1 replica in region eats, and the clusters that lie wholly in it can hold 0": quorum(
			3, "east west", atLeast("region", "eats", 1)),
		"at-least: region=east:2, region=west:2 takes 4 replicas, and the workload has 3": quorum(
			3, "east west", atLeast("region", "east", 2), atLeast("region", "west", 2)),
		"meets all of at-least: region=east:2, cluster=b:2": quorum(3, "east west", atLeast("region", "east", 2), atLeast("cluster", "b", 2)),
		"at-least: region=east:3 and survive: region can each be met": quorum(
			5, "east west north", atLeast("region", "east", 3), survive("region")),
		"at-most: region:2 and majority-in: region can each be met": quorum(5, "east west north", atMost("region", "", 2), majorityInRegion("")),
		"at-least bounds 101 domains that cut across":               manyRacks,
	} {
		if counts, err := solver.Assign(r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v and %v, want %q", counts, err, want)
		}
	}
}

// withRandomBounds uses only regions and clusters if the request must stay nested.
func withRandomBounds(r *framework.Request, seed uint64, nested bool) *framework.Request {
	random := rand.New(rand.NewPCG(seed, 5))
	domains := []framework.Domain{
		{Level: "region", Name: "r0"}, {Level: "region", Name: "r1"}, {Level: "cluster", Name: "c0"}, {Level: "cluster", Name: "c1"},
		{Level: "zone", Name: "r0/z1"},
	}
	if !nested {
		domains = append(domains, []framework.Domain{
			{Level: "zone", Name: "z2"}, {Level: "provider", Name: "p0"}, {Level: "provider", Name: "p1"},
			{Level: "label:rack", Name: "x"}, {Level: "label:rack", Name: "y"},
		}...)
	}
	for range 1 + random.IntN(3) {
		switch in := pick(random, domains...); random.IntN(3) {
		case 0:
			atMost(in.Level, "", 1+r.Replicas/4+random.Int32N(1+r.Replicas/2))(r)
		case 1:
			atMost(in.Level, in.Name, random.Int32N(1+r.Replicas/2))(r)
		default:
			atLeast(in.Level, in.Name, 1+random.Int32N(1+r.Replicas/3))(r)
		}
	}
	return r
}

func TestBoundsEqualBruteForce(t *testing.T) {
	for name, c := range map[string]struct {
		shape
		nested bool
		draw   func(uint64, shape) *framework.Request
	}{
		"nested":             {shape{clusters: 7, replicas: 7, regions: 4}, true, randomRequest},
		"nested, many":       {shape{clusters: 4, replicas: 18, regions: 3}, true, randomRequest},
		"nested, one region": {shape{clusters: 6, replicas: 7, regions: 1}, true, randomRequest},
		"nested, writes":     {shape{clusters: 7, replicas: 7, regions: 4}, true, randomWrites},
		"scattered":          {shape{clusters: 7, replicas: 7, regions: 4}, false, randomRequest},
		"all":                {shape{clusters: 6, replicas: 7, regions: 3, tangled: true, groups: true}, false, randomRequest},
		"all, writes":        {shape{clusters: 6, replicas: 7, regions: 3, tangled: true, groups: true}, false, randomWrites},
	} {
		t.Run(name, func(t *testing.T) {
			const cases = 700
			placed, decided := 0, 0
			for seed := range uint64(cases) {
				r := withRandomBounds(c.draw(seed, c.shape), seed, c.nested)
				got := assignLikeBruteForce(t, seed, r)
				if got == nil {
					continue
				}
				placed++
				if unaided, proven := solver.AssignUnaided(r); c.nested && !proven {
					t.Fatalf("seed %d: %v is not proven the best: %s", seed, unaided, describe(r))
				}
				if !keepsBounds(r, assign(t, c.draw(seed, c.shape))) {
					decided++
				}
			}
			if placed < cases/8 || decided < placed/8 {
				t.Errorf("of %d requests, %d had a placement and the bounds decided %d", cases, placed, decided)
			}
		})
	}
}

// Each request's bounds are read off a valid placement, so that one is known to exist.
func TestBoundsOnLargeFleets(t *testing.T) {
	for _, s := range []shape{
		{clusters: 200, replicas: 9, regions: 6},
		{clusters: 200, replicas: 60, regions: 6, tangled: true},
		{clusters: 100, replicas: 12, regions: 5, tangled: true, groups: true},
		{clusters: 100, replicas: 100_000, regions: 5, tangled: true},
	} {
		var planted, missed int
		for seed := range uint64(100) {
			r, random := randomRequest(seed, s), rand.New(rand.NewPCG(seed, 6))
			other := randomRequest(seed, s)
			other.Division, other.Key, other.FewestMoves = framework.DivideAmongFewest, "other", true
			hidden := assign(t, other)
			if hidden == nil {
				continue
			}
			drawn := withRandomBounds(randomRequest(seed, s), seed, false)
			for _, bound := range drawn.AtMost {
				if r.AtMost = append(r.AtMost, bound); !keepsBounds(r, hidden) {
					r.AtMost[len(r.AtMost)-1].Count = max(mightHold(r, bound, hidden), worstLoss(r, bound.Level, hidden))
				}
			}
			for _, bound := range drawn.AtLeast {
				if r.AtLeast = append(r.AtLeast, bound); !keepsBounds(r, hidden) {
					r.AtLeast = r.AtLeast[:len(r.AtLeast)-1]
				}
			}
			counts := assign(t, r)
			if planted++; counts == nil {
				missed++
				continue
			}
			random.Shuffle(len(counts), func(i, j int) {
				r.Candidates[i], r.Candidates[j], counts[i], counts[j] = r.Candidates[j], r.Candidates[i], counts[j], counts[i]
			})
			if got := assign(t, r); !slices.Equal(got, counts) {
				t.Fatalf("%+v, seed %d: got %v after shuffling, want %v", s, seed, got, counts)
			}
		}
		if planted < 30 || missed > 0 {
			t.Errorf("%+v: of %d placements, %d were missed", s, planted, missed)
		}
	}
}

func BenchmarkBounds(b *testing.B) {
	inEveryRack := func(count int32) option {
		return func(r *framework.Request) {
			for rack := range min(100, r.Replicas) {
				atLeast("label:rack", fmt.Sprint(rack), count)(r)
			}
		}
	}
	for _, replicas := range []int32{5, 100_000} {
		for name, change := range map[string]option{
			"none":             func(*framework.Request) {},
			"every region":     atMost("region", "", replicas/4),
			"every cluster":    atMost("cluster", "", 1+replicas/1000),
			"every rack":       atMost("label:rack", "", 1+replicas/50),
			"least, each rack": inEveryRack(1 + replicas/200),
			"refused":          atMost("label:rack", "", replicas/101),
		} {
			b.Run(fmt.Sprintf("replicas=%d/%s", replicas, name), func(b *testing.B) {
				r := largeRequest(5000, 10, v1alpha1.ModeStateless, replicas)
				for i, c := range r.Candidates {
					c.Location.Labels = map[string]string{"rack": fmt.Sprint(i / 7 % 100)}
				}
				change(r)
				for b.Loop() {
					if _, err := solver.Assign(r); (err != nil) != (name == "refused") {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
