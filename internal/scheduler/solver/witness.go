package solver

import "slices"

// effort says how hard to look for a witness.
type effort bool

const (
	quick    effort = false
	thorough effort = true

	quickRepairs    = 1_500
	thoroughRepairs = 100_000
)

// findWitness reports whether a placement was found, and keeps it if so.
func (p *packer) findWitness(how effort) bool {
	if p.narrowFirst == nil {
		p.narrowFirst = p.order(byFewestRisks, byRoom)
	}
	if p.witnessHolds() || p.pack(p.narrowFirst, nil) {
		return true
	}
	if p.hasMax() {
		if p.largeFirst == nil {
			p.largeFirst = p.order(byRoom, byFewestRisks)
		}
		if p.pack(p.largeFirst, nil) {
			return true
		}
	}
	budget := &p.repairs
	if how == thorough {
		budget = new(thoroughRepairs)
	}
	return p.repair(p.narrowFirst, budget)
}

// witnessHolds reports whether the last witness is still one.
func (p *packer) witnessHolds() bool {
	for i, b := range p.bounds[p.layer.from:p.layer.to] {
		if b.clamp(p.witness[i]) != p.witness[i] {
			return false
		}
	}
	if !p.restart() {
		return false
	}
	for i, load := range p.witness {
		v := p.layer.from + int32(i)
		if more := load - p.load[v]; more > 0 {
			if more > min(p.filling.room(v), p.slack(v)) {
				return false
			}
			p.shift(v, more)
		}
	}
	return p.done()
}

// pack fills the cells in an order, at first only up to their wishes if any are given.
func (p *packer) pack(order []int32, wish func(v int32) int32) bool {
	for _, seeded := range []bool{false, true} {
		if seeded && !p.hasMin() && !slices.ContainsFunc(p.atLeast, boundedDomain.isScattered) || !p.restart() {
			return false
		}
		if seeded {
			p.seedAtLeast(order)
			p.seedGroups(order)
		}
		if wish != nil {
			for _, v := range order {
				p.add(v, min(p.room(v), wish(v)-p.load[v]))
			}
		}
		for before := p.left + 1; p.hasMax() && 0 < p.left && p.left < before; {
			before = p.left
			p.fillGroups(order, p.groups)
		}
		if p.fill(order); p.done() {
			return true
		}
	}
	return false
}

func (p *packer) fill(order []int32) {
	for _, v := range order {
		if p.left == 0 {
			return
		}
		p.add(v, p.room(v))
	}
}

// repair goes on from a packing that got stuck: it takes replicas out of one cell wherever more then fit into others.
func (p *packer) repair(order []int32, budget *int) bool {
	if p.overfull() {
		return false
	}
	for before := p.left + 1; p.left < before; {
		before = p.left
		for _, v := range order {
			movable := p.load[v] - p.bounds[v].lo
			for _, out := range []int32{movable / 2, movable} {
				if out == 0 || *budget < len(order) {
					continue
				}
				*budget -= len(order)
				if p.exchange(v, out, order) && p.done() {
					return true
				}
			}
		}
	}
	return false
}

// exchange takes replicas out of a cell and fills the others. It undoes that unless more are then placed.
func (p *packer) exchange(v, out int32, order []int32) bool {
	if out > p.load[v]-p.bounds[v].lo {
		return false
	}
	mark, left := len(p.journal), p.left
	p.journal = append(p.journal, addition{v, -out})
	p.shift(v, -out)
	// Its neighbours come last: they would only take its place.
	own := p.ancestor(v, p.widest)
	for _, neighbours := range []bool{false, true} {
		for _, other := range order {
			if other != v && neighbours == (p.ancestor(other, p.widest) == own) {
				p.add(other, p.room(other))
			}
		}
	}
	if p.add(v, p.room(v)); p.left < left {
		return true
	}
	p.undo(mark)
	return false
}
