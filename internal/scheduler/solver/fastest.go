package solver

import (
	"cmp"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/latency"
)

// The fastest placements are not a set of intervals, so rule 4a branches. Each branch raises the least loads
// of some regions until they hold a majority near one leader, and then applies the remaining rules.
// Those cannot make it slower, and the best branch is the answer.

// branchBudget bounds, in tree nodes, the work on branches. The fastest come first, so it cuts short a choice among equals.
const branchBudget = 60_000

// branching is the search for the best placement from rule 4a on.
type branching struct {
	*state
	// later are the rules after 4a.
	later []rule
	// regions is the layer whose nodes are each in one region, and sites are those of them that can hold a member.
	regions *layer
	sites   []site
	// floors holds the least loads of the branch that is being made.
	floors filling
	// start and seated keep the intervals as the earlier rules left them, and as the branch began.
	start, seated []interval

	best   placement
	cost   latency.Cost
	budget int
}

// site is a node of the regions' layer.
type site struct {
	node   int32
	region string
	// trip is what the sites are sorted by: the round trip from the leader, or the least time of a write that is led here.
	trip time.Duration
	cell
}

// seat is a node that may hold the leader, with the least cost that it could have.
type seat struct {
	node   int32
	layer  *layer
	region string
	cost   latency.Cost
	cell
}

// fastest applies rule 4a and the later ones.
func (s *state) fastest(later []rule) placement {
	s.narrowDownward()
	regions := s.layerOf(v1alpha1.LevelRegion)
	b := &branching{
		state: s, later: later, regions: regions, floors: newFilling(s, regions),
		start: slices.Clone(s.bounds), seated: make([]interval, len(s.bounds)), budget: branchBudget,
	}
	for v := regions.from; v < regions.to; v++ {
		if clusters := s.clustersUnder(v); s.bounds[v].hi > 0 {
			b.sites = append(b.sites, site{node: v, region: latency.Region(clusters[0].Location), cell: newCell(clusters, nil)})
		}
	}
	// The branch that raises nothing stands if no write time is known.
	b.floors.reset()
	b.finish()
	if s.request.Writes.AnyLeader {
		b.lowerMean()
	} else {
		b.seatLeader()
	}
	return b.best
}

// seatLeader tries the seats from the most promising, for as long as one could equal the best.
func (b *branching) seatLeader() {
	for _, seat := range b.seats() {
		if seat.cost.Compare(b.cost) > 0 || !b.spend(0) {
			return
		}
		b.sit(&seat)
		fromClients := latency.FromClients(b.request.Writes, seat.region)
		// Only a constraint that the tree cannot express makes a majority reach further than the seat's cost says.
		var inside int32
		for i, farthest := range b.sites {
			inside += b.bounds[farthest.node].lo
			cost := latency.Cost{Choice: seat.cost.Choice, Time: latency.Sum(fromClients, farthest.trip)}
			isLast := i+1 == len(b.sites) || b.sites[i+1].trip > farthest.trip
			if isLast && cost.Time != latency.Unknown && cost.Time >= seat.cost.Time && cost.Compare(b.cost) <= 0 {
				b.gather(b.sites[:i+1], b.majority-inside)
			}
		}
		// A wanted domain gets its member even if the time is unknown.
		if unknown := (latency.Cost{Choice: seat.cost.Choice, Time: latency.Unknown}); seat.cost.Choice < len(b.request.Writes.LeaderIn) &&
			unknown.Compare(b.cost) <= 0 {
			b.finish()
		}
	}
}

// seats lists the nodes that could lead as well as the best so far, the most promising first.
func (b *branching) seats() (seats []seat) {
	writes := b.request.Writes
	for choice := 0; choice <= b.cost.Choice; choice++ {
		l, wanted := b.regions, choice < len(writes.LeaderIn)
		if wanted && b.layerOf(writes.LeaderIn[choice].Level).depth > l.depth {
			l = b.layerOf(writes.LeaderIn[choice].Level)
		}
		for v := l.from; v < l.to; v++ {
			clusters := b.clustersUnder(v)
			if b.start[v].hi == 0 || wanted && !latency.IsIn(writes.LeaderIn[choice], clusters[0].Name, clusters[0].Location) {
				continue
			}
			s := seat{node: v, layer: l, region: latency.Region(clusters[0].Location)}
			s.cost = latency.Cost{Choice: choice, Time: latency.FromClients(writes, s.region)}
			if s.cost.Compare(b.cost) > 0 || !wanted && s.cost.Time == latency.Unknown {
				continue
			}
			s.cost.Time, s.cell = b.leastTime(&s), newCell(clusters, nil)
			seats = append(seats, s)
		}
	}
	slices.SortFunc(seats, func(x, y seat) int { return cmp.Or(x.cost.Compare(y.cost), compareCells(&x.cell, &y.cell)) })
	return seats
}

// compareCells puts first what runs, and then goes by rule 9.
func compareCells(a, b *cell) int {
	return cmp.Or(cmp.Compare(b.held, a.held), compareRank(a.best, b.best))
}

func (b *branching) sortSites() {
	slices.SortFunc(b.sites, func(x, y site) int {
		if x.trip != y.trip {
			return cmp.Compare(x.trip, y.trip)
		}
		return compareCells(&x.cell, &y.cell)
	})
}

// sit starts again with a member in a seat, and the sites in the order of their distance from it.
func (b *branching) sit(s *seat) {
	copy(b.bounds, b.start)
	b.bounds[s.node].lo = max(b.bounds[s.node].lo, 1)
	b.narrowUpward(s.layer)
	b.floors.reset()
	for i := range b.sites {
		b.sites[i].trip = latency.Between(b.request.Writes, s.region, b.sites[i].region)
	}
	b.sortSites()
}

// leastTime is the fastest that the intervals let a seat's writes be: each site in turn, from the nearest, takes all that it can.
func (b *branching) leastTime(s *seat) time.Duration {
	fromClients := latency.FromClients(b.request.Writes, s.region)
	if fromClients == latency.Unknown {
		return latency.Unknown
	}
	b.sit(s)
	var inside int32
	for _, next := range b.sites {
		b.floors.add(next.node, b.floors.room(next.node))
		if inside += b.floors.load[next.node]; inside >= b.majority {
			return latency.Sum(fromClients, next.trip)
		}
	}
	return latency.Unknown
}

// gather finishes a branch for each way of adding the missing members to some sites.
func (b *branching) gather(sites []site, missing int32) {
	if missing <= 0 {
		b.finish()
		return
	}
	var room int32
	for _, s := range sites {
		room += b.floors.room(s.node)
	}
	if room < missing || !b.spend(len(sites)) {
		return
	}
	v := sites[0].node
	most := min(b.floors.room(v), missing)
	// The most even ways come first, in case the budget ends: one more for a site that has none, and none for the others.
	first := min(most, 1-min(b.floors.load[v], 1))
	for i := range most + 1 {
		more := (first + i) % (most + 1)
		b.floors.add(v, more)
		b.gather(sites[1:], missing-more)
		b.floors.add(v, -more)
	}
}

// finish applies the later rules to the placements that have at least the floors, and keeps the result if it is the best.
func (b *branching) finish() {
	if b.best != nil && !b.spend(len(b.parent)) {
		return
	}
	copy(b.seated, b.bounds)
	defer copy(b.bounds, b.seated)
	for _, s := range b.sites {
		b.bounds[s.node].lo = b.floors.load[s.node]
	}
	b.narrowUpward(b.regions)
	if shared := b.packer; shared != nil {
		b.packer = shared.fork()
		defer func() { b.packer = shared }()
		// The first branch raises nothing, so the last witness stands.
		if b.best != nil && !b.packer.findWitness(quick) {
			b.proven = false
			return
		}
	}
	for _, r := range b.later {
		b.apply(r)
	}
	if found := b.placement(); b.best == nil || b.compare(found, b.best, b.rules) < 0 {
		b.best, b.cost = found, b.writeCost(found)
	}
}

// spend reports whether the budget allows some work.
func (b *branching) spend(nodes int) bool {
	b.budget -= nodes
	b.proven = b.proven && b.budget >= 0
	return b.budget >= 0
}

// fork returns a packer that can lower caps, settle groups and find other witnesses without changing this one.
func (p *packer) fork() *packer {
	forked := *p
	forked.caps, forked.witness, forked.repairs = slices.Clone(p.caps), slices.Clone(p.witness), quickRepairs
	return &forked
}
