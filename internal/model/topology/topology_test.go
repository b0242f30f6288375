package topology_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

func site(replicas int32, region string, zones ...string) topology.Site {
	return topology.Site{Name: "a", Location: &framework.Location{Region: region, Zones: zones}, Replicas: replicas}
}

func TestHeaviest(t *testing.T) {
	for name, c := range map[string]struct {
		level v1alpha1.Level
		sites []topology.Site
		want  string
	}{
		"nothing placed":                  {"region", []topology.Site{site(0, "east")}, " 0"},
		"a tie goes by name":              {"region", []topology.Site{site(2, "west"), site(1, "east"), site(1, "east")}, "east 2"},
		"no region counts against each":   {"region", []topology.Site{site(1, "east"), site(2, "west"), site(1, "")}, "west 3"},
		"unknown clusters are one domain": {"region", []topology.Site{site(1, ""), {Name: "deleted", Replicas: 2}}, "unknown 3"},
		"zones belong to their region":    {"zone", []topology.Site{site(1, "east", "z1"), site(2, "west", "z1")}, "west/z1 2"},
		"a cluster counts fully in each": {
			"zone", []topology.Site{site(2, "east", "z1", "z2"), site(1, "east", "z2", "z3")}, "east/z2 3",
		},
		"no zone counts within its region": {
			"zone", []topology.Site{site(1, "east"), site(2, "east", "z1"), site(2, "west", "z1")}, "east/z1 3",
		},
		"a zone that nobody names in full": {"zone", []topology.Site{site(1, "east"), site(1, "", "z1")}, "east/z1 2"},
		"a zone listed twice":              {"zone", []topology.Site{site(1, "east", "z1", "z1")}, "east/z1 1"},
		"a missing label":                  {"label:rack", []topology.Site{site(1, "east"), site(1, "west")}, "unknown 2"},
	} {
		if domain, load := topology.Heaviest(c.level, c.sites); fmt.Sprint(domain, " ", load) != c.want {
			t.Errorf("%s: got %s %d, want %s", name, domain, load, c.want)
		}
	}
}

func TestNeeded(t *testing.T) {
	for _, c := range []struct {
		mode                         v1alpha1.Mode
		replicas, minAvailable, want int32
	}{{"Quorum", 5, 0, 3}, {"Quorum", 4, 1, 3}, {"Quorum", 7, 5, 5}, {"Stateless", 9, 0, 1}, {"Stateless", 9, 2, 2}} {
		if got := topology.Needed(c.mode, c.replicas, c.minAvailable); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestParseLevel(t *testing.T) {
	for text, want := range map[string]v1alpha1.Level{
		" Region ": "region", "ZONE": "zone", "pro vider": "provider", "cluster": "cluster",
		"Label : example.com/Rack ": "label:example.com/Rack",
		"":                          "", "regions": "", "label": "", "label:": "", "label:a b": "", "region:east": "",
	} {
		if got, err := topology.ParseLevel(text); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q and %v, want %q", text, got, err, want)
		}
	}
}

func TestKnownDomains(t *testing.T) {
	for _, c := range []struct {
		level           v1alpha1.Level
		site            topology.Site
		domains         string
		inside, outside []string
	}{
		{"region", site(1, "east"), "east", []string{"east"}, []string{"west", ""}},
		{"region", site(1, ""), "", nil, []string{"east", "", "unknown"}},
		{"zone", site(1, "east", "z1", "z2"), "east/z1 east/z2", []string{"z1", "east/z2"}, []string{"west/z1", "east", "z3"}},
		{"zone", site(1, "", "z1"), "z1", []string{"z1"}, []string{"east/z1", "/z1"}},
		{"zone", site(1, "east"), "", nil, []string{"east", "east/", "east/z1"}},
		{"cluster", topology.Site{Name: "a"}, "a", []string{"a"}, []string{"b"}},
	} {
		if got := strings.Join(topology.Domains(c.level, c.site.Name, c.site.Location), " "); got != c.domains {
			t.Errorf("%s of %+v: got %q, want %q", c.level, c.site.Location, got, c.domains)
		}
		for _, domain := range slices.Concat(c.inside, c.outside) {
			if got := topology.Contains(c.level, domain, c.site.Name, c.site.Location); got != slices.Contains(c.inside, domain) {
				t.Errorf("%s %q of %+v: got %t", c.level, domain, c.site.Location, got)
			}
		}
	}
}

// worstOutage tries every world that agrees with what is known, and every outage in it.
func worstOutage(level v1alpha1.Level, sites []topology.Site, loads map[string]int32) (worst int32) {
	if len(sites) == 0 {
		for _, load := range loads {
			worst = max(worst, load)
		}
		return worst
	}
	var known framework.Location
	if sites[0].Location != nil {
		known = *sites[0].Location
	}
	orAny := func(values ...string) []string {
		if len(values) == 0 || values[0] == "" {
			return []string{"1", "2", "3"}
		}
		return values
	}
	options := map[v1alpha1.Level][]string{
		"provider": orAny(known.Provider), "label:rack": orAny(known.Labels["rack"]),
		"region": orAny(known.Region), "cluster": {sites[0].Name},
	}
	for _, region := range options["region"] {
		for _, zone := range orAny(known.Zones...) {
			options["zone"] = append(options["zone"], region+zone)
		}
	}
	for _, domain := range options[level] {
		loads[domain] += sites[0].Replicas
		worst = max(worst, worstOutage(level, sites[1:], loads))
		loads[domain] -= sites[0].Replicas
	}
	return worst
}

func TestSurvivalInEveryPossibleWorld(t *testing.T) {
	levels := []v1alpha1.Level{"provider", "label:rack", "region", "zone", "cluster"}
	random := rand.New(rand.NewPCG(1, 2))
	value := func() string { return []string{"", "1", "1", "2", "2", "3"}[random.IntN(6)] }
	for range 2000 {
		sites := make([]topology.Site, 1+random.IntN(4))
		var total int32
		for i := range sites {
			sites[i] = topology.Site{Name: fmt.Sprint("c", i), Replicas: random.Int32N(4)}
			total += sites[i].Replicas
			if random.IntN(12) > 0 {
				zones := [][]string{nil, {"1"}, {"2"}, {"3"}, {"1", "2"}, {"2", "3"}}[random.IntN(6)]
				sites[i].Location = &framework.Location{
					Provider: value(), Region: value(), Zones: zones, Labels: map[string]string{"rack": value()},
				}
			}
		}
		needed := 1 + random.Int32N(total/2+1)
		want := []v1alpha1.Level{}
		for _, level := range levels {
			worst := worstOutage(level, sites, map[string]int32{})
			if total-worst >= needed {
				want = append(want, level)
			}
			_, heaviest := topology.Heaviest(level, sites)
			var largest int32
			var together bool
			for _, outage := range topology.Outages(level, sites) {
				var lost int32
				for _, i := range outage {
					lost += sites[i].Replicas
				}
				largest = max(largest, lost)
				together = together || slices.Contains(outage, 0) && slices.Contains(outage, len(sites)-1)
			}
			if heaviest != worst || largest != worst || together != topology.Together(level, sites[0], sites[len(sites)-1]) {
				t.Fatalf("%s: the heaviest domain has %d and the largest outage %d, want %d; first and last together: %t",
					level, heaviest, largest, worst, together)
			}
		}
		if got := topology.Survives(levels, sites, needed); got == nil || !slices.Equal(got, want) {
			t.Fatalf("got %#v, want %v", got, want)
		}
	}
}
