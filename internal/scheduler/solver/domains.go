package solver

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

// domains relates the nodes of a layer to the domains of its level, which are numbered from zero.
type domains struct {
	// places has an entry for each node. For the leaves it is made on demand.
	places      []place
	domainCount int32
	// mostDomains is the longest of the places' in.
	mostDomains int32
	hasUnknown  bool
	// overlaps is set when one loss can hit several nodes, so that no interval can cap a domain's load.
	overlaps bool
	// split is set when a wider level divides a domain among several nodes.
	split bool
}

// place says where the clusters of one node are.
type place struct {
	// in lists their domains. If those are not known, it is the one domain that such clusters form together.
	in []int32
	// risks lists every domain that they might be in.
	risks []int32
	// own numbers the region and zone list, or other domain, under which rules 7 and 8 count them.
	own   int32
	known bool
}

// domain is a domain of any level, or a region and a zone. An empty part is unknown.
type domain struct{ name, zone string }

// describeLeaves makes the places of a layer, if it is the leaves'. Most requests have no use for them.
func (t *tree) describeLeaves(l *layer) {
	if l.places != nil {
		return
	}
	l.places = make([]place, l.size())
	numbers := make([]int32, l.size())
	for i := range l.size() {
		numbers[i] = i
		l.places[i] = place{in: numbers[i : i+1], risks: numbers[i : i+1], own: i, known: true}
	}
}

// describe finds the domains of an inner layer.
func (t *tree) describe(l *layer, names *interner) {
	l.places = make([]place, l.size())
	all := make([]domain, 0, l.size())
	number := func(d domain) int32 {
		n, isNew := names.number(names.extend(names.extend(0, d.name), d.zone))
		if isNew {
			all = append(all, d)
		}
		return n
	}

	names.reset()
	for i := range l.places {
		name, zones := t.whereIs(l, int32(i))
		own, isNew := names.number(names.extendAll(names.extend(0, name), zones))
		l.places[i].own = own
		l.split = l.split || !isNew
	}

	names.reset()
	numbers := make([]int32, 0, 2*l.size())
	for i := range l.places {
		name, zones := t.whereIs(l, int32(i))
		from := len(numbers)
		for _, zone := range zones {
			if n := number(domain{name, zone}); !slices.Contains(numbers[from:], n) {
				numbers = append(numbers, n)
			}
		}
		if len(zones) == 0 {
			numbers = append(numbers, number(domain{name: name}))
		}
		p := &l.places[i]
		p.in = slices.Clip(numbers[from:])
		p.risks = p.in
		p.known = len(zones) > 0 || name != "" && l.level != v1alpha1.LevelZone
		l.hasUnknown = l.hasUnknown || !p.known
		l.mostDomains = max(l.mostDomains, int32(len(p.in)))
	}

	// A cluster without zones and one without a region may share a zone that no cluster names in full.
	var regions, zones []string
	for _, d := range all {
		if d.name != "" && d.zone == "" && l.level == v1alpha1.LevelZone {
			regions = append(regions, d.name)
		} else if d.name == "" && d.zone != "" {
			zones = append(zones, d.zone)
		}
	}
	for _, zone := range zones {
		for _, region := range regions {
			number(domain{region, zone})
		}
	}
	l.domainCount = int32(len(all))
	l.findRisks(all)
}

// findRisks counts the nodes with an unknown part against every domain that matches the rest.
func (l *layer) findRisks(all []domain) {
	// matches lists, for a domain with an unknown part, the better known ones that it might be.
	matches := map[domain][]int32{}
	isVague := func(d domain) bool { return d.name == "" || d.zone == "" && l.level == v1alpha1.LevelZone }
	if slices.ContainsFunc(all, isVague) {
		anywhere := slices.Contains(all, domain{})
		for n, d := range all {
			if d.name != "" && d.zone != "" {
				matches[domain{name: d.name}] = append(matches[domain{name: d.name}], int32(n))
				matches[domain{zone: d.zone}] = append(matches[domain{zone: d.zone}], int32(n))
			}
			if anywhere && d != (domain{}) {
				matches[domain{}] = append(matches[domain{}], int32(n))
			}
		}
	}
	taken := make([]bool, len(all))
	for i := range l.places {
		p := &l.places[i]
		for _, n := range p.in {
			if isVague(all[n]) {
				p.risks = append(p.risks, matches[all[n]]...)
			}
		}
		for _, n := range p.risks {
			l.overlaps = l.overlaps || taken[n]
			taken[n] = true
		}
	}
}

// whereIs returns the domain of a layer's i-th node, or its region and zones.
func (t *tree) whereIs(l *layer, i int32) (name string, zones []string) {
	c := &t.clustersUnder(l.from + i)[0]
	if l.level == v1alpha1.LevelZone {
		zones = topology.Zones(c.Location)
	}
	return topology.Domain(l.level, c.Name, c.Location), zones
}
