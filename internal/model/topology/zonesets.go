package topology

import (
	"cmp"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// setBudget bounds the sets that are tried for one region under one limit. Beyond it the limit is taken to be out of reach.
const setBudget = 5_000

// ChooseZones returns the sites with a set for each that has replicas and an open one, so that the fullest zone of
// each region holds as few as can be.
//
// Sets that share no zone come first: those stay good when counts change. The zones that are left over are then handed out.
func ChooseZones(sites []Site) []Site {
	if !slices.ContainsFunc(sites, needsZones) {
		return sites
	}
	sites = slices.Clone(sites)
	// A cluster without a region may share a zone with any other, so then all are chosen together.
	together := slices.ContainsFunc(sites, func(s Site) bool { return s.Replicas > 0 && regionOf(s) == "" })
	regions := map[string][]*Site{}
	for i, site := range sites {
		region := regionOf(site)
		if together {
			region = ""
		}
		if site.Replicas > 0 {
			regions[region] = append(regions[region], &sites[i])
		}
	}
	for _, neighbours := range regions {
		if slices.ContainsFunc(neighbours, func(s *Site) bool { return needsZones(*s) }) {
			newZoning(neighbours).choose()
		}
	}
	return sites
}

func regionOf(site Site) string { return Domain(v1alpha1.LevelRegion, site.Name, site.Location) }

func needsZones(site Site) bool {
	spread := SpreadOf(site.Location)
	return site.Replicas > 0 && spread != nil && spread.Open
}

// zoning is the search for the sets of clusters that may share zones.
type zoning struct {
	open []*openSite
	// loads has the replicas that each outage can take, and limit is the most that one may.
	loads  []int32
	limit  int32
	budget int
}

// openSite is a cluster whose set is being chosen. Zones are indexes into its spread's.
type openSite struct {
	*Site
	// outages lists, for each zone, the outages that hit it.
	outages [][]int
	set     []int
}

func (s *openSite) each() int32 { return divideUp(s.Replicas, int32(len(s.set))) }

func divideUp(a, b int32) int32 { return (a + b - 1) / b }

func (s *openSite) hasRoomIn(set []int) bool {
	room := s.Location.Spread.Room
	if room == nil {
		return true
	}
	rooms := make([]int32, len(set))
	for i, zone := range set {
		rooms[i] = room[zone]
	}
	return evenRoom(rooms) >= s.Replicas
}

func (s *openSite) allZones() []int {
	zones := make([]int, len(s.outages))
	for i := range zones {
		zones[i] = i
	}
	return zones
}

func newZoning(sites []*Site) *zoning {
	slices.SortFunc(sites, func(a, b *Site) int { return cmp.Or(cmp.Compare(b.Replicas, a.Replicas), cmp.Compare(a.Name, b.Name)) })
	z := &zoning{}
	// parts has each site whose load is settled, and each single zone of the others.
	var parts []Site
	var firstParts []int
	for _, site := range sites {
		// A site that fits under no set stays open, and so counts in full against all its zones.
		if !needsZones(*site) || site.Replicas > RoomInZones(site.Location.Spread) {
			parts = append(parts, InEachZone(*site))
			continue
		}
		z.open, firstParts = append(z.open, &openSite{Site: site}), append(firstParts, len(parts))
		for _, zone := range site.Location.Spread.Zones {
			parts = append(parts, Site{Location: &framework.Location{Region: site.Location.Region, Zones: []string{zone}}})
		}
	}
	outages := Outages(v1alpha1.LevelZone, parts)
	hitBy := make([][]int, len(parts))
	z.loads = make([]int32, len(outages))
	for outage, lost := range outages {
		for _, part := range lost {
			hitBy[part] = append(hitBy[part], outage)
			z.loads[outage] += parts[part].Replicas
		}
	}
	for i, site := range z.open {
		site.outages = hitBy[firstParts[i]:][:len(site.Location.Spread.Zones)]
	}
	return z
}

// choose raises the limit until sets are found. That ends, since under a limit of all replicas any set with room will do.
func (z *zoning) choose() {
	for z.limit = slices.Max(z.loads); ; z.limit++ {
		if z.budget = setBudget; z.place(z.open) {
			break
		}
	}
	for widened := true; widened; {
		widened = false
		for _, site := range z.open {
			widened = z.widen(site) || widened
		}
	}
	for _, site := range z.open {
		spread := &framework.ZoneSpread{}
		slices.Sort(site.set)
		for _, zone := range site.set {
			spread.Zones = append(spread.Zones, site.Location.Spread.Zones[zone])
		}
		location := *site.Location
		location.Spread, site.Location = spread, &location
	}
}

// place gives each of the sites a set, the smallest first, and reports whether all stay within the limit.
func (z *zoning) place(sites []*openSite) bool {
	if len(sites) == 0 {
		return true
	}
	var free int64
	for _, load := range z.loads {
		free += int64(z.limit - load)
	}
	for _, site := range sites {
		free -= int64(site.Replicas)
	}
	if free < 0 {
		return false
	}
	site := sites[0]
	zones := site.allZones()
	slices.SortStableFunc(zones, func(a, b int) int { return cmp.Compare(z.loadOf(site, a), z.loadOf(site, b)) })
	for size := 1; size <= min(len(zones), int(site.Replicas)); size++ {
		each := divideUp(site.Replicas, int32(size))
		usable := slices.DeleteFunc(slices.Clone(zones), func(zone int) bool {
			room := site.Location.Spread.Room
			return z.loadOf(site, zone)+each > z.limit || room != nil && room[zone] < max(1, site.Replicas/int32(size))
		})
		if site.set = nil; z.complete(sites, usable, size) {
			return true
		}
	}
	return false
}

// complete adds so many more of the zones to the first site's set, in every way, and goes on to the other sites.
func (z *zoning) complete(sites []*openSite, zones []int, more int) bool {
	site := sites[0]
	if more == 0 {
		if !site.hasRoomIn(site.set) {
			return false
		}
		z.budget--
		if z.count(site, 1); slices.Max(z.loads) <= z.limit && z.place(sites[1:]) {
			return true
		}
		z.count(site, -1)
		return false
	}
	for i := 0; i+more <= len(zones) && z.budget > 0; i++ {
		if site.set = append(site.set, zones[i]); z.complete(sites, zones[i+1:], more-1) {
			return true
		}
		site.set = site.set[:len(site.set)-1]
	}
	return false
}

// widen adds to a site's set the first zone that no member can be in yet, and reports whether there was one.
func (z *zoning) widen(site *openSite) bool {
	for zone := range site.outages {
		room := site.Location.Spread.Room
		wider := append(slices.Clone(site.set), zone)
		if z.loadOf(site, zone) > 0 || room != nil && room[zone] == 0 || !site.hasRoomIn(wider) {
			continue
		}
		z.count(site, -1)
		site.set = wider
		z.count(site, 1)
		return true
	}
	return false
}

func (z *zoning) loadOf(site *openSite, zone int) (load int32) {
	for _, outage := range site.outages[zone] {
		load = max(load, z.loads[outage])
	}
	return load
}

// count adds a site's set to the loads, or with -1 takes it out.
func (z *zoning) count(site *openSite, sign int32) {
	for _, zone := range site.set {
		for _, outage := range site.outages[zone] {
			z.loads[outage] += sign * site.each()
		}
	}
}
