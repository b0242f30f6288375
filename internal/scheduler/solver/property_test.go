package solver_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/solver"
)

// shape says what kind of random request to make.
type shape struct {
	clusters, replicas, regions int
	// tangled adds crossing levels, zone lists and unknown domains.
	tangled, groups bool
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func randomLocation(random *rand.Rand, s shape) *framework.Location {
	region := random.IntN(s.regions)
	location := &framework.Location{
		Provider: fmt.Sprint("p", region/2),
		Region:   fmt.Sprint("r", region),
		Zones:    []string{pick(random, "z1", "z2", "z3")},
		Labels:   map[string]string{"rack": pick(random, "x", "y", "z", "")},
	}
	if !s.tangled {
		return location
	}
	location.Provider = pick(random, location.Provider, "p0", "p1", "p2")
	location.Zones = pick(random, location.Zones, location.Zones, nil, []string{"z1", "z2"}, []string{"z2", "z3"}, []string{"z1", "z3"},
		[]string{"z1", "z2", "z3"})
	switch random.IntN(25) {
	case 0:
		return nil
	case 1:
		location.Region = ""
	case 2:
		location.Provider = ""
	}
	return location
}

func randomRequest(seed uint64, s shape) *framework.Request {
	random := rand.New(rand.NewPCG(seed, 1))
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	upTo := func(n int32) int32 { return random.Int32N(n + 1) }
	n := 1 + upTo(int32(s.replicas-1))
	r := &framework.Request{
		Key:       fmt.Sprint("workload-", seed),
		Replicas:  n,
		Mode:      pick(random, v1alpha1.ModeQuorum, v1alpha1.ModeQuorum, v1alpha1.ModeStateless),
		Levels:    usualLevels(),
		OddSpread: !oneIn(4),
		Division: pick(random, framework.DivideEvenly, framework.DivideEvenly, framework.DivideEvenly, framework.DivideByRoom,
			framework.DivideAmongFewest),
		FewestMoves: oneIn(4),
	}
	if n > 100 {
		r.Mode = v1alpha1.ModeStateless
	}
	if s.tangled && oneIn(6) {
		r.Levels = slices.Insert(r.Levels, 0, "label:rack")
	}
	if oneIn(4) {
		r.Levels = slices.Insert(r.Levels, 0, v1alpha1.LevelProvider)
	}
	if oneIn(4) {
		r.MinAvailable = upTo(n)
	}
	if oneIn(4) {
		r.Survive = []v1alpha1.Level{pick(random, r.Levels...)}
	}
	if oneIn(6) {
		level := pick(random, r.Levels...)
		named := map[v1alpha1.Level]string{
			"provider": "p0", "label:rack": "x", "region": "r0", "zone": pick(random, "z1", "r0/z1"), "cluster": "c0",
		}
		r.MajorityIn = &framework.MajorityIn{Level: level, Domain: pick(random, "", named[level])}
	}
	for s.groups && (len(r.Groups) == 0 || len(r.Groups) < 3 && oneIn(3)) {
		group := framework.GroupLimit{
			Level: pick[v1alpha1.Level](random, "cluster", "cluster", "region", "region", "zone", "provider", "label:rack"), Min: upTo(3),
		}
		if !oneIn(3) {
			group.Max = max(1, group.Min+upTo(2))
		}
		r.Groups = append(r.Groups, group)
	}

	weights := pick(random, nil, nil, nil, []int64{1, 2, 3, 5, 9}, []int64{1, 1, 3}, []int64{
		1, math.MaxInt64, math.MaxInt64 - 1, math.MaxInt64 / 3,
	})
	prefers, runs := oneIn(3), oneIn(2)
	for i := range s.clusters - random.IntN(s.clusters/2+1) {
		c := framework.Candidate{Name: fmt.Sprint("c", i), Location: randomLocation(random, s), Score: int64(upTo(2))}
		c.Max = pick(random, upTo(2), upTo(n), n)
		c.Capacity = c.Max + upTo(3)
		if oneIn(4 * s.clusters) {
			c.Min = upTo(min(c.Max, 2))
		}
		if prefers {
			c.Preferred = pick(random, 0, c.Max, upTo(c.Max))
		}
		if weights != nil {
			c.Weight = pick(random, weights...)
		}
		r.Candidates = append(r.Candidates, c)
	}
	for left := pick(random, n, n, upTo(n+2)); runs && left > 0; {
		some := 1 + upTo(left/3)
		r.Candidates[random.IntN(len(r.Candidates))].Held += some
		left -= some
	}
	return r
}

func usualLevels() []v1alpha1.Level {
	return []v1alpha1.Level{v1alpha1.LevelRegion, v1alpha1.LevelZone, v1alpha1.LevelCluster}
}

func describe(r *framework.Request) string {
	text, _ := json.Marshal(r)
	return string(text)
}

func heldCounts(r *framework.Request) []int32 {
	held := make([]int32, len(r.Candidates))
	for i, c := range r.Candidates {
		held[i] = c.Held
	}
	return held
}

// assign returns nil for a refusal, and fails the test on a placement that breaks rule 1.
func assign(t *testing.T, r *framework.Request) []int32 {
	t.Helper()
	counts, err := solver.Assign(r)
	var refusal *framework.Refusal
	if err != nil && (!errors.As(err, &refusal) || refusal.Reason == "" || refusal.Message == "") {
		t.Fatalf("got the error %v, want a refusal with a reason: %s", err, describe(r))
	}
	if err == nil && !keepsRuleOne(r, counts) {
		t.Fatalf("%v breaks rule 1: %s", counts, describe(r))
	}
	return counts
}

func TestEqualsBruteForce(t *testing.T) {
	for name, s := range map[string]shape{
		"nested":             {clusters: 7, replicas: 7, regions: 4},
		"nested, many":       {clusters: 4, replicas: 18, regions: 3},
		"nested, one region": {clusters: 6, replicas: 7, regions: 1},
		"group limits":       {clusters: 6, replicas: 7, regions: 4, groups: true},
		"tangled":            {clusters: 6, replicas: 7, regions: 3, tangled: true},
		"both":               {clusters: 6, replicas: 7, regions: 3, tangled: true, groups: true},
	} {
		t.Run(name, func(t *testing.T) {
			const cases = 700
			placed, nested := 0, !s.tangled && !s.groups
			for seed := range uint64(cases) {
				r := randomRequest(seed, s)
				got := assignLikeBruteForce(t, seed, r)
				if got == nil {
					continue
				}
				placed++
				// Large fleets get no enumeration, so nested ones must be right without it.
				if unaided, proven := solver.AssignUnaided(r); nested && !proven {
					t.Fatalf("seed %d: %v is not proven the best: %s", seed, unaided, describe(r))
				}
			}
			if placed < cases/4 {
				t.Errorf("only %d of %d requests had a placement", placed, cases)
			}
		})
	}
}

// forShapes runs a check on fleets of every kind, most of them too large to enumerate.
func forShapes(t *testing.T, check func(t *testing.T, r *framework.Request, counts []int32)) {
	for _, s := range []shape{
		{clusters: 6, replicas: 7, regions: 3, tangled: true, groups: true},
		{clusters: 60, replicas: 9, regions: 4},
		{clusters: 60, replicas: 9, regions: 4, tangled: true},
		{clusters: 60, replicas: 100, regions: 6, tangled: true},
		{clusters: 60, replicas: 12, regions: 5, tangled: true, groups: true},
		{clusters: 200, replicas: 30, regions: 2, groups: true},
		{clusters: 40, replicas: 100_000, regions: 5},
		{clusters: 40, replicas: 100_000, regions: 5, tangled: true, groups: true},
	} {
		t.Run(fmt.Sprintf("%+v", s), func(t *testing.T) {
			for seed := range uint64(150) {
				r := randomRequest(seed, s)
				check(t, r, assign(t, r))
			}
		})
	}
}

func TestOrderOfCandidatesDoesNotMatter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	forShapes(t, func(t *testing.T, r *framework.Request, want []int32) {
		random.Shuffle(len(r.Candidates), func(i, j int) {
			r.Candidates[i], r.Candidates[j] = r.Candidates[j], r.Candidates[i]
			if want != nil {
				want[i], want[j] = want[j], want[i]
			}
		})
		if got := assign(t, r); !slices.Equal(got, want) {
			t.Fatalf("got %v after shuffling, want %v: %s", got, want, describe(r))
		}
	})
}

func TestMovesOnlyForAGain(t *testing.T) {
	forShapes(t, func(t *testing.T, r *framework.Request, counts []int32) {
		// First from the random held counts, then from the solver's own answer.
		for round := 0; round < 2; round++ {
			if held := heldCounts(r); keepsRuleOne(r, held) && !slices.Equal(counts, held) {
				if counts == nil {
					t.Fatalf("refused although the held counts are valid: %s", describe(r))
				}
				before, gains := gradeOf(r, held)
				if after, _ := gradeOf(r, counts); after[:gains].compare(before[:gains]) >= 0 {
					t.Fatalf("moved to %v for no gain: %s", counts, describe(r))
				}
			}
			if counts == nil {
				return
			}
			for i := range counts {
				r.Candidates[i].Held = counts[i]
			}
			counts = assign(t, r)
		}
	})
}

// assignLikeBruteForce returns the solver's placement, or nil, and fails unless brute force finds one just as good.
func assignLikeBruteForce(t *testing.T, seed uint64, r *framework.Request) []int32 {
	t.Helper()
	got := assign(t, r)
	want, wantGrade := bruteForce(r)
	if (got == nil) != (want == nil) {
		t.Fatalf("seed %d: got %v, want %v: %s", seed, got, want, describe(r))
	}
	if got == nil {
		return nil
	}
	// Writes that are only a little faster move nothing.
	if held := heldCounts(r); r.Writes != nil && keepsRuleOne(r, held) && !gainsEnough(r, want, held) {
		wantGrade, _ = gradeOf(r, held)
	}
	if gotGrade, _ := gradeOf(r, got); gotGrade.compare(wantGrade) != 0 {
		t.Fatalf("seed %d: got %v at %v, want %v at %v: %s", seed, got, gotGrade, want, wantGrade, describe(r))
	}
	return got
}
