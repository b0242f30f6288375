package topology

import (
	"cmp"
	"iter"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// unknown names the domain of the clusters that do not say where they are.
const unknown = "unknown"

// Outages returns, for each domain of a level, the indexes of the sites that
// might be lost with it. It ignores their replicas, and its order is arbitrary.
func Outages(level v1alpha1.Level, sites []Site) [][]int {
	members := make(map[place][]int)
	for i, site := range sites {
		for p := range placesOf(level, site) {
			members[p] = append(members[p], i)
		}
	}
	var outages [][]int
	for outage := range outagesAmong(members) {
		var lost []int
		for p := range outage.hits() {
			lost = append(lost, members[p]...)
		}
		outages = append(outages, lost)
	}
	return outages
}

// Together reports whether the loss of one domain might take both sites.
func Together(level v1alpha1.Level, a, b Site) bool {
	x, y := Domain(level, a.Name, a.Location), Domain(level, b.Name, b.Location)
	if x != y && x != "" && y != "" {
		return false
	}
	xs, ys := Zones(a.Location), Zones(b.Location)
	return level != v1alpha1.LevelZone || len(xs) == 0 || len(ys) == 0 ||
		slices.ContainsFunc(xs, func(zone string) bool { return slices.Contains(ys, zone) })
}

// place is a domain, or a region and a zone. An empty part is unknown, and might be anything.
type place struct{ domain, zone string }

func placesOf(level v1alpha1.Level, site Site) iter.Seq[place] {
	return func(yield func(place) bool) {
		domain, zones := Domain(level, site.Name, site.Location), Zones(site.Location)
		if level != v1alpha1.LevelZone || len(zones) == 0 {
			yield(place{domain: domain})
			return
		}
		for i, zone := range zones {
			if (i == 0 || zone != zones[i-1]) && !yield(place{domain, zone}) {
				return
			}
		}
	}
}

// outagesAmong yields the places whose loss is worth considering, given those that clusters name.
func outagesAmong[V any](named map[place]V) iter.Seq[place] {
	return func(yield func(place) bool) {
		var regions, zones []string
		for p := range named {
			if !yield(p) {
				return
			}
			if p.domain != "" && p.zone == "" {
				regions = append(regions, p.domain)
			} else if p.domain == "" && p.zone != "" {
				zones = append(zones, p.zone)
			}
		}
		// A cluster without zones and one without a region may share a zone that no cluster names in full.
		for _, zone := range zones {
			for _, region := range regions {
				if _, seen := named[place{region, zone}]; !seen && !yield(place{region, zone}) {
					return
				}
			}
		}
	}
}

// hits yields the places that might be lost with this one: itself, and the less well known ones.
func (p place) hits() iter.Seq[place] {
	return func(yield func(place) bool) {
		all := [...]place{p, {domain: p.domain}, {zone: p.zone}, {}}
		for i, each := range all {
			if !slices.Contains(all[:i], each) && !yield(each) {
				return
			}
		}
	}
}

func (p place) name(level v1alpha1.Level) string {
	if level == v1alpha1.LevelZone {
		return cmp.Or(zoneName(p.domain, p.zone), unknown)
	}
	return cmp.Or(p.domain, unknown)
}
