package route_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps/route"
)

func stop(name, region string, from, to int32) route.Stop {
	return route.Stop{Name: name, Location: &framework.Location{Region: region}, From: from, To: to, Max: 10}
}

func down(s route.Stop, members int32) route.Stop {
	s.Down, s.Max = members, s.From
	return s
}

// text writes +a for an addition, and -a! for an exposed removal.
func text(steps []v1alpha1.Step) string {
	var words []string
	for _, step := range steps {
		sign := map[v1alpha1.Action]string{v1alpha1.ActionAdd: "+", v1alpha1.ActionRemove: "-"}[step.Action]
		words = append(words, sign+step.Cluster+strings.Repeat("!", len(step.Exposed)))
	}
	return strings.Join(words, " ")
}

func TestExamples(t *testing.T) {
	region := []v1alpha1.Level{v1alpha1.LevelRegion}
	threeInEast := []route.Stop{stop("a", "east", 1, 0), stop("d", "east", 0, 1), stop("b", "west", 1, 1), stop("c", "north", 1, 1)}
	var crowd []route.Stop
	for i := range 3000 {
		crowd = append(crowd, stop(fmt.Sprint("x", i), []string{"east", "west", "north"}[i%3], 0, 0))
	}
	for name, c := range map[string]struct {
		move route.Move
		want string
	}{
		"nothing to do": {route.Move{Stops: []route.Stop{stop("a", "east", 3, 3)}, Keep: region}, ""},
		"a swap never drops below the count": {
			route.Move{Stops: []route.Stop{stop("a", "east", 3, 3), stop("b", "west", 4, 0), stop("c", "north", 0, 4)}, MinAvailable: 5},
			"+c -b +c -b +c -b +c -b",
		},
		"five move inside a region by way of 2/2/2": {
			route.Move{Stops: []route.Stop{
				stop("a", "east", 2, 0), stop("d", "east", 0, 2), stop("b", "west", 2, 2), stop("c", "north", 1, 1),
			}, Keep: region},
			"+c -a +d -a +d -c",
		},
		"replanned with its extra member, it takes no second": {
			route.Move{Stops: []route.Stop{
				stop("a", "east", 2, 0), stop("d", "east", 1, 2), stop("b", "west", 3, 3),
			}, Ceiling: 6}, "-a +d -a",
		},
		"three over three regions cannot": {route.Move{Stops: threeInEast, Keep: region}, "+d! -a"},
		"a fourth region is found among thousands of clusters": {
			route.Move{Stops: append(append(crowd, threeInEast...), stop("e", "south", 0, 0)), Keep: region}, "+e -a +d -e",
		},
		"lost members all leave first": {
			route.Move{Stops: []route.Stop{
				down(stop("a", "east", 2, 0), 2), stop("b", "west", 2, 2), stop("c", "north", 1, 1), stop("d", "south", 0, 2),
			}, Keep: region},
			"-a! -a! +d! +d",
		},
		"a lost member that stays is not removed": {
			route.Move{Stops: []route.Stop{down(stop("a", "east", 2, 1), 2), stop("b", "west", 2, 2), stop("c", "north", 1, 2)}}, "-a +c",
		},
		"a safe scale-up takes no detour": {
			route.Move{Stops: []route.Stop{
				stop("a", "east", 2, 3), stop("b", "west", 2, 2), stop("c", "north", 1, 2), stop("d", "south", 0, 0),
			}, Keep: region},
			"+c +a",
		},
		"a scale-down takes from the fullest region first": {
			route.Move{Stops: []route.Stop{
				stop("a", "east", 2, 1), stop("b", "west", 3, 2), stop("c", "north", 2, 2),
			}, Keep: region}, "-b -a",
		},
	} {
		if got := text(route.Steps(c.move)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// wholesale moves every member of some clusters to as many others in the same regions.
func wholesale(clusters, each int32, regions, empty int) route.Move {
	move := route.Move{Keep: []v1alpha1.Level{v1alpha1.LevelRegion, v1alpha1.LevelZone, v1alpha1.LevelCluster}}
	for i := range int(clusters) {
		region := fmt.Sprint("r", i%regions)
		move.Stops = append(move.Stops, stop(fmt.Sprint("old", i), region, each, 0), stop(fmt.Sprint("new", i), region, 0, each))
	}
	for i := range empty {
		move.Stops = append(move.Stops, stop(fmt.Sprint("empty", i), fmt.Sprint("r", i%regions), 0, 0))
	}
	return move
}

func TestLargeMoves(t *testing.T) {
	tight := wholesale(24, 4, 3, 2000)
	tight.MinAvailable = 64
	impossible := wholesale(24, 4, 2, 2000)
	for name, c := range map[string]struct {
		move        route.Move
		steps       int
		wantExposed bool
	}{
		"roomy":                {wholesale(24, 4, 6, 2000), 192, false},
		"no region can grow":   {tight, 192, false},
		"never safe":           {impossible, 192, true},
		"one member a cluster": {wholesale(23, 1, 3, 2000), 46, false},
	} {
		steps := route.Steps(c.move)
		if exposed := replay(t, c.move, steps); len(steps) != c.steps || exposed > 0 != c.wantExposed {
			t.Errorf("%s: got %d steps of which %d are exposed, want %d", name, len(steps), exposed, c.steps)
		}
	}
}

func BenchmarkSteps(b *testing.B) {
	stuck := wholesale(24, 4, 3, 5000)
	stuck.MinAvailable = 64
	stuck.Stops[0].To, stuck.Stops[1].To = 4, 0
	for name, move := range map[string]route.Move{
		"3 members, no safe order": wholesale(3, 1, 3, 5000),
		"96 members":               wholesale(24, 4, 6, 5000),
		"96 members, tight":        stuck,
		"96 members, never safe":   wholesale(24, 4, 2, 5000),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				route.Steps(move)
			}
		})
	}
}
