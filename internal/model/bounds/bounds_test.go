package bounds_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/bounds"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

var sites = []topology.Site{
	{Name: "a", Location: &framework.Location{Region: "east", Zones: []string{"z1"}}, Replicas: 2},
	{Name: "b", Location: &framework.Location{Region: "east", Zones: []string{"z1", "z2"}}},
	{Name: "c", Location: &framework.Location{Region: "west", Zones: []string{"z1"}}, Replicas: 1},
	{Name: "d", Location: &framework.Location{Region: "west"}},
	{Name: "deleted", Replicas: 1},
}

func TestWhichSitesCount(t *testing.T) {
	for bound, want := range map[framework.Bound]struct{ upper, lower string }{
		{Level: "cluster", Domain: "a"}:    {"[0]", "[0]"},
		{Level: "region", Domain: "east"}:  {"[0 1 4]", "[0 1]"},
		{Level: "region", Domain: "eats"}:  {"[4]", "[]"},
		{Level: "zone", Domain: "east/z1"}: {"[0 1 4]", "[0]"},
		{Level: "zone", Domain: "west/z2"}: {"[3 4]", "[]"},
		{Level: "zone", Domain: "z1"}:      {"[0 1 2 3 4]", "[0 2]"},
	} {
		one := []framework.Bound{bound}
		upper, lower := fmt.Sprint(bounds.Upper(one, sites)[0].Sites), fmt.Sprint(bounds.Lower(one, sites)[0].Sites)
		if upper != want.upper || lower != want.lower {
			t.Errorf("%s: at-most counts %s and at-least %s, want %v", bound, upper, lower, want)
		}
	}
}

func TestNamed(t *testing.T) {
	got := bounds.Named([]framework.Bound{{Level: "region", Domain: "west", Count: 3}, {Level: "region", Count: 1}}, sites)
	if want := "[region=west:3 region=east:1]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestHeadroom(t *testing.T) {
	headroom := bounds.NewHeadroom([]framework.Bound{{Level: "region", Count: 4}, {Level: "cluster", Domain: "c", Count: 0}}, sites)
	expect := func(site int, want string) {
		t.Helper()
		if got := fmt.Sprintln(headroom.At(site)); got != want+"\n" {
			t.Errorf("at %s: got %s, want %s", sites[site].Name, got, want)
		}
	}
	expect(1, "1 region:4")
	expect(2, "0 cluster=c:0")
	expect(3, "2 region:4")
	headroom.Add(4, -1)
	expect(1, "2 region:4")
	if room, _ := bounds.NewHeadroom(nil, sites).At(0); room != math.MaxInt32 {
		t.Errorf("without bounds there is room for %d", room)
	}
}
