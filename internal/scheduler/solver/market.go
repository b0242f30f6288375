package solver

// A rule whose cost is convex in each node's load is met by a price: every node
// takes the replicas that cost it less than the price, and is free to take those
// that cost just that. At the price that sells all the replicas, those choices are
// exactly the best placements. A subtree that its interval stops from following
// the price is a market of its own.

// cost is a convex cost on the nodes of one layer. P is its kind of price.
type cost[P any] interface {
	// demand returns the least and the most that the nodes from..to take together at a price.
	demand(from, to int32, price P) (least, most int64)
	// clearingPrice returns the lowest price at which the nodes under v take a total, by the given function.
	clearingPrice(v, total int32, most func(P) int64) P
}

var (
	_ cost[bool]     = overAllowance{}
	_ cost[int32]    = (*squaredLoad)(nil)
	_ cost[fraction] = (*squaredOverWeight)(nil)
)

type market[P any] struct {
	*state
	layer *layer
	cost  cost[P]
}

// sell narrows the nodes under v to the cheapest ways of holding a total.
func (m *market[P]) sell(v, total int32) {
	m.bounds[v] = interval{total, total}
	m.settleChildren(v, m.cost.clearingPrice(v, total, func(price P) int64 {
		_, most := m.demandUnder(v, price)
		return most
	}))
}

func (m *market[P]) demandUnder(v int32, price P) (least, most int64) {
	from, to := m.children(v)
	if from >= m.layer.from {
		return m.cost.demand(from, to, price)
	}
	for child := from; child < to; child++ {
		lo, hi := int64(m.bounds[child].lo), int64(m.bounds[child].hi)
		if lo < hi {
			a, b := m.demandUnder(child, price)
			lo, hi = min(max(a, lo), hi), min(max(b, lo), hi)
		}
		least += lo
		most += hi
	}
	return least, most
}

func (m *market[P]) settleChildren(v int32, price P) {
	from, to := m.children(v)
	for child := from; child < to; child++ {
		b := m.bounds[child]
		if b.hi == 0 {
			continue
		}
		if child >= m.layer.from {
			least, most := m.cost.demand(child, child+1, price)
			m.bounds[child] = interval{int32(least), int32(most)}
			continue
		}
		switch least, most := m.demandUnder(child, price); {
		case most < int64(b.lo):
			m.sell(child, b.lo)
		case least > int64(b.hi):
			m.sell(child, b.hi)
		default:
			m.bounds[child] = interval{max(b.lo, int32(least)), int32(min(int64(b.hi), most))}
			m.settleChildren(child, price)
		}
	}
}

// allowance is how many of a cluster's replicas cost nothing under rule 3 or rule 6.
func (c *cluster) allowance(kind ruleKind) int32 {
	if kind == rulePreferred {
		return c.Preferred
	}
	return c.Held
}

// overAllowance charges one for each replica beyond a leaf's allowance. Its price is whether any are bought.
type overAllowance struct {
	*state
	kind ruleKind
}

func (s *state) narrowToAllowance(kind ruleKind) bool {
	var someFree, someCharged bool
	for i, b := range s.bounds[s.firstLeaf():] {
		allowance := s.clusters[i].allowance(kind)
		someFree = someFree || b.lo < min(allowance, b.hi)
		someCharged = someCharged || b.hi > max(allowance, b.lo)
	}
	if !someFree || !someCharged {
		return false
	}
	(&market[bool]{s, s.leafLayer(), overAllowance{s, kind}}).sell(0, s.replicas)
	return true
}

func (c overAllowance) demand(from, to int32, charged bool) (least, most int64) {
	for v := from; v < to; v++ {
		b := c.bounds[v]
		if free := b.clamp(c.clusterAt(v).allowance(c.kind)); charged {
			b.lo = free
		} else {
			b.hi = free
		}
		least += int64(b.lo)
		most += int64(b.hi)
	}
	return least, most
}

func (overAllowance) clearingPrice(_, total int32, most func(bool) int64) bool {
	return most(false) < int64(total)
}

// squaredLoad charges load². Its price is the load up to which nodes fill.
type squaredLoad struct {
	bounds []interval
	span   interval
}

func (s *state) narrowToEven(l *layer) {
	(&market[int32]{s, l, &squaredLoad{s.bounds, s.span(l)}}).sell(0, s.replicas)
}

func (c *squaredLoad) demand(from, to int32, load int32) (least, most int64) {
	for _, b := range c.bounds[from:to] {
		least += int64(b.clamp(load - 1))
		most += int64(b.clamp(load))
	}
	return least, most
}

func (c *squaredLoad) clearingPrice(_, total int32, most func(int32) int64) int32 {
	low, high := c.span.lo, min(c.span.hi, total)
	for low < high {
		if middle := (low + high) / 2; most(middle) >= int64(total) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return high
}
