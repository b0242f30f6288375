package solver_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/latency"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/solver"
)

// randomWrites draws round trips that need not obey any geometry, with many ties, few ties, or gaps.
func randomWrites(seed uint64, s shape) *framework.Request {
	r, random := randomRequest(seed, s), rand.New(rand.NewPCG(seed, 2))
	r.Mode, r.Writes = v1alpha1.ModeQuorum, &framework.Writes{RoundTrips: framework.RoundTrips{}, AnyLeader: random.IntN(3) == 0}
	values, gaps := pick(random, 2, 12, 200), random.IntN(3) == 0
	// The last region has clients at most.
	for a := range s.regions + 1 {
		for b := range a {
			if trip := time.Duration(1+random.IntN(values)) * time.Millisecond; !gaps || random.IntN(4) > 0 {
				latency.Add(r.Writes.RoundTrips, fmt.Sprint("r", a), []latency.Trip{{To: fmt.Sprint("r", b), Time: trip}})
			}
		}
	}
	for range pick(random, 1, 1, 2, 3) {
		r.Writes.ClientsIn = append(r.Writes.ClientsIn, fmt.Sprint("r", random.IntN(s.regions+1)))
	}
	for range pick(random, 0, 0, 1, 3) {
		r.Writes.LeaderIn = append(r.Writes.LeaderIn, pick(random, []framework.Domain{
			{Level: "region", Name: "r1"}, {Level: "region", Name: "nowhere"}, {Level: "cluster", Name: "c0"}, {Level: "cluster", Name: "c2"},
			{Level: "zone", Name: "z1"}, {Level: "zone", Name: "r0/z2"}, {Level: "provider", Name: "p1"}, {Level: "label:rack", Name: "x"},
		}...))
	}
	return r
}

// gainsEnough restates when a placement is worth leaving the held one for.
func gainsEnough(r *framework.Request, counts, held []int32) bool {
	if r.FewestMoves {
		return false
	}
	after, gains := gradeOf(r, counts)
	before, _ := gradeOf(r, held)
	// Rules 2, 3 and 4 and the leader's place come before the time.
	at := len(r.Levels) + 3
	then, _ := after[at].Float64()
	now, _ := before[at].Float64()
	if then < now && (now-then < float64(5*time.Millisecond) || 5*then > 4*now) {
		after[at] = before[at]
	}
	return after[:gains].compare(before[:gains]) < 0
}

func TestWritesEqualBruteForce(t *testing.T) {
	for name, s := range map[string]shape{
		"nested":       {clusters: 7, replicas: 7, regions: 5},
		"nested, many": {clusters: 4, replicas: 15, regions: 4},
		"group limits": {clusters: 6, replicas: 7, regions: 4, groups: true},
		"both":         {clusters: 6, replicas: 7, regions: 4, tangled: true, groups: true},
	} {
		t.Run(name, func(t *testing.T) {
			const cases = 700
			placed, changed := 0, 0
			for seed := range uint64(cases) {
				r := randomWrites(seed, s)
				got := assignLikeBruteForce(t, seed, r)
				if got == nil {
					continue
				}
				placed++
				if unaided, proven := solver.AssignUnaided(r); !s.tangled && !s.groups && !proven {
					t.Fatalf("seed %d: %v is not proven the best: %s", seed, unaided, describe(r))
				}
				blind := *r
				if blind.Writes = nil; rule4a(r, assign(t, &blind)).compare(rule4a(r, got)) > 0 {
					changed++
				}
			}
			if placed < cases/4 || changed < placed/20 {
				t.Errorf("of %d requests, %d had a placement and rule 4a decided %d", cases, placed, changed)
			}
		})
	}
}

func TestWritesOnLargeFleets(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, s := range []shape{
		{clusters: 200, replicas: 9, regions: 30},
		{clusters: 100, replicas: 60, regions: 12},
		{clusters: 100, replicas: 9, regions: 10, tangled: true, groups: true},
	} {
		for seed := range uint64(60) {
			r := randomWrites(seed, s)
			counts := assign(t, r)
			if counts == nil {
				continue
			}
			random.Shuffle(len(counts), func(i, j int) {
				r.Candidates[i], r.Candidates[j], counts[i], counts[j] = r.Candidates[j], r.Candidates[i], counts[j], counts[i]
			})
			if got := assign(t, r); !slices.Equal(got, counts) {
				t.Fatalf("%+v, seed %d: got %v after shuffling, want %v", s, seed, got, counts)
			}
			for i := range counts {
				r.Candidates[i].Held = counts[i]
			}
			if again := assign(t, r); !slices.Equal(again, counts) && !gainsEnough(r, again, counts) {
				t.Fatalf("%+v, seed %d: moved from %v to %v for no gain", s, seed, counts, again)
			}
		}
	}
}

// onLine puts the regions, in the candidates' order, at some milliseconds from the clients.
func onLine(r *framework.Request, positions ...float64) *framework.Request {
	r.Writes = &framework.Writes{ClientsIn: []string{"clients"}, RoundTrips: framework.RoundTrips{}}
	apart := func(a, b float64) time.Duration { return time.Duration(max(a-b, b-a) * float64(time.Millisecond)) }
	for i, c := range r.Candidates {
		latency.Add(r.Writes.RoundTrips, "clients", []latency.Trip{{To: c.Location.Region, Time: apart(0, positions[i])}})
		for j, other := range r.Candidates {
			trip := latency.Trip{To: other.Location.Region, Time: apart(positions[i], positions[j])}
			latency.Add(r.Writes.RoundTrips, c.Location.Region, []latency.Trip{trip})
		}
	}
	return r
}

func TestFastPlacements(t *testing.T) {
	anyLeader := func(r *framework.Request) *framework.Request { r.Writes.AnyLeader = true; return r }
	for name, c := range map[string]struct {
		request *framework.Request
		want    []int32
	}{
		"around the clients":   {onLine(quorum(5, "a b c d e"), 150, 80, 65, 12, 0), []int32{0, 0, 1, 2, 2}},
		"survival comes first": {onLine(quorum(3, "a b c"), 0, 100, 200), []int32{1, 1, 1}},
		"any leader":           {anyLeader(onLine(quorum(3, "a b c d"), 0, 10, -20, 22)), []int32{1, 1, 0, 1}},
		"the best leader":      {onLine(quorum(3, "a b c d"), 0, 10, -20, 22), []int32{1, 1, 1, 0}},
		"a fifth and 5 ms":     {onLine(quorum(3, "a b c d", holding(1, 0, 1, 1)), 0, 20, 25, 90), []int32{1, 1, 1, 0}},
		"under a fifth":        {onLine(quorum(3, "a b c d", holding(1, 0, 1, 1)), 0, 41, 50, 90), []int32{1, 0, 1, 1}},
		"under 5 ms":           {onLine(quorum(3, "a b c d", holding(1, 0, 1, 1)), 0, 1, 5.9, 90), []int32{1, 0, 1, 1}},
	} {
		if got := assign(t, c.request); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestSlowerWritesAreExplained(t *testing.T) {
	for want, c := range map[string]struct {
		positions     []float64
		target, other []int32
	}{
		"take 65 ms instead of 12 ms (rule 4a)": {[]float64{0, 12, 65, 80}, []int32{1, 1, 1, 0}, []int32{1, 0, 1, 1}},
		"take 60.5 ms instead of 65 ms, too little gain for a move (rule 4a)": {
			[]float64{0, 60.5, 65, 80}, []int32{1, 0, 1, 1}, []int32{1, 1, 1, 0},
		},
	} {
		r := onLine(quorum(3, "a b c d"), c.positions...)
		if got := solver.Compare(r, countsOf(r, c.target), "").With(countsOf(r, c.other)); !strings.HasSuffix(got.Why, want) {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}
