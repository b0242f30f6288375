package solver_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/solver"
)

// fullestAfterSpreading plays kube-scheduler in every order. It returns the most pods that a zone can get,
// or false if one can find no zone.
func fullestAfterSpreading(pods, room []int32, skew, left int32) (fullest int32, placed bool) {
	if left == 0 {
		return slices.Max(pods), true
	}
	for zone := range pods {
		isTwin := zone > 0 && pods[zone] == pods[zone-1] && room[zone] == room[zone-1]
		if isTwin || pods[zone] == room[zone] || pods[zone]+1-slices.Min(pods) > skew {
			continue
		}
		pods[zone]++
		most, all := fullestAfterSpreading(pods, room, skew, left-1)
		if pods[zone]--; !all {
			return 0, false
		}
		fullest, placed = max(fullest, most), true
	}
	return fullest, placed
}

// confinement is a set of zones, and the most replicas that one of them may hold.
type confinement struct {
	zones []string
	each  int32
}

func confinements(spread *framework.ZoneSpread, count int32) (all []confinement) {
	play := func(room []int32, skew int32) (int32, bool) {
		return fullestAfterSpreading(make([]int32, len(room)), room, skew, count)
	}
	if !spread.Open {
		fullest, _ := play(slices.Repeat([]int32{count}, len(spread.Zones)), max(1, spread.Skew))
		return []confinement{{spread.Zones, min(count, max(fullest, spread.Crowd))}}
	}
	for subset := 1; subset < 1<<len(spread.Zones); subset++ {
		var zones []string
		var room []int32
		for i, zone := range spread.Zones {
			if subset>>i&1 == 0 {
				continue
			}
			if zones, room = append(zones, zone), append(room, count); spread.Room != nil {
				room[len(room)-1] = spread.Room[i]
			}
		}
		if fullest, placed := play(room, 1); placed {
			all = append(all, confinement{zones, fullest})
		}
	}
	if all == nil {
		return []confinement{{spread.Zones, count}}
	}
	return all
}

// worstZoneLoss tries every set of zones for every cluster that has a choice, and takes the best.
func worstZoneLoss(r *framework.Request, counts []int32) int32 {
	for i, c := range r.Candidates {
		if counts[i] == 0 || c.Location == nil || c.Location.Spread == nil {
			continue
		}
		confined, each, least := *r, slices.Clone(counts), int32(math.MaxInt32)
		confined.Candidates = slices.Clone(r.Candidates)
		for _, way := range confinements(c.Location.Spread, counts[i]) {
			confined.Candidates[i].Location, each[i] = &framework.Location{Region: c.Location.Region, Zones: way.zones}, way.each
			least = min(least, worstZoneLoss(&confined, each))
		}
		return least
	}
	return worstWholeLoss(r, "zone", counts)
}

func randomSpreads(seed uint64, s shape) *framework.Request {
	r, random := randomRequest(seed, s), rand.New(rand.NewPCG(seed, 2))
	if random.IntN(4) > 0 {
		r.Survive, r.MinAvailable = []v1alpha1.Level{v1alpha1.LevelZone}, 0
	}
	for _, c := range r.Candidates {
		if c.Location == nil || random.IntN(5) == 0 {
			continue
		}
		zones := pick(random, []string{"z1", "z2", "z3"}, []string{"z1", "z2", "z3"}, []string{"z1", "z2"}, []string{"z2", "z3", "z4"})
		c.Location.Zones, c.Location.Spread = zones, &framework.ZoneSpread{Zones: zones, Open: true}
		switch spread := c.Location.Spread; random.IntN(4) {
		case 0:
			*spread = framework.ZoneSpread{Zones: zones[random.IntN(len(zones)):], Skew: random.Int32N(3), Crowd: random.Int32N(3)}
		case 1:
			for range zones {
				spread.Room = append(spread.Room, random.Int32N(4))
			}
		}
	}
	return r
}

func TestZonesEqualBruteForce(t *testing.T) {
	for name, s := range map[string]shape{
		"one region":  {clusters: 4, replicas: 7, regions: 1},
		"two regions": {clusters: 4, replicas: 6, regions: 2},
		"tangled":     {clusters: 4, replicas: 5, regions: 2, tangled: true, groups: true},
	} {
		t.Run(name, func(t *testing.T) {
			const cases = 300
			placed := 0
			for seed := range uint64(cases) {
				r := randomSpreads(seed, s)
				got := assignLikeBruteForce(t, seed, r)
				if got == nil {
					continue
				}
				placed++
			}
			if placed < cases/6 {
				t.Errorf("only %d of %d requests had a placement", placed, cases)
			}
		})
	}
}

func TestSpreadsLoseNoPlacementOnLargeFleets(t *testing.T) {
	for seed := range uint64(60) {
		r := randomSpreads(seed, shape{clusters: 90, replicas: 5, regions: 2})
		spread := assign(t, r)
		for _, c := range r.Candidates {
			c.Location.Spread = nil
		}
		if plain := assign(t, r); plain != nil && spread == nil {
			t.Errorf("seed %d: %v is valid without spreads, and nothing with them", seed, plain)
		}
	}
}

func openSets(r *framework.Request) {
	for _, c := range r.Candidates {
		c.Location.Spread = &framework.ZoneSpread{Zones: c.Location.Zones, Open: true}
	}
}

func spreadAs(spreads ...framework.ZoneSpread) option {
	return each(spreads, func(c *framework.Candidate, spread framework.ZoneSpread) { c.Location.Spread = &spread })
}

func TestZonesInsideClusters(t *testing.T) {
	const three = "east/1+2+3 "
	all, zone := []string{"1", "2", "3"}, survive("zone")
	for name, c := range map[string]struct {
		request *framework.Request
		// want is the counts that are not zero, sorted, or else a part of the refusal.
		want    []int32
		refusal string
	}{
		"one cluster":          {request: quorum(3, three, zone, openSets), want: []int32{3}},
		"three clusters":       {request: quorum(3, strings.Repeat(three, 3), zone, openSets), want: []int32{1, 1, 1}},
		"five in two clusters": {request: quorum(5, three+three, zone, openSets), want: []int32{2, 3}},
		"a hundred and fifty clusters": {
			request: quorum(7, strings.Repeat(three, 150), zone, openSets), want: []int32{1, 1, 1, 1, 1, 1, 1},
		},
		"four cannot": {request: quorum(4, three, zone, openSets), refusal: "takes four zones"},
		"two zones":   {request: quorum(3, "east/1+2", zone, openSets), refusal: "takes three zones"},
		"a zone is full": {
			request: quorum(3, three, zone, spreadAs(framework.ZoneSpread{Zones: all, Open: true, Room: []int32{5, 5, 0}})),
			refusal: "too little room",
		},
		"after a scale-down": {
			request: quorum(3, three, zone, spreadAs(framework.ZoneSpread{Zones: all, Crowd: 2})), refusal: "may hold 2 in cluster a",
		},
		"sets that are taken": {
			request: quorum(3, three+three, zone, spreadAs(framework.ZoneSpread{Zones: all[:1]}, framework.ZoneSpread{Zones: all[1:2]})),
			refusal: "a in 1, b in 2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			counts, err := solver.Assign(c.request)
			counts = slices.DeleteFunc(counts, func(count int32) bool { return count == 0 })
			if slices.Sort(counts); !slices.Equal(counts, c.want) || err != nil && !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("got %v and %v, want %v or %q", counts, err, c.want, c.refusal)
			}
		})
	}
}

func BenchmarkZones(b *testing.B) {
	var places strings.Builder
	for i := range 1000 {
		places.WriteString(string(rune('A'+i%30)) + "/1+2+3 ")
	}
	for name, r := range map[string]*framework.Request{
		"3 clusters":    quorum(5, strings.Repeat("east/1+2+3 ", 3), survive("zone"), openSets),
		"20 clusters":   quorum(5, strings.Repeat("east/1+2+3 ", 20), survive("zone"), openSets),
		"1000 clusters": quorum(5, places.String(), survive("zone"), openSets),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := solver.Assign(r); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
