package solver_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/latency"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/solver"
)

// largeRequest has roomy clusters with one zone each.
func largeRequest(clusters, regions int, mode v1alpha1.Mode, replicas int32) *framework.Request {
	random := rand.New(rand.NewPCG(uint64(clusters), uint64(regions)))
	r := &framework.Request{Key: "default/zk", Replicas: replicas, Mode: mode, Levels: usualLevels(), OddSpread: true}
	for i := range clusters {
		region := fmt.Sprint("region-", i%regions)
		c := framework.Candidate{
			Name:     fmt.Sprint("member-", i),
			Location: &framework.Location{Region: region, Zones: []string{region + pick(random, "a", "b", "c")}},
			Capacity: 2000 + random.Int32N(6000),
			Score:    random.Int64N(3),
		}
		if c.Max = c.Capacity; mode == v1alpha1.ModeQuorum {
			c.Max = 10
		}
		r.Candidates = append(r.Candidates, c)
	}
	return r
}

func withWeights(r *framework.Request) {
	for i := range r.Candidates {
		r.Candidates[i].Weight = int64(1 + i*7%100)
	}
}

func withoutZones(r *framework.Request) {
	for _, c := range r.Candidates {
		c.Location.Zones = nil
	}
}

// withMixedZones gives some clusters several zones, and some none.
func withMixedZones(r *framework.Request) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range r.Candidates {
		at := c.Location
		a, b, z := at.Region+"a", at.Region+"b", at.Region+"c"
		at.Zones = pick(random, at.Zones, at.Zones, nil, []string{a, b}, []string{b, z}, []string{a, b, z})
	}
}

func withGroups(groups ...framework.GroupLimit) func(*framework.Request) {
	return func(r *framework.Request) { r.Groups = groups }
}

func BenchmarkAssign(b *testing.B) {
	threeRegions := framework.GroupLimit{Level: v1alpha1.LevelRegion, Min: 3, Max: 3}
	for _, clusters := range []int{100, 1000, 5000} {
		for _, replicas := range []int32{5, 100, 100_000} {
			for _, variant := range []struct {
				name    string
				regions int
				change  func(*framework.Request)
			}{
				{"plain", 10, func(*framework.Request) {}},
				{"four regions", 4, func(*framework.Request) {}},
				{"own regions", clusters, withoutZones},
				{"weights", 10, withWeights},
				{"by room", 10, func(r *framework.Request) { r.Division = framework.DivideByRoom }},
				{"fewest", 10, func(r *framework.Request) { r.Division = framework.DivideAmongFewest }},
				{"mixed zones", 10, withMixedZones},
				{"region limit", 10, withGroups(threeRegions)},
				{"cluster minimum", 10, withGroups(threeRegions, framework.GroupLimit{Level: v1alpha1.LevelCluster, Min: 3})},
				{
					"cluster maximum", 10,
					withGroups(threeRegions, framework.GroupLimit{Level: v1alpha1.LevelCluster, Min: 3, Max: max(3, replicas/4000)}),
				},
			} {
				b.Run(fmt.Sprintf("clusters=%d/replicas=%d/%s", clusters, replicas, variant.name), func(b *testing.B) {
					mode := v1alpha1.ModeStateless
					if replicas == 5 {
						mode = v1alpha1.ModeQuorum
					}
					r := largeRequest(clusters, variant.regions, mode, replicas)
					variant.change(r)
					b.ReportAllocs()
					for b.Loop() {
						if _, err := solver.Assign(r); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		}
	}
}

// Regions that are all equally far apart are the worst case, since nearly every placement is as fast as any other.
func BenchmarkWrites(b *testing.B) {
	for _, distinct := range []int{200, 1} {
		for _, replicas := range []int32{5, 9} {
			for _, variant := range []struct {
				name   string
				change func(*framework.Request)
			}{
				{"best leader", func(*framework.Request) {}},
				{"any leader", func(r *framework.Request) { r.Writes.AnyLeader = true }},
				{"mixed zones", withMixedZones},
			} {
				b.Run(fmt.Sprintf("distances=%d/replicas=%d/%s", distinct, replicas, variant.name), func(b *testing.B) {
					const regions = 30
					r, random := largeRequest(1000, regions, v1alpha1.ModeQuorum, replicas), rand.New(rand.NewPCG(1, 2))
					r.Writes = &framework.Writes{ClientsIn: []string{"region-0"}, RoundTrips: framework.RoundTrips{}}
					for from := range regions {
						for to := range from {
							trip := latency.Trip{To: fmt.Sprint("region-", to), Time: time.Duration(10+random.IntN(distinct)) * time.Millisecond}
							latency.Add(r.Writes.RoundTrips, fmt.Sprint("region-", from), []latency.Trip{trip})
						}
					}
					variant.change(r)
					b.ReportAllocs()
					for b.Loop() {
						if _, err := solver.Assign(r); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		}
	}
}
