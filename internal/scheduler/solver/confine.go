package solver

import (
	"cmp"
	"math/bits"
	"slices"
)

// When the placements that a rule likes best all break a group limit or a cap, the
// intervals are confined to a box around a witness, in which no placement does.

// chooseGroups settles which domains may and must be used, in favour of a rule. The group limits then hold by themselves.
func (p *packer) chooseGroups(r rule) {
	p.narrowDownward()
	worth := p.worth(r)
	order := p.orderByWorth(worth, false)
	if !p.pack(order, nil) && !p.pack(p.orderByWorth(worth, true), nil) {
		p.witnessHolds()
	}

	for _, v := range order {
		if p.bounds[v].hi == 0 || slices.ContainsFunc(p.groups, func(g *groupCount) bool { return !g.admits(v) }) {
			p.bounds[v].hi = 0
			continue
		}
		for _, g := range p.groups {
			g.add(v, 1)
		}
	}
	for _, g := range p.groups {
		g.reset()
		for _, v := range order {
			if p.bounds[v].lo > 0 {
				g.add(v, 1)
			}
		}
		for _, v := range order {
			if _, known := g.opens(v); known > 0 && g.known < g.min && p.witness[v-p.layer.from] > 0 {
				g.add(v, 1)
				b := &p.bounds[p.ancestor(v, g.layer)]
				b.lo = max(b.lo, 1)
			}
		}
	}
	p.groups = nil
	p.narrowUpward(p.layer)
}

// shareCaps divides each overlapping domain's cap among its cells, in favour of a
// rule that would have narrowed to the ideal. The caps then hold by themselves.
func (p *packer) shareCaps(r rule, ideal []interval) {
	p.narrowDownward()
	worth := p.worth(r)
	wish := func(v int32) int32 {
		if r.kind == rulePreferred || r.kind == ruleAdded {
			return int32(min(worth[v-p.layer.from], int64(p.replicas)))
		}
		return ideal[v].hi
	}
	order := p.orderByWorth(worth, false)
	if !p.pack(order, wish) {
		order = p.orderByWorth(worth, true)
		if !p.pack(order, wish) && !p.pack(order, nil) {
			p.witnessHolds()
		}
	}
	for _, v := range order {
		more := min(p.bounds[v].hi-p.load[v], p.slack(v))
		p.count(v, more)
		p.bounds[v].hi = p.load[v] + more
	}
	p.narrowUpward(p.layer)
}

// worth says for each cell how much a rule wants it used.
func (p *packer) worth(r rule) []int64 {
	// Weights lose their lowest bits if their sum could overflow.
	shift := 0
	for i := 0; r.kind == ruleWeights && i < len(p.clusters); i++ {
		shift = max(shift, bits.Len64(uint64(p.clusters[i].Weight))-40)
	}
	worth := make([]int64, len(p.cells))
	for i := range worth {
		from, to := p.leavesUnder(p.layer.from + int32(i))
		for leaf := from; leaf < to; leaf++ {
			switch c, room := p.clusterAt(leaf), p.bounds[leaf].hi; r.kind {
			case rulePreferred, ruleAdded:
				worth[i] += int64(min(c.allowance(r.kind), room))
			case ruleWeights, ruleByRoom:
				worth[i] += c.share(r.kind) >> shift * int64(min(room, 1))
			case ruleFewest:
				worth[i] = max(worth[i], int64(room))
			}
		}
	}
	return worth
}

func byFewestRisks(c *cell) int64 { return int64(len(c.risks)) }

func byRoom(c *cell) int64 { return -c.room }

// sortedCell is a cell with the keys to sort it by.
type sortedCell struct {
	node int32
	keys [4]int64
}

func (p *packer) sortCells(cells []sortedCell) {
	slices.SortFunc(cells, func(a, b sortedCell) int {
		for i := range a.keys {
			if a.keys[i] != b.keys[i] {
				return cmp.Compare(a.keys[i], b.keys[i])
			}
		}
		return compareRank(p.cell(a.node).best, p.cell(b.node).best)
	})
}

// order sorts the cells by two keys.
func (p *packer) order(first, second func(*cell) int64) []int32 {
	cells := make([]sortedCell, len(p.cells))
	for i := range p.cells {
		cells[i] = sortedCell{p.layer.from + int32(i), [4]int64{first(&p.cells[i]), second(&p.cells[i])}}
	}
	p.sortCells(cells)
	return p.gather(cells, nil)
}

// orderByWorth sorts the cells that can hold a replica by worth, or by their risks first.
func (p *packer) orderByWorth(worth []int64, narrowFirst bool) []int32 {
	const byRisks, byWorth, byTurn, byHeld = 0, 1, 2, 3
	cells := make([]sortedCell, 0, len(p.cells))
	for i := range p.cells {
		c := sortedCell{node: p.layer.from + int32(i)}
		if p.bounds[c.node].hi == 0 {
			continue
		}
		c.keys[byWorth], c.keys[byHeld] = -worth[i], -p.cells[i].held
		if narrowFirst {
			c.keys[byRisks] = byFewestRisks(&p.cells[i])
		}
		cells = append(cells, c)
	}
	p.sortCells(cells)
	// Among equals the widest domains take turns, so that the first few are not all lost together.
	if len(p.groups) > 0 && p.widest != p.layer {
		turns := make([]int64, p.widest.to)
		for i := range cells {
			domain := p.ancestor(cells[i].node, p.widest)
			cells[i].keys[byTurn] = turns[domain]
			turns[domain]++
		}
		p.sortCells(cells)
	}
	return p.gather(cells, worth)
}

// gather returns the nodes of sorted cells, with those of each limited domain
// moved together. Domains go by their whole worth, and then by their first cell.
func (p *packer) gather(cells []sortedCell, worth []int64) []int32 {
	order := make([]int32, len(cells))
	for i, c := range cells {
		order[i] = c.node
	}
	for _, g := range slices.Backward(p.groups) {
		if g.max == 0 || g.layer == p.leafLayer() {
			continue
		}
		members := make([][]int32, g.layer.size())
		total := make([]int64, g.layer.size())
		var domains []int32
		for _, v := range order {
			own := g.placeOf(v).own
			if members[own] == nil {
				domains = append(domains, own)
			}
			members[own] = append(members[own], v)
			if worth != nil {
				total[own] += worth[v-p.layer.from]
			}
		}
		slices.SortStableFunc(domains, func(a, b int32) int { return cmp.Compare(total[b], total[a]) })
		order = order[:0]
		for _, own := range domains {
			order = append(order, members[own]...)
		}
	}
	return order
}
