package solver

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

// Where pods are spread over a cluster's zones, a zone's load is no sum of counts: it is the least that any choice of
// sets allows. No interval can cap that. So simpler requests are narrowed instead, and the best of their answers is
// where the search begins.

// zoneLoads remembers the fullest zone of the placements that have been measured. Most differ only in clusters that are alike.
type zoneLoads struct {
	// classes numbers the leaves, alike if they have the same zones and the same spread. It is zero until a leaf is used.
	classes []uint32
	numbers map[string]uint32
	known   map[string]int32
	used    []uint64
	key     []byte
}

func hasSpread(c cluster) bool { return topology.SpreadOf(c.Location) != nil }

func newZoneLoads(clusters []cluster) *zoneLoads {
	if !slices.ContainsFunc(clusters, hasSpread) {
		return nil
	}
	return &zoneLoads{classes: make([]uint32, len(clusters)), numbers: map[string]uint32{}, known: map[string]int32{}}
}

func (z *zoneLoads) classOf(leaf int, c *cluster) uint32 {
	if z.classes[leaf] == 0 {
		text := fmt.Sprintf("%q%q%#v", topology.Domain(v1alpha1.LevelRegion, "", c.Location), topology.Zones(c.Location),
			topology.SpreadOf(c.Location))
		if z.numbers[text] == 0 {
			z.numbers[text] = uint32(len(z.numbers) + 1)
		}
		z.classes[leaf] = z.numbers[text]
	}
	return z.classes[leaf]
}

// fullestZone is the most replicas that the loss of one zone can take, under the best sets.
func (p *problem) fullestZone(loads placement) int32 {
	z := p.zoneLoads
	z.used, z.key = z.used[:0], z.key[:0]
	for leaf, count := range p.leaves(loads) {
		if count > 0 {
			z.used = append(z.used, uint64(z.classOf(leaf, &p.clusters[leaf]))<<32|uint64(count))
		}
	}
	slices.Sort(z.used)
	for _, share := range z.used {
		z.key = binary.LittleEndian.AppendUint64(z.key, share)
	}
	load, known := z.known[string(z.key)]
	if !known {
		_, load = topology.Heaviest(v1alpha1.LevelZone, p.sites(loads))
		z.known[string(z.key)] = load
	}
	return load
}

// solveWithSpreads returns the best valid answer to the simpler requests, or nil.
func (p *problem) solveWithSpreads() (best placement) {
	leaves := make(map[string]int32, len(p.clusters))
	for i := range p.clusters {
		leaves[p.clusters[i].Name] = p.firstLeaf() + int32(i)
	}
	for _, simplify := range []func(*framework.Request){p.ignoreZones, p.pinToZones, func(*framework.Request) {}} {
		request := *p.request
		request.Candidates = p.candidatesByRank()
		simplify(&request)
		for i := range request.Candidates {
			if c := &request.Candidates[i]; topology.SpreadOf(c.Location) != nil {
				c.Location = locatedIn(c.Location, c.Location.Zones)
			}
		}
		if checkSize(&request) != nil {
			continue
		}
		simple := newProblem(&request, usableClusters(&request), clusterLimit(&request))
		found, _ := simple.solve()
		if found == nil {
			continue
		}
		loads := make(placement, len(p.parent))
		for leaf, count := range simple.leaves(found) {
			p.addTo(loads, leaves[simple.clusters[leaf].Name], count)
		}
		if p.valid(loads) && (best == nil || p.compare(loads, best, p.rules) < 0) {
			best = loads
		}
	}
	return best
}

// candidatesByRank copies the request's own candidates, since the problem's may have been scored for nearness already.
func (p *problem) candidatesByRank() []framework.Candidate {
	candidates := make([]framework.Candidate, len(p.clusters))
	for i, leaf := range p.leavesByRank() {
		candidates[i] = p.request.Candidates[p.clusterAt(leaf).index]
	}
	return candidates
}

func locatedIn(location *framework.Location, zones []string) *framework.Location {
	plain := *location
	plain.Zones, plain.Spread = zones, nil
	return &plain
}

// ignoreZones hopes that clusters will not meet in a zone, and keeps only what each could hold if it were alone.
func (p *problem) ignoreZones(request *framework.Request) {
	isZone := func(level v1alpha1.Level) bool { return level == v1alpha1.LevelZone }
	for i := 0; slices.ContainsFunc(request.Survive, isZone) && i < len(request.Candidates); i++ {
		c := &request.Candidates[i]
		widest := topology.SpreadOf(c.Location)
		if widest != nil && widest.Open {
			widest = &framework.ZoneSpread{Zones: widest.Zones}
		}
		most := min(c.Max, p.replicas)
		c.Max = leastFrom(1, most+1, func(count int32) bool { return topology.MostInOneZone(widest, count) > p.spare }) - 1
	}
	request.Levels = slices.DeleteFunc(slices.Clone(request.Levels), isZone)
	request.Survive = slices.DeleteFunc(slices.Clone(request.Survive), isZone)
}

// pinToZones puts each cluster in its set. One whose set is open gets the zone that the fewest better clusters have got.
func (p *problem) pinToZones(request *framework.Request) {
	pinned := map[domain]int{}
	for i := range request.Candidates {
		c := &request.Candidates[i]
		spread := topology.SpreadOf(c.Location)
		if spread == nil {
			continue
		}
		zones := spread.Zones
		if spread.Open {
			least := 0
			for j, zone := range zones {
				if pinned[domain{c.Location.Region, zone}] < pinned[domain{c.Location.Region, zones[least]}] {
					least = j
				}
			}
			zones = zones[least : least+1]
			pinned[domain{c.Location.Region, zones[0]}]++
			if spread.Room != nil {
				c.Max = min(c.Max, spread.Room[least])
			}
		}
		c.Location = locatedIn(c.Location, zones)
	}
}

// cannotSurviveSpread is the refusal of survive: zone where the pods are spread inside some clusters, or else nil.
func cannotSurviveSpread(request *framework.Request, spare int32) *framework.Refusal {
	var sets, crowded []string
	for _, c := range request.Candidates {
		spread := topology.SpreadOf(c.Location)
		if spread == nil || c.Max <= 0 {
			continue
		}
		if !spread.Open {
			sets = append(sets, fmt.Sprintf("%s in %s", c.Name, strings.Join(spread.Zones, "+")))
		}
		if min(spread.Crowd, request.Replicas) > spare {
			crowded = append(crowded, fmt.Sprintf("%d in cluster %s", spread.Crowd, c.Name))
		}
	}
	slices.Sort(sets)
	slices.Sort(crowded)
	takes := fmt.Sprintf("survive: zone allows at most %d of %s in one zone", spare, replicas(request.Replicas))
	switch {
	case len(crowded) > 0:
		return refuse(v1alpha1.ReasonUnsatisfiable, "%s, and one zone may hold %s, which a scale-down or a failover can leave there; "+
			"raise replicas, add clusters to move to, or drop the setting", takes, someOf(crowded))
	case len(sets) > 0:
		return refuse(v1alpha1.ReasonUnsatisfiable, "%s, and no placement keeps to that, since a cluster's pods stay in their zones (%s); "+
			"change replicas, add room or clusters, or drop the setting", takes, someOf(sets))
	case slices.ContainsFunc(usableClusters(request), hasSpread):
		return refuse(v1alpha1.ReasonUnsatisfiable, "%s, and the zones have too little room for that, however the pods are spread; "+
			"%s, or drop the setting", takes, fixFor(request, v1alpha1.LevelZone, "add room in other zones, or clusters"))
	}
	return nil
}
