package solver_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/solver"
)

func countsOf(request *framework.Request, counts []int32) model.Counts {
	named := model.Counts{}
	for i, count := range counts {
		named[request.Candidates[i].Name] = count
	}
	return named
}

func TestTheFirstRuleThatDiffersIsNamed(t *testing.T) {
	for want, c := range map[string]struct {
		request       *framework.Request
		target, other []int32
	}{
		"region would not be survived (rule 2)":    {quorum(3, "east west north east"), []int32{1, 1, 1, 0}, []int32{1, 1, 0, 1}},
		"region would take every replica (rule 2)": {quorum(3, "east west east"), []int32{2, 1, 0}, []int32{2, 0, 1}},
		"static weights (rule 4)":                  {stateless(2, "east west", weights(9, 1)), []int32{2, 0}, []int32{1, 1}},
		"gain nothing (rule 6)":                    {stateless(1, "east west", holding(1, 0)), []int32{1, 0}, []int32{0, 1}},
		"odd number of regions (rule 7)":           {quorum(5, "east west north south"), []int32{2, 2, 1, 0}, []int32{2, 2, 0, 1}},
		"(rules 8 and 9)":                          {quorum(3, "east west north south"), []int32{1, 1, 1, 0}, []int32{1, 1, 0, 1}},
	} {
		got := solver.Compare(c.request, countsOf(c.request, c.target), "").With(countsOf(c.request, c.other))
		if !strings.HasSuffix(got.Why, want) {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}

// An explanation must never call a placement better than the one that Assign chose as the best.
func TestNoPlacementIsCalledBetterThanTheBest(t *testing.T) {
	regions := []string{"east", "west", "north", "south"}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 7))
		var fleet []string
		for range 2 + random.IntN(4) {
			fleet = append(fleet, regions[random.IntN(len(regions))])
		}
		request := pick(random, quorum, stateless)(1+random.Int32N(7), strings.Join(fleet, " "))
		best, err := solver.Assign(request)
		if err != nil {
			t.Fatal(err)
		}
		other := make([]int32, len(fleet))
		for range request.Replicas {
			other[random.IntN(len(other))]++
		}
		if got := solver.Compare(request, countsOf(request, best), "").With(countsOf(request, other)); got.Better || got.Why == "" {
			t.Errorf("seed %d: in %v, %v against the best %v gives %+v", seed, fleet, other, best, got)
		}
	}
}
