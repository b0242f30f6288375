package route_test

import (
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps/route"
)

// spreadStop is a cluster in four zones of east, whose pods keep to those in set.
func spreadStop(name, set string, from, to, crowd int32) route.Stop {
	s := stop(name, "east", from, to)
	s.Location.Zones = []string{"1", "2", "3", "4"}
	s.Location.Spread = &framework.ZoneSpread{Zones: strings.Split(set, ""), Crowd: crowd}
	return s
}

func TestStepsCountZonesBySet(t *testing.T) {
	a, b := spreadStop("a", "1", 1, 1, 1), spreadStop("b", "2", 1, 1, 1)
	leaver := spreadStop("c", "3", 1, 0, 1)
	for name, c := range map[string]struct {
		stops []route.Stop
		want  string
	}{
		"four in three zones are exposed, and five are not": {[]route.Stop{spreadStop("a", "123", 3, 5, 1)}, "+a! +a"},
		"a fourth zone covers the fourth member":            {[]route.Stop{spreadStop("a", "1234", 3, 5, 1)}, "+a +a"},
		"a replacement in the same zone":                    {[]route.Stop{a, b, leaver, spreadStop("d", "3", 0, 1, 0)}, "+d! -c"},
		"a replacement in a spare zone":                     {[]route.Stop{a, b, leaver, spreadStop("d", "4", 0, 1, 0)}, "+d -c"},
		"the members that stay may be the crowded ones":     {[]route.Stop{spreadStop("a", "1234", 5, 4, 2)}, "-a!"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := text(route.Steps(route.Move{Stops: c.stops, Keep: []v1alpha1.Level{v1alpha1.LevelZone}})); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
