// Package bounds says which replicas count towards at-most and at-least. The solver and the steps share it.
package bounds

import (
	"slices"
	"strings"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

// Scope is one domain under one bound.
type Scope struct {
	framework.Bound
	// Sites has the indexes of the sites whose replicas count.
	Sites []int
}

// Load sums the replicas that count.
func (s Scope) Load(sites []topology.Site) (load int64) {
	for _, i := range s.Sites {
		load += int64(sites[i].Replicas)
	}
	return load
}

// Upper returns the scopes of at-most, in the order of its bounds. A site counts against every domain that it might be in.
func Upper(atMost []framework.Bound, sites []topology.Site) (scopes []Scope) {
	for _, bound := range atMost {
		if bound.Domain == "" {
			for _, together := range topology.Outages(bound.Level, sites) {
				scopes = append(scopes, Scope{bound, together})
			}
			continue
		}
		scope := Scope{Bound: bound}
		for i, site := range sites {
			if mightBeIn(bound, site) {
				scope.Sites = append(scope.Sites, i)
			}
		}
		scopes = append(scopes, scope)
	}
	return scopes
}

func mightBeIn(bound framework.Bound, site topology.Site) bool {
	own := topology.Domain(bound.Level, site.Name, site.Location)
	if bound.Level != v1alpha1.LevelZone {
		return own == "" || own == bound.Domain
	}
	zones := topology.Zones(site.Location)
	mightHave := func(zone string) bool { return len(zones) == 0 || slices.Contains(zones, zone) }
	if region, zone, qualified := strings.Cut(bound.Domain, "/"); qualified {
		return (own == "" || own == region) && mightHave(zone) || slices.Contains(zones, bound.Domain)
	}
	return mightHave(bound.Domain)
}

// Lower returns a scope for each bound of at-least, all of which name their domains. A site counts only where it lies wholly.
func Lower(atLeast []framework.Bound, sites []topology.Site) []Scope {
	scopes := make([]Scope, len(atLeast))
	byLevel := map[v1alpha1.Level]map[string][]int{}
	for i, bound := range atLeast {
		if byLevel[bound.Level] == nil {
			byLevel[bound.Level] = sitesByDomain(bound.Level, sites)
		}
		scopes[i] = Scope{bound, byLevel[bound.Level][bound.Domain]}
	}
	return scopes
}

// sitesByDomain lists a zone's sites under both of its names, east/z1 and z1.
func sitesByDomain(level v1alpha1.Level, sites []topology.Site) map[string][]int {
	inside := map[string][]int{}
	for i, site := range sites {
		domains := topology.Domains(level, site.Name, site.Location)
		if len(domains) != 1 {
			continue
		}
		inside[domains[0]] = append(inside[domains[0]], i)
		if zones := topology.Zones(site.Location); level == v1alpha1.LevelZone && zones[0] != domains[0] {
			inside[zones[0]] = append(inside[zones[0]], i)
		}
	}
	return inside
}

// Named replaces each bound without a domain by one for each domain that the sites are known to be in.
// Of two bounds on one domain it keeps the higher, as at-least would.
func Named(atLeast []framework.Bound, sites []topology.Site) (named []framework.Bound) {
	index := map[framework.Domain]int{}
	for _, bound := range atLeast {
		domains := []string{bound.Domain}
		if bound.Domain == "" {
			domains = nil
			for _, site := range sites {
				domains = append(domains, topology.Domains(bound.Level, site.Name, site.Location)...)
			}
			slices.Sort(domains)
		}
		for _, name := range domains {
			domain := framework.Domain{Level: bound.Level, Name: name}
			if i, listed := index[domain]; listed {
				named[i].Count = max(named[i].Count, bound.Count)
				continue
			}
			index[domain] = len(named)
			named = append(named, framework.Bound{Level: bound.Level, Domain: name, Count: bound.Count})
		}
	}
	return named
}
