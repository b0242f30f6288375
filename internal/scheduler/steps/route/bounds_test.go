package route_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps/route"
)

// marked is text, with a star after each removal that a bound puts first.
func marked(steps []v1alpha1.Step) string {
	words := strings.Fields(text(steps))
	for i, step := range steps {
		if step.ForcedBy != "" {
			words[i] += "*"
		}
	}
	return strings.Join(words, " ")
}

func TestStepsWithinBounds(t *testing.T) {
	inEast := []route.Stop{stop("a", "east", 2, 0), stop("d", "east", 0, 2), stop("b", "west", 2, 2), stop("c", "north", 1, 1)}
	twoEach, oneInC := framework.Bound{Level: "region", Count: 2}, framework.Bound{Level: "cluster", Domain: "c", Count: 1}
	for name, c := range map[string]struct {
		stops  []route.Stop
		atMost []framework.Bound
		want   string
	}{
		"a detour keeps the count":        {inEast, []framework.Bound{twoEach}, "+c -a +d -a +d -c"},
		"the tie-breaker is no detour":    {inEast, []framework.Bound{oneInC}, "+d! -a +d! -a"},
		"with no room at all, it removes": {inEast, []framework.Bound{twoEach, oneInC}, "-a!* +d -a!* +d"},
		"a spare region comes first": {
			append(slices.Clone(inEast), stop("e", "south", 0, 0)), []framework.Bound{twoEach, oneInC}, "+e -a +d -a +d -e",
		},
		"a lost member makes its own room": {
			[]route.Stop{down(stop("a", "east", 2, 0), 2), stop("d", "east", 0, 2), stop("b", "west", 2, 2), stop("c", "north", 1, 1)},
			[]framework.Bound{twoEach, oneInC}, "-a! -a! +d! +d",
		},
		"a domain above a new bound gains none": {
			[]route.Stop{stop("a", "east", 3, 0), stop("d", "east", 0, 1), stop("b", "west", 0, 1), stop("c", "north", 0, 1)},
			[]framework.Bound{{Level: "region", Count: 1}}, "+b! -a! +c! -a -a!* +d",
		},
	} {
		move := route.Move{Stops: c.stops, Keep: []v1alpha1.Level{v1alpha1.LevelRegion}, AtMost: c.atMost}
		if got := marked(route.Steps(move)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// Each move's bounds are as tight as its target allows, or nearly. Regions and clusters nest, so some order always keeps them.
func TestNoStepBreaksABound(t *testing.T) {
	removedFirst := 0
	for seed := range uint64(1500) {
		move, random := randomMove(seed), rand.New(rand.NewPCG(seed, 2))
		counts, _, target := ends(move)
		inRegion := func(counts []byte, region string) (load int32) {
			for i, s := range move.Stops {
				if s.Location.Region == region {
					load += int32(counts[i])
				}
			}
			return load
		}
		regions, clusters := framework.Bound{Level: "region"}, framework.Bound{Level: "cluster", Count: int32(slices.Max(target))}
		for _, s := range move.Stops {
			if s.Location.Region == "" {
				s.Location.Region = "r0"
			}
		}
		for _, s := range move.Stops {
			regions.Count = max(regions.Count, inRegion(target, s.Location.Region))
		}
		clusters.Count += random.Int32N(2)
		move.AtMost = []framework.Bound{regions, clusters}
		isFull := func(i int) bool {
			return int32(counts[i]) >= clusters.Count || inRegion(counts, move.Stops[i].Location.Region) >= regions.Count
		}
		_, start, _ := ends(move)
		steps := route.Steps(move)
		for n, step := range steps {
			i := slices.IndexFunc(move.Stops, func(s route.Stop) bool { return s.Name == step.Cluster })
			if step.Action == v1alpha1.ActionAdd {
				if isFull(i) {
					t.Fatalf("seed %d: step %d of %s breaks %v", seed, n, marked(steps), move.AtMost)
				}
				counts[i]++
				continue
			}
			couldAdd := false
			for j := range counts {
				couldAdd = couldAdd || counts[j] < target[j] && !isFull(j)
			}
			counts[i]--
			first, _, _ := ends(move)
			isEarly := n >= int(sum(first)-sum(start)) && sum(counts) < sum(target) && sum(counts) < sum(start)
			if isEarly && step.ForcedBy == "" || step.ForcedBy != "" && (couldAdd || sum(counts) != sum(target)-1) {
				t.Fatalf("seed %d: step %d of %s removes first wrongly under %v", seed, n, marked(steps), move.AtMost)
			}
			if step.ForcedBy != "" {
				removedFirst++
			}
		}
		if !slices.Equal(counts, target) {
			t.Fatalf("seed %d: %s ends at %v, want %v", seed, marked(steps), counts, target)
		}
	}
	if removedFirst < 50 {
		t.Errorf("only %d steps removed first", removedFirst)
	}
}
