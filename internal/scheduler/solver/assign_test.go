package solver_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/solver"
)

type option func(*framework.Request)

// request has a roomy cluster a, b, c… for each word of places, such as east or east/z1+z2. A dash is no region.
func request(mode v1alpha1.Mode, replicas int32, places string) *framework.Request {
	r := &framework.Request{Key: "default/zk", Replicas: replicas, Mode: mode, Levels: usualLevels(), OddSpread: true}
	for i, place := range strings.Fields(places) {
		region, zones, _ := strings.Cut(strings.TrimPrefix(place, "-"), "/")
		c := framework.Candidate{Name: string(rune('a' + i)), Max: 10, Capacity: math.MaxInt32}
		c.Location = &framework.Location{Region: region, Zones: strings.FieldsFunc(zones, func(r rune) bool { return r == '+' })}
		if mode == v1alpha1.ModeStateless {
			c.Max = math.MaxInt32
		}
		r.Candidates = append(r.Candidates, c)
	}
	return r
}

func quorum(replicas int32, places string, options ...option) *framework.Request {
	return apply(request(v1alpha1.ModeQuorum, replicas, places), options)
}

func stateless(replicas int32, places string, options ...option) *framework.Request {
	return apply(request(v1alpha1.ModeStateless, replicas, places), options)
}

func apply(r *framework.Request, options []option) *framework.Request {
	for _, change := range options {
		change(r)
	}
	return r
}

func each[T any](values []T, set func(*framework.Candidate, T)) option {
	return func(r *framework.Request) {
		for i, value := range values {
			set(&r.Candidates[i], value)
		}
	}
}

func holding(counts ...int32) option {
	return each(counts, func(c *framework.Candidate, n int32) { c.Held = n })
}

func room(counts ...int32) option {
	return each(counts, func(c *framework.Candidate, n int32) { c.Max, c.Capacity = n, n })
}

func frozen(counts ...int32) option {
	return each(counts, func(c *framework.Candidate, n int32) { c.Held, c.Min, c.Max = n, n, n })
}

func weights(values ...int64) option {
	return each(values, func(c *framework.Candidate, weight int64) { c.Weight = weight })
}

func survive(levels ...v1alpha1.Level) option {
	return func(r *framework.Request) { r.Survive = levels }
}

func majorityInRegion(domain string) option {
	return func(r *framework.Request) {
		r.MajorityIn = &framework.MajorityIn{Level: v1alpha1.LevelRegion, Domain: domain}
	}
}

func groups(level v1alpha1.Level, least, most int32) option {
	return func(r *framework.Request) {
		r.Groups = append(r.Groups, framework.GroupLimit{Level: level, Min: least, Max: most})
	}
}

func fewestMoves(r *framework.Request) { r.FewestMoves = true }

func TestPlacements(t *testing.T) {
	// Scores fall from a to z, so that rule 9 has one answer.
	scored := func(r *framework.Request) {
		for i := range r.Candidates {
			r.Candidates[i].Score = int64(-i)
		}
	}
	labelled := each([]string{"x", "x", "y"}, func(c *framework.Candidate, value string) {
		c.Location.Labels = map[string]string{"rack": value}
	})
	for name, c := range map[string]struct {
		request *framework.Request
		want    []int32
	}{
		"three regions":                 {quorum(5, "east west north"), []int32{2, 2, 1}},
		"many clusters in one region":   {quorum(5, "east east east west north"), []int32{1, 1, 0, 2, 1}},
		"the fourth region is spare":    {quorum(5, "east west north south"), []int32{2, 2, 1, 0}},
		"but not at the cost of rule 5": {quorum(7, "east west north south"), []int32{2, 2, 2, 1}},
		"or with spread: Widest": {
			quorum(5, "east west north south", func(r *framework.Request) { r.OddSpread = false }), []int32{2, 1, 1, 1},
		},
		"two regions":                      {quorum(5, "east west"), []int32{3, 2}},
		"a majority in east":               {quorum(5, "east east west north", majorityInRegion("east")), []int32{2, 1, 1, 1}},
		"a majority where it spreads best": {quorum(5, "west east east north", majorityInRegion("")), []int32{1, 2, 1, 1}},
		"one cluster passes the filters":   {quorum(3, "east west north", room(0, 10, 0)), []int32{0, 3, 0}},
		"a cluster with no region":         {quorum(3, "- east west north"), []int32{0, 1, 1, 1}},
		"overlapping zones":                {quorum(3, "east/1+2+3 east east/1 east/2 east/3"), []int32{0, 0, 1, 1, 1}},
		"weights 3:4":                      {quorum(7, "east west", weights(3, 4)), []int32{3, 4}},
		"a failover moves no other":        {quorum(5, "east west north south", holding(2, 2, 1), room(0), fewestMoves), []int32{0, 2, 2, 1}},
		"what runs stays when as good":     {quorum(5, "east west north south", holding(1, 1, 1, 2)), []int32{1, 1, 1, 2}},
		"exactly two clusters":             {stateless(4, "east west", room(100, 1), groups("cluster", 2, 2)), []int32{3, 1}},
		"weights 2:1":                      {stateless(2, "east west", weights(2, 1)), []int32{1, 1}},
		"scaled by weights 17:11:6": {
			stateless(6, "east west north", holding(2, 2, 1), weights(17, 11, 6), fewestMoves), []int32{3, 2, 1},
		},
		"scaled beside a tainted cluster": {stateless(6, "east west", holding(2, 2), room(2), fewestMoves), []int32{2, 4}},
		"two values of a label":           {stateless(2, "east west north", labelled, groups("label:rack", 2, 0)), []int32{1, 0, 1}},
		"all the room there is":           {quorum(6, "east west", room(2, 4)), []int32{2, 4}},
		"weights that differ in one bit":  {stateless(99_999, "east west", weights(math.MaxInt64-1, math.MaxInt64)), []int32{49_999, 50_000}},
	} {
		scored(c.request)
		if got := assign(t, c.request); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestNoReplicasNeedNothing(t *testing.T) {
	if got, err := solver.Assign(quorum(0, "east west", survive("region"), holding(1, 1))); err != nil || !slices.Equal(got, []int32{0, 0}) {
		t.Errorf("got %v and %v, want no replicas", got, err)
	}
}

func TestEqualWorkloadsSpreadOut(t *testing.T) {
	var larger [2]int
	for i := range 10 {
		r := stateless(3, "east west")
		r.Key = fmt.Sprint("default/web-", i)
		larger[slices.Index(assign(t, r), 2)]++
	}
	if min(larger[0], larger[1]) == 0 {
		t.Errorf("the odd replicas went %v, want some in each cluster", larger)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		request *framework.Request
		want    string
	}{
		{
			quorum(5, "east west", survive("region")),
			"Unsatisfiable: survive: region takes three regions for 5 replicas, and the clusters that can hold one are in 2: east, west;",
		},
		{quorum(5, "east west -", survive("region")), "are in 2: east, west, with the region of c unknown"},
		{
			quorum(5, "east west north", survive("region"), room(10, 1, 1)),
			"Unsatisfiable: survive: region takes three regions for 5 replicas, with at most 2 in each",
		},
		{quorum(3, "east/1+2+3", survive("zone")), "a cluster counts against every zone that it might be in"},
		{
			quorum(3, "east west north", survive("region", "provider"), func(r *framework.Request) {
				r.Levels = slices.Insert(r.Levels, 0, "provider")
			}),
			"no cluster that can hold one has a known provider",
		},
		{
			quorum(2, "east west north", survive("cluster")),
			"Unsatisfiable: survive: cluster takes a replica to spare, and the workload has 2 and needs 2",
		},
		{
			quorum(5, "east west", majorityInRegion("east"), room(2)),
			"Unsatisfiable: majority-in: region=east takes room for 3 of 5 replicas in east, and the most there is 2",
		},
		{quorum(5, "west east", majorityInRegion("east"), frozen(3)), "whose count cannot fall"},
		{
			quorum(5, "east west", groups("region", 3, 0)),
			"Unsatisfiable: the spread constraint with minGroups: 3 takes three regions, and the clusters that can hold one are in 2",
		},
		{quorum(1, "east west", groups("cluster", 2, 2)), "takes two clusters, which 1 replica cannot reach"},
		{quorum(5, "east west north", room(2, 2, 2), groups("cluster", 1, 2)), "maxGroups: 2 allows two clusters"},
		{
			quorum(5, "east west north", survive("region"), groups("cluster", 1, 2)),
			"Unsatisfiable: survive: region and the spread constraint on cluster can each be met",
		},
		{quorum(9, "east west", holding(2, 2), room(4, 3)), "InsufficientRoom: only 7 of 9 replicas fit"},
		{quorum(1, ""), "InsufficientRoom: only 0 of 1 replica fit"},
		{quorum(3, "east west", frozen(2, 2)), "Unsatisfiable: clusters whose count cannot fall hold 4"},
		{quorum(11, "east"), "LimitExceeded: only 10 of 11 replicas fit, since Quorum mode puts at most 10 in a cluster"},
		{
			quorum(25, strings.Repeat("east ", 25), room(slices.Repeat([]int32{1}, 25)...)),
			"LimitExceeded: 25 replicas would take more than 24 clusters",
		},
		{quorum(101, "east"), "LimitExceeded: Quorum mode places 0 to 100 replicas, not 101"},
		{stateless(100_001, "east"), "LimitExceeded: Stateless mode places 0 to 100000"},
	} {
		counts, err := solver.Assign(c.request)
		var refusal *framework.Refusal
		if !errors.As(err, &refusal) {
			t.Errorf("got %v and %v, want %q", counts, err, c.want)
		} else if got := string(refusal.Reason) + ": " + refusal.Message; !strings.Contains(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
