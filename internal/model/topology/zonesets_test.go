package topology_test

import (
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

func open(name, region string, replicas int32, room ...int32) topology.Site {
	zones := []string{"1", "2", "3"}
	return topology.Site{Name: name, Replicas: replicas, Location: &framework.Location{
		Region: region, Zones: zones, Spread: &framework.ZoneSpread{Zones: zones, Open: true, Room: room},
	}}
}

func keptTo(site topology.Site, zones ...string) topology.Site {
	site.Location.Spread = &framework.ZoneSpread{Zones: zones}
	return site
}

func TestChooseZones(t *testing.T) {
	for name, c := range map[string]struct {
		sites   []topology.Site
		sets    string
		fullest int32
	}{
		"alone, a cluster gets every zone": {[]topology.Site{open("a", "east", 1)}, "123", 1},
		"regions do not compete":           {[]topology.Site{open("a", "east", 2), open("b", "west", 2)}, "123 123", 1},
		"neighbours get one each":          {[]topology.Site{open("a", "east", 2), open("b", "east", 2), open("c", "east", 1)}, "1 2 3", 2},
		"two and one":                      {[]topology.Site{open("a", "east", 1), open("b", "east", 2)}, "3 12", 1},
		"sets overlap if they must":        {[]topology.Site{open("a", "east", 3), open("b", "east", 3)}, "123 123", 2},
		"a set that is taken stays":        {[]topology.Site{keptTo(open("a", "east", 1), "2"), open("b", "east", 2)}, "2 13", 1},
		"a full zone is left out":          {[]topology.Site{open("a", "east", 2, 0, 4, 4)}, "23", 1},
		"room decides who gets which":      {[]topology.Site{open("a", "east", 2), open("b", "east", 1, 1, 0, 0)}, "23 1", 1},
		"an unknown region may be any":     {[]topology.Site{open("a", "", 2), open("b", "east", 1)}, "12 3", 1},
	} {
		t.Run(name, func(t *testing.T) {
			var sets []string
			for _, site := range topology.ChooseZones(c.sites) {
				sets = append(sets, strings.Join(site.Location.Spread.Zones, ""))
			}
			if _, fullest := topology.Heaviest("zone", c.sites); strings.Join(sets, " ") != c.sets || fullest != c.fullest {
				t.Errorf("got %v with %d in the fullest zone, want %s with %d", sets, fullest, c.sets, c.fullest)
			}
		})
	}
}
