package route

import (
	"cmp"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/bounds"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

// step changes the count of one stop.
type step struct{ stop, change int32 }

const add, remove = 1, -1

// terrain is the stops of a move, and what limits the way between them.
type terrain struct {
	stops        []Stop
	keep         []v1alpha1.Level
	minAvailable int32
	// The total stays within least and most.
	least, most int32
	atMost      []framework.Bound
	// mayRemoveFirst lets the total fall to one below the target's, which is wanted, where atMost allows no addition.
	mayRemoveFirst bool
	wanted         int32
	// isFull says that the system allows no more voters than are wanted.
	isFull bool
	// levels holds the level of each outage, and risks the outages that hit each stop.
	levels []v1alpha1.Level
	risks  [][]int
	// choices lists every step, in the order that breaks ties.
	choices []step
}

func newTerrain(move Move, stops []Stop) *terrain {
	t := &terrain{stops: stops, keep: move.Keep, minAvailable: move.MinAvailable, risks: make([][]int, len(stops))}
	sites := make([]topology.Site, len(stops))
	var from, to int32
	for i := range stops {
		sites[i] = stops[i].site()
		from += stops[i].From
		to += stops[i].To
		t.choices = append(t.choices, step{int32(i), add}, step{int32(i), remove})
	}
	t.least, t.most = min(from, to), max(from, to)+1
	t.atMost, t.wanted = move.AtMost, to
	if move.Ceiling > 0 {
		t.most = min(t.most, max(move.Ceiling, to, t.least+1))
	}
	if move.MaxVoters > 0 {
		t.most, t.isFull = min(t.most, move.MaxVoters), to >= move.MaxVoters
	}
	for _, level := range move.Keep {
		for _, lost := range topology.Outages(level, seenFrom(level, sites)) {
			for _, stop := range lost {
				t.risks[stop] = append(t.risks[stop], len(t.levels))
			}
			t.levels = append(t.levels, level)
		}
	}
	// Adding comes first. Filling large clusters and emptying small ones keeps the fewest in use.
	slices.SortStableFunc(t.choices, func(a, b step) int {
		x, y := &stops[a.stop], &stops[b.stop]
		if a.change != b.change {
			return cmp.Compare(b.change, a.change)
		}
		if a.change == add {
			return cmp.Or(cmp.Compare(min(y.From, 1), min(x.From, 1)), cmp.Compare(y.To, x.To))
		}
		return cmp.Or(cmp.Compare(min(x.To, 1), min(y.To, 1)), cmp.Compare(x.From, y.From))
	})
	return t
}

// seenFrom narrows the sites to their sets of zones, for an outage of that level.
func seenFrom(level v1alpha1.Level, sites []topology.Site) []topology.Site {
	if level != v1alpha1.LevelZone {
		return sites
	}
	narrowed := make([]topology.Site, len(sites))
	for i, site := range sites {
		narrowed[i] = topology.InEachZone(site)
	}
	return narrowed
}

// spare is how many of a total may be lost.
func (t *terrain) spare(total int32) int32 {
	return total - topology.Needed(v1alpha1.ModeQuorum, total, t.minAvailable)
}

// describe appends a path to steps, and reports whether all of it is safe.
func (t *terrain) describe(steps []v1alpha1.Step, path []step) (_ []v1alpha1.Step, safe bool) {
	safe = true
	at := t.start()
	for _, s := range path {
		described := v1alpha1.Step{Action: v1alpha1.ActionAdd, Cluster: t.stops[s.stop].Name}
		if s.change == remove {
			described.Action = v1alpha1.ActionRemove
		}
		if bound, forced := at.forcesRemoval(); forced && s.change == remove {
			if described.ForcedBy, safe = v1alpha1.ForcedByMaxVoters, false; !t.isFull {
				described.ForcedBy = bound.String()
			}
		}
		safe = safe && (s.change == remove || !at.headroom.IsFull(int(s.stop)))
		at.take(s)
		for outage, load := range at.loads {
			if level := t.levels[outage]; load > t.spare(at.total) && !slices.Contains(described.Exposed, level) {
				described.Exposed = append(described.Exposed, level)
				safe = false
			}
		}
		steps = append(steps, described)
	}
	return steps, safe
}

// position is a state on the way.
type position struct {
	*terrain
	// counts is indexed by stop, and loads by outage.
	counts, loads []int32
	total, used   int32
	// distance is how many direct steps lead to the target.
	distance int32
	headroom *bounds.Headroom
}

func (t *terrain) start() *position {
	at := &position{terrain: t, counts: make([]int32, len(t.stops)), loads: make([]int32, len(t.levels))}
	for _, stop := range t.stops {
		at.distance += stop.To
	}
	for i, stop := range t.stops {
		for range stop.From {
			at.take(step{int32(i), add})
		}
	}
	at.headroom = Headroom(t.atMost, t.stops)
	return at
}

func (p *position) take(s step) {
	if p.isDirect(s) {
		p.distance--
	} else {
		p.distance++
	}
	for _, outage := range p.risks[s.stop] {
		p.loads[outage] += p.effect(s, outage)
	}
	p.used -= min(p.counts[s.stop], 1)
	p.counts[s.stop] += s.change
	p.used += min(p.counts[s.stop], 1)
	p.total += s.change
	p.headroom.Add(int(s.stop), s.change)
}

// effect is how a step changes the load of an outage that hits its stop. A member that is spread to another zone changes nothing.
func (p *position) effect(s step, outage int) int32 {
	spread := topology.SpreadOf(p.stops[s.stop].Location)
	if spread == nil || p.levels[outage] != v1alpha1.LevelZone {
		return s.change
	}
	count := p.counts[s.stop]
	return topology.MostInOneZone(spread, count+s.change) - topology.MostInOneZone(spread, count)
}

func (p *position) isDirect(s step) bool { return (p.stops[s.stop].To-p.counts[s.stop])*s.change > 0 }

func (p *position) allows(s step) bool {
	count, stop := p.counts[s.stop], &p.stops[s.stop]
	if s.change == add {
		return p.total < p.most && count < max(stop.Max, stop.To) && (count > 0 || p.used < model.OrdinalBlocks) &&
			!p.headroom.IsFull(int(s.stop)) && !stop.crowds(count+1)
	}
	return p.total > p.least && count > max(0, min(stop.Min, stop.From, stop.To))
}

// forcesRemoval reports whether the ensemble has just its count, and a bound or limit stops every addition that the target needs.
func (p *position) forcesRemoval() (first framework.Bound, forced bool) {
	if !p.mayRemoveFirst || p.total != p.wanted {
		return first, false
	}
	for i := len(p.stops) - 1; i >= 0; i-- {
		if p.counts[i] >= p.stops[i].To {
			continue
		}
		if p.isFull {
			return first, true
		}
		var room int32
		if room, first = p.headroom.At(i); room > 0 {
			return first, false
		}
		forced = true
	}
	return first, forced
}

// fatal counts the outages whose present load would be too much after a change of the total.
func (p *position) fatal(change int32) (count int) {
	spare := p.spare(p.total + change)
	for _, load := range p.loads {
		if load > spare {
			count++
		}
	}
	return count
}

// exposes reports whether some outage would be fatal after a step, given fatal(s.change).
func (p *position) exposes(s step, fatal int) bool {
	spare := p.spare(p.total + s.change)
	for _, outage := range p.risks[s.stop] {
		if p.loads[outage]+p.effect(s, outage) > spare {
			return true
		}
		if p.loads[outage] > spare {
			fatal--
		}
	}
	return fatal > 0
}
